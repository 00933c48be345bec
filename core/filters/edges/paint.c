#include "filters/edges/paint.h"

#include "filters/common/classes.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxPaintArgs args = {work->source.pixels, work->sides[0], *target,
                            *GPUBOX_SETTINGS(GpuboxPaint, work),
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_PAINT_WIDTH)};
    return gpubox_launch(stream, work, GPUBOX_PAINT_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_PAINT_HEIGHT), &args,
                         error, "edges/paint", "paint_%s",
                         args.paint.data == GPUBOX_PAINT_STROKES ? "strokes" : "cells");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, paint);
static const GpuboxPassClass paint_pass = {.cpu = paint_cpu, .launch = launch};

GpuboxPaint gpubox_paint_new(const GpuboxPlan *plan, int32_t data, int32_t base)
{
    GpuboxPaint paint = {.data = data, .base = base, .colours = gpubox_plan_colours(plan)};
    gpubox_plan_colour(plan, TRUE, paint.ink);
    gpubox_plan_colour(plan, FALSE, paint.paper);
    return paint;
}

GpuboxPlane *gpubox_paint_add(GpuboxPlan *plan, int data, GpuboxPaint paint)
{
    const GpuboxPass pass = {
        .type = &paint_pass,
        .settings = GPUBOX_KEEP(plan, paint),
        .inputs = {gpubox_input_whole(data, GPUBOX_EDGE_CLAMP), {.plane = plan->current}},
        .side_count = paint.base != GPUBOX_PAINT_ALONE,
        .cpu_cost = paint.data == GPUBOX_PAINT_STROKES ? 3 : 1.5,
        .gpu_cost = 0.002};
    GpuboxPlane target = *gpubox_plan_plane(plan, plan->current);
    target.type = GPUBOX_F32;
    target.whole = FALSE;
    plan->current = data;
    GpuboxPlane *added = gpubox_plan_add(plan, pass);
    *added = target;
    return added;
}

void gpubox_paint_add_mask(GpuboxPlan *plan, int data)
{
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    GpuboxPaint paint =
        gpubox_paint_new(plan, GPUBOX_PAINT_MASK,
                         plan->format.alpha ? GPUBOX_PAINT_KEEPS_ALPHA : GPUBOX_PAINT_ALONE);
    paint.pitch = gpubox_mask(NULL, picture.size[GPUBOX_X], picture.size[GPUBOX_Y]).pitch;
    /* Black and white need no more precision than the picture came with, but alpha may. */
    gpubox_paint_add(plan, data, paint)->type =
        plan->format.alpha ? picture.type : (int32_t)plan->format.sample;
}

gboolean gpubox_paint_is_mask(const GpuboxPlan *plan)
{
    const GpuboxPass *pass = plan->current > 0 ? gpubox_plan_pass(plan, plan->current - 1) : NULL;
    return pass && pass->type == &paint_pass &&
           GPUBOX_SETTINGS(GpuboxPaint, pass)->data == GPUBOX_PAINT_MASK;
}
