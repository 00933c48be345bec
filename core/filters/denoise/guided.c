#include "kernels/denoise/guided.h"
#include "filters/blur/fir.h"
#include "filters/common/classes.h"
#include "plan/content.h"

enum { MAX_SIDE = 2 * GPUBOX_GUIDED_MAX_REACH + 1, MAX_RADIUS = 1000 };

G_STATIC_ASSERT(2 * MAX_RADIUS + 1 <= MAX_SIDE * GPUBOX_GUIDED_MAX_STEP);

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help = N_("The size of the largest blemishes to smooth away."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = MAX_RADIUS,
    .slider_max = 60,
    .initial = 8,
};

static const GpuboxParam range = {
    .name = "range",
    .label = N_("Max. delta"),
    /* xgettext:no-c-format */
    .help = N_("Detail with a standard deviation of this much is halved. Fainter detail goes, and "
               "stronger detail stays. When it is left out, it is a 25th of the range that the "
               "data fills."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 65535,
    .slider_max = 60,
    .initial = 10,
    .automatic = TRUE,
};

static gboolean launch_moments(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxMoments *moments = work->settings;
    const gboolean cells = moments->step > 1;
    GpuboxMomentsArgs args = {work->source, work->target, *moments,
                              .strip_width = cells ? GPUBOX_GUIDED_THREADS / moments->step
                                                   : GPUBOX_GUIDED_COLUMNS - moments->count + 1};
    args.strips = (int32_t)gpubox_ceil_div(work->target.width, args.strip_width);
    return gpubox_launch(
        stream, work, GPUBOX_GUIDED_THREADS,
        args.strips * gpubox_ceil_div(work->target.height, cells ? 1 : GPUBOX_GUIDED_ROWS), &args,
        error, "denoise/guided", "%s_%d", cells ? "cells" : "windows", moments->colours);
}

static gboolean launch_apply(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxGuidedArgs args = {work->source, work->sides[0], *target,
                             *GPUBOX_SETTINGS(GpuboxGuided, work),
                             (int32_t)gpubox_ceil_div(target->width, GPUBOX_GUIDED_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_GUIDED_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_GUIDED_APPLY_ROWS),
                         &args, error, "denoise/guided", "apply_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, moments);
static const GpuboxPassClass moments_pass = {
    .cpu = moments_cpu, .launch = launch_moments, .batches_slices = TRUE};

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, guided);
static const GpuboxPassClass apply_pass = {
    .cpu = guided_cpu, .launch = launch_apply, .batches_slices = TRUE};

/* The pass that reads the picture applies the step's edge, and gives its target a margin. All later
 * planes can then be clamped. */
static void add_moments(GpuboxPlan *plan, const GpuboxStep *step, GpuboxMoments moments,
                        int32_t margin)
{
    GpuboxPass pass = gpubox_window_pass(plan, step, &moments_pass);
    moments.first -= margin * moments.step;
    pass.settings = GPUBOX_KEEP(plan, moments);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){
            .numerator = moments.step,
            .denominator = 1,
            .first = moments.first,
            .count = moments.count,
            .edge = moments.reads_cells ? GPUBOX_EDGE_CLAMP : gpubox_window_edge(step)};
    pass.cpu_cost = moments.step > 1 ? 1.2 : 1.5 + 0.25 * moments.count;
    pass.gpu_cost = moments.step > 1 ? 0.003 : 0.008;
    GpuboxPlane *target = gpubox_plan_add(plan, pass);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        target->size[axis] =
            (int32_t)gpubox_ceil_div(target->size[axis], moments.step) + 2 * margin;
    target->channels =
        moments.step > 1 ? 2 * moments.colours + 1 : gpubox_guided_window_channels(moments.colours);
}

static void add_window_means(GpuboxPlan *plan, int32_t reach, double rim)
{
    double half[GPUBOX_GUIDED_MAX_REACH + 1];
    for (int i = 0; i <= reach; i++)
        half[i] = i == reach ? rim : 1;
    const GpuboxFir fir = gpubox_fir_symmetric(half, reach);
    gpubox_fir_add(plan, NULL, (GpuboxFir[]){fir, fir},
                   (int32_t[]){GPUBOX_EDGE_CLAMP, GPUBOX_EDGE_CLAMP});
}

static void add_apply(GpuboxPlan *plan, int picture, int32_t step, int32_t margin)
{
    const GpuboxGuided guided = {gpubox_plan_colours(plan), step, margin, 0.5f / (float)step};
    const GpuboxReach between = {.numerator = 2,
                                 .denominator = 2L * step,
                                 .phase = 1 + step,
                                 .first = margin - 1,
                                 .count = step > 1 ? 2 : 1};
    const GpuboxPass pass = {.type = &apply_pass,
                             .settings = GPUBOX_KEEP(plan, guided),
                             .sides = {{plan->current, {between, between}}},
                             .side_count = 1,
                             .cpu_cost = 1.2,
                             .gpu_cost = 0.003};
    plan->current = picture;
    gpubox_plan_add(plan, pass);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const int32_t side = 2 * (int32_t)gpubox_step_get(step, &radius) + 1;
    const double deviation = gpubox_step_levels(plan, step, &range);
    if (side == 1 || deviation == 0)
        return TRUE;

    /* A window is as wide as `side` pixels, so its outermost cells may count in part. */
    const int32_t cell = (int32_t)gpubox_ceil_div(side, MAX_SIDE);
    const int32_t reach = (int32_t)gpubox_ceil_div(side - cell, 2L * cell);
    const double rim = ((double)side / cell - (2 * reach - 1)) / 2;
    const int32_t edge = gpubox_window_edge(step);
    const gboolean repeats = edge == GPUBOX_EDGE_MIRROR || edge == GPUBOX_EDGE_WRAP;
    const int32_t margin = cell == 1 ? reach : (repeats ? 2 : 1) * reach + 1;

    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    const int picture = plan->current;
    GpuboxMoments moments = {.colours = gpubox_plan_colours(plan),
                             .step = cell,
                             .count = cell,
                             .rim = 1,
                             .weighting = gpubox_window_weighting(plan),
                             .epsilon = (float)CLAMP(deviation * deviation, 1e-30, 1e30)};
    if (cell > 1)
        add_moments(plan, step, moments, margin);
    moments.reads_cells = cell > 1;
    moments.step = 1;
    moments.first = -reach;
    moments.count = 2 * reach + 1;
    moments.rim = (float)rim;
    add_moments(plan, step, moments, cell > 1 ? 0 : margin);
    add_window_means(plan, reach, rim);
    add_apply(plan, picture, cell, margin);
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_guided = {
    .about = {.name = "guided",
              .label = N_("Smooth Surfaces"),
              .summary = N_("Smooth skin and sky at any radius, and keep edges"),
              .help =
                  N_("The guided filter, with each channel as its own guide. It moves each "
                     "sample towards the mean of the squares round it, and the less so the more "
                     "they vary. Colour is weighted by alpha, which stays as it is. Above "
                     "radius 8 the squares lie on a coarser grid, so the time does not grow."),
              .category = GPUBOX_CATEGORY_ENHANCE,
              .params = (const GpuboxParam *const[]){&radius, &range, &gpubox_param_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
