#include "filters/edges/ridges.h"
#include "filters/page/skew.h"
#include "filters/point/recolour.h"
#include "filters/resample/warp.h"
#include "plan/content.h"

static const GpuboxParam max_angle = {
    .name = "max-angle",
    .label = N_("Greatest angle"),
    .help = N_("The largest skew to correct, either way."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .max = GPUBOX_MAX_SKEW,
    .slider_max = GPUBOX_MAX_SKEW,
    .initial = GPUBOX_MAX_SKEW,
};

static const GpuboxParam min_confidence = {
    .name = "min-confidence",
    .label = N_("Least confidence"),
    .help = N_("How clearly one angle must beat all others, from 0 to 1, for the picture to be "
               "turned."),
    .type = GPUBOX_PARAM_REAL,
    .max = 1,
    .slider_max = 1,
    .initial = 0.5,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam min_angle = {
    .name = "min-angle",
    .label = N_("Least angle"),
    .help = N_("A picture with less skew than this counts as straight, and keeps its pixels."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .max = GPUBOX_MAX_SKEW,
    .slider_max = 2,
    .initial = 0.1,
    .tier = GPUBOX_TIER_ADVANCED,
};

enum {
    BACKGROUND_WHITE,
    BACKGROUND_BLACK,
    BACKGROUND_TRANSPARENT,
    BACKGROUND_CLAMP,
    BACKGROUND_AUTO
};

static const GpuboxParam background = {
    .name = "background",
    .label = N_("Background"),
    .help = N_("What fills the corners that turning uncovers: a plain colour, or the picture's "
               "nearest pixel. Automatically, they are transparent if the picture has alpha, and "
               "otherwise white."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[BACKGROUND_WHITE] = {"white", N_("White")},
                                      [BACKGROUND_BLACK] = {"black", N_("Black")},
                                      [BACKGROUND_TRANSPARENT] = {"transparent", N_("Transparent")},
                                      [BACKGROUND_CLAMP] = {"clamp", N_("Clamp")},
                                      [BACKGROUND_AUTO] = {"auto", N_("Automatic")},
                                      {NULL, NULL}},
};

/* Faint text must count beside a black border, so only the noise holds the thresholds up. */
static const double SIGMA = 1.0, STRONG_SHARE = 0.02;

static void add_rotation(GpuboxPlan *plan, const GpuboxStep *step, int turn)
{
    int fill = (int)gpubox_step_get(step, &background);
    if (fill == BACKGROUND_AUTO)
        fill = plan->format.alpha ? BACKGROUND_TRANSPARENT : BACKGROUND_WHITE;
    gpubox_widen_add(plan, FALSE, fill == BACKGROUND_TRANSPARENT);
    float pixel[GPUBOX_PASS_CHANNELS] = {0};
    if (fill == BACKGROUND_WHITE || fill == BACKGROUND_BLACK)
        gpubox_plan_colour(plan, fill == BACKGROUND_WHITE, pixel);
    gpubox_warp_add_found(plan, turn, fill == BACKGROUND_CLAMP ? NULL : pixel);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    GpuboxSkewAnalysis s = {
        .min_angle = gpubox_step_get(step, &min_angle),
        .max_angle = gpubox_step_get(step, &max_angle),
        .min_confidence = gpubox_step_get(step, &min_confidence),
        .format = (GpuboxTextFormat)gpubox_step_get(step, &gpubox_param_result_format),
        .search = gpubox_ridges_search(SIGMA, STRONG_SHARE)};
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    GpuboxAnalysisPass pass = {.cpu_cost = 25.0 / picture.channels,
                               .gpu_cost = 0.04 / picture.channels,
                               .run = gpubox_skew_analysis,
                               .input_count = 1};
    if (!gpubox_ridges_begin(plan, step, error) || !gpubox_skew_claim(&s, &pass, &picture, error))
        return FALSE;
    const gboolean has_two_levels = gpubox_plan_has_two_levels(plan);
    pass.inputs[0] = gpubox_ridges_add(plan, (GpuboxRidgeRequest){.sigma = SIGMA});
    pass.settings = GPUBOX_KEEP(plan, s);
    add_rotation(plan, step, gpubox_plan_add_analysis(plan, &pass, sizeof(GpuboxMap)));
    if (has_two_levels)
        gpubox_two_levels_add(plan);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_deskew = {
    .about = {.name = "deskew",
              .label = N_("Straighten"),
              .category = GPUBOX_CATEGORY_SCAN,
              .summary = N_("Straighten a scanned page"),
              .help =
                  N_("Measures the angle of a page's text and rules to a tenth of a degree, and "
                     "turns the page back with bicubic interpolation. The size stays the same, and "
                     "a black and white page stays so. A "
                     "picture that is straight, or has no clear angle, is left as it is."),
              .flags = GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS | GPUBOX_FILTER_MOVES,
              .params = (const GpuboxParam *const[]){&max_angle, &min_confidence,
                                                     &gpubox_param_result_format, &min_angle,
                                                     &background, NULL}},
    .emit = emit,
};
