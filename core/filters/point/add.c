#include "filters/point/point.h"
#include "filters/point/recolour.h"

static const GpuboxParam value = {
    .name = "value",
    .label = N_("Value"),
    .help = N_("What to add; a negative value darkens."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .min = -65535,
    .max = 65535,
    .slider_min = -255,
    .slider_max = 255,
};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const float range = gpubox_plan_range(plan);
    double offset = gpubox_step_get(step, &value) * range / 255;
    /* From integers to integers, rounding here is exact, which a sum in float is not. */
    if (plan->is_last && gpubox_plan_plane(plan, plan->current)->type != GPUBOX_F32 &&
        plan->format.model != GPUBOX_MODEL_CMYK)
        offset = floor(offset + 0.5);
    if (offset == 0)
        return TRUE;
    const GpuboxInk ink = gpubox_ink_begin(plan);
    gpubox_point_add(plan,
                     (GpuboxPoint){.offset = (float)offset, .limit = gpubox_plan_limit(plan)});
    gpubox_ink_end(plan, &ink, TRUE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_add = {
    .about = {.name = "add",
              .label = N_("Add Brightness"),
              .summary = N_("Brighten or darken by a fixed amount"),
              .help = N_("Adds a value to every colour channel, and leaves alpha alone. 8-bit and "
                         "16-bit pictures saturate at black and white; float ones do not."),
              .params = (const GpuboxParam *const[]){&value, NULL}},
    .emit = emit,
};
