/* Each large allocation that a run makes on the host fails in turn. GLib aborts when one of its own
 * fails, so this also finds any that should have been checked and is not. */
#include "trial.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* One of the trials' planes is larger than this, and the tables for a plan are smaller. */
enum { WIDTH = 192, HEIGHT = 160, LARGE = 16 << 10 };

static gboolean armed;
static int seen, fail_at;

#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* The stand-in's allocations are the GPU's, and the harness has its own flag. */
UNCHECKED static gboolean refuses(size_t bytes, void *caller)
{
    Dl_info from;
    if (!armed || bytes < LARGE || !dladdr(caller, &from) ||
        !(strstr(from.dli_fname, "libgpubox") || strstr(from.dli_fname, "libglib")))
        return FALSE;
    return g_atomic_int_add(&seen, 1) + 1 == fail_at;
}

#define REPLACE(type, name, parameters, arguments, bytes, failure)                                 \
    UNCHECKED type name parameters                                                                 \
    {                                                                                              \
        static __typeof__(&(name)) next;                                                           \
        next = next ? next : NEXT(name);                                                           \
        return refuses(bytes, __builtin_return_address(0)) ? (failure) : next arguments;           \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
REPLACE(void *, malloc, (size_t bytes), (bytes), bytes, NULL)
REPLACE(void *, calloc, (size_t count, size_t size), (count, size), (count * size), NULL)
REPLACE(void *, realloc, (void *old, size_t bytes), (old, bytes), bytes, NULL)
REPLACE(int, posix_memalign, (void **memory, size_t alignment, size_t bytes),
        (memory, alignment, bytes), bytes, ENOMEM)
/* NOLINTEND(bugprone-macro-parentheses) */

static void arm(gboolean running)
{
    armed = running;
}

static Outcome *run_failing(const Trial *trial, const char *backend, int allocation)
{
    seen = 0;
    fail_at = allocation;
    return trial_run(trial, (TrialOptions){.backend = backend, .callbacks = TRUE, .bracket = arm});
}

/* Returns how many there are. */
static int check_each_allocation(const Trial *trial, const char *backend)
{
    const gboolean is_auto = g_str_equal(backend, "auto");
    for (int allocation = 1;; allocation++) {
        g_autoptr(Outcome) outcome = run_failing(trial, backend, allocation);
        if (seen < allocation) {
            trial_assert_right(trial, outcome, is_auto ? "cuda" : backend);
            return seen;
        }
        /* `auto` tries the CPU, which may well find the memory. The GPU is not to blame. */
        if (is_auto && !outcome->error) {
            trial_assert_right(trial, outcome, "cpu");
            g_assert_false(outcome_says_gpu_failed(outcome));
        } else {
            g_assert_error(outcome->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY);
            g_assert_nonnull(strstr(outcome->error->message, "out of memory"));
        }
    }
}

static void test_each_allocation_fails(const void *data)
{
    g_auto(Trial) trial = *(const Trial *)data;
    const int scale = trial.memory ? 16 : 1;
    trial.memory *= scale;
    trial_prepare(&trial, WIDTH, HEIGHT);
    g_assert_cmpint(check_each_allocation(&trial, "cpu"), >, 0);

    /* With a GPU, the host's large allocations are the lists that the analyses read back. */
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(trial.chain, NULL);
    if (!(gpubox_chain_get_flags(chain) & GPUBOX_FILTER_REPORTS) || !case_is_wanted(0))
        return;
    IN_CHILD ("with a GPU") {
        g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
        check_each_allocation(&trial, "auto");
        assert_nothing_held();
    }
}

int main(int argc, char **argv)
{
    trial_init(&argc, &argv);
    trial_add_tests("/host-memory", test_each_allocation_fails);
    return g_test_run();
}
