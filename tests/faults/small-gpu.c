/* GPUs that are small, slow or short of memory. No launch may ask the stand-in for dynamic shared
 * memory, and nvcc refuses more than 48 KB of the static kind, so every GPU has enough. */
#include "trial.h"

#include <string.h>

static void test_4_gb(const void *data)
{
    g_auto(Trial) trial = *(const Trial *)data;
    trial_prepare(&trial, 72, 40);
    IN_CHILD ("4 GB and 3 multiprocessors") {
        set_standin("MEMORY", INT64_C(4) << 30);
        set_standin("MULTIPROCESSORS", 3);
        set_standin("KILOHERTZ", 1100000);
        trial_check(&trial, "cuda");
    }
}

static int64_t count_launches(const Trial *trial, int kilohertz)
{
    IN_CHILD ("%d kHz", kilohertz) {
        set_standin("MULTIPROCESSORS", 1);
        set_standin("KILOHERTZ", kilohertz);
        trial_check(trial, "cuda");
        child_keep_counters();
    }
    return child_get_counters().launches;
}

/* At a clock of 1 kHz, every pass is long enough to be cut up. */
static void test_pieces(const void *data)
{
    g_auto(Trial) trial = *(const Trial *)data;
    trial.memory = 0;
    trial_prepare(&trial, 100, 70);
    g_assert_cmpint(count_launches(&trial, 1), >, count_launches(&trial, 2000000));
}

typedef struct {
    int64_t launches, most;
    gboolean cancels;
} Watch;

static gboolean watch_launches(void *data, double fraction G_GNUC_UNUSED)
{
    Watch *watch = data;
    const int64_t launches = machine_get_counters().launches;
    watch->most = MAX(watch->most, launches - watch->launches);
    watch->launches = launches;
    return !watch->cancels || launches == 0;
}

typedef struct {
    const char *path, *chain;
    int kernels; /* that each piece launches */
} LongPass;

