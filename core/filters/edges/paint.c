#include "filters/edges/paint.h"

#include "filters/common/classes.h"
#include "plan/content.h"

enum { ALPHA_KEEP, ALPHA_OPAQUE };

const GpuboxParam gpubox_param_edges_alpha = {
    .name = "transparency",
    .label = N_("Transparency"),
    .help = N_("Whether the result keeps the picture's alpha, or is opaque and so shows both sides "
               "of a cut-out's outline. In ImageMagick it is opaque by default."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[ALPHA_KEEP] = {"keep", N_("Keep")},
                                      [ALPHA_OPAQUE] = {"opaque", N_("Opaque")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

gboolean gpubox_paint_keeps_alpha(const GpuboxPlan *plan, const GpuboxStep *step)
{
    return plan->format.alpha && gpubox_step_get(step, &gpubox_param_edges_alpha) == ALPHA_KEEP;
}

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
    if (paint.base != GPUBOX_PAINT_OVER)
        gpubox_plan_repaint(plan);
    return added;
}

static void add_mask(GpuboxPlan *plan, int data, gboolean keeps_alpha, gboolean is_white)
{
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    GpuboxPaint paint = gpubox_paint_new(
        plan, GPUBOX_PAINT_MASK, keeps_alpha ? GPUBOX_PAINT_KEEPS_ALPHA : GPUBOX_PAINT_ALONE);
    gpubox_plan_colour(plan, is_white, paint.ink);
    gpubox_plan_colour(plan, !is_white, paint.paper);
    paint.pitch = gpubox_mask(NULL, picture.size[GPUBOX_X], picture.size[GPUBOX_Y]).pitch;
    /* Black and white need no more precision than the picture came with, but alpha may. */
    gpubox_paint_add(plan, data, paint)->type =
        keeps_alpha ? picture.type : (int32_t)plan->format.sample;
    gpubox_plan_mark_two_levels(plan);
}

void gpubox_paint_add_mask(GpuboxPlan *plan, int data, gboolean keeps_alpha)
{
    add_mask(plan, data, keeps_alpha, TRUE);
    plan->edge_plane = plan->current;
}

gboolean gpubox_paint_is_mask(const GpuboxPlan *plan)
{
    return plan->current > 0 && plan->current == plan->edge_plane;
}

void gpubox_paint_add_ink(GpuboxPlan *plan, int data)
{
    add_mask(plan, data, plan->format.alpha, FALSE);
}
