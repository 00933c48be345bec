#include "filters/resample/shrink.h"

#include "filters/common/classes.h"
#include "filters/point/light.h"
#include "kernels/resample/shrink.h"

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

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    enum { HALVED_ROWS = 2 };
    const GpuboxSource *source = &work->source;
    const GpuboxTarget *target = &work->target;
    const int32_t side = GPUBOX_SETTINGS(GpuboxShrink, work)->factor;
    /* Strips of whole fours start on a packed run of pixels. */
    const int32_t most = GPUBOX_SHRINK_COLUMNS / side;
    GpuboxShrinkArgs args = {.source = *source,
                             .target = *target,
                             .shrink = *GPUBOX_SETTINGS(GpuboxShrink, work),
                             .strip_width = most >= 4 ? most / 4 * 4 : MAX(most, 1),
                             .block_rows = 1};
    if (side == 2) {
        args.strip_width = GPUBOX_SHRINK_THREADS * GPUBOX_HALVE_PIXELS(1 << source->type);
        args.block_rows = HALVED_ROWS;
    }
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.strip_width);
    const gboolean wide =
        source->type == GPUBOX_F32 || gpubox_largest_term(source) * side * side > G_MAXUINT32;
    return gpubox_launch(stream, work, GPUBOX_SHRINK_THREADS,
                         args.strips * gpubox_ceil_div(target->height, args.block_rows), &args,
                         error, "resample/shrink", "shrink_%s%d_%d_%d", side == 2 ? "halve_" : "",
                         8 << source->type, wide ? 64 : 32, target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, shrink);
static const GpuboxPassClass shrink_pass = {
    .cpu = shrink_cpu, .launch = launch, .batches_slices = TRUE};

void gpubox_block_means_add(GpuboxPlan *plan, int32_t side)
{
    /* Whether the CPU's sums are small integers. */
    const int32_t type = gpubox_plan_plane(plan, plan->current)->type;
    const gboolean is_light = type == GPUBOX_U8 || (type == GPUBOX_U16 && !plan->format.alpha);
    const GpuboxShrink shrink = {side, 1.0f / (float)(1 << g_bit_storage((gulong)side * side))};
    GpuboxPass pass = {.type = &shrink_pass,
                       .settings = GPUBOX_KEEP(plan, shrink),
                       .weigh = gpubox_window_weighting(plan),
                       .cpu_cost =
                           is_light ? 0.15 + 0.8 / (side * side) : 0.4 + 2.5 / (side * side),
                       .gpu_cost = 0.003};
    pass.source.reach[GPUBOX_X] = pass.source.reach[GPUBOX_Y] =
        (GpuboxReach){.numerator = side, .denominator = 1, .count = side};

    GpuboxPlane *target = gpubox_plan_add(plan, pass);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        target->size[axis] = (int32_t)gpubox_ceil_div(target->size[axis], side);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const int32_t side = (int32_t)gpubox_step_get(step, &factor);
    if (side == 1)
        return TRUE;
    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    gpubox_block_means_add(plan, side);
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_shrink = {
    .about = {.name = "shrink",
              .label = N_("Shrink"),
              .category = GPUBOX_CATEGORY_TRANSFORM,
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
