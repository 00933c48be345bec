#include "filters/point/compare.h"

#include "filters/common/classes.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxCompareArgs args = {work->source, work->sides[0], *target,
                              *GPUBOX_SETTINGS(GpuboxCompare, work),
                              (int32_t)gpubox_ceil_div(target->width, GPUBOX_COMPARE_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_COMPARE_THREADS,
                         (int64_t)args.strips * target->height, &args, error, "point/compare",
                         "compare_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, compare);
static const GpuboxPassClass compare_pass = {.cpu = compare_cpu, .launch = launch};

void gpubox_compare_add(GpuboxPlan *plan, int original, GpuboxCompare compare)
{
    const GpuboxPass pass = {.type = &compare_pass,
                             .settings = GPUBOX_KEEP(plan, compare),
                             .sides = {{.plane = plan->current}},
                             .side_count = 1,
                             .cpu_cost = 2,
                             .gpu_cost = 0.005};
    plan->current = original;
    gpubox_plan_add(plan, pass);
}

GpuboxPass *gpubox_compare_find_average(GpuboxPlan *plan, int original, const GpuboxPassClass *type)
{
    GpuboxPass *pass = plan->current > original ? gpubox_plan_pass(plan, plan->current - 1) : NULL;
    return pass && pass->type == type && pass->source.plane == original ? pass : NULL;
}
