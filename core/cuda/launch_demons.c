/* The launches of Demons' tasks. */
#include "cuda/launch_demons.h"

#include "demons_output.h"

/* Nanoseconds for a point. A step's is measured, and the others go by the floats that they load. */
static double cost_of(const GpuboxDemonsHead *head)
{
    const double load = 0.001;
    const int axes = head->grid.axes;
    switch (head->task) {
    case GPUBOX_DEMONS_STEP:
        return 0.02;
    case GPUBOX_DEMONS_BLUR:
        return load * axes * (2 * ((const GpuboxDemonsBlur *)head)->taps.radius + 4);
    case GPUBOX_DEMONS_RESAMPLE:
        return load * ((const GpuboxDemonsResample *)head)->from.channels * (2 << 2 * axes);
    case GPUBOX_DEMONS_SUM:
        return load * 4 * GPUBOX_SUM_BLOCK / GPUBOX_SUM_LANES;
    default:
        return load * axes * (4 << axes);
    }
}

gboolean gpubox_demons_shape(GpuboxLane *lane, const GpuboxOpHead *args, GpuboxOpLaunch *launch,
                             GError **error)
{
#define X(NAME, name, Args) #name,
    static const char *const names[] = {GPUBOX_DEMONS_TASKS(X)};
#undef X
    const GpuboxDemonsHead *head = (const GpuboxDemonsHead *)args;
    const int64_t points = gpubox_grid_points(&head->grid);
    launch->cost = cost_of(head) * (double)points;
    if (head->task != GPUBOX_DEMONS_STEP) {
        launch->blocks = gpubox_ceil_div(points, GPUBOX_OP_THREADS);
        return gpubox_kernel_get(lane, &launch->kernel, GPUBOX_OP_THREADS, error, "demons_%s_%d",
                                 names[head->task], head->grid.axes);
    }
    const int32_t *size = head->grid.size, radius = ((const GpuboxDemonsStep *)args)->taps.radius;
    launch->blocks = gpubox_ceil_div(size[0], GPUBOX_STEP_COLUMNS - 2 * (radius + 1)) *
                     gpubox_ceil_div(size[1], GPUBOX_STEP_ROWS - 2);
    return gpubox_kernel_get(lane, &launch->kernel, GPUBOX_STEP_THREADS, error, "demons_step_%d",
                             radius);
}
