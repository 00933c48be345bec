/* Many threads use the library at once, from its very first call. With -Dthread_sanitizer=true this
 * program is built a second time, with ThreadSanitizer and a copy of the core.
 *
 * ThreadSanitizer cannot see GLib's locks, so neither this file nor the core uses them. Nor can it
 * see how GLib publishes what it sets up on first use, so main() has it do that beforehand. */
#include "trial.h"

#include <pthread.h>

enum { THREADS = 4 };

typedef struct {
    const Trial *trials;
    int count, index;
    pthread_barrier_t *barrier;
} Worker;

static void run_workers(void *(*work)(void *), const Trial *trials, int count)
{
    pthread_barrier_t barrier;
    pthread_t threads[THREADS];
    Worker workers[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (Worker){trials, count, i, &barrier};
        g_assert_cmpint(pthread_create(&threads[i], NULL, work, &workers[i]), ==, 0);
    }
    for (int i = 0; i < THREADS; i++)
        g_assert_cmpint(pthread_join(threads[i], NULL), ==, 0);
    pthread_barrier_destroy(&barrier);
}

static void *describe(void *data)
{
    pthread_barrier_wait(((Worker *)data)->barrier);
    g_autoptr(GError) error = NULL;
    g_assert_null(gpubox_chain_parse("gausian", &error));
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN);
    g_free(gpubox_filter_format_help(gpubox_filter_find("box", NULL)));
    g_free(gpubox_describe_cpu());
    g_autofree char *cuda = gpubox_describe_cuda(NULL);
    g_assert_nonnull(cuda);
    return NULL;
}

static void test_first_calls(void)
{
    IN_CHILD ("first calls")
        run_workers(describe, NULL, 0);
}

static int warnings;

/* All take the same trial at once, each on its own back end, and one keeps releasing the GPU. */
static void *filter(void *data)
{
    static const char *const backends[THREADS] = {"cpu", "auto", "auto", "cuda"};
    const Worker *worker = data;
    const char *backend = backends[worker->index];
    for (int i = 0; i < worker->count; i++) {
        pthread_barrier_wait(worker->barrier);
        const Trial *trial = &worker->trials[i];
        g_autoptr(Outcome) outcome = trial_run(
            trial,
            (TrialOptions){.backend = backend, .threads = 3, .callbacks = worker->index % 2});
        if (outcome->error && g_str_equal(backend, "cuda") && machine_get_counters().failures)
            g_assert_error(outcome->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
        else
            trial_assert_right(trial, outcome, NULL);
        g_atomic_int_add(&warnings, outcome_says_gpu_failed(outcome));
        if (worker->index == i % THREADS)
            gpubox_release_gpu();
    }
    return NULL;
}

static void check_filters(const Trial *trials, int count, const char *preference, int fail_at)
{
    IN_CHILD ("auto prefers %s, and call %d fails", preference, fail_at) {
        g_setenv("GPUBOX_AUTO_PREFERS", preference, TRUE);
        set_standin("FAIL_AT", fail_at);
        set_standin("FAIL_STICKS", TRUE);
        run_workers(filter, trials, count);
        g_assert_cmpint(warnings, ==, fail_at != 0);
        g_assert_cmpint(machine_get_counters().misuses, ==, 0);
        /* The last release may still be under way, in the background. */
        WAIT_FOR(counters.pushed_contexts == 0);
    }
}

static void test_filters(void)
{
    const int count = (int)trial_get_all()->len;
    g_autofree Trial *trials = g_new(Trial, count);
    for (int i = 0; i < count; i++) {
        trials[i] = *(Trial *)trial_get_all()->pdata[i];
        trial_prepare(&trials[i], 40, 32);
    }
    check_filters(trials, count, "cuda", 0);
    check_filters(trials, 4, "hand-over", 0);
    check_filters(trials, 4, "cuda", 60);
    for (int i = 0; i < count; i++)
        trial_clear(&trials[i]);
}

static void *filter_on_cpu(void *data)
{
    const Worker *worker = data;
    pthread_barrier_wait(worker->barrier);
    for (int i = worker->index; i < worker->count; i += THREADS) {
        g_autoptr(Outcome) outcome =
            trial_run(&worker->trials[i], (TrialOptions){.backend = "cpu", .threads = 3});
        trial_assert_right(&worker->trials[i], outcome, "cpu");
    }
    return NULL;
}

/* Only pictures this large are shared out among the pool's threads. */
static void test_pool(void)
{
    const int count = (int)trial_get_all()->len;
    g_autofree Trial *trials = g_new(Trial, count);
    for (int i = 0; i < count; i++) {
        trials[i] = *(Trial *)trial_get_all()->pdata[i];
        trials[i].memory = 0;
        trial_prepare(&trials[i], 320, 256);
    }
    IN_CHILD ("the pool")
        run_workers(filter_on_cpu, trials, count);
    for (int i = 0; i < count; i++)
        trial_clear(&trials[i]);
}

/* And only this large are carried to the GPU by several. */
static void test_copiers(void)
{
    g_auto(Trial) trial = {.chain = "add 3", .count = 1, .channels = 3};
    trial_prepare(&trial, 1024, 400);
    check_filters(&trial, 1, "cuda", 0);
}

int main(int argc, char **argv)
{
    trial_init(&argc, &argv);
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, "first use"));
    g_free(g_format_size(1));
    g_test_add_func("/threads/first-calls", test_first_calls);
    g_test_add_func("/threads/filters", test_filters);
    g_test_add_func("/threads/pool", test_pool);
    g_test_add_func("/threads/copiers", test_copiers);
    return g_test_run();
}
