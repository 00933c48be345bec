#include "filters/blur/convolution.h"
#include "filters/point/recolour.h"

static const GpuboxParam kernel = {
    .name = "kernel",
    .label = N_("Kernel"),
    .help = N_("The weights, as ImageMagick writes them: \"3x1: 1,2,1\", with +X+Y after the size "
               "for another origin; a square's numbers alone; or a name, such as Disk:3, "
               "Gaussian:0x2, LoG:0x2 or Sobel:90. Semicolons part kernels that apply in turn."),
    .type = GPUBOX_PARAM_TEXT,
    .initial_text = "1,2,1,2,4,2,1,2,1",
    .example = "3x2: 1,5,0 -1,2,3",
    .check = gpubox_kernels_check,
};

static const GpuboxParam normalize = {
    .name = "normalize",
    .label = N_("Normalize"),
    .help = N_("Whether to divide the weights by their sum, unless that is 0, which keeps the "
               "brightness."),
    .type = GPUBOX_PARAM_BOOL,
    .initial = 1,
};

static const GpuboxParam bias = {
    .name = "bias",
    .label = N_("Bias"),
    /* xgettext:no-c-format */
    .help = N_("What to add to the result. With 50%, negative results show too."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .min = -255,
    .max = 255,
    .slider_min = -255,
    .slider_max = 255,
};

static const GpuboxParam gain = {
    .name = "gain",
    .label = N_("Gain"),
    .help = N_("What to multiply the weights by, after any normalizing."),
    .type = GPUBOX_PARAM_REAL,
    .min = -10000,
    .max = 10000,
    .slider_max = 10,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam correlate = {
    .name = "correlate",
    .label = N_("Correlate"),
    .help = N_("Whether to lay the kernel on the picture as it is written. A convolution turns it "
               "by half a turn, so that a point of light becomes the kernel."),
    .type = GPUBOX_PARAM_BOOL,
    .tier = GPUBOX_TIER_ADVANCED,
};

enum { ALPHA_AUTO, ALPHA_FILTER, ALPHA_KEEP };

static const GpuboxParam alpha = {
    .name = "alpha",
    .label = N_("Alpha"),
    .help = N_("Whether alpha is filtered too, or kept. Automatically, only a blur filters it."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[ALPHA_AUTO] = {"auto", N_("Automatic")},
                                      [ALPHA_FILTER] = {"filter", N_("Filter")},
                                      [ALPHA_KEEP] = {"keep", N_("Keep")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    g_autoptr(GPtrArray) grids = gpubox_kernels_parse(gpubox_step_get_text(step, &kernel), error);
    if (!grids)
        return FALSE;
    GpuboxConvolution how = {.bias = gpubox_step_get(step, &bias) * gpubox_plan_range(plan) / 255};
    gboolean keeps_brightness = how.bias == 0, blurs = how.bias == 0;
    for (guint i = 0; i < grids->len; i++) {
        const double sum = gpubox_grid_prepare(
            grids->pdata[i], gpubox_step_get(step, &normalize) != 0, gpubox_step_get(step, &gain));
        if (!gpubox_step_get(step, &correlate))
            gpubox_grid_reflect(grids->pdata[i]);
        keeps_brightness &= fabs(sum - 1) < 1e-6;
        blurs &= gpubox_grid_is_mean(grids->pdata[i]);
    }
    const int mode = (int)gpubox_step_get(step, &alpha);
    how.keeps_alpha = mode == ALPHA_KEEP || (mode == ALPHA_AUTO && !blurs);

    /* Any other sum would brighten amounts of ink where it should darken them. */
    const gboolean as_light =
        !gpubox_window_read_plain(plan, step) && !keeps_brightness && mode != ALPHA_FILTER;
    const GpuboxInk ink = as_light ? gpubox_ink_begin(plan) : (GpuboxInk){0};
    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    for (guint i = 0; i < grids->len; i++) {
        if (!gpubox_convolution_add(plan, step, grids->pdata[i], how, error))
            return FALSE;
    }
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    gpubox_ink_end(plan, &ink, FALSE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_convolve = {
    .about = {.name = "convolve",
              .label = N_("Convolution Matrix"),
              .summary = N_("Apply your own kernel"),
              .help = N_("Replaces each pixel with a weighted sum of its neighbours, with colour "
                         "weighted by alpha. The time grows with the kernel's area; but only with "
                         "its sides if it is a row times a column."),
              .category = GPUBOX_CATEGORY_ENHANCE,
              .params =
                  (const GpuboxParam *const[]){&kernel, &normalize, &bias, &gain, &correlate,
                                               &alpha, &gpubox_param_plain, &gpubox_param_edge,
                                               &gpubox_param_light, NULL}},
    .emit = emit,
};
