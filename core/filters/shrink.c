#include "filters/window.h"

static const GpuboxParam factor = {
    .name = "factor",
    .label = N_("Factor"),
    .help = N_("How many pixels along each side become one."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = GPUBOX_SHRINK_MAX_FACTOR,
    .slider_min = 1,
    .slider_max = 16,
    .initial = 2,
};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const int32_t side = (int32_t)gpubox_step_get(step, &factor);
    if (side == 1)
        return TRUE;
    /* Whether the CPU's sums are integers, and not doubles. */
    const int32_t type = gpubox_plan_plane(plan, plan->current)->type;
    const gboolean is_light = type == GPUBOX_U8 || (type == GPUBOX_U16 && !plan->format.alpha);
    GpuboxPass pass = {.kind = GPUBOX_PASS_SHRINK,
                       .weigh = gpubox_window_weighting(plan),
                       .cpu_cost =
                           is_light ? 0.15 + 0.8 / (side * side) : 0.4 + 2.5 / (side * side),
                       .gpu_cost = 0.003,
                       .shrink_factor = side};
    pass.reach[GPUBOX_X] = pass.reach[GPUBOX_Y] =
        (GpuboxReach){side, 1, 0, side, GPUBOX_EDGE_CLAMP};

    gpubox_window_add_light(plan, step, GPUBOX_CURVE_DECODE);
    GpuboxPlane *target = gpubox_plan_add(plan, pass);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        target->size[axis] = (int32_t)gpubox_ceil_div(target->size[axis], side);
    gpubox_window_add_light(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_shrink = {
    .about = {.name = "shrink",
              .label = N_("Shrink"),
              .summary = N_("Make smaller by a whole factor"),
              .help =
                  N_("Replaces each block of factor by factor pixels with its mean, with colour "
                     "weighted by alpha. Blocks at the right and the bottom may be partial, so "
                     "no pixel is lost. On 8-bit and 16-bit pictures the mean is exact, and "
                     "rounds half up."),
              .flags = GPUBOX_FILTER_RESIZES,
              .params = (const GpuboxParam *const[]){&factor, &gpubox_param_light, NULL}},
    .emit = emit,
};
