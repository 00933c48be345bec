#include "filters/resample/warp.h"

#include "base/hypot.h"
#include "filters/common/classes.h"
#include "filters/common/colour.h"
#include "filters/point/recolour.h"
#include "filters/resample/resize_pass.h"
#include "filters/resample/size.h"

/* ---- The pass ---- */

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxWarpArgs args = {work->source, *target, *GPUBOX_SETTINGS(GpuboxWarp, work),
                           work->pass->side_count ? (const GpuboxMap *)work->sides[0].pixels : NULL,
                           (int32_t)gpubox_ceil_div(target->width, GPUBOX_WARP_SIDE)};
    return gpubox_launch(stream, work, GPUBOX_WARP_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_WARP_SIDE), &args,
                         error, "resample/warp", "warp_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, warp);
static const GpuboxPassClass warp_pass = {.cpu = warp_cpu, .launch = launch};

static GpuboxPass make_pass(GpuboxPlan *plan, GpuboxWarp warp, int32_t edge, const float *fill)
{
    warp.finish = gpubox_window_finish(plan);
    const gboolean is_round = warp.filter == GPUBOX_WARP_ROBIDOUX;
    GpuboxPass pass = {.type = &warp_pass,
                       .settings = GPUBOX_KEEP(plan, warp),
                       .source = gpubox_input_whole(plan->current, edge),
                       .weigh = warp.finish.weighting,
                       .cpu_cost = 0.5 + (is_round ? 20.0 : 8.0) / plan->format.channels,
                       .gpu_cost = is_round ? 0.01 : 0.005};
    if (fill)
        memcpy(pass.fill, fill, sizeof pass.fill);
    return pass;
}

void gpubox_warp_add_found(GpuboxPlan *plan, int found, const float *fill)
{
    GpuboxPass pass = make_pass(plan, (GpuboxWarp){.filter = GPUBOX_WARP_CUBIC},
                                fill ? GPUBOX_EDGE_FILL : GPUBOX_EDGE_CLAMP, fill);
    pass.sides[pass.side_count++] = gpubox_input_whole(found, GPUBOX_EDGE_CLAMP);
    gpubox_plan_add(plan, pass);
}

/* ---- What lies outside ---- */

