#include "cuda/device.h"

#include <string.h>

#include "cuda/fatbins.h"

enum { MAX_DEVICES = 64 };

static GMutex starting;
static GpuboxDevice *devices[MAX_DEVICES];

GpuboxDevice *gpubox_device_peek(int index)
{
    return g_atomic_pointer_get(&devices[index]);
}

static gboolean query(int index, GpuboxDevice *device, int *handle, GError **error)
{
    return GPUBOX_CUDA(error, cuDeviceGet, handle, index) &&
           GPUBOX_CUDA(error, cuDeviceGetName, device->name, sizeof device->name, *handle) &&
           GPUBOX_CUDA(error, cuDeviceTotalMem, &device->memory, *handle) &&
           GPUBOX_CUDA(error, cuDeviceGetAttribute, &device->multiprocessors,
                       CU_DEVICE_MULTIPROCESSORS, *handle);
}

/* The primary context is the one that other CUDA code in the process uses too, so it may be paid
 * for already. */
static GpuboxDevice *start_device(int index, GError **error)
{
    int count = 0, handle = 0;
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
    if (!query(index, device, &handle, error) ||
        !GPUBOX_CUDA(error, cuDevicePrimaryCtxRetain, &device->context, handle))
        return NULL;
    g_mutex_init(&device->lock);
    device->modules = g_hash_table_new(NULL, NULL);
    device->functions = g_hash_table_new(g_str_hash, g_str_equal);
    return g_steal_pointer(&device);
}

GpuboxDevice *gpubox_device_get(int index, GError **error)
{
    if (!gpubox_driver_start(error))
        return NULL;
    g_mutex_lock(&starting);
    GpuboxDevice *device = gpubox_device_peek(index);
    if (!device) {
        device = start_device(index, error);
        g_atomic_pointer_set(&devices[index], device);
    }
    g_mutex_unlock(&starting);
    return device;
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

static CuFunction *load_function(GpuboxDevice *device, const char *name, GError **error)
{
    const GpuboxFatbin *fatbin = gpubox_fatbins;
    while (fatbin->name && !g_str_has_prefix(name, fatbin->name))
        fatbin++;
    g_assert(fatbin->name);

    CuModule *module = g_hash_table_lookup(device->modules, fatbin);
    if (!module) {
        if (!GPUBOX_CUDA(error, cuModuleLoadData, &module, fatbin->image))
            return NULL;
        g_hash_table_insert(device->modules, (void *)fatbin, module);
    }
    CuFunction *function = NULL;
    if (!GPUBOX_CUDA(error, cuModuleGetFunction, &function, module, name))
        return NULL;
    g_hash_table_insert(device->functions, g_strdup(name), function);
    return function;
}

CuFunction *gpubox_device_function(GpuboxDevice *device, const char *name, GError **error)
{
    g_mutex_lock(&device->lock);
    CuFunction *function = g_hash_table_lookup(device->functions, name);
    if (!function)
        function = load_function(device, name, error);
    g_mutex_unlock(&device->lock);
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
        GpuboxDevice device = {0};
        int handle = 0, major = 0, minor = 0;
        if (!query(i, &device, &handle, error) ||
            !GPUBOX_CUDA(error, cuDeviceGetAttribute, &major, CU_DEVICE_MAJOR, handle) ||
            !GPUBOX_CUDA(error, cuDeviceGetAttribute, &minor, CU_DEVICE_MINOR, handle))
            return NULL;
        g_autofree char *memory = g_format_size_full(device.memory, G_FORMAT_SIZE_IEC_UNITS);
        g_string_append_c(text, '\n');
        g_string_append_printf(text, _("GPU %d: %s, %s, compute capability %d.%d"), i, device.name,
                               memory, major, minor);
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}
