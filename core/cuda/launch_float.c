/* The launches of the passes that work in float. */
#include "cuda/launch.h"

gboolean gpubox_launch_point(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxPointArgs args = {work->source, *target, work->pass->point, 0};
    args.strips = (int32_t)gpubox_ceil_div((int64_t)target->width * target->channels,
                                           4L * GPUBOX_POINT_THREADS);
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(lane, &kernel, GPUBOX_POINT_THREADS, error, "point"))
        return FALSE;
    kernel.slices = work->slices;
    return gpubox_kernel_launch(lane, &kernel,
                                args.strips * gpubox_ceil_div(target->height, GPUBOX_POINT_ROWS),
                                &args, error);
}

gboolean gpubox_launch_fir(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels;
    GpuboxFirArgs args = {.source = work->source,
                          .target = *target,
                          .x = work->pass->fir[GPUBOX_X],
                          .y = work->pass->fir[GPUBOX_Y],
                          .channel_inverse = (int32_t)gpubox_ceil_div(1 << 16, channels)};
    if (args.x.step == 1) {
        const int radius = args.x.taps / 2;
        args.lead = gpubox_modulo(-radius, 4);
        memcpy(args.outward, args.x.weights + radius, radius * sizeof(float));
    }
    args.channel_pitch = (int32_t)gpubox_round_up(
        gpubox_ceil_div(4L * GPUBOX_FIR_THREADS, channels), GPUBOX_FIR_RUN);
    /* Every fourth pixel starts a quad, whatever the channels. */
    const int32_t loaded = 4 * GPUBOX_FIR_THREADS / channels - args.lead;
    args.strip_width = ((loaded - args.x.taps - 1) / args.x.step + 1) / 4 * 4;
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.strip_width);
    /* A narrow picture leaves out the warps that would have no samples. */
    const int32_t needed =
        (MIN(target->width, args.strip_width) - 1) * args.x.step + args.x.taps + 1 + args.lead;
    const int threads = (int)gpubox_round_up(gpubox_ceil_div((int64_t)needed * channels, 4), 32);
    GpuboxKernel kernel;
    if (args.y.step == 1 && args.x.taps == 0
            ? !gpubox_kernel_get(lane, &kernel, threads, error, "fir_down_%d", args.y.taps)
            : !gpubox_kernel_get(lane, &kernel, threads, error, "fir_%d_%d", args.y.step,
                                 args.y.taps))
        return FALSE;
    kernel.slices = work->slices;
    /* Without decimation a row is more work, and shorter blocks share it out more evenly. */
    args.block_rows =
        gpubox_kernel_block_rows(&kernel, args.strips, target->height, GPUBOX_FIR_BATCH,
                                 GPUBOX_FIR_MAX_ROWS / MAX(args.y.step, 2));
    return gpubox_kernel_launch(lane, &kernel,
                                args.strips * gpubox_ceil_div(target->height, args.block_rows),
                                &args, error);
}

gboolean gpubox_launch_grow(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    enum { MIN_ROWS = 16, MAX_ROWS = 256 };
    const GpuboxTarget *target = &work->target;
    GpuboxGrowArgs args = {.source = work->source,
                           .target = *target,
                           .x = work->pass->grow[GPUBOX_X],
                           .y = work->pass->grow[GPUBOX_Y]};
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(lane, &kernel, GPUBOX_GROW_THREADS, error, "grow_%d", target->channels))
        return FALSE;
    kernel.slices = work->slices;
    args.strips = (int32_t)gpubox_ceil_div((int64_t)target->width * target->channels,
                                           4L * GPUBOX_GROW_THREADS);
    args.block_rows =
        gpubox_kernel_block_rows(&kernel, args.strips, target->height, MIN_ROWS, MAX_ROWS);
    return gpubox_kernel_launch(lane, &kernel,
                                args.strips * gpubox_ceil_div(target->height, args.block_rows),
                                &args, error);
}

gboolean gpubox_launch_mean(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxMean *mean = &work->pass->mean;
    const int32_t n = 2 * mean->radius + 1;
    const int32_t begin = mean->vertical ? target->y : target->x;
    const int32_t end = begin + (mean->vertical ? target->height : target->width);
    const int64_t lines = mean->vertical ? target->width : target->height;
    GpuboxMeanArgs args = {.source = work->source,
                           .target = *target,
                           .mean = *mean,
                           .first_group = begin / n,
                           .groups = (end - 1) / n - begin / n + 1,
                           .inverse = 1.0 / n};
    /* Going down, a tile's rows are two sectors of memory wide. One group would load twice what it
     * stores, and keep too few threads busy. */
    args.block_lines = !mean->vertical ? 1 : target->channels > 2 ? 4 : 16 / target->channels;
    args.block_groups =
        (GPUBOX_MEAN_TILE_SAMPLES / target->channels / args.block_lines / n - 1) / 2;
    const gboolean tiled = args.block_groups > 1;
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(lane, &kernel, tiled ? GPUBOX_MEAN_TILE_THREADS : GPUBOX_MEAN_THREADS,
                           error, "mean_%s%d", tiled ? "tile_" : "", target->channels))
        return FALSE;
    kernel.slices = work->slices;
    const int64_t blocks = tiled ? gpubox_ceil_div(lines, args.block_lines) *
                                       gpubox_ceil_div(args.groups, args.block_groups)
                                 : gpubox_ceil_div(lines * args.groups, GPUBOX_MEAN_THREADS);
    return gpubox_kernel_launch(lane, &kernel, blocks, &args, error);
}

size_t gpubox_convolve_scratch(const GpuboxWork *largest)
{
    return (largest->pass->convolve.radius + 1) * sizeof(float);
}

gboolean gpubox_launch_convolve(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxConvolveArgs args = {work->source, *target, work->pass->convolve,
                               (int32_t)gpubox_ceil_div(target->width, GPUBOX_CONVOLVE_THREADS)};
    args.convolve.weights = (const float *)work->scratch;
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(lane, &kernel, GPUBOX_CONVOLVE_THREADS, error, "convolve_%d",
                           target->channels))
        return FALSE;
    kernel.slices = work->slices;
    return GPUBOX_CUDA(error, cuMemcpyHtoDAsync, (uintptr_t)work->scratch,
                       work->pass->convolve.weights, gpubox_convolve_scratch(work), lane->stream) &&
           gpubox_kernel_launch(lane, &kernel, (int64_t)args.strips * target->height, &args, error);
}

gboolean gpubox_launch_compare(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxCompareArgs args = {work->source, work->side, *target, work->pass->compare,
                              (int32_t)gpubox_ceil_div(target->width, GPUBOX_COMPARE_THREADS)};
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, GPUBOX_COMPARE_THREADS, error, "compare_%d",
                             target->channels) &&
           gpubox_kernel_launch(lane, &kernel, (int64_t)args.strips * target->height, &args, error);
}

gboolean gpubox_launch_bilateral(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxBilateralArgs args = {work->source, *target, work->pass->bilateral,
                                (int32_t)gpubox_ceil_div(target->width, GPUBOX_BILATERAL_WIDTH)};
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, GPUBOX_BILATERAL_THREADS, error, "bilateral_%d",
                             target->channels) &&
           gpubox_kernel_launch(lane, &kernel,
                                args.strips *
                                    gpubox_ceil_div(target->height, GPUBOX_BILATERAL_HEIGHT),
                                &args, error);
}
