#include "filters/point/point.h"

#include "filters/common/classes.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxPointArgs args = {work->source, *target, *GPUBOX_SETTINGS(GpuboxPoint, work),
                            (int32_t)gpubox_ceil_div((int64_t)target->width * target->channels,
                                                     4L * GPUBOX_POINT_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_POINT_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_POINT_ROWS), &args,
                         error, "point/point", "point");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, point);
static const GpuboxPassClass point_pass = {
    .cpu = point_cpu, .launch = launch, .batches_slices = TRUE};

GpuboxPlane *gpubox_point_add(GpuboxPlan *plan, GpuboxPoint point)
{
    point.colours = gpubox_plan_colours(plan);
    return gpubox_plan_add(plan, (GpuboxPass){.type = &point_pass,
                                              .settings = GPUBOX_KEEP(plan, point),
                                              .cpu_cost = point.curve == GPUBOX_CURVE_NONE ? 1 : 2,
                                              .gpu_cost = 0.004});
}

/* A bit for each step that the pass takes, the first step lowest. */
static unsigned steps_of(const GpuboxPoint *point)
{
    return (point->unweigh.opaque != 0) | (point->curve != GPUBOX_CURVE_NONE) << 1 |
           (point->offset != 0) << 2 | (point->limit != 0) << 3 | (point->weigh.opaque != 0) << 4;
}

/* The merged pass reads the earlier one's source. Nothing reads the earlier one then, so it never
 * runs. */
static void merge(GpuboxPlan *plan, GpuboxPass *earlier, GpuboxPass *later)
{
    const GpuboxPoint *a = earlier->settings, *b = later->settings;
    if (steps_of(b) && steps_of(a) >= (steps_of(b) & -steps_of(b)))
        return;
    GpuboxPoint both = b->curve != GPUBOX_CURVE_NONE ? *b : *a;
    both.unweigh = a->unweigh.opaque != 0 ? a->unweigh : b->unweigh;
    both.offset = a->offset + b->offset;
    both.limit = a->limit + b->limit;
    both.weigh = a->weigh.opaque != 0 ? a->weigh : b->weigh;
    later->settings = GPUBOX_KEEP(plan, both);
    later->source = earlier->source;
    later->cpu_cost = MAX(later->cpu_cost, earlier->cpu_cost);
    earlier->cpu_cost = earlier->gpu_cost = 0;
}

void gpubox_point_merge(GpuboxPlan *plan)
{
    const int length = gpubox_plan_length(plan);
    g_autofree int *readers = g_new0(int, length + 1);
    for (int i = 0; i < length; i++) {
        for (int k = 0; k <= gpubox_plan_pass(plan, i)->side_count; k++)
            readers[gpubox_plan_pass(plan, i)->inputs[k].plane]++;
    }
    for (int i = 1; i < length; i++) {
        GpuboxPass *later = gpubox_plan_pass(plan, i);
        const int between = later->source.plane;
        const GpuboxPlane *plane = gpubox_plan_plane(plan, between);
        if (later->type == &point_pass && between > 0 &&
            gpubox_plan_pass(plan, between - 1)->type == &point_pass && readers[between] == 1 &&
            plane->type == GPUBOX_F32 && !plane->whole)
            merge(plan, gpubox_plan_pass(plan, between - 1), later);
    }
}
