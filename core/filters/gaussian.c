#include "filters/blur.h"

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Sigma"),
    .help = N_("The standard deviation of the blur."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 100,
    .initial = 2,
};

static const GpuboxParam sigma_y = {
    .name = "sigma-y",
    .label = N_("Vertical sigma"),
    .help = N_("The standard deviation up and down."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 100,
    .initial = 2,
    .follows = "sigma",
};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const double sigmas[] = {gpubox_step_get(step, &sigma), gpubox_step_get(step, &sigma_y)};
    const gboolean linear = gpubox_window_decodes(plan, step);
    /* A later filter, or the steep foot of the sRGB curve, would magnify a coarser blur's error. */
    const gboolean coarse = plan->format.sample == GPUBOX_SAMPLE_U8 && plan->is_last && !linear;
    const GpuboxBlurAccuracy accuracy = coarse ? GPUBOX_BLUR_8_BIT : GPUBOX_BLUR_FULL;
    if (!gpubox_blur_has_effect(sigmas, accuracy))
        return TRUE;
    const int first = gpubox_average_begin(plan, linear);
    gpubox_blur_add(plan, step, sigmas, accuracy);
    gpubox_average_end(plan, linear, first);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_gaussian = {
    .about = {.name = "gaussian",
              .label = N_("Gaussian Blur"),
              .summary = N_("Blur smoothly, with a bell curve"),
              .help = N_("Convolves the picture with a sampled Gaussian, with colour weighted by "
                         "alpha. The result is within 1 level of the exact one at 8 bits, 4 levels "
                         "at 16 bits, and 0.00005 of the range in float. The time hardly depends "
                         "on sigma."),
              .params = (const GpuboxParam *const[]){&sigma, &sigma_y, &gpubox_param_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
