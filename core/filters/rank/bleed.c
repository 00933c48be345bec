#include "filters/rank/bleed.h"

#include "filters/common/classes.h"
#include "kernels/rank/bleed.h"
#include "plan/content.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, const char *direction,
                       GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxBleedArgs args = {work->source, work->sides[0], *target,
                            *GPUBOX_SETTINGS(GpuboxBleed, work),
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_BLEED_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_BLEED_THREADS, (int64_t)args.strips * target->height,
                         &args, error, "rank/bleed", "bleed_%s", direction);
}

static gboolean launch_across(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    return launch(stream, work, "across", error);
}

static gboolean launch_down(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    return launch(stream, work, "down", error);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, bleed_across);
GPUBOX_CPU_VARIANTS(GpuboxCpuPass, bleed_down);
static const GpuboxPassClass across_pass = {.cpu = bleed_across_cpu, .launch = launch_across};
static const GpuboxPassClass down_pass = {.cpu = bleed_down_cpu, .launch = launch_down};

static GpuboxReach shifted_window(int32_t radius, int32_t margin, int32_t edge)
{
    GpuboxReach reach = gpubox_reach_window(radius, edge);
    reach.first -= margin;
    return reach;
}

static GpuboxPlane *add_with_margin(GpuboxPlan *plan, GpuboxPass pass, int32_t margin)
{
    GpuboxPlane *target = gpubox_plan_add(plan, pass);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        target->size[axis] += 2 * margin;
    return target;
}

/* Past the frame, a fill is transparent. Costs are for a picture that is mostly so. */
static void add_passes(GpuboxPlan *plan, GpuboxBleed bleed, int32_t edge)
{
    const int picture = plan->current;
    GpuboxPass pass = {.type = &across_pass,
                       .settings = GPUBOX_KEEP(plan, bleed),
                       .source.reach = {shifted_window(bleed.reach_x, bleed.margin, edge),
                                        shifted_window(0, bleed.margin, edge)},
                       .cpu_cost = 0.4,
                       .gpu_cost = 0.001 + 0.0005 * bleed.reach_x};
    if (bleed.has_notes) {
        GpuboxPlane *notes = add_with_margin(plan, pass, bleed.margin);
        notes->type = GPUBOX_U16;
        notes->channels = 1;
    }

    pass.type = &down_pass;
    pass.source.reach[GPUBOX_Y] = shifted_window(bleed.reach_y, bleed.margin, edge);
    pass.sides[0] =
        (GpuboxInput){.plane = plan->current,
                      .reach[GPUBOX_Y] = gpubox_reach_window(
                          bleed.reach_y, edge == GPUBOX_EDGE_WRAP ? edge : GPUBOX_EDGE_CLAMP)};
    pass.side_count = bleed.has_notes;
    pass.cannot_convert = TRUE;
    pass.cpu_cost = 0.6 + 0.1 * bleed.reach_y;
    pass.gpu_cost = 0.003 + 0.0005 * bleed.reach_y;
    const int32_t type = gpubox_plan_plane(plan, picture)->type;
    plan->current = picture;
    add_with_margin(plan, pass, bleed.margin)->type = type;
}

int32_t gpubox_bleed_begin(GpuboxPlan *plan, const GpuboxStep *step, int32_t radius_x,
                           int32_t radius_y, gboolean takes_greatest)
{
    const int32_t edge = gpubox_window_edge(step);
    /* What lies past a transparent edge needs a colour too, so it becomes part of the plane. */
    const gboolean needs_margin =
        gpubox_plan_has_alpha(plan) && edge == GPUBOX_EDGE_FILL && !takes_greatest &&
        gpubox_window_pass(plan, step, NULL).fill[plan->format.channels - 1] == 0.0f;
    if (!needs_margin && gpubox_plan_is_all_visible(plan))
        return 0;

    /* A transparent pixel matters only in a window that has a visible one too. */
    const int32_t spans = takes_greatest ? 0 : 2;
    const GpuboxBleed bleed = {.reach_x = spans * radius_x,
                               .reach_y = spans * radius_y,
                               .margin = needs_margin ? MAX(radius_x, radius_y) : 0,
                               .has_notes = !takes_greatest};
    g_assert(MAX(bleed.reach_x, bleed.reach_y) <= GPUBOX_BLEED_MAX_REACH);
    add_passes(plan, bleed, edge == GPUBOX_EDGE_WRAP ? edge : GPUBOX_EDGE_FILL);
    return bleed.margin;
}

void gpubox_bleed_end(GpuboxPlan *plan, int32_t margin)
{
    if (margin > 0)
        add_passes(plan, (GpuboxBleed){.margin = -margin}, GPUBOX_EDGE_CLAMP);
}
