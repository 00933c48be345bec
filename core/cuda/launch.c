#include "cuda/launch.h"

gboolean gpubox_kernel_get(GpuboxStream *stream, GpuboxKernel *kernel, int threads, GError **error,
                           const char *module, const char *name_format, ...)
{
    char name[64];
    va_list arguments;
    va_start(arguments, name_format);
    g_vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    int blocks = 0;
    *kernel =
        (GpuboxKernel){gpubox_device_function(stream->device, module, name, error), threads, 0, 1};
    if (!kernel->function || !GPUBOX_CUDA(error, cuOccupancyMaxActiveBlocksPerMultiprocessor,
                                          &blocks, kernel->function, threads, 0))
        return FALSE;
    kernel->resident = (int64_t)MAX(blocks, 1) * stream->device->facts.specs.multiprocessors;
    return TRUE;
}

/* A slice's blocks lie along the grid's first dimension, since the others stop at 65,535. */
static gboolean enqueue(GpuboxStream *stream, const GpuboxKernel *kernel, int64_t blocks,
                        void *arguments, GError **error)
{
    return GPUBOX_CUDA(error, cuLaunchKernel, kernel->function, (unsigned)blocks, kernel->slices, 1,
                       kernel->threads, 1, 1, 0, stream->handle, &arguments, NULL);
}

/* The first launch after a copy or a pause is slow to start, which is no time spent computing. So
 * an empty kernel takes that delay, and the clock starts behind it. */
gboolean gpubox_stream_start_clock(GpuboxStream *stream, GError **error)
{
    if (stream->timing)
        return TRUE;
    const GpuboxKernel wake = {gpubox_device_function(stream->device, "common/wake", "wake", error),
                               1, 0, 1};
    stream->timing = wake.function && enqueue(stream, &wake, 1, &(int){0}, error) &&
                     GPUBOX_CUDA(error, cuEventRecord, stream->started, stream->handle);
    return stream->timing;
}

gboolean gpubox_kernel_launch(GpuboxStream *stream, const GpuboxKernel *kernel, int64_t blocks,
                              void *arguments, GError **error)
{
    if (blocks > G_MAXINT32)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE, _("a tile is too large for the GPU"));
    return gpubox_stream_start_clock(stream, error) &&
           enqueue(stream, kernel, blocks, arguments, error);
}

gboolean gpubox_launch(GpuboxStream *stream, const GpuboxWork *work, int threads, int64_t blocks,
                       void *arguments, GError **error, const char *module, const char *name_format,
                       ...)
{
    va_list values;
    va_start(values, name_format);
    g_autofree char *name = g_strdup_vprintf(name_format, values);
    va_end(values);
    const GpuboxKernel kernel = {gpubox_device_function(stream->device, module, name, error),
                                 threads, 0, work->slices};
    return kernel.function && gpubox_kernel_launch(stream, &kernel, blocks, arguments, error);
}

int32_t gpubox_kernel_block_rows(const GpuboxKernel *kernel, int64_t strips, int32_t height,
                                 int32_t unit, int32_t most)
{
    strips *= kernel->slices;
    const int64_t waves = gpubox_ceil_div(strips * gpubox_ceil_div(height, most), kernel->resident);
    const int64_t bands = waves * kernel->resident / strips;
    return (int32_t)gpubox_round_up(gpubox_ceil_div(height, bands), unit);
}

const void *gpubox_table_send(GpuboxStream *stream, uint8_t **room, const void *table, size_t bytes,
                              GError **error)
{
    const uint8_t *place = *room;
    *room += bytes;
    return GPUBOX_CUDA(error, cuMemcpyHtoDAsync, (uintptr_t)place, table, bytes, stream->handle)
               ? place
               : NULL;
}
