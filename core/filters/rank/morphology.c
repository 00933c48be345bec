/* Erode, dilate, open and close, which share their parameters. */
#include "base/text.h"
#include "filters/point/recolour.h"
#include "filters/rank/bleed.h"
#include "filters/rank/extremum.h"

enum { MAX_RADIUS = 500, MAX_ITERATIONS = 64 };

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help =
        N_("How far the shape reaches. A disc's radius may be a fraction: 2.5 is rounder than 2."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = MAX_RADIUS,
    .slider_max = 100,
    .initial = 1,
};

enum { SHAPE_DISC, SHAPE_SQUARE, SHAPE_DIAMOND };

static const GpuboxParam shape = {
    .name = "shape",
    .label = N_("Shape"),
    .help = N_("The shape of the window."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[SHAPE_DISC] = {"disc", N_("Disc")},
                                      [SHAPE_SQUARE] = {"square", N_("Square")},
                                      [SHAPE_DIAMOND] = {"diamond", N_("Diamond")},
                                      {NULL, NULL}},
};

static const GpuboxParam kernel = {
    .name = "kernel",
    .label = N_("Kernel"),
    .help = N_("Another shape, in place of the radius, as ImageMagick writes it: Octagon:3, "
               "Rectangle:15x1, or \"3x1: 1,0,1\"."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "Rectangle:4x1",
    .check = gpubox_kernels_check,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam iterations = {
    .name = "iterations",
    .label = N_("Iterations"),
    .help = N_("How often to erode, and how often to dilate. A larger radius is quicker."),
    .type = GPUBOX_PARAM_INT,
    .max = MAX_ITERATIONS,
    .slider_max = 10,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

typedef enum { ERODE, DILATE, NOTHING } Move;

static GPtrArray *read_shapes(const GpuboxStep *step, GError **error)
{
    static const char *const names[] = {
        [SHAPE_DISC] = "Disk:", [SHAPE_SQUARE] = "Square:", [SHAPE_DIAMOND] = "Diamond:"};
    const char *typed = gpubox_step_get_text(step, &kernel);
    g_autofree char *number = gpubox_number_format(gpubox_step_get(step, &radius));
    g_autofree char *named = g_strconcat(names[(int)gpubox_step_get(step, &shape)], number, NULL);
    return gpubox_kernels_parse(typed                                ? typed
                                : gpubox_step_get(step, &radius) < 1 ? "Unity"
                                                                     : named,
                                error);
}

/* By ImageMagick's rules: a cell counts from one half, a dilation reflects the shape, and an
 * erosion always takes in its origin. */
static gboolean add_move(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxKernelGrid *typed,
                         Move move, GError **error)
{
    g_autofree GpuboxKernelGrid *grid = gpubox_grid_new(typed->size[0], typed->size[1], error);
    if (!grid)
        return FALSE;
    *grid = *typed;
    const int32_t origin = grid->origin[GPUBOX_Y] * grid->size[GPUBOX_X] + grid->origin[GPUBOX_X];
    int32_t count = 0;
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++) {
        const gboolean counts =
            move == ERODE ? typed->cells[i] >= 0.5 || i == origin : typed->cells[i] > 0.5;
        grid->cells[i] = counts;
        count += counts;
    }
    if (count == 0)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: no cell of the kernel is above 0.5"),
                           step->filter->about.name);
    if (count == 1 && grid->cells[origin] != 0)
        return TRUE;
    if (move == DILATE)
        gpubox_grid_reflect(grid);

    /* An eroded pixel shows only if its whole window does, so no hidden colour can reach it. */
    if (move == DILATE)
        gpubox_bleed_begin(plan, step, 0, 0, TRUE);
    for (int i = 0; i < (int)gpubox_step_get(step, &iterations); i++)
        gpubox_extremum_add(plan, step, grid, move == ERODE);
    return TRUE;
}

static gboolean add_moves(GpuboxPlan *plan, const GpuboxStep *step, Move first, Move second,
                          GError **error)
{
    g_autoptr(GPtrArray) shapes = read_shapes(step, error);
    if (!shapes)
        return FALSE;
    const GpuboxInk ink =
        gpubox_window_read_plain(plan, step) ? (GpuboxInk){0} : gpubox_ink_begin(plan);
    for (guint i = 0; i < shapes->len; i++) {
        /* That makes closing the same as opening the negative. */
        if (first == DILATE && second == ERODE)
            gpubox_grid_reflect(shapes->pdata[i]);
        if (!add_move(plan, step, shapes->pdata[i], first, error) ||
            (second != NOTHING && !add_move(plan, step, shapes->pdata[i], second, error)))
            return FALSE;
    }
    gpubox_ink_end(plan, &ink, TRUE);
    return TRUE;
}

static const GpuboxParam *const params[] = {
    &radius, &shape, &kernel, &iterations, &gpubox_param_plain, &gpubox_param_edge, NULL};

#define DEFINE_FILTER(name_, first, second, label_, summary_, help_)                               \
    static gboolean emit_##name_(GpuboxPlan *plan, const GpuboxStep *step, GError **error)         \
    {                                                                                              \
        return add_moves(plan, step, first, second, error);                                        \
    }                                                                                              \
    const GpuboxFilterClass gpubox_filter_##name_ = {.about = {.name = #name_,                     \
                                                               .label = (label_),                  \
                                                               .summary = (summary_),              \
                                                               .help = (help_),                    \
                                                               .category = GPUBOX_CATEGORY_SHAPES, \
                                                               .params = params},                  \
                                                     .emit = emit_##name_}

DEFINE_FILTER(
    erode, ERODE, NOTHING, N_("Erode"), N_("Shrink what is bright"),
    N_("Replaces each sample, alpha too, with the least in the shape around it. The result "
       "is exact, and the time grows at most with the radius."));
DEFINE_FILTER(
    dilate, DILATE, NOTHING, N_("Dilate"), N_("Grow what is bright"),
    N_("Replaces each sample, alpha too, with the greatest visible one in the shape around "
       "it. The result is exact, and the time grows at most with the radius."));
DEFINE_FILTER(open, ERODE, DILATE, N_("Remove Bright Specks"),
              N_("Remove what is bright and small"),
              N_("Erodes and then dilates, which removes bright detail that the shape does not fit "
                 "in, and leaves the rest as large as it was."));
DEFINE_FILTER(
    close, DILATE, ERODE, N_("Remove Dark Specks"), N_("Fill what is dark and small"),
    N_("Dilates and then erodes, which fills dark gaps that the shape does not fit in, and "
       "leaves the rest as large as it was."));
