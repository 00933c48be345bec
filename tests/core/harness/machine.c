#include "machine.h"

#include <dlfcn.h>
#include <gpubox/gpubox.h>

/* Does not load the driver itself, since some tests check that nothing has. */
static StandinGetCounters *find_standin(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return NULL;
    StandinGetCounters *get = (StandinGetCounters *)dlsym(driver, "standin_get_counters");
    dlclose(driver);
    return get;
}

/* Why there is no usable GPU, or NULL. */
static const char *get_cuda_problem(void)
{
    static gboolean asked;
    static GError *error;
    if (!asked)
        g_free(gpubox_describe_cuda(&error));
    asked = TRUE;
    return error ? error->message : NULL;
}

/* Without this, a broken CUDA back end would pass by dropping out of every comparison. */
static void test_cuda_takes_part(void)
{
    const char *problem = get_cuda_problem();
    if (g_getenv("GPUBOX_TEST_REAL_GPU"))
        g_assert_true(find_standin() == NULL);
    if (g_getenv("GPUBOX_TEST_REAL_GPU") || find_standin())
        g_assert_cmpstr(problem, ==, NULL);
    machine_require_cuda();
}

void machine_hide_settings(void)
{
    static const char *const settings[] = {"GPUBOX_BACKEND", "GPUBOX_DEVICE",
                                           "GPUBOX_THREADS", "GPUBOX_MEMORY",
                                           "GPUBOX_ISA",     "GPUBOX_AUTO_PREFERS"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_unsetenv(settings[i]);
}

void machine_init(int *argc, char ***argv)
{
    machine_hide_settings();
    g_test_init(argc, argv, NULL);
    g_test_add_func("/cuda-takes-part", test_cuda_takes_part);
}

gboolean machine_has_cuda(void)
{
    return !get_cuda_problem();
}

const char *const *machine_get_backends(void)
{
    static const char *const both[] = {"cpu", "cuda", NULL}, *const cpu[] = {"cpu", NULL};
    return machine_has_cuda() ? both : cpu;
}

gboolean machine_require_cuda(void)
{
    if (!machine_has_cuda())
        g_test_skip(get_cuda_problem());
    return machine_has_cuda();
}

gboolean machine_require_standin(void)
{
    if (!machine_require_cuda())
        return FALSE;
    if (!find_standin())
        g_test_skip("needs the stand-in driver");
    return find_standin() != NULL;
}

StandinCounters machine_get_counters(void)
{
    StandinCounters counters = {0};
    StandinGetCounters *get = find_standin();
    if (get)
        get(&counters);
    return counters;
}
