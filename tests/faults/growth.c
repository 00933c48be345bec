/* 10,000 runs in one process hold no more at their end than after the first few. */
#include "trial.h"

#include <malloc.h>
#include <unistd.h>

#include "sanitizers.h"

#if STANDIN_ASAN
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */
#endif

#define NO_CACHE "glibc.malloc.tcache_count=0"

enum {
    RUNS = 10000,
    /* The allocator rounds differently as its heap ages. One block in 40 runs would be more. */
    SLACK_BYTES = 4 << 10,
};

typedef struct {
    int64_t heap, files, threads;
    StandinCounters gpu;
} Holdings;

static int count_entries(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    g_assert_nonnull(directory);
    int count = 0;
    while (g_dir_read_name(directory))
        count++;
    return count;
}

static Holdings measure(void)
{
#if STANDIN_ASAN
    const size_t heap = __sanitizer_get_current_allocated_bytes();
#else
    const size_t heap = mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
    return (Holdings){(int64_t)heap, count_entries("/proc/self/fd"),
                      count_entries("/proc/self/task"), machine_get_counters()};
}

static gboolean cancel(void *data G_GNUC_UNUSED, double fraction)
{
    return fraction < 0.3;
}

/* The stand-in takes long over some filters' kernels, so most runs on the GPU are of the first. */
static void run_one(const Trial *trials, int count, int run)
{
    enum { KINDS = 20 };
    const int kind = run % KINDS;
    const Trial *trial = kind < KINDS / 2 + 1 ? &trials[run / KINDS % count] : &trials[count];
    TrialOptions options = {.backend = kind < KINDS / 2 ? "cpu" : "cuda", .callbacks = kind % 2};
    options.progress = kind == 0 || kind == KINDS - 1 ? cancel : NULL;
    g_autoptr(Outcome) outcome = trial_run(trial, options);
    if (options.progress)
        g_assert_error(outcome->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
    else
        trial_assert_right(trial, outcome, options.backend);
}

static void test_does_not_grow(void)
{
    const int count = (int)trial_get_all()->len;
    g_assert_cmpint(count, >, 0);
    g_autofree Trial *trials = g_new(Trial, count + 1);
    trials[count] = (Trial){.chain = "add 3", .count = 1, .channels = 3};
    for (int i = 0; i <= count; i++) {
        trials[i] = i < count ? *(Trial *)trial_get_all()->pdata[i] : trials[i];
        trial_prepare(&trials[i], 16, 16);
    }

    const int warm_up = 40 * count;
    for (int run = 0; run < warm_up; run++)
        run_one(trials, count, run);
    const Holdings warm = measure();
    for (int run = 0; run < RUNS; run++) {
        if (case_is_wanted(run))
            run_one(trials, count, run);
    }
    const Holdings last = measure();
    g_test_message("the heap grew by %d bytes", (int)(last.heap - warm.heap));
    g_assert_cmpint(last.heap, <=, warm.heap + SLACK_BYTES);
    g_assert_cmpint(last.files, ==, warm.files);
    g_assert_cmpint(last.threads, ==, warm.threads);
    g_assert_cmpint(last.gpu.device_bytes, ==, warm.gpu.device_bytes);
    g_assert_cmpint(last.gpu.pinned_bytes, ==, warm.gpu.pinned_bytes);
    g_assert_cmpint(last.gpu.modules, ==, warm.gpu.modules);
    g_assert_cmpint(last.gpu.streams, ==, warm.gpu.streams);
    g_assert_cmpint(last.gpu.events, ==, warm.gpu.events);
    g_assert_cmpint(last.gpu.contexts, ==, 1);

    assert_nothing_held();
    for (int i = 0; i <= count; i++)
        trial_clear(&trials[i]);
}

int main(int argc, char **argv)
{
    /* Blocks in the allocators' caches count as taken, and both read these only at the start. */
    if (g_strcmp0(g_getenv("GLIBC_TUNABLES"), NO_CACHE) != 0) {
        g_setenv("G_SLICE", "always-malloc", TRUE);
        g_setenv("GLIBC_TUNABLES", NO_CACHE, TRUE);
        g_assert_no_errno(execv("/proc/self/exe", argv));
    }
    trial_init(&argc, &argv);
    g_test_add_func("/growth", test_does_not_grow);
    return g_test_run();
}
