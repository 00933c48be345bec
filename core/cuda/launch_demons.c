/* The launches of Demons' tasks. */
#include "cuda/launch_demons.h"

#include "demons.h"

static gboolean launch_step(GpuboxLane *lane, const GpuboxDemonsStep *args, GError **error)
{
    const int32_t *size = args->head.grid.size, radius = args->taps.radius;
    const int64_t tiles = gpubox_ceil_div(size[0], GPUBOX_STEP_COLUMNS - 2 * (radius + 1)) *
                          gpubox_ceil_div(size[1], GPUBOX_STEP_ROWS - 2);
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, GPUBOX_STEP_THREADS, error, "demons_step_%d", radius) &&
           gpubox_kernel_launch(lane, &kernel, tiles, (void *)args, error);
}

gboolean gpubox_launch_demons(GpuboxLane *lane, const GpuboxOpHead *args, GError **error)
{
#define X(NAME, name, Args) #name,
    static const char *const names[] = {GPUBOX_DEMONS_TASKS(X)};
#undef X
    const GpuboxDemonsHead *head = (const GpuboxDemonsHead *)args;
    if (head->task == GPUBOX_DEMONS_STEP)
        return launch_step(lane, (const GpuboxDemonsStep *)args, error);
    const int64_t blocks = gpubox_ceil_div(gpubox_grid_points(&head->grid), GPUBOX_OP_THREADS);
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, GPUBOX_OP_THREADS, error, "demons_%s_%d",
                             names[head->task], head->grid.axes) &&
           gpubox_kernel_launch(lane, &kernel, blocks, (void *)args, error);
}
