#include "filters/point/light.h"
#include "filters/resample/resize_pass.h"
#include "filters/resample/shrink.h"
#include "kernels/resample/shrink.h"

static const GpuboxParam size = {
    .name = "size",
    .label = N_("Size"),
    .help = N_("The side of a block."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 1,
    .max = GPUBOX_SHRINK_MAX_FACTOR,
    .slider_min = 1,
    .slider_max = 100,
    .initial = 16,
};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const int32_t side = (int32_t)gpubox_step_get(step, &size);
    if (side == 1)
        return TRUE;
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    gpubox_block_means_add(plan, side);
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    /* Rounded before they are repeated, means of integers are exact. */
    if (plan->is_last)
        gpubox_plan_plane(plan, plan->current)->type = plan->format.sample;
    gpubox_repeat_add(plan, picture.size, side);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_pixelate = {
    .about = {.name = "pixelate",
              .label = N_("Pixelize"),
              .summary = N_("Turn into square blocks of one colour"),
              .help = N_("Fills each block with its mean, with colour weighted by alpha. Blocks "
                         "start at the top left, so those at the right and the bottom may be "
                         "partial."),
              .category = GPUBOX_CATEGORY_BLUR,
              .params = (const GpuboxParam *const[]){&size, &gpubox_param_light, NULL}},
    .emit = emit,
};
