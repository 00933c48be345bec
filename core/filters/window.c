#include "filters/window.h"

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
};

const GpuboxParam gpubox_param_light = {
    .name = "light",
    .label = N_("Light"),
    .help = N_("Whether to average the values as they are encoded, or in linear light, where "
               "bright detail keeps its glow."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_LIGHT_ENCODED] = {"encoded", N_("Encoded")},
                                      [GPUBOX_LIGHT_LINEAR] = {"linear", N_("Linear")},
                                      {NULL, NULL}},
};

int32_t gpubox_window_edge(const GpuboxStep *step)
{
    const int edge = (int)gpubox_step_get(step, &gpubox_param_edge);
    return edge >= EDGE_BLACK ? GPUBOX_EDGE_FILL : edge;
}

/* Neither the curve nor weighting changes these pixels, so they serve for any plane. */
GpuboxPass gpubox_window_pass(const GpuboxPlan *plan, const GpuboxStep *step, GpuboxPassKind kind)
{
    GpuboxPass pass = {.kind = kind};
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

gboolean gpubox_window_decodes(const GpuboxPlan *plan, const GpuboxStep *step)
{
    return gpubox_step_get(step, &gpubox_param_light) == GPUBOX_LIGHT_LINEAR &&
           !plan->format.linear;
}

static GpuboxPass light_pass(const GpuboxPlan *plan, gboolean linear, int32_t curve)
{
    GpuboxPass pass = gpubox_plan_point(plan);
    if (linear) {
        const float range = gpubox_plan_range(plan);
        const gboolean ink = plan->format.model == GPUBOX_MODEL_CMYK;
        pass.point.curve = curve;
        pass.point.black = ink ? range : 0.0f;
        pass.point.span = ink ? -range : range;
        pass.cpu_cost += 1.0;
    }
    return pass;
}

void gpubox_window_add_light(GpuboxPlan *plan, const GpuboxStep *step, int32_t curve)
{
    if (gpubox_window_decodes(plan, step))
        gpubox_plan_add(plan, light_pass(plan, TRUE, curve));
}

/* Kernels can weigh as they load and store only when four samples are whole pixels. */
static gboolean needs_own_passes(const GpuboxPlan *plan, gboolean linear)
{
    return linear || (!plan->is_for_cpu && plan->format.alpha && 4 % plan->format.channels != 0);
}

int gpubox_average_begin(GpuboxPlan *plan, gboolean linear)
{
    if (needs_own_passes(plan, linear)) {
        plan->wants_one_for_cpu |= !linear;
        GpuboxPass pass = light_pass(plan, linear, GPUBOX_CURVE_DECODE);
        pass.point.weigh = gpubox_window_weighting(plan);
        gpubox_plan_add(plan, pass);
    }
    return gpubox_plan_length(plan);
}

void gpubox_average_end(GpuboxPlan *plan, gboolean linear, int first)
{
    const GpuboxWeighting weighting = gpubox_window_weighting(plan);
    if (!needs_own_passes(plan, linear)) {
        gpubox_plan_pass(plan, first)->weigh = weighting;
        GpuboxPass *last = gpubox_plan_pass(plan, gpubox_plan_length(plan) - 1);
        if (last->kind != GPUBOX_PASS_MEAN || !last->mean.vertical || !plan->format.alpha) {
            last->unweigh = weighting;
            return;
        }
    }
    GpuboxPass pass = light_pass(plan, linear, GPUBOX_CURVE_ENCODE);
    pass.point.unweigh = weighting;
    gpubox_plan_add(plan, pass);
}

GpuboxPlane *gpubox_window_add_fir(GpuboxPlan *plan, const GpuboxStep *step,
                                   const GpuboxFir fir[GPUBOX_AXES],
                                   const int32_t edge[GPUBOX_AXES])
{
    GpuboxPass pass = gpubox_window_pass(plan, step, GPUBOX_PASS_FIR);
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        pass.fir[axis] = fir[axis];
        pass.reach[axis] =
            (GpuboxReach){fir[axis].step, 1, fir[axis].first, fir[axis].taps + 1, edge[axis]};
    }
    const GpuboxFir *x = &fir[GPUBOX_X], *y = &fir[GPUBOX_Y];
    const double taps = (y->taps + (double)x->taps / x->step) / y->step;
    pass.cpu_cost = 0.5 + 0.028 * taps;
    pass.gpu_cost = 0.002 + 0.0001 * taps;
    return gpubox_plan_add(plan, pass);
}

void gpubox_window_add_compare(GpuboxPlan *plan, int original, GpuboxCompare compare)
{
    compare.colours = gpubox_plan_point(plan).point.colours;
    const GpuboxPass pass = {.kind = GPUBOX_PASS_COMPARE,
                             .has_side = TRUE,
                             .side = plan->current,
                             .cpu_cost = 2,
                             .gpu_cost = 0.005,
                             .compare = compare};
    plan->current = original;
    gpubox_plan_add(plan, pass);
}

void gpubox_weights_by_parts(const double *weights, int count, int centre, float *by_parts)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i];
    double tail = 0;
    for (int t = 0; t < centre; t++)
        by_parts[t] = (float)-((tail += weights[t]) / total);
    tail = 0;
    for (int t = count - 2; t >= centre; t--)
        by_parts[t] = (float)((tail += weights[t + 1]) / total);
}

GpuboxFir gpubox_fir_symmetric(const double *half, int32_t radius)
{
    double weights[2 * GPUBOX_FIR_MAX_RADIUS + 1] = {0};
    for (int i = -radius; i <= radius; i++)
        weights[i + radius] = half[ABS(i)];
    GpuboxFir fir = {.step = 1, .first = -radius, .taps = 2 * radius};
    gpubox_weights_by_parts(weights, 2 * radius + 1, radius, fir.weights);
    return fir;
}
