#include "filters/common/classes.h"
#include "filters/point/light.h"
#include "kernels/register/merge.h"

enum { MOST_PICTURES = 4096 };

static const GpuboxParam method = {
    .name = "method",
    .label = N_("Method"),
    .help =
        N_("The mean removes the most noise, and the median also removes passers-by. The lightest "
           "values make star trails."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_MERGE_MEAN] = {"mean", N_("Mean")},
                                      [GPUBOX_MERGE_MEDIAN] = {"median", N_("Median")},
                                      [GPUBOX_MERGE_MIN] = {"min", N_("Darkest")},
                                      [GPUBOX_MERGE_MAX] = {"max", N_("Lightest")},
                                      {NULL, NULL}},
};

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    GpuboxMergeArgs args = {work->source, work->target, *GPUBOX_SETTINGS(GpuboxMerge, work)};
    const int64_t samples = (int64_t)work->target.width * work->target.channels;
    return gpubox_launch(stream, work, GPUBOX_MERGE_THREADS,
                         gpubox_ceil_div(samples, GPUBOX_MERGE_THREADS), &args, error,
                         "register/merge", "merge");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, merge);
static const GpuboxPassClass merge_pass = {
    .cpu = merge_cpu, .launch = launch, .batches_slices = TRUE};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const int32_t count = gpubox_plan_slices(plan, plan->current);
    if (count > MOST_PICTURES)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("stack takes at most %d pictures, and there are %d"), MOST_PICTURES,
                           count);
    if (count == 1)
        return TRUE;
    GpuboxMerge merge = {(int32_t)gpubox_step_get(step, &method), gpubox_plan_colours(plan)};
    /* The more ink, the darker. */
    if (plan->format.model == GPUBOX_MODEL_CMYK && merge.method >= GPUBOX_MERGE_MIN)
        merge.method = GPUBOX_MERGE_MIN + GPUBOX_MERGE_MAX - merge.method;

    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    const int first = gpubox_plan_begin_along_z(plan);
    const GpuboxPass pass = {
        .type = &merge_pass,
        .settings = GPUBOX_KEEP(plan, merge),
        .source.reach[GPUBOX_Y] = {.numerator = count, .denominator = 1, .count = count},
        .cpu_cost = 2 + 0.1 * log2(count) * log2(count),
        .gpu_cost = 0.005 * log2(count)};
    gpubox_plan_add(plan, pass)->size[GPUBOX_Y] = 1;
    gpubox_plan_end_along_z(plan, first);
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_stack = {
    .about =
        {.name = "stack",
         .label = N_("Stack Layers"),
         .category = GPUBOX_CATEGORY_ALIGN,
         .summary = N_("Merge the shots of a burst into one picture"),
         .help = N_(
             "Makes one picture of up to 4,096 of one size, in the place of the last. Transparent "
             "pixels do not count, so put align before it for shots from the hand."),
         .flags = GPUBOX_FILTER_MERGES,
         .params = (const GpuboxParam *const[]){&method, &gpubox_param_light, NULL}},
    .emit = emit,
};
