#include "filters/window.h"

enum { SIGMAS = 3 }; /* the disc's radius */

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Sigma"),
    .help = N_("The standard deviation of the blur."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = (double)GPUBOX_BILATERAL_MAX_RADIUS / SIGMAS,
    .slider_max = 10,
    .initial = 3,
};

static const GpuboxParam range = {
    .name = "range",
    .label = N_("Range"),
    .help = N_("The standard deviation in colour. Pixels that differ by much more stay apart."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 65535,
    .slider_max = 100,
    .initial = 25,
};

/* The factor that makes 2^(factor * x * x) a Gaussian, kept finite for the narrowest. */
static float falloff(double deviation)
{
    return (float)-MIN(0.5 / (G_LN2 * deviation * deviation), 1e30);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const double spread = gpubox_step_get(step, &sigma), levels = gpubox_step_get(step, &range);
    if (spread == 0 || levels == 0)
        return TRUE;
    plan->joins_channels = step->filter->about.name;
    const int32_t radius = (int32_t)ceil(SIGMAS * spread);
    GpuboxPass pass = gpubox_window_pass(plan, step, GPUBOX_PASS_BILATERAL);
    pass.bilateral = (GpuboxBilateral){.radius = radius,
                                       .space = falloff(spread),
                                       .tone = falloff(levels * gpubox_plan_range(plan) / 255)};
    for (int32_t dy = 0; dy <= radius; dy++)
        pass.bilateral.reach[dy] = (uint8_t)sqrt(radius * radius - dy * dy);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.reach[axis] = gpubox_reach_window(radius, gpubox_window_edge(step));
    const double neighbours = G_PI * radius * radius;
    pass.cpu_cost = 1 + 0.19 * neighbours;
    pass.gpu_cost = 0.005 + 0.0003 * neighbours;

    const int first = gpubox_average_begin(plan, gpubox_window_decodes(plan, step));
    gpubox_plan_add(plan, pass);
    gpubox_average_end(plan, gpubox_window_decodes(plan, step), first);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_bilateral = {
    .about = {.name = "bilateral",
              .label = N_("Bilateral"),
              .summary = N_("Smooth surfaces, and keep edges"),
              .help = N_("Averages each pixel with the neighbours within 3 sigma that resemble it. "
                         "Resemblance is the distance over all channels, with colour weighted by "
                         "alpha. The time grows with the square of sigma."),
              .params = (const GpuboxParam *const[]){&sigma, &range, &gpubox_param_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
