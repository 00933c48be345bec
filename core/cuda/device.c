#include "cuda/device.h"

#include "cuda/fatbins.h"
#include "cuda/stream.h"

gboolean gpubox_device_query(int index, GpuboxDeviceFacts *facts, GError **error)
{
    GpuboxDeviceSpecs *specs = &facts->specs;
    const struct {
        int attribute, *value;
    } wanted[] = {{CU_DEVICE_MAJOR, &specs->major},
                  {CU_DEVICE_MINOR, &specs->minor},
                  {CU_DEVICE_MULTIPROCESSORS, &specs->multiprocessors},
                  {CU_DEVICE_KILOHERTZ, &specs->kilohertz},
                  {CU_DEVICE_MEMORY_BITS, &specs->memory_bits},
                  {CU_DEVICE_MEMORY_KILOHERTZ, &specs->memory_kilohertz}};
    char address[32] = "";
    if (!GPUBOX_CUDA(error, cuDeviceGet, &facts->handle, index) ||
        !GPUBOX_CUDA(error, cuDeviceGetName, facts->name, sizeof facts->name, facts->handle) ||
        !GPUBOX_CUDA(error, cuDeviceTotalMem, &facts->memory, facts->handle) ||
        !GPUBOX_CUDA(error, cuDeviceGetPCIBusId, address, sizeof address, facts->handle))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        if (!GPUBOX_CUDA(error, cuDeviceGetAttribute, wanted[i].value, wanted[i].attribute,
                         facts->handle))
            return FALSE;
    }
    g_autofree char *name = g_ascii_strdown(address, -1);
    g_autofree char *folder = g_build_filename("/sys/bus/pci/devices", name, NULL);
    facts->speed = gpubox_speed_estimate(specs, folder);
    return TRUE;
}

static gboolean check_support(const GpuboxDeviceFacts *facts, GError **error)
{
    enum { LEAST = 61, LEAST_OF_CUDA_13 = 75 };
    const int own = 10 * facts->specs.major + facts->specs.minor;
    gboolean is_newest = TRUE;
    for (const int *arch = gpubox_fatbin_archs; *arch; arch++) {
        if (*arch / 10 == facts->specs.major && *arch <= own)
            return TRUE;
        is_newest &= *arch <= own;
    }
    if (is_newest)
        return TRUE;
    if (own < LEAST)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE,
                           _("the %s is too old, since gpubox needs compute capability 6.1; set "
                             "GPUBOX_BACKEND=cpu"),
                           facts->name);
    return gpubox_fail(
        error, GPUBOX_ERROR_DEVICE,
        own < LEAST_OF_CUDA_13
            ? _("this build has no kernels for the %s; build gpubox with CUDA 12 and "
                "-Dgpu_archs=%d")
            : _("this build has no kernels for the %s; build gpubox with -Dgpu_archs=%d"),
        facts->name, own);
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
        !check_support(&device->facts, error) ||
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
        if (!gpubox_device_query(i, &device, error))
            return NULL;
        g_autofree char *memory = g_format_size_full(device.memory, G_FORMAT_SIZE_IEC_UNITS);
        g_string_append_c(text, '\n');
        g_string_append_printf(text, _("GPU %d: %s, %s, compute capability %d.%d"), i, device.name,
                               memory, device.specs.major, device.specs.minor);
        g_string_append_printf(text, ", %.0f GB/s, PCIe %.0f GB/s", device.speed.bandwidth * 1e-9,
                               device.speed.bus * 1e-9);
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}
