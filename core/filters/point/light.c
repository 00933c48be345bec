#include "filters/point/light.h"

#include "filters/point/point.h"

static const GpuboxChoice lights[] = {[GPUBOX_LIGHT_ENCODED] = {"encoded", N_("Encoded")},
                                      [GPUBOX_LIGHT_LINEAR] = {"linear", N_("Linear")},
                                      {NULL, NULL}};

#define LIGHT_PARAM(initial_)                                                                      \
    {                                                                                              \
        .name = "light", .label = N_("Light"),                                                     \
        .help = N_("Whether to average the values as they are encoded, or in linear light, where " \
                   "bright detail keeps its glow."),                                               \
        .type = GPUBOX_PARAM_CHOICE, .initial = (initial_), .choices = lights,                     \
        .tier = GPUBOX_TIER_ADVANCED                                                               \
    }

const GpuboxParam gpubox_param_light = LIGHT_PARAM(GPUBOX_LIGHT_ENCODED);
const GpuboxParam gpubox_param_light_linear = LIGHT_PARAM(GPUBOX_LIGHT_LINEAR);

gboolean gpubox_light_decodes(const GpuboxPlan *plan, const GpuboxStep *step)
{
    return gpubox_step_get(step, &gpubox_param_light) == GPUBOX_LIGHT_LINEAR &&
           !plan->format.linear;
}

GpuboxPoint gpubox_light_point(const GpuboxPlan *plan, gboolean linear, int32_t curve,
                               GpuboxPoint point)
{
    point.colours = gpubox_plan_colours(plan);
    if (linear) {
        const float range = gpubox_plan_range(plan);
        const gboolean ink = plan->format.model == GPUBOX_MODEL_CMYK;
        point.curve = curve;
        point.black = ink ? range : 0.0f;
        point.span = ink ? -range : range;
    }
    return point;
}

static void add_point(GpuboxPlan *plan, gboolean linear, int32_t curve, GpuboxPoint point)
{
    gpubox_point_add(plan, gpubox_light_point(plan, linear, curve, point));
}

void gpubox_light_add(GpuboxPlan *plan, const GpuboxStep *step, int32_t curve)
{
    if (gpubox_light_decodes(plan, step))
        add_point(plan, TRUE, curve, (GpuboxPoint){0});
}

/* Kernels can weigh as they load and store only when four samples are whole pixels. */
static gboolean needs_own_passes(const GpuboxPlan *plan, gboolean linear)
{
    return linear ||
           (!plan->is_for_cpu && gpubox_plan_has_alpha(plan) && 4 % plan->format.channels != 0);
}

int gpubox_average_begin(GpuboxPlan *plan, gboolean linear)
{
    if (needs_own_passes(plan, linear)) {
        plan->differs_on_cpu |= !linear;
        add_point(plan, linear, GPUBOX_CURVE_DECODE,
                  (GpuboxPoint){.weigh = gpubox_window_weighting(plan)});
    }
    return gpubox_plan_length(plan);
}

void gpubox_average_end(GpuboxPlan *plan, gboolean linear, int first)
{
    const GpuboxWeighting weighting = gpubox_window_weighting(plan);
    if (!needs_own_passes(plan, linear)) {
        gpubox_plan_pass(plan, first)->weigh = weighting;
        GpuboxPass *last = gpubox_plan_pass(plan, gpubox_plan_length(plan) - 1);
        if (!last->cannot_unweigh || !gpubox_plan_has_alpha(plan)) {
            last->unweigh = weighting;
            return;
        }
    }
    add_point(plan, linear, GPUBOX_CURVE_ENCODE, (GpuboxPoint){.unweigh = weighting});
}
