/* The classes of Demons' ops. A cost is for a point: a step's is measured, and the others go by the
 * floats that they load. */
#include "filters/common/classes.h"
#include "filters/register/flow.h"

static double count_loads(const GpuboxOp *op, const GpuboxDemonsHead *head)
{
    const int axes = head->grid.axes;
    if (op == &gpubox_demons_blur_op)
        return axes * (2 * ((const GpuboxDemonsBlur *)head)->taps.radius + 4);
    if (op == &gpubox_demons_resample_op)
        return ((const GpuboxDemonsResample *)head)->from.channels * (2 << 2 * axes);
    return op == &gpubox_demons_sum_op ? 4.0 * GPUBOX_SUM_BLOCK / GPUBOX_SUM_LANES
                                       : axes * (4 << axes);
}

static gboolean shape_points(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *args,
                             GpuboxOpLaunch *launch, GError **error)
{
    const GpuboxDemonsHead *head = (const GpuboxDemonsHead *)args;
    launch->blocks = gpubox_ceil_div(args->items, GPUBOX_OP_THREADS);
    launch->cost = op->cost * count_loads(op, head) * (double)args->items;
    return gpubox_kernel_get(stream, &launch->kernel, GPUBOX_OP_THREADS, error, op->module, "%s_%d",
                             op->kernel, head->grid.axes);
}

/* A point of a sum is hundreds of pixels, so threads take fewer at a time. */
#define X(name, Args)                                                                              \
    GPUBOX_CPU_VARIANTS(GpuboxCpuOp, demons_##name);                                               \
    const GpuboxOp gpubox_demons_##name##_op = {                                                   \
        .cpu = demons_##name##_cpu,                                                                \
        .grain = __builtin_types_compatible_p(Args, GpuboxDemonsSum) ? 64 : GPUBOX_DEMONS_SHARE,   \
        .module = "register/demons",                                                               \
        .kernel = "demons_" #name,                                                                 \
        .cost = 0.001,                                                                             \
        .shape = shape_points};
GPUBOX_DEMONS_OPS(X)
#undef X

static gboolean shape_step(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *args,
                           GpuboxOpLaunch *launch, GError **error)
{
    const GpuboxDemonsStep *step = (const GpuboxDemonsStep *)args;
    const int32_t *size = step->head.grid.size, radius = step->taps.radius;
    launch->blocks = gpubox_ceil_div(size[0], GPUBOX_STEP_COLUMNS - 2 * (radius + 1)) *
                     gpubox_ceil_div(size[1], GPUBOX_STEP_ROWS - 2);
    launch->cost = op->cost * (double)gpubox_grid_points(&step->head.grid);
    return gpubox_kernel_get(stream, &launch->kernel, GPUBOX_STEP_THREADS, error, op->module,
                             "demons_step_%d", radius);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuOp, demons_step);
const GpuboxOp gpubox_demons_step_op = {.cpu = demons_step_cpu,
                                        .grain = 1,
                                        .module = "register/demons",
                                        .cost = 0.02,
                                        .shape = shape_step};
