/* The GPU starts in the background while the CPU works. The stand-in's gate holds the start until a
 * test lets it go on, so nothing here depends on timing. */
#include "trial.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define TILED ((Trial){.chain = "gaussian 1 box 1", .count = 1, .channels = 3, .memory = 32 << 10})

/* What happens at one of the progress calls. */
typedef struct {
    int calls, at;
    gboolean (*act)(void);
    gboolean after_start; /* calls count only once the GPU is starting, and not while a job looks */
} Event;

static gboolean is_starting(void)
{
    g_autofree char *path = g_build_filename(g_get_user_runtime_dir(), "gpubox-start.lock", NULL);
    const int lock = open(path, O_RDONLY | O_CREAT, 0600);
    const gboolean is_held = flock(lock, LOCK_EX | LOCK_NB) != 0;
    close(lock);
    return is_held;
}

static gboolean on_progress(void *data, double fraction G_GNUC_UNUSED)
{
    Event *event = data;
    if (event->after_start && event->calls == 0 && !is_starting())
        return TRUE;
    return ++event->calls != event->at || event->act();
}

static Outcome *run_with(const Trial *trial, const char *gate, Event event)
{
    g_setenv("GPUBOX_AUTO_PREFERS", "hand-over", TRUE);
    g_setenv("GPUBOX_STANDIN_GATE", gate, TRUE);
    return trial_run(
        trial, (TrialOptions){.backend = "auto", .progress = on_progress, .progress_data = &event});
}

/* A job that demands the GPU waits until the start has ended, one way or the other. */
static gboolean finish_start(void)
{
    WAIT_FOR(counters.at_gate);
    open_gate();
    g_auto(Trial) probe = {.chain = "add 1", .count = 1, .channels = 1};
    trial_prepare(&probe, 1, 1);
    outcome_free(trial_run(&probe, (TrialOptions){.backend = "cuda"}));
    return TRUE;
}

static int count_progress_calls(const Trial *trial)
{
    Event count = {0};
    outcome_free(trial_run(
        trial, (TrialOptions){.backend = "cpu", .progress = on_progress, .progress_data = &count}));
    return count.calls;
}

static void test_at_each_point(const void *data)
{
    g_auto(Trial) trial = *(const Trial *)data;
    trial_prepare(&trial, 40, 32);
    const int calls = count_progress_calls(&trial);
    for (int call = 1; call <= calls; call++) {
        if (!case_is_wanted(call))
            continue;
        IN_CHILD ("the GPU is up at progress call %d", call) {
            g_autoptr(Outcome) outcome =
                run_with(&trial, "cuDevicePrimaryCtxRetain",
                         (Event){.at = call, .act = finish_start, .after_start = TRUE});
            /* It takes over if there is another pass to do; surely so for these. */
            trial_assert_right(
                &trial, outcome,
                call == 1 && (trial.memory || (calls > 5 && !trial_looks_first(&trial))) ? "cuda"
                                                                                         : NULL);
            g_assert_false(outcome_says_gpu_failed(outcome));
            assert_nothing_held();
        }
    }
}

static void test_keeps_the_cpus_rows(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 400);
    const int half = count_progress_calls(&trial) / 2;
    IN_CHILD ("half way") {
        g_autoptr(Outcome) outcome =
            run_with(&trial, "cuInit", (Event){.at = half, .act = finish_start});
        trial_assert_right(&trial, outcome, "cuda");
        const int64_t size = (int64_t)trial.inputs[0]->storage_size;
        g_assert_cmpint(machine_get_counters().bytes_to_host, >, size / 4);
        g_assert_cmpint(machine_get_counters().bytes_to_host, <, size * 3 / 4);
    }
}

/* In the start, in opening the GPU, or in its first tile. */
static void test_failures(void)
{
    static const char *const functions[] = {"cuInit", "cuDevicePrimaryCtxRetain", "cuStreamCreate",
                                            "cuLaunchKernel"};
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 400);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        IN_CHILD ("%s fails", functions[i]) {
            g_setenv("GPUBOX_STANDIN_FAIL_FUNCTION", functions[i], TRUE);
            set_standin("FAIL_STICKS", TRUE);
            /* The probe has the first two launches, and the third starts the tile's clock. */
            set_standin("FAIL_AT", g_str_equal(functions[i], "cuLaunchKernel") ? 4 : 1);
            g_autoptr(Outcome) first =
                run_with(&trial, "cuInit", (Event){.at = 5, .act = finish_start});
            g_autoptr(Outcome) second = trial_run(&trial, (TrialOptions){.backend = "auto"});
            trial_assert_right(&trial, first, "cpu");
            trial_assert_right(&trial, second, "cpu");
            g_assert_true(first->warning && strstr(first->warning, functions[i]));
            g_assert_null(second->warning);
            assert_nothing_held();
        }
    }
}

/* Leaves the start under way, at the gate. */
static void outrun_start(const Trial *trial)
{
    g_autoptr(Outcome) outcome = run_with(trial, "cuDevicePrimaryCtxRetain", (Event){0});
    trial_assert_right(trial, outcome, "cpu");
    g_assert_null(outcome->warning);
    WAIT_FOR(counters.at_gate);
}

