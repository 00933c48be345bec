/* Trials: a small job for every filter, with the answer that the CPU gives. The core remembers a
 * failed GPU, so a test's own process never starts CUDA, and forks a child for each case. */
#pragma once

#include "harness/machine.h"
#include "harness/picture.h"

enum { TRIAL_PICTURES = 4 };

typedef struct {
    GError *error;
    /* The rest is set only after a success. A reference has no output. */
    Picture *outputs[TRIAL_PICTURES];
    char *results[TRIAL_PICTURES];
    char *backend, *warning;
    int64_t tiles;
} Outcome;

typedef struct {
    const char *chain;
    int count, channels; /* of the pictures */
    GpuboxSample sample;
    gboolean alpha;
    size_t memory; /* the setting */
    /* Set by trial_prepare(): */
    Picture *inputs[TRIAL_PICTURES], *originals[TRIAL_PICTURES];
    Outcome *expected;
} Trial;

/* Zero is one thread, and pictures in memory. */
typedef struct {
    const char *backend;
    int threads;
    gboolean callbacks;
    GpuboxProgressFunc progress;
    void *progress_data;
    void (*bracket)(gboolean running); /* called just before the job runs, and just after */
} TrialOptions;

/* Replaces g_test_init(). Ends the program, as skipped, unless the driver is the stand-in. */
void trial_init(int *argc, char ***argv);

/* One for each filter in the registry, and a few for tiles, lists, volumes and many channels. */
GPtrArray *trial_get_all(void);
/* Adds the test `prefix`/NAME for each of them. It gets the trial as its data. */
void trial_add_tests(const char *prefix, GTestDataFunc test);

/* Draws the pictures at this size, and filters them on the CPU. */
void trial_prepare(Trial *trial, int width, int height);
/* Whether its job has two runs: one to look at the pictures, and one to filter them. */
gboolean trial_looks_first(const Trial *trial);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Also checks that the inputs are whole, and that a failure leaves no result. */
Outcome *trial_run(const Trial *trial, TrialOptions options);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* The run succeeded with the CPU's bytes and results; on `backend`, unless that is NULL. */
void trial_assert_right(const Trial *trial, const Outcome *outcome, const char *backend);
/* The same for a run that is made here. */
void trial_check(const Trial *trial, const char *backend);
gboolean outcome_says_gpu_failed(const Outcome *outcome);

/* The body runs in a child process, and the test fails with this description if the child does. */
#define IN_CHILD(...) for (; child_start(__VA_ARGS__); child_finish())
gboolean child_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_GNUC_NORETURN void child_finish(void);
/* The stand-in's counters in the last child that kept them, for its parent to read. */
void child_keep_counters(void);
StandinCounters child_get_counters(void);

/* Whether to try this one of many cases. With GPUBOX_TEST_SCALE below 1, only that share is. */
gboolean case_is_wanted(int64_t index);

void set_standin(const char *name, int64_t value);
void open_gate(void);
/* Waits until the stand-in's counters meet `condition`, which may name them as `counters`. */
#define WAIT_FOR(condition)                                                                        \
    for (StandinCounters counters; counters = machine_get_counters(), !(condition);)               \
    g_usleep(100)

/* Releases the GPU, and checks that nothing is left on it and that it was never misused. */
void assert_nothing_held(void);
