/* How the core uses the CUDA driver, and what it does without a usable one. The core remembers a
 * failed GPU, so each case has a process of its own. tests/faults has the GPUs that fail later. */
#include "harness/check.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHAIN "gaussian 1 add 3 box 1"

static Picture *make_input(int width, int height)
{
    random_start();
    return picture_new_noise(format_make(width, height, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, FALSE));
}

static void assert_right(const Run *run, const Picture *input)
{
    run_assert_no_problem(run, run->error ? run->error->message : NULL);
    g_autoptr(Run) expected = run_chain(CHAIN, input, (RunOptions){.backend = "cpu"});
    run_assert_bytes(run, expected->output);
}

/* Runs the current test again in a new process, with `name` set in its environment. */
static void spawn_with(const char *name, const char *value)
{
    g_autofree char *old = g_strdup(g_getenv(name));
    g_setenv(name, value, TRUE);
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    if (!g_test_trap_has_passed())
        g_error("%s fails with %s=%s", g_test_get_path(), name, value);
    if (old)
        g_setenv(name, old, TRUE);
    else
        g_unsetenv(name);
}

/* TRUE in the new process. */
static gboolean in_subprocess_with(const char *name, const char *value)
{
    if (!g_test_subprocess() && machine_require_standin())
        spawn_with(name, value);
    return g_test_subprocess();
}

/* ---- No usable GPU ---- */

/* Having no GPU is no failure, so `auto` says nothing about it. */
typedef enum { SILENT, WARNS_ONCE } Warning;

