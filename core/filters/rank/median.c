#include "filters/rank/bleed.h"
#include "filters/rank/rank.h"
#include "filters/rank/selection.h"

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help = N_("How far the window reaches to each side: radius 2 is 5 by 5 pixels."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_RANK_MAX_RADIUS,
    .slider_max = 100,
    .initial = 1,
};

static const GpuboxParam percentile = {
    .name = "percentile",
    .label = N_("Percentile"),
    .help = N_("Which of the window's sorted values to take: 0 is the least, 50 the median and 100 "
               "the greatest."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PERCENT,
    .max = 100,
    .slider_max = 100,
    .initial = 50,
};

static const GpuboxParam radius_y = {
    .name = "radius-y",
    .label = N_("Vertical radius"),
    .help = N_("How far the window reaches up and down."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_RANK_MAX_RADIUS,
    .slider_max = 100,
    .initial = 1,
    .follows = "radius",
};

enum { SHAPE_SQUARE, SHAPE_DISC };

static const GpuboxParam shape = {
    .name = "shape",
    .label = N_("Shape"),
    .help = N_("The shape of the window. A disc leaves no square marks, and takes longer."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[SHAPE_SQUARE] = {"square", N_("Square")},
                                      [SHAPE_DISC] = {"disc", N_("Disc")},
                                      {NULL, NULL}},
};

static gboolean parse_size(const char *text, int32_t sides[GPUBOX_AXES], GError **error)
{
    return gpubox_window_parse_size(text, 2 * GPUBOX_RANK_MAX_RADIUS + 1, sides, error);
}

static gboolean check_size(const char *text, GError **error)
{
    return parse_size(text, (int32_t[GPUBOX_AXES]){0}, error);
}

static const GpuboxParam size = GPUBOX_WINDOW_SIZE_PARAM(check_size);

static gboolean read_window(const GpuboxStep *step, GpuboxRank *rank, GError **error)
{
    int32_t sides[] = {2 * (int32_t)gpubox_step_get(step, &radius) + 1,
                       2 * (int32_t)gpubox_step_get(step, &radius_y) + 1};
    const char *typed = gpubox_step_get_text(step, &size);
    if (typed && !parse_size(typed, sides, error))
        return FALSE;
    *rank = (GpuboxRank){.radius_x = sides[GPUBOX_X] / 2,
                         .radius_y = sides[GPUBOX_Y] / 2,
                         .even_x = 1 - sides[GPUBOX_X] % 2,
                         .even_y = 1 - sides[GPUBOX_Y] % 2};
    if (gpubox_step_get(step, &shape) != SHAPE_DISC)
        return TRUE;
    rank->is_round = rank->radius_x > 0 && rank->radius_y > 0;
    return !(rank->even_x || rank->even_y) ||
           gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("median: a disc's size must be odd"));
}

static double cpu_cost_of(const GpuboxRank *rank, int32_t type)
{
    const double bytes = 1 << type, count = (2 * rank->radius_x + 1) * (2 * rank->radius_y + 1);
    if (gpubox_rank_has_network(rank))
        return bytes * (0.2 + count / 35);
    if (gpubox_selection_is_compiled(rank))
        return bytes * (0.9 + count * count / 2500);
    GpuboxSelection selection;
    if (gpubox_selection_build(&selection, rank) && selection.steps <= GPUBOX_SELECTION_MAX_STEPS)
        return bytes * (0.3 + 0.011 * selection.steps);
    if (rank->is_round)
        return 8 + 4 * rank->radius_y + (type == GPUBOX_U8 ? 0 : 30 + count / 200);
    /* Deep samples cost a third less than this if they come from 8 bits, or else a third more. */
    return type == GPUBOX_U8 ? 11 + 0.03 * rank->radius_x
                             : 16 + 2 * bytes + 0.2 * rank->radius_x + count / 1000;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    GpuboxRank rank;
    if (!read_window(step, &rank, error))
        return FALSE;
    gpubox_window_read_plain(plan, step);
    const int32_t count = gpubox_rank_count(&rank);
    if (count == 1)
        return TRUE;
    rank.rank = (int32_t)floor(gpubox_step_get(step, &percentile) * (count - 1) / 100 + 0.5);

    const gboolean network = gpubox_rank_has_network(&rank);
    GpuboxPass pass =
        gpubox_window_pass(plan, step, network ? &gpubox_network_pass : &gpubox_rank_pass);
    pass.settings = GPUBOX_KEEP(plan, rank);
    pass.cannot_convert = TRUE;
    pass.source.reach[GPUBOX_X] = gpubox_reach_window(rank.radius_x, gpubox_window_edge(step));
    pass.source.reach[GPUBOX_Y] = gpubox_reach_window(rank.radius_y, gpubox_window_edge(step));

    const int32_t type = gpubox_plan_plane(plan, plan->current)->type;
    const double bytes = 1 << type;
    pass.cpu_cost = cpu_cost_of(&rank, type);
    const double general = type == GPUBOX_U8 ? 0.04 + 0.0008 * rank.radius_x
                                             : 0.05 * bytes + 0.005 * rank.radius_x + 1e-5 * count;
    pass.gpu_cost =
        network ? bytes * 0.001 * rank.radius_x : general + rank.is_round * 0.01 * rank.radius_x;
    const int32_t margin =
        gpubox_bleed_begin(plan, step, rank.radius_x, rank.radius_y, rank.rank == count - 1);
    gpubox_plan_add(plan, pass)->type = type;
    gpubox_bleed_end(plan, margin);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_median = {
    .about = {.name = "median",
              .label = N_("Median Blur"),
              .category = GPUBOX_CATEGORY_ENHANCE,
              .summary = N_("Remove specks and noise, and keep edges"),
              .help = N_("Replaces each sample with the median, or another percentile, of the "
                         "window around it. The result is exact at every depth. Each channel, "
                         "alpha too, is filtered on its own, and transparent pixels take the "
                         "colour of the nearest visible one. NaN counts as the greatest value."),
              .params =
                  (const GpuboxParam *const[]){&radius, &radius_y, &percentile, &gpubox_param_edge,
                                               &shape, &size, &gpubox_param_plain, NULL}},
    .emit = emit,
};
