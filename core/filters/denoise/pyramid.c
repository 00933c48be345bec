#include "filters/denoise/pyramid.h"

#include "filters/common/classes.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, const char *kernel,
                       GError **error)
{
    GpuboxPyramidArgs args = {work->source,
                              {work->sides[0], work->sides[1]},
                              work->target,
                              *GPUBOX_SETTINGS(GpuboxPyramid, work)};
    const int64_t strips = gpubox_ceil_div(work->target.width, GPUBOX_PYRAMID_THREADS);
    return gpubox_launch(stream, work, GPUBOX_PYRAMID_THREADS, strips * work->target.height, &args,
                         error, "denoise/pyramid", "%s", kernel);
}

#define DEFINE_CLASS(name)                                                                         \
    static gboolean launch_##name(GpuboxStream *stream, const GpuboxWork *work, GError **error)    \
    {                                                                                              \
        return launch(stream, work, #name, error);                                                 \
    }                                                                                              \
    GPUBOX_CPU_VARIANTS(GpuboxCpuPass, pyramid_##name);                                            \
    static const GpuboxPassClass name##_pass = {.cpu = pyramid_##name##_cpu,                       \
                                                .launch = launch_##name};

GPUBOX_PYRAMID_STEPS(DEFINE_CLASS)

static GpuboxPlane *add(GpuboxPlan *plan, int source, GpuboxPass pass, GpuboxPyramid pyramid)
{
    /* A Gaussian, which passes the lower half of the coarse plane's frequencies. Near its limit
     * they ring and alias, and the fine scale knows them better. */
    double total = 0, w[5];
    for (int i = 0; i < 5; i++)
        total += w[i] = exp(-(i - 1.75) * (i - 1.75) / 2);
    for (int i = 0; i < 5; i++)
        pyramid.taps[i] = (float)(w[i] / total);
    pyramid.sides = pass.side_count;
    pass.settings = GPUBOX_KEEP(plan, pyramid);
    pass.cannot_unweigh = TRUE;
    pass.gpu_cost = 0.002 * pass.cpu_cost;
    plan->current = source;
    return gpubox_plan_add(plan, pass);
}

int gpubox_pyramid_add_base(GpuboxPlan *plan, const GpuboxOpponent *space, int picture, int noise)
{
    const GpuboxReach reach = gpubox_reach_window(GPUBOX_PYRAMID_FILL_RADIUS, GPUBOX_EDGE_CLAMP);
    const GpuboxPass pass = {.type = &prepare_pass,
                             .source = {.reach = {reach, reach}},
                             .sides = {gpubox_input_whole(noise, GPUBOX_EDGE_CLAMP)},
                             .side_count = 1,
                             .cpu_cost = plan->format.alpha ? 20 : 3};
    add(plan, picture, pass, (GpuboxPyramid){.space = *space})->channels = space->colours;
    return plan->current;
}

/* Unless `coarse` is 0, the result is what that plane has beyond the half. */
static int add_half(GpuboxPlan *plan, int fine, int coarse)
{
    const GpuboxReach pairs = {.numerator = 2, .denominator = 1, .count = 2};
    const GpuboxPass pass = {.type = &halve_pass,
                             .source = {.reach = {pairs, pairs}},
                             .sides = {{.plane = coarse}},
                             .side_count = coarse != 0,
                             .cpu_cost = 1};
    GpuboxPlane *half = add(plan, fine, pass, (GpuboxPyramid){0});
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        half->size[axis] = (half->size[axis] + 1) / 2;
    return plan->current;
}

int gpubox_pyramid_add_half(GpuboxPlan *plan, int fine)
{
    return add_half(plan, fine, 0);
}

/* What the `fine` correction lacks of the `coarse` one, as an input at the fine scale. */
static GpuboxInput add_shortfall(GpuboxPlan *plan, int fine, int coarse)
{
    const GpuboxReach taps = {.numerator = 1,
                              .denominator = 2,
                              .first = -GPUBOX_PYRAMID_TAPS / 2,
                              .count = GPUBOX_PYRAMID_TAPS,
                              .edge = GPUBOX_EDGE_MIRROR};
    return (GpuboxInput){add_half(plan, fine, coarse), {taps, taps}};
}

int gpubox_pyramid_add_result(GpuboxPlan *plan, const GpuboxOpponent *space, int picture,
                              const int *corrections, int count, double amount)
{
    int coarse = corrections[count - 1];
    for (int scale = count - 2; scale > 0; scale--) {
        const GpuboxPass merge = {.type = &merge_pass,
                                  .sides = {add_shortfall(plan, corrections[scale], coarse)},
                                  .side_count = 1,
                                  .cpu_cost = 8};
        add(plan, corrections[scale], merge, (GpuboxPyramid){0});
        coarse = plan->current;
    }
    GpuboxPass finish = {.type = &finish_pass,
                         .sides = {{.plane = corrections[0]}},
                         .side_count = 1,
                         .cpu_cost = 12};
    if (count > 1)
        finish.sides[finish.side_count++] = add_shortfall(plan, corrections[0], coarse);
    add(plan, picture, finish, (GpuboxPyramid){.space = *space, .amount = (float)amount});
    return plan->current;
}
