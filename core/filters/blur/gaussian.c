#include "filters/blur/gaussian_discrete.h"
#include "filters/blur/gaussian_sampled.h"

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Size X"),
    .help = N_("The standard deviation of the blur."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 100,
    .initial = 2,
};

static const GpuboxParam sigma_y = {
    .name = "sigma-y",
    .label = N_("Size Y"),
    .help = N_("The standard deviation up and down."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 100,
    .initial = 2,
    .follows = "sigma",
};

static const GpuboxParam sigma_z = {
    .name = "sigma-z",
    .label = N_("Size across slices"),
    .help = N_("The standard deviation through the list of pictures. Above 0, they are the slices "
               "of one volume."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 20,
    .volumetric = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

enum { KERNEL_SAMPLED, KERNEL_DISCRETE };

static const GpuboxParam kernel = {
    .name = "kernel",
    .label = N_("Kernel"),
    .help = N_("The bell curve at whole pixels, or the discrete Gaussian of ITK, which is made of "
               "Bessel functions."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[KERNEL_SAMPLED] = {"sampled", N_("Sampled")},
                                      [KERNEL_DISCRETE] = {"discrete", N_("Discrete")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam max_error = {
    .name = "max-error",
    .label = N_("Maximum error"),
    .help = N_("The share of its weight that the discrete kernel may leave out."),
    .type = GPUBOX_PARAM_REAL,
    .min = 0.000001,
    .max = 0.99,
    .slider_min = 0.001,
    .slider_max = 0.2,
    .initial = 0.01,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "kernel=discrete",
};

static const GpuboxParam max_radius = {
    .name = "max-radius",
    .label = N_("Maximum radius"),
    .help = N_("Where the discrete kernel is cut off. When it is left out, the kernel is as long "
               "as the maximum error needs. ITK's default is 32."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 2,
    .max = GPUBOX_MAX_DISCRETE_RADIUS,
    .slider_min = 2,
    .slider_max = 200,
    .initial = 32,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "kernel=discrete",
};

static void add_sampled(GpuboxPlan *plan, const GpuboxStep *step, const double *sigmas,
                        gboolean linear)
{
    /* A later filter, or the steep foot of the sRGB curve, would magnify a coarser blur's error;
     * and a third axis would add to it. */
    const gboolean coarse = plan->format.sample == GPUBOX_SAMPLE_U8 && plan->is_last && !linear &&
                            sigmas[GPUBOX_Z] == 0;
    const GpuboxBlurAccuracy accuracy = coarse                 ? GPUBOX_BLUR_8_BIT
                                        : sigmas[GPUBOX_Z] > 0 ? GPUBOX_BLUR_VOLUME
                                                               : GPUBOX_BLUR_FULL;
    const double through[] = {0, sigmas[GPUBOX_Z]};
    const gboolean in_slices = gpubox_blur_has_effect(sigmas, accuracy);
    const gboolean across_slices = gpubox_blur_has_effect(through, accuracy);
    if (!in_slices && !across_slices)
        return;

    const int first = gpubox_average_begin(plan, linear);
    if (across_slices) {
        const int along_z = gpubox_plan_begin_along_z(plan);
        gpubox_blur_add(plan, step, through, accuracy);
        gpubox_plan_end_along_z(plan, along_z);
    }
    if (in_slices)
        gpubox_blur_add(plan, step, sigmas, accuracy);
    gpubox_average_end(plan, linear, first);
}

/* The bell's tails hold less than the least `max-error` past this many sigmas, and past the few
 * pixels more that a narrow discrete kernel needs. */
static const double LONGEST_SIGMAS = 5, SPARE_PIXELS = 8;

static GpuboxDiscrete read_discrete(const GpuboxStep *step, const double *sigmas)
{
    const double widest = MAX(MAX(sigmas[GPUBOX_X], sigmas[GPUBOX_Y]), sigmas[GPUBOX_Z]);
    const double enough = ceil(LONGEST_SIGMAS * widest + SPARE_PIXELS);
    return (GpuboxDiscrete){gpubox_step_get(step, &max_error),
                            (int32_t)gpubox_step_get_or(step, &max_radius, enough)};
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const double sigmas[] = {gpubox_step_get(step, &sigma), gpubox_step_get(step, &sigma_y),
                             gpubox_step_get(step, &sigma_z)};
    const gboolean linear = gpubox_light_decodes(plan, step);
    if (gpubox_step_get(step, &kernel) == KERNEL_SAMPLED)
        add_sampled(plan, step, sigmas, linear);
    else
        gpubox_discrete_add(plan, step, sigmas, read_discrete(step, sigmas), linear);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_gaussian = {
    .about = {.name = "gaussian",
              .label = N_("Gaussian Blur"),
              .category = GPUBOX_CATEGORY_BLUR,
              .summary = N_("Blur smoothly, with a bell curve"),
              .help = N_("Convolves the picture with a sampled Gaussian, with colour weighted by "
                         "alpha. The result is within 1 level of the exact one at 8 bits, 4 levels "
                         "at 16 bits, and 0.00005 of the range in float. The time hardly depends "
                         "on sigma. The discrete kernel gives the results of ITK, in a time that "
                         "grows with its radius."),
              .params = (const GpuboxParam *const[]){&sigma, &sigma_y, &sigma_z, &kernel,
                                                     &max_error, &max_radius, &gpubox_param_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