static void test_one_start_at_a_time(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("another process is starting") {
        g_autofree char *path =
            g_build_filename(g_get_user_runtime_dir(), "gpubox-start.lock", NULL);
        const int other = open(path, O_RDONLY | O_CREAT, 0600);
        g_assert_cmpint(flock(other, LOCK_EX | LOCK_NB), ==, 0);
        g_autoptr(Outcome) outcome = run_with(&trial, "cuDevicePrimaryCtxRetain", (Event){0});
        trial_assert_right(&trial, outcome, "cpu");
        g_assert_cmpint(machine_get_counters().calls, ==, 0);

        g_assert_cmpint(flock(other, LOCK_UN), ==, 0);
        outrun_start(&trial);
        g_assert_cmpint(flock(other, LOCK_EX | LOCK_NB), !=, 0);
        finish_start();
        g_assert_cmpint(flock(other, LOCK_EX | LOCK_NB), ==, 0);
    }
}

static void test_failure_after_the_job(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("the next job tells") {
        g_setenv("GPUBOX_STANDIN_FAIL_FUNCTION", "cuDevicePrimaryCtxRetain", TRUE);
        outrun_start(&trial);
        finish_start();
        g_autoptr(Outcome) next = trial_run(&trial, (TrialOptions){.backend = "auto"});
        trial_assert_right(&trial, next, "cpu");
        g_assert_true(outcome_says_gpu_failed(next));
    }
}

static void *open_gate_later(void *unused G_GNUC_UNUSED)
{
    g_usleep(50000);
    open_gate();
    return NULL;
}

/* The stand-in aborts if its exit handler finds a call at the gate. */
G_GNUC_NORETURN static void exit_with_call_at_gate(void)
{
    pthread_t thread;
    g_assert_cmpint(pthread_create(&thread, NULL, open_gate_later, NULL), ==, 0);
    exit(0);
}

static void test_exit_while_starting(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("starting") {
        outrun_start(&trial);
        exit_with_call_at_gate();
    }
}

static void test_exit_while_stopping(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("stopping") {
        g_setenv("GPUBOX_STANDIN_GATE", "cuDevicePrimaryCtxRelease", TRUE);
        trial_check(&trial, "cuda");
        gpubox_release_gpu();
        WAIT_FOR(counters.at_gate);
        exit_with_call_at_gate();
    }
}

/* To the leak checker, what the missing thread held is lost. */
static void skip_leak_check(void)
{
    _exit(0);
}

/* The child has no thread that could end the start, so it must never wait for it. */
static void test_fork_while_starting(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("the parent") {
        g_assert_cmpint(atexit(skip_leak_check), ==, 0);
        outrun_start(&trial);
        IN_CHILD ("the child") {
            g_autoptr(Outcome) survived = trial_run(&trial, (TrialOptions){.backend = "auto"});
            trial_assert_right(&trial, survived, "cpu");
            g_assert_null(survived->warning);
            g_autoptr(Outcome) failed = trial_run(&trial, (TrialOptions){.backend = "cuda"});
            g_assert_error(failed->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
            g_assert_nonnull(strstr(failed->error->message, "fork"));
            gpubox_release_gpu();
            exit(0);
        }
        open_gate();
        trial_check(&trial, "cuda");
        assert_nothing_held();
    }
}

static gboolean cancel(void)
{
    return FALSE;
}

static void test_cancel_while_starting(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("cancelling") {
        g_autoptr(Outcome) outcome =
            run_with(&trial, "cuDevicePrimaryCtxRetain", (Event){.at = 2, .act = cancel});
        g_assert_error(outcome->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
        finish_start();
        assert_nothing_held();
    }
}

static gboolean release(void)
{
    gpubox_release_gpu();
    return TRUE;
}

static void test_release(void)
{
    g_auto(Trial) trial = TILED;
    trial_prepare(&trial, 32, 32);
    IN_CHILD ("releasing") {
        gpubox_release_gpu();
        g_assert_cmpint(machine_get_counters().calls, ==, 0);
        for (int round = 0; round < 3; round++) {
            Event event = {.at = 2, .act = release};
            g_autoptr(Outcome) busy = trial_run(&trial, (TrialOptions){.backend = "cuda",
                                                                       .progress = on_progress,
                                                                       .progress_data = &event});
            trial_assert_right(&trial, busy, "cuda");
            g_assert_cmpint(machine_get_counters().contexts, ==, 1);
            gpubox_release_gpu();
        }
        assert_nothing_held();
    }
}

int main(int argc, char **argv)
{
    /* No other gpubox on this machine may hold up a start. */
    g_autofree char *folder = g_dir_make_tmp("gpubox-XXXXXX", NULL);
    g_autofree char *lock = g_build_filename(folder, "gpubox-start.lock", NULL);
    g_setenv("XDG_RUNTIME_DIR", folder, TRUE);
    trial_init(&argc, &argv);
    trial_add_tests("/hand-over/at-each-point", test_at_each_point);
    g_test_add_func("/hand-over/keeps-the-cpus-rows", test_keeps_the_cpus_rows);
    g_test_add_func("/hand-over/one-start-at-a-time", test_one_start_at_a_time);
    g_test_add_func("/hand-over/failures", test_failures);
    g_test_add_func("/hand-over/failure-after-the-job", test_failure_after_the_job);
    g_test_add_func("/hand-over/exit-while-starting", test_exit_while_starting);
    g_test_add_func("/hand-over/exit-while-stopping", test_exit_while_stopping);
    g_test_add_func("/hand-over/fork-while-starting", test_fork_while_starting);
    g_test_add_func("/hand-over/cancel-while-starting", test_cancel_while_starting);
    g_test_add_func("/hand-over/release", test_release);
    const int status = g_test_run();
    unlink(lock);
    rmdir(folder);
    return status;
}