static void test_long_launch(const void *data)
{
    const LongPass *pass = data;
    g_auto(Trial) trial = {.chain = pass->chain, .count = 1, .channels = 1};
    trial_prepare(&trial, 200, 130);
    IN_CHILD ("a slow GPU") {
        set_standin("MULTIPROCESSORS", 1);
        set_standin("KILOHERTZ", 1000);
        Watch watch = {.cancels = TRUE};
        const TrialOptions options = {
            .backend = "cuda", .progress = watch_launches, .progress_data = &watch};
        g_autoptr(Outcome) cancelled = trial_run(&trial, options);
        g_assert_error(cancelled->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
        g_assert_cmpint(machine_get_counters().launches, ==, pass->kernels);

        watch.cancels = FALSE;
        g_autoptr(Outcome) whole = trial_run(&trial, options);
        trial_assert_right(&trial, whole, "cuda");
        g_assert_cmpint(watch.launches, >, 4 * pass->kernels);
        g_assert_cmpint(watch.most, ==, pass->kernels);
    }
}

/* The launches on a slow GPU, each after a progress call that could cancel it. */
static int64_t count_watched_launches(const char *chain, int pictures)
{
    g_auto(Trial) trial = {.chain = chain, .count = pictures, .channels = 1};
    trial_prepare(&trial, 200, 130);
    IN_CHILD ("%s", chain) {
        set_standin("MULTIPROCESSORS", 1);
        set_standin("KILOHERTZ", 1);
        Watch watch = {0};
        g_autoptr(Outcome) outcome = trial_run(
            &trial,
            (TrialOptions){.backend = "cuda", .progress = watch_launches, .progress_data = &watch});
        trial_assert_right(&trial, outcome, "cuda");
        g_assert_cmpint(watch.most, ==, 1);
        child_keep_counters();
    }
    return child_get_counters().launches;
}

/* A block votes for one angle, and this GPU runs two at a time. */
static void test_long_vote(void)
{
#define VOTE "hough-lines edges=given refine=false output=none rho-step=20 "
    g_assert_cmpint(count_watched_launches(VOTE "theta-step=1", 1), >=,
                    count_watched_launches(VOTE "theta-step=2", 1) + 90 / 2);
}

static void test_long_step(void)
{
    g_assert_cmpint(count_watched_launches("demons 2 levels=1 match=none", 2), >,
                    count_watched_launches("demons 1 levels=1 match=none", 2) + 1);
}

/* One thread fits a circle, so one that would take long is left to the host. */
static void test_long_fit(void)
{
    g_auto(Trial) trial = {.chain = "hough-circles 30 output=none", .count = 1, .channels = 1};
    trial_prepare(&trial, 200, 130);
    g_assert_nonnull(strstr(trial.expected->results[0], "radius"));
    count_launches(&trial, 2000000);
    const int64_t usual = child_get_counters().bytes_to_host;
    count_launches(&trial, 100);
    g_assert_cmpint(child_get_counters().bytes_to_host, >, usual + 2L * 200 * 130);
}

/* Another process takes memory between our asking how much is free, and our allocating it. */
static void test_memory_is_snatched(void)
{
    g_auto(Trial) trial = {.chain = "box 1", .count = 1, .channels = 3};
    trial_prepare(&trial, 160, 120);
    IN_CHILD ("less than it says") {
        set_standin("AVAILABLE", 40 << 10);
        trial_check(&trial, "cuda");
        assert_nothing_held();
    }
}

/* Whole planes cannot be tiled. */
static void test_too_little_memory(void)
{
    g_auto(Trial) trial = {.chain = "canny", .count = 1, .channels = 3};
    g_auto(Trial) modest = {.chain = "box 1", .count = 1, .channels = 3};
    trial_prepare(&trial, 160, 120);
    trial_prepare(&modest, 160, 120);
    IN_CHILD ("40 KB") {
        g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
        set_standin("MEMORY", 40 << 10);
        g_autoptr(Outcome) failed = trial_run(&trial, (TrialOptions){.backend = "cuda"});
        g_assert_error(failed->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
        g_assert_nonnull(strstr(failed->error->message, "the GPU is out of memory"));
        g_autoptr(Outcome) survived = trial_run(&trial, (TrialOptions){.backend = "auto"});
        trial_assert_right(&trial, survived, "cpu");
        g_assert_true(outcome_says_gpu_failed(survived));
        trial_check(&modest, "cuda");
    }
}

/* The CPU works on the caller's pixels, and a GPU needs a copy of the window. */
static void test_budget_rules_out_the_gpu(void)
{
    g_auto(Trial) trial = {.chain = "box 60", .count = 1, .channels = 3, .memory = 8 << 10};
    trial_prepare(&trial, 160, 120);
    IN_CHILD ("8 KB") {
        g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
        g_autoptr(Outcome) outcome = trial_run(&trial, (TrialOptions){.backend = "auto"});
        trial_assert_right(&trial, outcome, "cpu");
        g_assert_null(outcome->warning);
        assert_nothing_held();
    }
}

int main(int argc, char **argv)
{
    static const LongPass passes[] = {
        {"/small-gpu/long-launch/bilateral", "bilateral 2", 1},
        {"/small-gpu/long-launch/median", "median 5", 1},
        {"/small-gpu/long-launch/wide-median", "median 16", 2},
    };
    trial_init(&argc, &argv);
    trial_add_tests("/small-gpu/4-gb", test_4_gb);
    trial_add_tests("/small-gpu/pieces", test_pieces);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        g_test_add_data_func(passes[i].path, &passes[i], test_long_launch);
    g_test_add_func("/small-gpu/long-vote", test_long_vote);
    g_test_add_func("/small-gpu/long-step", test_long_step);
    g_test_add_func("/small-gpu/long-fit", test_long_fit);
    g_test_add_func("/small-gpu/memory-is-snatched", test_memory_is_snatched);
    g_test_add_func("/small-gpu/too-little-memory", test_too_little_memory);
    g_test_add_func("/small-gpu/budget-rules-out-the-gpu", test_budget_rules_out_the_gpu);
    return g_test_run();
}
