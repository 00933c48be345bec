#include "filters/common/window.h"

#include "chain/arguments.h"

enum { EDGE_CLAMP, EDGE_MIRROR, EDGE_WRAP, EDGE_BLACK, EDGE_WHITE, EDGE_TRANSPARENT };

G_STATIC_ASSERT(EDGE_CLAMP == (int)GPUBOX_EDGE_CLAMP && EDGE_MIRROR == (int)GPUBOX_EDGE_MIRROR &&
                EDGE_WRAP == (int)GPUBOX_EDGE_WRAP);

const GpuboxParam gpubox_param_edge = {
    .name = "edge",
    .label = N_("Edges"),
    .help = N_("What lies outside the picture: its nearest pixel, its mirror image, its opposite "
               "side, or a plain colour."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){{"clamp", N_("Clamp")},
                                      {"mirror", N_("Mirror")},
                                      {"wrap", N_("Wrap")},
                                      {"black", N_("Black")},
                                      {"white", N_("White")},
                                      {"transparent", N_("Transparent")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static int choice_of(const GpuboxStep *step)
{
    return step ? (int)gpubox_step_get(step, &gpubox_param_edge) : EDGE_MIRROR;
}

int32_t gpubox_window_edge(const GpuboxStep *step)
{
    const int edge = choice_of(step);
    return edge >= EDGE_BLACK ? GPUBOX_EDGE_FILL : edge;
}

/* Neither the curve nor weighting changes these pixels, so they serve for any plane. */
GpuboxPass gpubox_window_pass(const GpuboxPlan *plan, const GpuboxStep *step,
                              const GpuboxPassClass *type)
{
    GpuboxPass pass = {.type = type};
    const int edge = choice_of(step);
    if (edge == EDGE_BLACK || edge == EDGE_WHITE)
        gpubox_plan_colour(plan, edge == EDGE_WHITE, pass.fill);
    return pass;
}

GpuboxWeighting gpubox_window_weighting(const GpuboxPlan *plan)
{
    const float range = gpubox_plan_range(plan);
    return gpubox_plan_has_alpha(plan) ? (GpuboxWeighting){range, 1.0f / range}
                                       : (GpuboxWeighting){0};
}

const GpuboxParam gpubox_param_paper = {
    .name = "paper",
    .label = N_("Over white paper"),
    .help = N_("Whether transparent parts count as white paper. Otherwise only what shows is "
               "judged, which suits white drawings."),
    .type = GPUBOX_PARAM_BOOL,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

const GpuboxParam gpubox_param_plain = {
    .name = "plain",
    .label = N_("Plain numbers"),
    .help =
        N_("Whether to treat every channel as plain numbers, alpha and inks too, as ImageMagick "
           "does."),
    .type = GPUBOX_PARAM_BOOL,
    .tier = GPUBOX_TIER_SCRIPT,
};

gboolean gpubox_window_read_plain(GpuboxPlan *plan, const GpuboxStep *step)
{
    return plan->alpha_is_colour = gpubox_step_get(step, &gpubox_param_plain) != 0;
}

gboolean gpubox_window_parse_size(const char *text, int32_t most, int32_t sides[GPUBOX_AXES],
                                  GError **error)
{
    GpuboxArguments numbers;
    gboolean valid = gpubox_arguments_parse(text, &numbers) && !*numbers.flags && !numbers.given[2];
    for (int axis = 0; valid && axis < GPUBOX_AXES; axis++) {
        const double side = gpubox_arguments_get(&numbers, axis, numbers.values[0]);
        valid = side >= 1 && side <= most && side == floor(side);
        sides[axis] = valid ? (int32_t)side : 0;
    }
    return valid || gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                                _("expected a width and a height from 1 to %d, such as 4x6"), most);
}
