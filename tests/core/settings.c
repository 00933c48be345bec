/* Run settings, given by the host or in the environment. */
#include "harness/check.h"

#include <string.h>

static Picture *make_input(void)
{
    random_start();
    return picture_new_noise(format_gray8(1500, 1000));
}

static void test_accepted(void)
{
    static const char *const accepted[][2] = {
        {"backend", "auto"}, {"backend", "cpu"}, {"Backend", "CUDA"}, {"device", "0"},
        {"device", "3"},     {"threads", "0"},   {"threads", "64"},   {"memory", "0"},
        {"memory", "65536"}, {"memory", "512K"}, {"memory", "64m"},   {"memory", "80G"},
    };
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(accepted); i++) {
        g_autoptr(GError) error = NULL;
        const gboolean set = gpubox_settings_set(settings, accepted[i][0], accepted[i][1], &error);
        g_assert_no_error(error);
        g_assert_true(set);
    }
}

static void test_refused(void)
{
    static const char *const refused[][3] = {
        {"bakend", "cpu", "backend"},
        {"backend", "opencl", "cuda"},
        {"backend", "GPU", "mean 'cuda'"},
        {"backend", "", "backend"},
        {"device", "-1", "device"},
        {"device", "first", "device"},
        {"threads", "-2", "threads"},
        {"threads", "1.5", "threads"},
        {"threads", "99999999999", "threads"},
        {"memory", "-1M", "memory"},
        {"memory", "M", "memory"},
        {"memory", "12Q", "memory"},
        {"memory", "nan", "memory"},
        {"memory", "99999999999999G", "memory"},
    };
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        if (gpubox_settings_set(settings, refused[i][0], refused[i][1], &error))
            g_error("%s=%s is accepted", refused[i][0], refused[i][1]);
        g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING);
        g_assert_nonnull(strstr(error->message, refused[i][2]));
    }
}

static void test_environment(void)
{
    g_autoptr(Picture) input = make_input();
    g_setenv("GPUBOX_MEMORY", "256K", TRUE);
    g_autoptr(Run) inherited =
        run_chain("box", input, (RunOptions){.backend = "cpu", .input = ACCESS_CALLBACK});
    g_autoptr(Run) overridden = run_chain(
        "box", input, (RunOptions){.backend = "cpu", .input = ACCESS_CALLBACK, .memory = 1 << 30});
    g_unsetenv("GPUBOX_MEMORY");
    g_autoptr(Run) in_bytes =
        run_chain("box", input,
                  (RunOptions){.backend = "cpu", .input = ACCESS_CALLBACK, .memory = 256 << 10});
    g_assert_cmpint(inherited->tiles, ==, in_bytes->tiles);
    g_assert_cmpint(inherited->tiles, >, overridden->tiles);
}

static void test_bad_environment(void)
{
    g_autoptr(Picture) input = make_input();
    g_setenv("GPUBOX_BACKEND", "opencl", TRUE);
    g_autoptr(Run) run = run_try("box", input, (RunOptions){0});
    g_unsetenv("GPUBOX_BACKEND");
    g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING);
    g_assert_nonnull(strstr(run->error->message, "GPUBOX_BACKEND"));
}

static void assert_threads(const GpuboxSettings *settings, const char *expected)
{
    g_autoptr(Picture) picture = make_input();
    const GpuboxImage input = picture_as_image(picture);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("gaussian 3", NULL);
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, &input, 1, NULL);
    g_autofree char *device = gpubox_job_describe_device(job);
    if (!strstr(device, expected))
        g_error("\"%s\" lacks \"%s\"", device, expected);
}

static void test_host_thread_limit(void)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(gpubox_settings_set(settings, "backend", "cpu", NULL));
    gpubox_settings_limit_threads(settings, 1);
    assert_threads(settings, " 1 thread");
    g_assert_true(gpubox_settings_set(settings, "threads", "2", NULL));
    assert_threads(settings, " 2 threads");
}

static void test_missing_device(void)
{
    g_autoptr(Picture) input = make_input();
    g_setenv("GPUBOX_DEVICE", "31", TRUE);
    g_autoptr(Run) run = run_try("box", input, (RunOptions){.backend = "cuda"});
    g_unsetenv("GPUBOX_DEVICE");
    g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);

    /* The mistake does not put the other GPUs out of use. */
    check_gives("add 0", input, input);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/settings/accepted", test_accepted);
    g_test_add_func("/settings/refused", test_refused);
    g_test_add_func("/settings/environment", test_environment);
    g_test_add_func("/settings/bad-environment", test_bad_environment);
    g_test_add_func("/settings/host-thread-limit", test_host_thread_limit);
    g_test_add_func("/settings/missing-device", test_missing_device);
    return g_test_run();
}
