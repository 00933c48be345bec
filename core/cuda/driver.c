#include "cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "cuda/fatbins.h"

#define LIBRARY "libcuda.so.1"

GpuboxDriver gpubox_driver;

static _Atomic(char *) obstacle;
static atomic_bool absent;
static _Atomic(pid_t) owner; /* the process that started the driver */

/* Takes `text`. The first obstacle is the one that stays. */
static void set_obstacle(char *text)
{
    char *none = NULL;
    if (!atomic_compare_exchange_strong(&obstacle, &none, text))
        g_free(text);
}

static gboolean is_forked(void)
{
    return owner != 0 && owner != getpid();
}

const char *gpubox_driver_get_obstacle(void)
{
    if (!gpubox_fatbins[0].name)
        return _("this build of gpubox has no CUDA kernels; install nvcc and build it again");
    if (!obstacle && is_forked())
        return _("CUDA cannot be used in a process that forked after starting it");
    return obstacle;
}

gboolean gpubox_driver_is_absent(void)
{
    return absent || !gpubox_fatbins[0].name || is_forked();
}

gboolean gpubox_driver_claim(void)
{
    if (gpubox_driver_get_obstacle())
        return FALSE;
    owner = getpid();
    return TRUE;
}

gboolean gpubox_driver_is_ours(void)
{
    return owner == getpid();
}

gboolean gpubox_driver_check(CuResult result, const char *call, GError **error)
{
    if (result == CU_SUCCESS)
        return TRUE;
    const char *words = NULL;
    if (gpubox_driver.cuGetErrorString(result, &words) != CU_SUCCESS || !words)
        words = "?";
    g_autofree char *text =
        g_strdup_printf(_("%s failed: %s (CUDA error %d)"), call, words, result);
    if (result == CU_ERROR_INVALID_IMAGE || result == CU_ERROR_NO_BINARY_FOR_GPU ||
        result == CU_ERROR_UNSUPPORTED_PTX_VERSION) {
        g_autofree char *cause = text;
        text = g_strdup_printf(_("%s; build gpubox with an nvcc that suits this GPU and driver"),
                               cause);
    }
    /* Another process may give back the memory, or the GPU that it had to itself. */
    if (result != CU_ERROR_OUT_OF_MEMORY && result != CU_ERROR_DEVICE_UNAVAILABLE)
        set_obstacle(g_strdup(text));
    return gpubox_fail(error, GPUBOX_ERROR_DEVICE, "%s", text);
}

static gboolean resolve(void *library, const char *symbol, void *function)
{
    void *address = dlsym(library, symbol);
    memcpy(function, &address, sizeof address);
    if (!address)
        set_obstacle(g_strdup_printf(_("the NVIDIA driver is too old: it lacks %s"), symbol));
    return address != NULL;
}

static void start(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        absent = TRUE;
        set_obstacle(g_strdup_printf(_("no NVIDIA driver is installed (%s)"), dlerror()));
        return;
    }
#define X(name, suffix, parameters)                                                                \
    if (!resolve(library, #name suffix, (void *)&gpubox_driver.name))                              \
        return;
    GPUBOX_DRIVER_FUNCTIONS(X)
#undef X

    const CuResult result = gpubox_driver.cuInit(0);
    g_autoptr(GError) error = NULL;
    if (result == CU_ERROR_NO_DEVICE || result == CU_ERROR_STUB_LIBRARY) {
        absent = TRUE;
        set_obstacle(g_strdup(_("the NVIDIA driver finds no GPU")));
    } else if (!gpubox_driver_check(result, "cuInit", &error)) {
        set_obstacle(g_strdup(error->message));
    }
}

gboolean gpubox_driver_start(GError **error)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    if (gpubox_driver_claim())
        pthread_once(&started, start);
    const char *text = gpubox_driver_get_obstacle();
    return !text || gpubox_fail(error, GPUBOX_ERROR_DEVICE, "%s", text);
}
