#include "cuda/launch_edges.h"

static gboolean launch(GpuboxLane *lane, const char *name, int threads, int64_t blocks, void *args,
                       GError **error)
{
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, threads, error, "%s", name) &&
           gpubox_kernel_launch(lane, &kernel, blocks, args, error);
}

gboolean gpubox_launch_sobel(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxSobelArgs args = {
        work->source, *target, work->pass->sobel,
        (int32_t)gpubox_ceil_div((int64_t)target->width * target->channels, GPUBOX_SOBEL_THREADS)};
    return launch(lane, "edges_sobel", GPUBOX_SOBEL_THREADS,
                  args.strips * gpubox_ceil_div(target->height, GPUBOX_SOBEL_ROWS), &args, error);
}

gboolean gpubox_launch_ridge(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRidgeArgs args = {work->source, *target, work->pass->ridge,
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_RIDGE_WIDTH)};
    return launch(lane, "edges_ridge", GPUBOX_RIDGE_THREADS,
                  args.strips * gpubox_ceil_div(target->height, GPUBOX_RIDGE_HEIGHT), &args, error);
}

gboolean gpubox_launch_paint(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxPaintArgs args = {work->source.pixels, work->side, *target, work->pass->paint,
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_PAINT_WIDTH)};
    return launch(lane, args.paint.data == GPUBOX_PAINT_STROKES ? "paint_strokes" : "paint_cells",
                  GPUBOX_PAINT_THREADS,
                  args.strips * gpubox_ceil_div(target->height, GPUBOX_PAINT_HEIGHT), &args, error);
}

gboolean gpubox_launch_rotate(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRotateArgs args = {work->source, *target, (const GpuboxTurn *)work->side.pixels,
                             work->pass->rotate_limit,
                             (int32_t)gpubox_ceil_div(target->width, GPUBOX_ROTATE_WIDTH)};
    return launch(lane, "rotate", GPUBOX_ROTATE_WIDTH * GPUBOX_ROTATE_HEIGHT,
                  args.strips * gpubox_ceil_div(target->height, GPUBOX_ROTATE_HEIGHT), &args,
                  error);
}
