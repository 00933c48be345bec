#include "filters/blur/convolution.h"
#include "filters/blur/gaussian_sampled.h"

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Radius"),
    .help = N_("The size of the detail to bring out."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 40,
    .initial = 2,
};

static const GpuboxParam amount = {
    .name = "amount",
    .label = N_("Amount"),
    .help = N_("How much of the detail to add: 1 doubles it."),
    .type = GPUBOX_PARAM_REAL,
    .max = 100,
    .slider_max = 5,
    .initial = 1,
};

static const GpuboxParam threshold = {
    .name = "threshold",
    .label = N_("Threshold"),
    .help = N_("Detail weaker than this is left alone, which spares noise."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 255,
    .slider_max = 50,
};

static const GpuboxParam kernel = {
    .name = "kernel",
    .label = N_("Kernel"),
    .help = N_("Another blur, in place of sigma, as for convolve. Its weights should sum to 1."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "Gaussian:2x1",
    .check = gpubox_kernels_check,
    .tier = GPUBOX_TIER_SCRIPT,
};

/* With `rounds`, each result has the picture's type, as in ImageMagick. Where detail is just at the
 * threshold, that last bit decides. */
static gboolean add_kernels(GpuboxPlan *plan, const GpuboxStep *step, gboolean rounds,
                            GError **error)
{
    g_autoptr(GPtrArray) grids = gpubox_kernels_parse(gpubox_step_get_text(step, &kernel), error);
    for (guint i = 0; grids && i < grids->len; i++) {
        const int before = plan->current;
        gpubox_grid_prepare(grids->pdata[i], TRUE, 1);
        gpubox_grid_reflect(grids->pdata[i]);
        if (!gpubox_convolution_add(plan, step, grids->pdata[i], (GpuboxConvolution){0}, error))
            return FALSE;
        if (rounds && plan->current != before)
            gpubox_plan_plane(plan, plan->current)->type = GPUBOX_U16;
    }
    return grids != NULL;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const double sigmas[] = {gpubox_step_get(step, &sigma), gpubox_step_get(step, &sigma)};
    const gboolean has_kernel = gpubox_step_get_text(step, &kernel) != NULL;
    if (gpubox_step_get(step, &amount) == 0 ||
        (!has_kernel && !gpubox_blur_has_effect(sigmas, GPUBOX_BLUR_FULL)))
        return TRUE;

    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    const int original = plan->current;
    if (has_kernel) {
        const gboolean rounds = gpubox_plan_plane(plan, original)->type == GPUBOX_U16 &&
                                gpubox_step_get(step, &gpubox_param_plain);
        if (!add_kernels(plan, step, rounds, error))
            return FALSE;
    } else {
        const int first = gpubox_average_begin(plan, FALSE);
        gpubox_blur_add(plan, step, sigmas, GPUBOX_BLUR_FULL);
        gpubox_average_end(plan, FALSE, first);
    }

    gpubox_window_read_plain(plan, step);
    const float range = gpubox_plan_range(plan);
    gpubox_sharpen_add(
        plan, original,
        (GpuboxCompare){.mode = GPUBOX_COMPARE_SHARPEN,
                        .colours = gpubox_plan_colours(plan),
                        .threshold = (float)(gpubox_step_get(step, &threshold) * range / 255),
                        .gain = (float)gpubox_step_get(step, &amount),
                        .limit = gpubox_plan_limit(plan)});
    plan->alpha_is_colour = FALSE;
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_unsharp = {
    .about = {.name = "unsharp",
              .label = N_("Sharpen (Unsharp Mask)"),
              .category = GPUBOX_CATEGORY_ENHANCE,
              .summary = N_("Sharpen by adding what a blur would remove"),
              .help = N_("Adds the difference between each colour sample and its Gaussian blur, "
                         "times the amount, and leaves alpha alone."),
              .params = (const GpuboxParam *const[]){&sigma, &amount, &threshold,
                                                     &gpubox_param_edge, &gpubox_param_light,
                                                     &kernel, &gpubox_param_plain, NULL}},
    .emit = emit,
};
