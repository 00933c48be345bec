#include "cuda/launch.h"

gboolean gpubox_kernel_get(GpuboxLane *lane, GpuboxKernel *kernel, int threads, GError **error,
                           const char *name_format, ...)
{
    char name[64];
    va_list arguments;
    va_start(arguments, name_format);
    g_vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    int blocks = 0;
    *kernel = (GpuboxKernel){gpubox_device_function(lane->device, name, error), threads, 0};
    if (!kernel->function || !GPUBOX_CUDA(error, cuOccupancyMaxActiveBlocksPerMultiprocessor,
                                          &blocks, kernel->function, threads, 0))
        return FALSE;
    kernel->resident = (int64_t)MAX(blocks, 1) * lane->device->multiprocessors;
    return TRUE;
}

/* Grids have one dimension, since the others stop at 65,535. */
gboolean gpubox_kernel_launch(GpuboxLane *lane, const GpuboxKernel *kernel, int64_t blocks,
                              void *arguments, GError **error)
{
    if (blocks > G_MAXINT32)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE, _("a tile is too large for the GPU"));
    if (!lane->timing && !GPUBOX_CUDA(error, cuEventRecord, lane->started, lane->stream))
        return FALSE;
    lane->timing = TRUE;
    return GPUBOX_CUDA(error, cuLaunchKernel, kernel->function, (unsigned)blocks, 1, 1,
                       kernel->threads, 1, 1, 0, lane->stream, &arguments, NULL);
}

int32_t gpubox_kernel_block_rows(const GpuboxKernel *kernel, int64_t strips, int32_t height,
                                 int32_t unit, int32_t most)
{
    const int64_t waves = gpubox_ceil_div(strips * gpubox_ceil_div(height, most), kernel->resident);
    const int64_t bands = waves * kernel->resident / strips;
    return (int32_t)gpubox_round_up(gpubox_ceil_div(height, bands), unit);
}
