#include "filters/point/recolour.h"

#include "filters/common/classes.h"
#include "kernels/point/recolour.h"
#include "plan/content.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRecolourArgs args = {work->source, work->sides[0], *target,
                               *GPUBOX_SETTINGS(GpuboxRecolour, work),
                               (int32_t)gpubox_ceil_div(target->width, GPUBOX_RECOLOUR_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_RECOLOUR_THREADS,
                         (int64_t)args.strips * target->height, &args, error, "point/recolour",
                         "recolour");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, recolour);
static const GpuboxPassClass recolour_pass = {
    .cpu = recolour_cpu, .launch = launch, .batches_slices = TRUE};

/* `side` is a plane, or -1. */
static GpuboxPlane *add_pass(GpuboxPlan *plan, GpuboxRecolour recolour, int side)
{
    recolour.colours = gpubox_plan_colours(plan);
    recolour.has_side = side >= 0;
    recolour.range = gpubox_plan_range(plan);
    return gpubox_plan_add(plan, (GpuboxPass){.type = &recolour_pass,
                                              .settings = GPUBOX_KEEP(plan, recolour),
                                              .sides = {{.plane = MAX(side, 0)}},
                                              .side_count = recolour.has_side,
                                              .cpu_cost = 2,
                                              .gpu_cost = 0.005});
}

GpuboxInk gpubox_ink_begin(GpuboxPlan *plan)
{
    const GpuboxInk ink = {plan->format, plan->current};
    if (ink.format.model == GPUBOX_MODEL_CMYK) {
        add_pass(plan, (GpuboxRecolour){.mode = GPUBOX_RECOLOUR_FROM_INK}, -1)->channels--;
        plan->format.model = GPUBOX_MODEL_RGB;
        plan->format.channels--;
    }
    return ink;
}

void gpubox_ink_end(GpuboxPlan *plan, const GpuboxInk *ink, gboolean keeps_black)
{
    if (ink->format.model != GPUBOX_MODEL_CMYK)
        return;
    add_pass(plan, (GpuboxRecolour){.mode = GPUBOX_RECOLOUR_TO_INK}, keeps_black ? ink->plane : -1)
        ->channels++;
    plan->format = ink->format;
}

void gpubox_ink_return(GpuboxPlan *plan, const GpuboxInk *ink)
{
    plan->format = ink->format;
    plan->current = ink->plane;
}

void gpubox_two_levels_add(GpuboxPlan *plan)
{
    add_pass(plan, (GpuboxRecolour){.mode = GPUBOX_RECOLOUR_TWO_LEVELS}, -1);
    gpubox_plan_mark_two_levels(plan);
}

static void add_picks(GpuboxPlan *plan, GpuboxRecolour picks, GpuboxFormat format)
{
    const int32_t type = gpubox_plan_plane(plan, plan->current)->type;
    picks.mode = GPUBOX_RECOLOUR_PICK;
    GpuboxPlane *target = add_pass(plan, picks, -1);
    target->channels = format.channels;
    target->type = type;
    plan->format = format;
}

void gpubox_drop_alpha_add(GpuboxPlan *plan)
{
    GpuboxFormat colours = plan->format;
    if (!colours.alpha)
        return;
    colours.alpha = FALSE;
    colours.channels--;
    add_picks(plan, (GpuboxRecolour){.picks = {0, 1, 2, 3}}, colours);
}

void gpubox_widen_add(GpuboxPlan *plan, gboolean colour, gboolean alpha)
{
    GpuboxFormat wide = plan->format;
    colour &= wide.model == GPUBOX_MODEL_GRAY;
    alpha &= !wide.alpha && wide.model != GPUBOX_MODEL_BANDS;
    if (!colour && !alpha)
        return;
    wide.model = colour ? GPUBOX_MODEL_RGB : wide.model;
    wide.alpha |= alpha;
    wide.channels += 2 * colour + alpha;
    GpuboxRecolour widen = {0};
    for (int c = 0; c < wide.channels; c++)
        widen.picks[c] = alpha && c == wide.channels - 1 ? -1 : colour ? c / 3 : c;
    add_picks(plan, widen, wide);
}
