#include "cuda/device.h"

#include "cuda/fatbins.h"
#include "cuda/stream.h"

static const double REFERENCE_KILOHERTZ = GPUBOX_REFERENCE_MULTIPROCESSORS * 1.98e6;

gboolean gpubox_device_query(int index, GpuboxDeviceFacts *facts, GError **error)
{
    int kilohertz = 0;
    if (!GPUBOX_CUDA(error, cuDeviceGet, &facts->handle, index) ||
        !GPUBOX_CUDA(error, cuDeviceGetName, facts->name, sizeof facts->name, facts->handle) ||
        !GPUBOX_CUDA(error, cuDeviceTotalMem, &facts->memory, facts->handle) ||
        !GPUBOX_CUDA(error, cuDeviceGetAttribute, &facts->multiprocessors,
                     CU_DEVICE_MULTIPROCESSORS, facts->handle) ||
        !GPUBOX_CUDA(error, cuDeviceGetAttribute, &kilohertz, CU_DEVICE_KILOHERTZ, facts->handle))
        return FALSE;
    /* A driver that does not know the clock says 0. */
    facts->slowness =
        REFERENCE_KILOHERTZ / (facts->multiprocessors * (kilohertz > 0 ? kilohertz : 1e6));
    return TRUE;
}

/* The primary context is the one that other CUDA code in the process uses too, so it may be paid
 * for already. One of our own is no quicker to make. */
GpuboxDevice *gpubox_device_start(int index, GError **error)
{
    int count = 0;
    if (!GPUBOX_CUDA(error, cuDeviceGetCount, &count))
        return NULL;
    if (index >= count) {
        gpubox_fail(error, GPUBOX_ERROR_DEVICE,
                    _("there is no GPU %d: the driver finds %d, "
                      "numbered from 0"),
                    index, count);
        return NULL;
    }
    g_autofree GpuboxDevice *device = g_new0(GpuboxDevice, 1);
    if (!gpubox_device_query(index, &device->facts, error) ||
        !GPUBOX_CUDA(error, cuDevicePrimaryCtxRetain, &device->context, device->facts.handle))
        return NULL;
    pthread_mutex_init(&device->lock, NULL);
    device->modules = g_hash_table_new(NULL, NULL);
    device->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return g_steal_pointer(&device);
}

static void unload(void *fatbin G_GNUC_UNUSED, void *module, void *data G_GNUC_UNUSED)
{
    GPUBOX_CUDA(NULL, cuModuleUnload, module);
}

/* Other code may keep the context alive, so all that we put in it is taken out first. */
void gpubox_device_stop(GpuboxDevice *device)
{
    const gboolean entered = gpubox_device_enter(device, NULL);
    gpubox_stream_destroy_idle(device, entered);
    if (entered) {
        g_hash_table_foreach(device->modules, unload, NULL);
        gpubox_device_leave(TRUE, NULL);
    }
    GPUBOX_CUDA(NULL, cuDevicePrimaryCtxRelease, device->facts.handle);
    g_hash_table_unref(device->modules);
    g_hash_table_unref(device->functions);
    pthread_mutex_destroy(&device->lock);
    g_free(device);
}

gboolean gpubox_device_enter(GpuboxDevice *device, GError **error)
{
    return GPUBOX_CUDA(error, cuCtxPushCurrent, device->context);
}

gboolean gpubox_device_leave(gboolean ok, GError **error)
{
    CuContext *ours = NULL;
    return GPUBOX_CUDA(ok ? error : NULL, cuCtxPopCurrent, &ours) && ok;
}

static CuFunction *load_function(GpuboxDevice *device, const char *source, const char *name,
                                 GError **error)
{
    const GpuboxFatbin *fatbin = gpubox_fatbins;
    while (fatbin->name && !g_str_equal(source, fatbin->name))
        fatbin++;
    g_assert(fatbin->name);

    CuModule *module = g_hash_table_lookup(device->modules, fatbin);
    if (!module) {
        if (!GPUBOX_CUDA(error, cuModuleLoadData, &module, fatbin->image))
            return NULL;
        g_hash_table_insert(device->modules, (void *)fatbin, module);
    }
    CuFunction *function = NULL;
    return GPUBOX_CUDA(error, cuModuleGetFunction, &function, module, name) ? function : NULL;
}

CuFunction *gpubox_device_function(GpuboxDevice *device, const char *module, const char *name,
                                   GError **error)
{
    /* Two modules may have kernels of one name. */
    g_autofree char *key = g_strconcat(module, "/", name, NULL);
    pthread_mutex_lock(&device->lock);
    CuFunction *function = g_hash_table_lookup(device->functions, key);
    if (!function && (function = load_function(device, module, name, error)))
        g_hash_table_insert(device->functions, g_steal_pointer(&key), function);
    pthread_mutex_unlock(&device->lock);
    return function;
}

char *gpubox_describe_cuda(GError **error)
{
    int version = 0, count = 0;
    if (!gpubox_driver_start(error) || !GPUBOX_CUDA(error, cuDriverGetVersion, &version) ||
        !GPUBOX_CUDA(error, cuDeviceGetCount, &count))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, _("NVIDIA driver for CUDA %d.%d"), version / 1000, version % 1000 / 10);
    for (int i = 0; i < count; i++) {
        GpuboxDeviceFacts device = {0};
        int major = 0, minor = 0;
        if (!gpubox_device_query(i, &device, error) ||
            !GPUBOX_CUDA(error, cuDeviceGetAttribute, &major, CU_DEVICE_MAJOR, device.handle) ||
            !GPUBOX_CUDA(error, cuDeviceGetAttribute, &minor, CU_DEVICE_MINOR, device.handle))
            return NULL;
        g_autofree char *memory = g_format_size_full(device.memory, G_FORMAT_SIZE_IEC_UNITS);
        g_string_append_c(text, '\n');
        g_string_append_printf(text, _("GPU %d: %s, %s, compute capability %d.%d"), i, device.name,
                               memory, major, minor);
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}
