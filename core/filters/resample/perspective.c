#include "base/hypot.h"
#include "filters/common/geometry.h"
#include "filters/resample/points.h"
#include "filters/resample/size.h"
#include "filters/resample/warp.h"

static const GpuboxParam corners = {
    .name = "corners",
    .label = N_("Corners"),
    /* xgettext:no-c-format */
    .help = N_("Four points, clockwise from the top left, in pixels or percentages. The picture's "
               "own corners are 0,0 and 100%,100%."),
    .type = GPUBOX_PARAM_TEXT,
    .initial_text = "0,0 100%,0 100%,100% 0,100%",
    .example = "10%,5% 85%,15% 95%,90% 5%,80%",
    .check = gpubox_corners_check,
};

static const GpuboxParam size = {
    .name = "size",
    .label = N_("Size"),
    /* xgettext:no-c-format */
    .help = N_("The result's size, such as 2100x2970, or a geometry as for resize. When it is left "
               "out, each side is the longer of the two that it comes from."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "64x48",
    .check = gpubox_size_check_text,
};

static const GpuboxParam to = {
    .name = "to",
    .label = N_("Move to"),
    .help = N_("Four points for the corners to go to, on a canvas of the picture's size. When they "
               "are left out, they are the result's corners."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "0,0 90%,5% 100%,100% 0,90%",
    .check = gpubox_corners_check,
    .tier = GPUBOX_TIER_ADVANCED,
};

/* How many of the four corners bend clockwise; or -1 if three points lie on a line. */
static int count_right_turns(const double points[4][2])
{
    int count = 0;
    for (int i = 0; i < 4; i++) {
        const double *a = points[i], *b = points[(i + 1) % 4], *c = points[(i + 2) % 4];
        const double bend = (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]);
        if (bend == 0)
            return -1;
        count += bend > 0;
    }
    return count;
}

static double longer_side(const double points[4][2], int first)
{
    double longest = 0;
    for (int i = first; i < 4; i += 2) {
        const double *a = points[i], *b = points[(i + 1) % 4];
        longest = MAX(longest, gpubox_hypot(b[0] - a[0], b[1] - a[1]));
    }
    return round(longest);
}

/* A rectangle has no proportions of its own to keep, so a plain WIDTHxHEIGHT is exact. */
static gboolean choose_size(const GpuboxPlan *plan, const GpuboxStep *step, double wanted[2],
                            int32_t sides[GPUBOX_AXES], GError **error)
{
    const char *text = gpubox_step_get_text(step, &size);
    GpuboxGeometry geometry;
    if (!gpubox_size_accept(plan, "perspective", wanted, sides, error))
        return FALSE;
    if (!text)
        return TRUE;
    if (!gpubox_geometry_parse(text, &geometry, error))
        return FALSE;
    geometry.exact |= geometry.given[0] && geometry.given[1] && !geometry.cover &&
                      !geometry.only_shrink && !geometry.only_grow;
    gpubox_geometry_apply(&geometry, sides, wanted);
    return gpubox_size_accept(plan, "perspective", wanted, sides, error);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const GpuboxPlane source = *gpubox_plan_plane(plan, plan->current);
    const char *goals_text = gpubox_step_get_text(step, &to);
    double points[4][2], goals[4][2];
    if (!gpubox_points_parse(gpubox_step_get_text(step, &corners), 4, source.size, points, error))
        return FALSE;
    if (!goals_text && count_right_turns(points) != 4)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("perspective: give the corners in this order: top left, top right, "
                             "bottom right, bottom left"));

    double wanted[] = {goals_text ? source.size[GPUBOX_X] : longer_side(points, 0),
                       goals_text ? source.size[GPUBOX_Y] : longer_side(points, 1)};
    int32_t sides[GPUBOX_AXES];
    if (!choose_size(plan, step, wanted, sides, error) ||
        !gpubox_points_parse(goals_text ? goals_text : corners.initial_text, 4, sides, goals,
                             error))
        return FALSE;
    if (count_right_turns(points) < 0 || count_right_turns(goals) < 0)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("perspective: three of the four points lie on one line"));
    return gpubox_warp_add(plan, step,
                           gpubox_matrix_chain(gpubox_matrix_invert(gpubox_matrix_onto(goals)),
                                               gpubox_matrix_onto(points)),
                           sides, FALSE, error);
}

const GpuboxFilterClass gpubox_filter_perspective = {
    .about = {.name = "perspective",
              .label = N_("Correct Perspective"),
              .summary = N_("Make four corners an upright rectangle"),
              .help = N_("Shows a page, a painting or a facade as if from straight ahead. Parts "
                         "that shrink are averaged, so fine patterns do not alias."),
              .flags = GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_MOVES,
              .category = GPUBOX_CATEGORY_TRANSFORM,
              .params =
                  (const GpuboxParam *const[]){&corners, &size, &gpubox_param_background,
                                               &gpubox_param_warp_filter, &to,
                                               &gpubox_param_warp_edge, &gpubox_param_light, NULL}},
    .emit = emit,
};
