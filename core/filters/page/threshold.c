#include <float.h>

#include "filters/blur/box.h"
#include "filters/point/compare.h"

enum { CHANNELS_TOGETHER, CHANNELS_APART };

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help = N_("How far the local mean reaches to each side. It should span the widest stroke."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 1,
    .max = GPUBOX_MAX_BOX_RADIUS,
    .slider_min = 1,
    .slider_max = 100,
    .initial = 15,
};

static const GpuboxParam offset = {
    .name = "offset",
    .label = N_("Offset"),
    .help = N_("How much darker than its surroundings a pixel must be to turn black."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .min = -255,
    .max = 255,
    .slider_min = -50,
    .slider_max = 50,
    .initial = 12.75,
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

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    /* Rec. 709 luma; each ink takes away its colour's share, and black takes all. */
    static const float shares[][GPUBOX_PASS_CHANNELS] = {
        [GPUBOX_MODEL_GRAY] = {1},
        [GPUBOX_MODEL_RGB] = {0.2126f, 0.7152f, 0.0722f},
        [GPUBOX_MODEL_CMYK] = {-0.2126f, -0.7152f, -0.0722f, -1}};
    const GpuboxModel model = plan->format.model;
    const gboolean ink = model == GPUBOX_MODEL_CMYK;
    const gboolean apart =
        model == GPUBOX_MODEL_BANDS || gpubox_step_get(step, &channels) == CHANNELS_APART;
    const float range = gpubox_plan_range(plan);
    /* Integers often lie exactly on the threshold, as a flat area does with no offset. The mean is
     * a rounded float, whose last bits must not decide such a tie. */
    const double tie = plan->format.sample == GPUBOX_SAMPLE_F32 ? 0 : 4 * FLT_EPSILON;

    GpuboxCompare compare = {.mode = apart ? GPUBOX_COMPARE_CHANNELS : GPUBOX_COMPARE_PIXELS,
                             .threshold =
                                 (float)((tie - gpubox_step_get(step, &offset) / 255) * range)};
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        compare.shares[c] = !apart ? shares[model][c] : ink ? -1.0f : 1.0f;
        compare.light[c] = ink ? 0.0f : range;
        compare.dark[c] = ink && (apart || c == 3) ? range : 0.0f;
    }

    const int original = plan->current;
    const int32_t reach = (int32_t)gpubox_step_get(step, &radius);
    gpubox_box_add(plan, step, (int32_t[]){reach, reach, 0}, FALSE);
    gpubox_compare_add(plan, original, compare);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_threshold = {
    .about = {.name = "threshold",
              .label = N_("Local Threshold"),
              .category = GPUBOX_CATEGORY_SCAN,
              .summary = N_("Make a scan black and white under uneven light"),
              .help =
                  N_("Gives white where a pixel is above the mean of the square around it, less "
                     "the offset, and black elsewhere. Alpha is left alone."),
              .params = (const GpuboxParam *const[]){&radius, &offset, &channels,
                                                     &gpubox_param_edge, NULL}},
    .emit = emit,
};