const GpuboxParam gpubox_param_warp_filter = {
    .name = "filter",
    .label = N_("Filter"),
    .help = N_("How to interpolate. Cubic is the sharpest, Robidoux is ImageMagick's, and nearest "
               "keeps pixel art crisp."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_WARP_CUBIC] = {"cubic", N_("Cubic")},
                                      [GPUBOX_WARP_ROBIDOUX] = {"robidoux", N_("Robidoux")},
                                      [GPUBOX_WARP_NEAREST] = {"nearest", N_("Nearest")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static gboolean check_background(const char *text, GError **error)
{
    GpuboxColour colour;
    return g_ascii_strcasecmp(text, "clamp") == 0 || gpubox_colour_parse(text, &colour, error);
}

const GpuboxParam gpubox_param_background = {
    .name = "background",
    .label = N_("Background"),
    .help = N_("The colour of what is uncovered, such as white, #ff8000 or transparent; or clamp, "
               "for the nearest pixel. When it is left out, it is transparent if the picture has "
               "alpha, and otherwise white."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "black",
    .check = check_background,
};

enum { EDGE_BACKGROUND = GPUBOX_EDGE_FILL, EDGE_BLACK, EDGE_WHITE, EDGE_TRANSPARENT };

const GpuboxParam gpubox_param_warp_edge = {
    .name = "edge",
    .label = N_("Edges"),
    .help = N_("What lies outside the picture: its nearest pixel, its mirror image, its opposite "
               "side, or a plain colour."),
    .type = GPUBOX_PARAM_CHOICE,
    .initial = EDGE_BACKGROUND,
    .choices = (const GpuboxChoice[]){[GPUBOX_EDGE_CLAMP] = {"clamp", N_("Clamp")},
                                      [GPUBOX_EDGE_MIRROR] = {"mirror", N_("Mirror")},
                                      [GPUBOX_EDGE_WRAP] = {"wrap", N_("Wrap")},
                                      [EDGE_BACKGROUND] = {"background", N_("Background")},
                                      [EDGE_BLACK] = {"black", N_("Black")},
                                      [EDGE_WHITE] = {"white", N_("White")},
                                      [EDGE_TRANSPARENT] = {"transparent", N_("Transparent")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

/* Returns a GPUBOX_EDGE_ value. For a fill, the picture gains the channels that this needs. */
static int32_t prepare_edge(GpuboxPlan *plan, const GpuboxStep *step, float *fill)
{
    const int edge = (int)gpubox_step_get(step, &gpubox_param_warp_edge);
    if (edge < EDGE_BACKGROUND)
        return edge;
    const char *name = edge == EDGE_BACKGROUND
                           ? gpubox_step_get_text(step, &gpubox_param_background)
                           : gpubox_param_warp_edge.choices[edge].name;
    GpuboxColour colour;
    if (!gpubox_colour_parse(name ? name : plan->format.alpha ? "none" : "white", &colour, NULL))
        return GPUBOX_EDGE_CLAMP;
    gpubox_widen_add(plan, !gpubox_colour_is_gray(&colour), colour.alpha < 1);
    gpubox_colour_to_pixel(&colour, &plan->format,
                           gpubox_step_get(step, &gpubox_param_light) == GPUBOX_LIGHT_LINEAR, fill);
    return GPUBOX_EDGE_FILL;
}

/* ---- Shrinking without aliasing ----
 *
 * A resize first takes off what the matrix shrinks everywhere and in all directions. The warp then
 * makes a picture so large that it shrinks nowhere, and a second resize does the rest. */

/* Source pixels to a target pixel. */
typedef struct {
    double least, most[GPUBOX_AXES];
} Stretch;

/* Less shrinking than this does not show. */
static const double HARMLESS = 1.02;

/* The warp's picture may have this many times the pixels of the source and the target, and so many
 * more. Squeezing along a slant enlarges it both ways. */
static const double MOST_ENLARGEMENT = 128, SPARE_PIXELS = 1 << 22;

static void get_corner(const int32_t size[GPUBOX_AXES], int corner, double point[2])
{
    point[GPUBOX_X] = (corner & 1) * size[GPUBOX_X];
    point[GPUBOX_Y] = (corner >> 1) * size[GPUBOX_Y];
}

/* Its extremes are at the corners, or near enough. */
static Stretch measure_stretch(const GpuboxMatrix *matrix, const int32_t size[GPUBOX_AXES])
{
    Stretch stretch = {.least = INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        double at[2], slope[2][2];
        get_corner(size, corner, at);
        const double w = gpubox_matrix_apply(matrix, at);
        for (int axis = 0; axis < GPUBOX_AXES; axis++) {
            for (int i = 0; i < 2; i++)
                slope[axis][i] = (matrix->m[i][axis] - at[i] * matrix->m[2][axis]) / w;
            stretch.most[axis] =
                MAX(stretch.most[axis], gpubox_hypot(slope[axis][0], slope[axis][1]));
        }
        const double turning = gpubox_hypot(slope[0][0] + slope[1][1], slope[0][1] - slope[1][0]);
        const double mirroring = gpubox_hypot(slope[0][0] - slope[1][1], slope[0][1] + slope[1][0]);
        stretch.least = MIN(stretch.least, fabs(turning - mirroring) / 2);
    }
    return stretch;
}

/* Scales the matrix so that the multiple is at most 1, which keeps the pass's sums in range. */
static gboolean normalize(GpuboxMatrix *matrix, const int32_t size[GPUBOX_AXES], const char *name,
                          GError **error)
{
    static const double FARTHEST = 0x1p28, LEAST_MULTIPLE = 1e-4;
    double multiples[4], greatest = 0;
    gboolean is_near = TRUE;
    for (int corner = 0; corner < 4; corner++) {
        double at[2];
        get_corner(size, corner, at);
        multiples[corner] = gpubox_matrix_apply(matrix, at);
        is_near &= fabs(at[0]) <= FARTHEST && fabs(at[1]) <= FARTHEST;
        greatest = fabs(multiples[corner]) > fabs(greatest) ? multiples[corner] : greatest;
    }
    for (int corner = 0; corner < 4; corner++)
        is_near &= multiples[corner] / greatest > LEAST_MULTIPLE;
    for (int i = 0; i < 9; i++)
        matrix->m[i / 3][i % 3] /= greatest;
    return is_near ||
           gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                       _("%s would show the horizon, or places over 2^28 pixels away"), name);
}

static void shrink_source(GpuboxPlan *plan, GpuboxMatrix *matrix, double factor)
{
    const GpuboxPlane source = *gpubox_plan_plane(plan, plan->current);
    int32_t to[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        to[axis] = (int32_t)MAX(source.size[axis] / factor + 1e-6, 1);
    gpubox_resize_add(plan, to, GPUBOX_RESIZE_LANCZOS, FALSE);
    *matrix = gpubox_matrix_chain(
        *matrix, gpubox_matrix_scaling((double)to[GPUBOX_X] / source.size[GPUBOX_X],
                                       (double)to[GPUBOX_Y] / source.size[GPUBOX_Y], 0, 0));
}

static gboolean enlarge_target(const GpuboxPlan *plan, const char *name, GpuboxMatrix *matrix,
                               int32_t size[GPUBOX_AXES], GError **error)
{
    const Stretch stretch = measure_stretch(matrix, size);
    double wanted[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        wanted[axis] = ceil(size[axis] * (stretch.most[axis] > HARMLESS ? stretch.most[axis] : 1));
    *matrix = gpubox_matrix_chain(gpubox_matrix_scaling(size[GPUBOX_X] / wanted[GPUBOX_X],
                                                        size[GPUBOX_Y] / wanted[GPUBOX_Y], 0, 0),
                                  *matrix);
    const int32_t *source = gpubox_plan_plane(plan, plan->current)->size;
    const double pixels =
        (double)source[GPUBOX_X] * source[GPUBOX_Y] + (double)size[GPUBOX_X] * size[GPUBOX_Y];
    return (wanted[GPUBOX_X] * wanted[GPUBOX_Y] <= MOST_ENLARGEMENT * pixels + SPARE_PIXELS &&
            gpubox_size_accept(plan, name, wanted, size, NULL)) ||
           gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                       _("%s shrinks too unevenly for a picture of this size"), name);
}

/* ---- The whole ---- */

static gboolean is_inside(const GpuboxMatrix *matrix, const int32_t size[GPUBOX_AXES],
                          const int32_t source[GPUBOX_AXES])
{
    static const double SLACK = 1e-6;
    gboolean inside = TRUE;
    for (int corner = 0; corner < 4; corner++) {
        double at[2];
        get_corner(size, corner, at);
        gpubox_matrix_apply(matrix, at);
        for (int axis = 0; axis < GPUBOX_AXES; axis++)
            inside &= at[axis] >= -SLACK && at[axis] <= source[axis] + SLACK;
    }
    return inside;
}

gboolean gpubox_warp_add(GpuboxPlan *plan, const GpuboxStep *step, GpuboxMatrix matrix,
                         const int32_t size[GPUBOX_AXES], gboolean stays_inside, GError **error)
{
    const char *name = step->filter->about.name;
    if (!normalize(&matrix, size, name, error))
        return FALSE;
    const GpuboxPlane source = *gpubox_plan_plane(plan, plan->current);
    const GpuboxMatrix whole_way = gpubox_matrix_for_centres(matrix);
    GpuboxWarp warp = {.map = gpubox_matrix_to_map(&whole_way),
                       .filter = (int32_t)gpubox_step_get(step, &gpubox_param_warp_filter)};
    const GpuboxMap same = {{1L << GPUBOX_PLACE_BITS}, {0, 1L << GPUBOX_PLACE_BITS}, {0}, 0, 0};
    if (warp.map.kind == GPUBOX_MAP_WHOLE &&
        memcmp(&warp.map, &same, offsetof(GpuboxMap, w)) == 0 &&
        memcmp(size, source.size, GPUBOX_AXES * sizeof *size) == 0)
        return TRUE;
    plan->matrix = GPUBOX_KEEP(plan, whole_way);

    const Stretch stretch = measure_stretch(&matrix, size);
    const gboolean shrinks = warp.filter != GPUBOX_WARP_NEAREST &&
                             MAX(stretch.most[GPUBOX_X], stretch.most[GPUBOX_Y]) > HARMLESS;
    /* Where nothing is uncovered, the background must not tint the rim. */
    float fill[GPUBOX_PASS_CHANNELS] = {0};
    const int32_t edge = stays_inside || is_inside(&matrix, size, source.size)
                             ? GPUBOX_EDGE_CLAMP
                             : prepare_edge(plan, step, fill);
    const gboolean mixes = shrinks || !gpubox_warp_copies(&warp.map, warp.filter);
    if (mixes || edge == GPUBOX_EDGE_FILL)
        gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);

    int32_t large[] = {size[GPUBOX_X], size[GPUBOX_Y]};
    if (shrinks && stretch.least > HARMLESS)
        shrink_source(plan, &matrix, stretch.least);
    if (shrinks && !enlarge_target(plan, name, &matrix, large, error))
        return FALSE;
    matrix = gpubox_matrix_for_centres(matrix);
    warp.map = gpubox_matrix_to_map(&matrix);
    memcpy(gpubox_plan_add(plan, make_pass(plan, warp, edge, fill))->size, large, sizeof large);
    if (memcmp(large, size, sizeof large) != 0)
        gpubox_resize_add(plan, size, GPUBOX_RESIZE_LANCZOS, FALSE);

    if (mixes || edge == GPUBOX_EDGE_FILL)
        gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}
