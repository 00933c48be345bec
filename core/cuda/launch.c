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
    *kernel = (GpuboxKernel){gpubox_device_function(lane->device, name, error), threads, 0, 1};
    if (!kernel->function || !GPUBOX_CUDA(error, cuOccupancyMaxActiveBlocksPerMultiprocessor,
                                          &blocks, kernel->function, threads, 0))
        return FALSE;
    kernel->resident = (int64_t)MAX(blocks, 1) * lane->device->facts.multiprocessors;
    return TRUE;
}

int32_t gpubox_launch_slices(const GpuboxWork *work)
{
    enum { MAX_GRID_Y = 65535 };
    if (MAX(MAX(work->source.slice_stride, work->side.slice_stride), work->target.slice_stride) >
        G_MAXUINT32)
        return 1;
    switch (work->pass->kind) {
    case GPUBOX_PASS_BOX:
        return gpubox_box_takes_slices(work) ? MAX_GRID_Y : 1;
    case GPUBOX_PASS_POINT:
    case GPUBOX_PASS_FIR:
    case GPUBOX_PASS_GROW:
    case GPUBOX_PASS_MEAN:
    case GPUBOX_PASS_CONVOLVE:
    case GPUBOX_PASS_TOTAL:
    case GPUBOX_PASS_SHRINK:
        return MAX_GRID_Y;
    default:
        return 1;
    }
}

/* A slice's blocks lie along the grid's first dimension, since the others stop at 65,535. */
static gboolean enqueue(GpuboxLane *lane, const GpuboxKernel *kernel, int64_t blocks,
                        void *arguments, GError **error)
{
    return GPUBOX_CUDA(error, cuLaunchKernel, kernel->function, (unsigned)blocks, kernel->slices, 1,
                       kernel->threads, 1, 1, 0, lane->stream, &arguments, NULL);
}

/* The first launch after a copy or a pause is slow to start, which is no time spent computing. So
 * an empty kernel takes that delay, and the clock starts behind it. */
static gboolean start_clock(GpuboxLane *lane, GError **error)
{
    const GpuboxKernel wake = {gpubox_device_function(lane->device, "wake", error), 1, 0, 1};
    lane->timing = wake.function && enqueue(lane, &wake, 1, &(int){0}, error) &&
                   GPUBOX_CUDA(error, cuEventRecord, lane->started, lane->stream);
    return lane->timing;
}

gboolean gpubox_kernel_launch(GpuboxLane *lane, const GpuboxKernel *kernel, int64_t blocks,
                              void *arguments, GError **error)
{
    if (blocks > G_MAXINT32)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE, _("a tile is too large for the GPU"));
    return (lane->timing || start_clock(lane, error)) &&
           enqueue(lane, kernel, blocks, arguments, error);
}

int32_t gpubox_kernel_block_rows(const GpuboxKernel *kernel, int64_t strips, int32_t height,
                                 int32_t unit, int32_t most)
{
    strips *= kernel->slices;
    const int64_t waves = gpubox_ceil_div(strips * gpubox_ceil_div(height, most), kernel->resident);
    const int64_t bands = waves * kernel->resident / strips;
    return (int32_t)gpubox_round_up(gpubox_ceil_div(height, bands), unit);
}
