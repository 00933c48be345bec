#include <float.h>

#include "filters/blur/box.h"
#include "filters/blur/convolution.h"
#include "filters/edges/ridges.h"
#include "filters/page/binarize.h"
#include "filters/point/recolour.h"
#include "plan/content.h"

enum { CHANNELS_TOGETHER, CHANNELS_APART };

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help = N_("How far the local mean reaches to each side. It should span the widest stroke. "
               "When it and the offset are left out, the local mean is not used."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 1,
    .max = GPUBOX_MAX_BOX_RADIUS,
    .slider_min = 1,
    .slider_max = 100,
    .initial = 15,
    .automatic = TRUE,
};

static const GpuboxParam offset = {
    .name = "offset",
    .label = N_("Offset"),
    .help = N_("How much darker than its surroundings a pixel must be to turn black. When it is "
               "left out, it is a 20th of the range that the data fills."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .min = -255,
    .max = 255,
    .slider_min = -50,
    .slider_max = 50,
    .initial = 12.75,
    .automatic = TRUE,
};

static const GpuboxParam channels = {
    .name = "channels",
    .label = N_("Channels"),
    .help = N_("Whether a pixel's brightness turns it black or white, or each channel is judged on "
               "its own."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[CHANNELS_TOGETHER] = {"together", N_("Together")},
                                      [CHANNELS_APART] = {"apart", N_("Apart")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static gboolean parse_size(const char *text, int32_t sides[GPUBOX_AXES], GError **error)
{
    return gpubox_window_parse_size(text, 2 * GPUBOX_MAX_BOX_RADIUS + 1, sides, error);
}

static gboolean check_size(const char *text, GError **error)
{
    return parse_size(text, (int32_t[GPUBOX_AXES]){0}, error);
}

static const GpuboxParam size = GPUBOX_WINDOW_SIZE_PARAM(check_size);

static gboolean add_passes(GpuboxPlan *plan, const GpuboxStep *step, gboolean apart, double margin,
                           GError **error)
{
    static const float luma[GPUBOX_PASS_CHANNELS] = {0.2126f, 0.7152f, 0.0722f}; /* Rec. 709 */
    const gboolean ink = plan->format.model == GPUBOX_MODEL_CMYK && !plan->alpha_is_colour;
    const gboolean by_luma = !apart && plan->format.model == GPUBOX_MODEL_RGB;
    const float range = gpubox_plan_range(plan);
    /* Integers often lie exactly on the threshold, as a flat area does with no offset. The mean is
     * a rounded float, whose last bits must not decide such a tie. */
    const double tie = plan->format.sample == GPUBOX_SAMPLE_F32 ? 0 : 4 * FLT_EPSILON;

    GpuboxCompare compare = {.mode = apart ? GPUBOX_COMPARE_CHANNELS : GPUBOX_COMPARE_PIXELS,
                             .colours = gpubox_plan_colours(plan),
                             .threshold = (float)(tie * range - margin),
                             .paper = gpubox_step_get(step, &gpubox_param_paper)
                                          ? gpubox_window_weighting(plan)
                                          : (GpuboxWeighting){0}};
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        compare.shares[c] = by_luma ? luma[c] : ink ? -1.0f : 1.0f;
        compare.light[c] = ink ? 0.0f : range;
        compare.dark[c] = ink ? range : 0.0f;
    }

    const int original = plan->current;
    const int32_t side = 2 * (int32_t)gpubox_plan_choose(plan, step, &radius, radius.initial) + 1;
    int32_t sides[] = {side, side};
    const char *typed = gpubox_step_get_text(step, &size);
    if ((typed && !parse_size(typed, sides, error)) ||
        !gpubox_window_mean_add(plan, step, sides, error))
        return FALSE;
    gpubox_judge_add(plan, original, compare);
    return TRUE;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const gboolean apart = gpubox_window_read_plain(plan, step) ||
                           plan->format.model == GPUBOX_MODEL_BANDS ||
                           gpubox_step_get(step, &channels) == CHANNELS_APART;
    if (!apart && isnan(gpubox_step_get_or(step, &radius, NAN)) &&
        isnan(gpubox_step_get_or(step, &offset, NAN)) && !gpubox_step_get_text(step, &size) &&
        gpubox_step_get(step, &gpubox_param_paper)) {
        if (!gpubox_ridges_begin(plan, step, error))
            return FALSE;
        if (!gpubox_plan_has_two_levels(plan))
            gpubox_binarize_add(plan);
        return TRUE;
    }
    const double margin = gpubox_step_levels(plan, step, &offset);
    const GpuboxInk ink = apart ? (GpuboxInk){0} : gpubox_ink_begin(plan);
    if (!add_passes(plan, step, apart, margin, error))
        return FALSE;
    gpubox_ink_end(plan, &ink, FALSE);
    gpubox_plan_mark_two_levels(plan);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_threshold = {
    .about = {.name = "threshold",
              .label = N_("Local Threshold"),
              .category = GPUBOX_CATEGORY_SCAN,
              .summary = N_("Make a scan black and white under uneven light"),
              .help = N_(
                  "Tells ink from paper at any resolution, through stains and shadows. Solids stay "
                  "solid, light writing stays light, and a dark surround turns white. With a "
                  "radius or an offset, it instead "
                  "gives white where a pixel is above the mean of the square around it, less the "
                  "offset. It sees the picture over white paper, and leaves alpha alone."),
              .params = (const GpuboxParam *const[]){&radius, &offset, &channels,
                                                     &gpubox_param_edge, &gpubox_param_paper, &size,
                                                     &gpubox_param_plain, NULL}},
    .emit = emit,
};
