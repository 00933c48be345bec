#include "filters/common/window.h"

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

int32_t gpubox_window_edge(const GpuboxStep *step)
{
    const int edge = (int)gpubox_step_get(step, &gpubox_param_edge);
    return edge >= EDGE_BLACK ? GPUBOX_EDGE_FILL : edge;
}

/* Neither the curve nor weighting changes these pixels, so they serve for any plane. */
GpuboxPass gpubox_window_pass(const GpuboxPlan *plan, const GpuboxStep *step,
                              const GpuboxPassClass *type)
{
    GpuboxPass pass = {.type = type};
    const int edge = (int)gpubox_step_get(step, &gpubox_param_edge);
    if (edge == EDGE_BLACK || edge == EDGE_WHITE)
        gpubox_plan_colour(plan, edge == EDGE_WHITE, pass.fill);
    return pass;
}

GpuboxWeighting gpubox_window_weighting(const GpuboxPlan *plan)
{
    const float range = gpubox_plan_range(plan);
    return plan->format.alpha ? (GpuboxWeighting){range, 1.0f / range} : (GpuboxWeighting){0};
}
