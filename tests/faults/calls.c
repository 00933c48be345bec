/* Each driver call of each trial fails in turn. */
#include "trial.h"

#include <string.h>

#include "sanitizers.h"

enum { WIDTH = 40, HEIGHT = 32, OUT_OF_MEMORY = 2 };
/* Later calls repeat earlier ones for other tiles and passes, and take longer and longer to reach.
 * So each of them fails in one of the four ways, unless GPUBOX_TEST_THOROUGH is set. */
enum { EARLY_CALLS = 32 };

/* Only tidying up is left once the output is complete, and its failure takes nothing away. */
static gboolean note_completion(void *before_failure, double fraction)
{
    *(gboolean *)before_failure = fraction == 1 && machine_get_counters().failures == 0;
    return TRUE;
}

static void assert_names_the_call(const GError *error)
{
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
    if (!g_pattern_match_simple("cu* failed: * (CUDA error *)", error->message))
        g_error("\"%s\" does not name the call", error->message);
}

static void check_failing_call(const Trial *trial, const char *backend, int64_t call,
                               gboolean sticks)
{
    const gboolean is_auto = g_str_equal(backend, "auto");
    g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
    set_standin("FAIL_AT", call);
    set_standin(sticks ? "FAIL_STICKS" : "FAIL_RESULT", sticks ? TRUE : OUT_OF_MEMORY);

    gboolean completed = FALSE;
    g_autoptr(Outcome) first = trial_run(trial, (TrialOptions){.backend = backend,
                                                               .progress = note_completion,
                                                               .progress_data = &completed});
    g_assert_cmpint(machine_get_counters().failures, ==, 1);
    if (completed) {
        trial_assert_right(trial, first, "cuda");
    } else if (!sticks && !first->error && g_str_equal(first->backend, "cuda")) {
        /* It made do with smaller tiles, unless it was only tidying up after its look. */
        trial_assert_right(trial, first, "cuda");
        const StandinCounters now = machine_get_counters(), usual = child_get_counters();
        g_assert_true(trial_looks_first(trial) || now.launches > usual.launches ||
                      now.peak_device_bytes < usual.peak_device_bytes);
    } else if (is_auto) {
        trial_assert_right(trial, first, "cpu");
    } else {
        assert_names_the_call(first->error);
    }
    const gboolean fell_back = g_strcmp0(first->backend, "cpu") == 0;
    g_assert_cmpint(outcome_says_gpu_failed(first), ==, fell_back);

    /* A lack of memory passes, unless the driver could not even start. Anything else is final. The
     * trials differ little here, so most are spared a second run of their kernels. */
    const gboolean recovers = !sticks && call > 1;
    if (!recovers || (is_auto && trial->memory)) {
        const int64_t calls = machine_get_counters().calls;
        g_autoptr(Outcome) second = trial_run(trial, (TrialOptions){.backend = backend});
        if (recovers || is_auto)
            trial_assert_right(trial, second, recovers ? "cuda" : "cpu");
        else
            assert_names_the_call(second->error);
        g_assert_cmpint(machine_get_counters().calls > calls, ==, recovers);
        g_assert_cmpint(outcome_says_gpu_failed(second), ==, is_auto && !recovers && !fell_back);
    }
    assert_nothing_held();
}

static void test_each_call_fails(const void *data)
{
    g_auto(Trial) trial = *(const Trial *)data;
    trial_prepare(&trial, WIDTH, HEIGHT);
    IN_CHILD ("nothing fails") {
        g_autoptr(Outcome) outcome = trial_run(&trial, (TrialOptions){.backend = "cuda"});
        trial_assert_right(&trial, outcome, "cuda");
        g_assert_true(!trial.memory || outcome->tiles > 1);
        child_keep_counters();
        assert_nothing_held();
    }
    const int64_t calls = child_get_counters().calls;
    g_test_message("%d calls", (int)calls);
    g_assert_cmpint(calls, >, 0);
    for (int64_t i = 0; i < 4 * calls; i++) {
        const char *backend = i % 2 ? "cuda" : "auto";
        const gboolean sticks = i % 4 >= 2;
        const int64_t call = i / 4 + 1;
        const gboolean is_spared = call > EARLY_CALLS && i % 4 != (call + call / 4) % 4;
        if (!case_is_wanted(i) || (is_spared && !g_getenv("GPUBOX_TEST_THOROUGH")))
            continue;
        IN_CHILD ("backend=%s, call %d, sticks=%d", backend, (int)call, sticks)
            check_failing_call(&trial, backend, call, sticks);
    }
}

/* A trial that left its picture alone would take none of its filter's own code through the faults.
 */
static void test_trials_do_work(void)
{
    for (guint i = 0; i < trial_get_all()->len; i++) {
        g_auto(Trial) trial = *(const Trial *)trial_get_all()->pdata[i];
        trial_prepare(&trial, WIDTH, HEIGHT);
        const Picture *input = trial.inputs[trial.count - 1],
                      *output = trial.expected->outputs[trial.count - 1];
        gboolean differs = output->format.width != WIDTH || output->format.height != HEIGHT;
        FOR_EACH_SAMPLE (input->format, x, y, c)
            differs = differs || picture_get(input, x, y, c) != picture_get(output, x, y, c);
        if (!differs) {
            g_test_message("\"%s\" changes nothing", trial.chain);
            g_test_fail();
        }
    }
}

/* Kernels that were built for other GPUs, or by an nvcc that is newer than the driver. */
static void test_unsupported_gpu(void)
{
    static const int results[] = {200, 209, 222};
    g_auto(Trial) trial = {.chain = "box", .count = 1, .channels = 3};
    trial_prepare(&trial, WIDTH, HEIGHT);
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        IN_CHILD ("error %d", results[i]) {
            g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
            g_setenv("GPUBOX_STANDIN_FAIL_FUNCTION", "cuModuleLoadData", TRUE);
            set_standin("FAIL_RESULT", results[i]);
            g_autoptr(Outcome) survived = trial_run(&trial, (TrialOptions){.backend = "auto"});
            trial_assert_right(&trial, survived, "cpu");
            g_assert_nonnull(strstr(survived->warning, "an nvcc that suits this GPU"));
            g_autoptr(Outcome) failed = trial_run(&trial, (TrialOptions){.backend = "cuda"});
            g_assert_error(failed->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
            g_assert_nonnull(strstr(failed->error->message, "an nvcc that suits this GPU"));
            assert_nothing_held();
        }
    }
}

int main(int argc, char **argv)
{
    trial_init(&argc, &argv);
    if (argc > 1 && g_str_equal(argv[1], "--sample"))
        g_setenv("GPUBOX_TEST_SCALE", STANDIN_ASAN ? "0.02" : "0.1", TRUE);
    g_test_add_func("/calls/trials-do-work", test_trials_do_work);
    trial_add_tests("/calls", test_each_call_fails);
    g_test_add_func("/calls/unsupported-gpu", test_unsupported_gpu);
    return g_test_run();
}
