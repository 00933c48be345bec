#include "kernels/denoise/bilateral.h"
#include "filters/common/classes.h"
#include "filters/point/light.h"
#include "plan/content.h"

enum { SIGMAS = 3 }; /* the disc's radius */

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Blur radius"),
    .help = N_("The standard deviation of the blur."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = (double)GPUBOX_BILATERAL_MAX_RADIUS / SIGMAS,
    .slider_max = 10,
    .initial = 3,
};

static const GpuboxParam range = {
    .name = "range",
    .label = N_("Max. delta"),
    .help = N_("The standard deviation in colour. Pixels that differ by much more stay apart. When "
               "it is left out, it is 25 levels of the range that the data fills."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 65535,
    .slider_max = 100,
    .initial = 25,
    .automatic = TRUE,
};

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxBilateralArgs args = {work->source, *target, *GPUBOX_SETTINGS(GpuboxBilateral, work),
                                (int32_t)gpubox_ceil_div(target->width, GPUBOX_BILATERAL_WIDTH)};
    return gpubox_launch(stream, work, GPUBOX_BILATERAL_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_BILATERAL_HEIGHT),
                         &args, error, "denoise/bilateral", "bilateral_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, bilateral);
static const GpuboxPassClass bilateral_pass = {.cpu = bilateral_cpu, .launch = launch};

/* The factor that makes 2^(factor * x * x) a Gaussian, kept finite for the narrowest. */
static float falloff(double deviation)
{
    return (float)-MIN(0.5 / (G_LN2 * deviation * deviation), 1e30);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const double spread = gpubox_step_get(step, &sigma),
                 tone = gpubox_step_levels(plan, step, &range);
    if (spread == 0 || tone == 0)
        return TRUE;
    plan->joins_channels = step->filter->about.name;
    const int32_t radius = (int32_t)ceil(SIGMAS * spread);
    GpuboxPass pass = gpubox_window_pass(plan, step, &bilateral_pass);
    GpuboxBilateral filter = {.radius = radius, .space = falloff(spread), .tone = falloff(tone)};
    for (int32_t dy = 0; dy <= radius; dy++)
        filter.reach[dy] = (uint8_t)sqrt(radius * radius - dy * dy);
    pass.settings = GPUBOX_KEEP(plan, filter);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = gpubox_reach_window(radius, gpubox_window_edge(step));
    const double neighbours = G_PI * radius * radius;
    pass.cpu_cost = 1 + 0.19 * neighbours;
    pass.gpu_cost = 0.005 + 0.0003 * neighbours;

    const int first = gpubox_average_begin(plan, gpubox_light_decodes(plan, step));
    gpubox_plan_add(plan, pass);
    gpubox_average_end(plan, gpubox_light_decodes(plan, step), first);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_bilateral = {
    .about = {.name = "bilateral",
              .label = N_("Selective Blur"),
              .category = GPUBOX_CATEGORY_ENHANCE,
              .summary = N_("Smooth surfaces, and keep edges"),
              .help = N_("Averages each pixel with the neighbours within 3 sigma that resemble it. "
                         "Resemblance is the distance over all channels, with colour weighted by "
                         "alpha. The time grows with the square of sigma."),
              .params = (const GpuboxParam *const[]){&sigma, &range, &gpubox_param_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
