/* Each trial is cancelled at each of its progress calls in turn, on each back end. */
#include "harness/progress.h"
#include "trial.h"

static void check_cancelling(const Trial *trial, const char *backend)
{
    Progress progress = {0};
    const TrialOptions options = {
        .backend = backend, .threads = 3, .progress = progress_count, .progress_data = &progress};
    g_autoptr(Outcome) whole = trial_run(trial, options);
    trial_assert_right(trial, whole, g_str_equal(backend, "cpu") ? "cpu" : "cuda");
    g_assert_cmpint(progress.calls, >, 1);
    /* A busy machine adds calls, so this goes on until a run is over before it is cancelled. */
    for (int call = 1;; call++) {
        if (!case_is_wanted(call))
            continue;
        progress = (Progress){.cancel_at = call};
        g_autoptr(Outcome) outcome = trial_run(trial, options);
        if (progress.calls < call) {
            trial_assert_right(trial, outcome, whole->backend);
            return;
        }
        g_assert_error(outcome->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
        g_assert_cmpint(progress.calls, ==, call);
        g_assert_cmpint(machine_get_counters().queued, ==, 0);
    }
}

static void test_cancel(const void *data)
{
    g_auto(Trial) trial = *(const Trial *)data;
    trial_prepare(&trial, 40, 32);
    IN_CHILD ("cancelling") {
        check_cancelling(&trial, "cpu");
        /* `auto` must not take a cancelled GPU for a failed one. */
        g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
        check_cancelling(&trial, "auto");
        assert_nothing_held();
    }
}

int main(int argc, char **argv)
{
    trial_init(&argc, &argv);
    trial_add_tests("/cancel", test_cancel);
    return g_test_run();
}
