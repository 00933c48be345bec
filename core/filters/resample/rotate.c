#include "filters/resample/points.h"
#include "filters/resample/size.h"
#include "filters/resample/warp.h"

static const GpuboxParam angle = {
    .name = "angle",
    .label = N_("Angle"),
    .help = N_("How far to turn, clockwise."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .min = -3600,
    .max = 3600,
    .slider_min = -180,
    .slider_max = 180,
};

enum { SIZE_GROW, SIZE_KEEP, SIZE_CROP };

static const GpuboxParam size = {
    .name = "size",
    .label = N_("Size"),
    .help = N_("Whether the canvas grows to hold the corners, keeps its size, or is cropped until "
               "no background shows, in the picture's proportions."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[SIZE_GROW] = {"grow", N_("Grow")},
                                      [SIZE_KEEP] = {"keep", N_("Keep")},
                                      [SIZE_CROP] = {"crop", N_("Crop")},
                                      {NULL, NULL}},
};

static const GpuboxParam scale = {
    .name = "scale",
    .label = N_("Scale"),
    .help = N_("How much to enlarge the picture before it is turned."),
    .type = GPUBOX_PARAM_REAL,
    .min = 0.001,
    .max = 1000,
    .slider_min = 0.1,
    .slider_max = 4,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam scale_y = {
    .name = "scale-y",
    .label = N_("Vertical scale"),
    .help = N_("The same, up and down."),
    .type = GPUBOX_PARAM_REAL,
    .min = 0.001,
    .max = 1000,
    .slider_min = 0.1,
    .slider_max = 4,
    .initial = 1,
    .follows = "scale",
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam pivot = {
    .name = "pivot",
    .label = N_("Pivot"),
    .help = N_("The point to turn about, when the size is kept. When it is left out, it is the "
               "centre."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "25%,10",
    .check = gpubox_point_check,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "size=keep",
};

static const GpuboxParam to = {
    .name = "to",
    .label = N_("Move to"),
    .help = N_("Where the pivot goes. When it is left out, the pivot stays."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "50%,50%",
    .check = gpubox_point_check,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "size=keep",
};

enum { ONLY_ANY, ONLY_WIDE, ONLY_TALL };

static const GpuboxParam only = {
    .name = "only",
    .label = N_("Only"),
    .help = N_("Which pictures to turn: any, or only those that are wider than tall, or the "
               "reverse."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[ONLY_ANY] = {"any", N_("Any")},
                                      [ONLY_WIDE] = {"wide", N_("Wide")},
                                      [ONLY_TALL] = {"tall", N_("Tall")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_SCRIPT,
};

/* The result's sides, and where a point of the source lands in it. */
typedef struct {
    double sides[GPUBOX_AXES], pivot[2], lands[2];
} Frame;

/* ImageMagick's rule, which leaves room for the blurred rim. */
static void grow(Frame *frame, const GpuboxMatrix *turn, const int32_t *source, gboolean is_exact)
{
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        const double half = (fabs(turn->m[axis][0]) * source[GPUBOX_X] +
                             fabs(turn->m[axis][1]) * source[GPUBOX_Y]) /
                            2;
        const double centre = frame->pivot[axis];
        const double origin = is_exact ? centre - half : floor(centre - half - 0.5);
        frame->sides[axis] = is_exact ? 2 * half : ceil(centre + half - origin + 0.5);
        frame->lands[axis] = centre - origin;
    }
}

static void crop(Frame *frame, const GpuboxMatrix *turn, const int32_t *source, double degrees)
{
    const gboolean is_sideways = fabs(remainder(degrees, 180)) > 45;
    const double shape[] = {source[is_sideways], source[!is_sideways]};
    const GpuboxMatrix back = gpubox_matrix_invert(*turn);
    double share = INFINITY;
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        share = MIN(share, source[axis] / (fabs(back.m[axis][0]) * shape[GPUBOX_X] +
                                           fabs(back.m[axis][1]) * shape[GPUBOX_Y]));
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        frame->sides[axis] = MAX(floor(share * shape[axis] + 1e-9), 1);
        frame->lands[axis] = frame->sides[axis] / 2;
    }
}

static gboolean keep(Frame *frame, const GpuboxStep *step, const int32_t *source,
                     gboolean is_sideways_copy, GError **error)
{
    const char *about = gpubox_step_get_text(step, &pivot), *goal = gpubox_step_get_text(step, &to);
    if (about && !gpubox_points_parse(about, 1, source, &frame->pivot, error))
        return FALSE;
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        frame->sides[axis] = source[axis];
        frame->lands[axis] = frame->pivot[axis];
        /* Otherwise an odd side and an even one would put every pixel between four others. */
        if (is_sideways_copy && !about && (source[GPUBOX_X] + source[GPUBOX_Y]) % 2)
            frame->lands[axis] -= 0.5;
    }
    return !goal || gpubox_points_parse(goal, 1, source, &frame->lands, error);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const GpuboxPlane source = *gpubox_plan_plane(plan, plan->current);
    const int32_t width = source.size[GPUBOX_X], height = source.size[GPUBOX_Y];
    const int wanted = (int)gpubox_step_get(step, &only), fit = (int)gpubox_step_get(step, &size);
    if ((wanted == ONLY_WIDE && width <= height) || (wanted == ONLY_TALL && width >= height))
        return TRUE;

    const double degrees = gpubox_step_get(step, &angle);
    const double scales[] = {gpubox_step_get(step, &scale), gpubox_step_get(step, &scale_y)};
    const gboolean is_exact = fmod(degrees, 90) == 0 && scales[0] == 1 && scales[1] == 1;
    const GpuboxMatrix turn = gpubox_matrix_chain(gpubox_matrix_scaling(scales[0], scales[1], 0, 0),
                                                  gpubox_matrix_turning(degrees));
    Frame frame = {.pivot = {width / 2.0, height / 2.0}};
    if (fit == SIZE_GROW)
        grow(&frame, &turn, source.size, is_exact);
    else if (fit == SIZE_CROP)
        crop(&frame, &turn, source.size, degrees);
    else if (!keep(&frame, step, source.size, is_exact && fmod(degrees, 180) != 0, error))
        return FALSE;

    const GpuboxMatrix back = gpubox_matrix_chain(
        gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, -frame.lands[0], -frame.lands[1]),
                            gpubox_matrix_invert(turn)),
        gpubox_matrix_scaling(1, 1, frame.pivot[0], frame.pivot[1]));
    int32_t sides[GPUBOX_AXES];
    return gpubox_size_accept(plan, "rotate", frame.sides, sides, error) &&
           gpubox_warp_add(plan, step, back, sides, fit == SIZE_CROP, error);
}

const GpuboxFilterClass gpubox_filter_rotate = {
    .about = {.name = "rotate",
              .label = N_("Rotate"),
              .summary = N_("Turn by any angle"),
              .help =
                  N_("Turns the picture clockwise, with colour weighted by alpha. Quarter turns "
                     "move pixels and change none. The picture gains alpha or colour if the "
                     "background needs it."),
              .flags = GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_MOVES,
              .category = GPUBOX_CATEGORY_TRANSFORM,
              .params = (const GpuboxParam *const[]){&angle, &size, &gpubox_param_background,
                                                     &gpubox_param_warp_filter, &scale, &scale_y,
                                                     &pivot, &to, &only, &gpubox_param_warp_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