static void check_unusable(const char *clue, Warning warning)
{
    g_autoptr(Picture) input = make_input(64, 48);
    g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
    for (int round = 0; round < 2; round++) {
        g_autoptr(Run) survived = run_try(CHAIN, input, (RunOptions){.backend = "auto"});
        assert_right(survived, input);
        g_assert_cmpstr(survived->backend, ==, "cpu");
        g_assert_cmpint(survived->warning != NULL, ==, warning == WARNS_ONCE && round == 0);

        g_autoptr(Run) failed = run_try(CHAIN, input, (RunOptions){.backend = "cuda"});
        g_assert_error(failed->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
        if (!strstr(failed->error->message, clue))
            g_error("\"%s\" lacks \"%s\"", failed->error->message, clue);
    }
}

/* The loader stops at the first libcuda.so.1 on its path, so `target` hides any real driver. */
static void spawn_with_driver(const char *target)
{
    g_autofree char *directory = g_dir_make_tmp("gpubox-XXXXXX", NULL);
    g_assert_nonnull(directory);
    g_autofree char *link = g_build_filename(directory, "libcuda.so.1", NULL);
    g_autofree char *path = g_strjoin(":", directory, g_getenv("LD_LIBRARY_PATH"), NULL);
    g_assert_no_errno(symlink(target, link));
    spawn_with("LD_LIBRARY_PATH", path);
    g_assert_no_errno(g_unlink(link));
    g_assert_no_errno(g_rmdir(directory));
}

static void test_no_driver(void)
{
    if (g_test_subprocess())
        check_unusable("driver", SILENT);
    else if (machine_require_cuda())
        spawn_with_driver("/dev/null");
}

/* GLib plays a driver that lacks the functions which the core needs. */
static void test_old_driver(void)
{
    if (g_test_subprocess()) {
        check_unusable("driver", WARNS_ONCE);
    } else if (machine_require_cuda()) {
        Dl_info glib;
        g_assert_true(dladdr((void *)g_free, &glib));
        spawn_with_driver(glib.dli_fname);
    }
}

static void test_no_device(void)
{
    if (in_subprocess_with("GPUBOX_STANDIN_DEVICES", "0"))
        check_unusable("no GPU", SILENT);
}

static void test_refused_allocation(void)
{
    if (in_subprocess_with("GPUBOX_STANDIN_AVAILABLE", "0"))
        check_unusable("memory", WARNS_ONCE);
}

static void test_old_card(void)
{
    if (!in_subprocess_with("GPUBOX_STANDIN_CAPABILITY", "52"))
        return;
    check_unusable("too old", WARNS_ONCE);
    g_assert_cmpint(machine_get_counters().contexts, ==, 0);
}

static void test_busy_card(void)
{
    if (!in_subprocess_with("GPUBOX_STANDIN_FAIL_FUNCTION", "cuDevicePrimaryCtxRetain"))
        return;
    g_setenv("GPUBOX_STANDIN_FAIL_RESULT", "46", TRUE);
    g_autoptr(Picture) input = make_input(64, 48);
    g_autoptr(Run) first = run_try(CHAIN, input, (RunOptions){.backend = "cuda"});
    g_assert_error(first->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
    g_autoptr(Run) second = run_try(CHAIN, input, (RunOptions){.backend = "cuda"});
    assert_right(second, input);
}

static void test_fork(void)
{
    if (!in_subprocess_with("GPUBOX_THREADS", "1"))
        return;
    g_autoptr(Picture) input = make_input(64, 48);
    run_free(run_chain(CHAIN, input, (RunOptions){.backend = "cuda"}));
    const pid_t child = fork();
    g_assert_cmpint(child, >=, 0);
    if (child == 0) {
        check_unusable("fork", SILENT);
        _exit(0);
    }
    int status = -1;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
}

/* ---- A working GPU ---- */

static void test_starts_only_when_needed(void)
{
    if (!in_subprocess_with("GPUBOX_STANDIN_DEVICES", "1"))
        return;
    g_autoptr(Picture) picture = make_input(64, 48);
    const GpuboxImage input = picture_as_image(picture);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(CHAIN, NULL);
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(gpubox_settings_set(settings, "backend", "cuda", NULL));
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, &input, 1, NULL);
    g_free(gpubox_job_describe_device(job));

    g_autoptr(Run) small = run_chain(CHAIN, picture, (RunOptions){0});
    g_assert_cmpstr(small->backend, ==, "cpu");
    g_assert_cmpint(machine_get_counters().calls, ==, 0);

    run_free(run_chain(CHAIN, picture, (RunOptions){.backend = "cuda"}));
    g_assert_cmpint(machine_get_counters().launches, >, 0);
}

static void test_can_be_prepared(void)
{
    if (!in_subprocess_with("GPUBOX_STANDIN_DEVICES", "1"))
        return;
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(gpubox_settings_set(settings, "backend", "cpu", NULL));
    gpubox_prepare_gpu(settings);
    g_assert_cmpint(machine_get_counters().calls, ==, 0);
    gpubox_prepare_gpu(NULL);
    for (int waits = 0; machine_get_counters().contexts == 0; waits++) {
        g_assert_cmpint(waits, <, 60000);
        g_usleep(1000);
    }
}

static void test_crosses_the_bus_once(void)
{
    if (!machine_require_standin())
        return;
    g_autoptr(Picture) input = make_input(512, 400);
    const int64_t bytes = (int64_t)input->storage_size;
    const StandinCounters before = machine_get_counters();
    run_free(run_chain(CHAIN, input, (RunOptions){.backend = "cuda"}));
    const StandinCounters after = machine_get_counters();
    const int64_t up = after.bytes_to_device - before.bytes_to_device;
    const int64_t down = after.bytes_to_host - before.bytes_to_host;
    /* Halos, padded rows and tables of weights cross as well. */
    g_assert_true(up >= bytes && up < bytes * 5 / 4);
    g_assert_true(down >= bytes && down < bytes * 5 / 4);
}

static void test_does_not_grow(void)
{
    if (!machine_require_standin())
        return;
    g_autoptr(Picture) input = make_input(160, 100);
    StandinCounters warm = {0};
    for (int round = 0; round < 20; round++) {
        run_free(run_chain(CHAIN, input, (RunOptions){.backend = "cuda"}));
        run_free(run_try(
            CHAIN, input,
            (RunOptions){.backend = "cuda", .output = ACCESS_CALLBACK, .failing_write = 1}));
        if (round == 1)
            warm = machine_get_counters();
    }
    const StandinCounters last = machine_get_counters();
    g_assert_cmpint(last.device_bytes, ==, warm.device_bytes);
    g_assert_cmpint(last.pinned_bytes, ==, warm.pinned_bytes);
    g_assert_cmpint(last.contexts, ==, 1);
    g_assert_cmpint(last.modules, ==, warm.modules);
    g_assert_cmpint(last.streams, ==, warm.streams);
    g_assert_cmpint(last.events, ==, warm.events);
}

static void test_keeps_to_the_budget(void)
{
    enum { BUDGET = 1 << 20 };
    if (!in_subprocess_with("GPUBOX_STANDIN_DEVICES", "1"))
        return;
    g_autoptr(Picture) input = make_input(900, 700);
    g_autoptr(Run) run = run_try(CHAIN, input, (RunOptions){.backend = "cuda", .memory = BUDGET});
    assert_right(run, input);
    g_assert_cmpint(machine_get_counters().peak_device_bytes, <=, BUDGET);
}

typedef struct {
    const char *path, *setting, *value;
} Gpu;

static void test_other_gpu(const void *data)
{
    const Gpu *gpu = data;
    if (!in_subprocess_with(gpu->setting, gpu->value))
        return;
    g_autoptr(Picture) input = make_input(1000, 800);
    g_autoptr(Run) run = run_try(CHAIN, input, (RunOptions){.backend = "cuda"});
    assert_right(run, input);
}

int main(int argc, char **argv)
{
    static const Gpu gpus[] = {
        {"/driver/little-memory", "GPUBOX_STANDIN_MEMORY", "4000000"},
        {"/driver/one-multiprocessor", "GPUBOX_STANDIN_MULTIPROCESSORS", "1"},
        {"/driver/many-multiprocessors", "GPUBOX_STANDIN_MULTIPROCESSORS", "132"},
    };
    machine_init(&argc, &argv);
    g_test_add_func("/driver/no-driver", test_no_driver);
    g_test_add_func("/driver/old-driver", test_old_driver);
    g_test_add_func("/driver/no-device", test_no_device);
    g_test_add_func("/driver/refused-allocation", test_refused_allocation);
    g_test_add_func("/driver/old-card", test_old_card);
    g_test_add_func("/driver/busy-card", test_busy_card);
    g_test_add_func("/driver/can-be-prepared", test_can_be_prepared);
    g_test_add_func("/driver/fork", test_fork);
    g_test_add_func("/driver/starts-only-when-needed", test_starts_only_when_needed);
    g_test_add_func("/driver/crosses-the-bus-once", test_crosses_the_bus_once);
    g_test_add_func("/driver/does-not-grow", test_does_not_grow);
    g_test_add_func("/driver/keeps-to-the-budget", test_keeps_to_the_budget);
    for (size_t i = 0; i < G_N_ELEMENTS(gpus); i++)
        g_test_add_data_func(gpus[i].path, &gpus[i], test_other_gpu);
    return g_test_run();
}
