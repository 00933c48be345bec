#include "filters/edges/ridges.h"
#include "filters/page/skew.h"
#include "filters/point/recolour.h"
#include "filters/resample/fit.h"
#include "filters/resample/resize_pass.h"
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
               "otherwise have the paper's colour."),
    .type = GPUBOX_PARAM_CHOICE,
    .initial = BACKGROUND_AUTO,
    .choices = (const GpuboxChoice[]){[BACKGROUND_WHITE] = {"white", N_("White")},
                                      [BACKGROUND_BLACK] = {"black", N_("Black")},
                                      [BACKGROUND_TRANSPARENT] = {"transparent", N_("Transparent")},
                                      [BACKGROUND_CLAMP] = {"clamp", N_("Clamp")},
                                      [BACKGROUND_AUTO] = {"auto", N_("Automatic")},
                                      {NULL, NULL}},
};

enum { SIZE_GROW, SIZE_KEEP };

static const GpuboxParam size = {
    .name = "size",
    .label = N_("Size"),
    .help = N_(
        "Whether the canvas grows if turning would cut off ink. A layer in GIMP keeps its size."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices =
        (const GpuboxChoice[]){
            [SIZE_GROW] = {"grow", N_("Grow")}, [SIZE_KEEP] = {"keep", N_("Keep")}, {NULL, NULL}},
    .tier = GPUBOX_TIER_SCRIPT,
};

static const GpuboxParam aspect = {
    .name = "aspect",
    .label = N_("Pixel aspect"),
    .help = N_("A pixel's height over its width on paper, such as 2.08 for a fax. In ImageMagick "
               "it follows the file's resolution."),
    .type = GPUBOX_PARAM_REAL,
    .min = 0.25,
    .max = 4,
    .slider_min = 0.25,
    .slider_max = 4,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

/* Faint text must count beside a black border, so only the noise holds the thresholds up. */
static const double SIGMA = 1.0, STRONG_SHARE = 0.02;

/* Returns the plane of its GpuboxMap, or -1. */
static int add_analysis(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    GpuboxSkewAnalysis s = {
        .min_angle = gpubox_step_get(step, &min_angle),
        .max_angle = gpubox_step_get(step, &max_angle),
        .min_confidence = gpubox_step_get(step, &min_confidence),
        .aspect = gpubox_step_get(step, &aspect),
        .format = (GpuboxTextFormat)gpubox_step_get(step, &gpubox_param_result_format),
        .search = gpubox_ridges_search(SIGMA, STRONG_SHARE)};
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    GpuboxAnalysisPass pass = {.cpu_cost = 40.0 / picture.channels,
                               .gpu_cost = 0.06 / picture.channels,
                               .run = gpubox_skew_analysis,
                               .input_count = 1};
    if (!gpubox_ridges_begin(plan, step, error) || !gpubox_skew_claim(&s, &pass, &picture, error))
        return -1;
    pass.inputs[0] = gpubox_ridges_add(plan, (GpuboxRidgeRequest){.sigma = SIGMA});
    pass.settings = GPUBOX_KEEP(plan, s);
    return gpubox_plan_add_analysis(plan, &pass, sizeof(GpuboxMap));
}

/* Finds the angle, and gives a small copy in which to see the paper and the ink. */
static gboolean preview(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    enum { SIDE = 800 };
    if (add_analysis(plan, step, error) < 0)
        return FALSE;
    const int32_t *own = plan->previewed_size;
    const int64_t factor = gpubox_ceil_div(MAX(own[GPUBOX_X], own[GPUBOX_Y]), SIDE);
    if (factor > 1)
        gpubox_resize_add(plan,
                          (int32_t[]){(int32_t)gpubox_ceil_div(own[GPUBOX_X], factor),
                                      (int32_t)gpubox_ceil_div(own[GPUBOX_Y], factor)},
                          GPUBOX_RESIZE_AREA, FALSE);
    return TRUE;
}

/* Paper is the most common colour: the median of the samples in the densest band of brightness. */
static void find_paper(const GpuboxSight *sight, float *paper)
{
    enum { COUNT = GPUBOX_SIGHT_SAMPLES, BAND = COUNT / 4 };
    GpuboxFormat format = sight->format;
    format.range = gpubox_format_range(&format);
    format.sample = GPUBOX_SAMPLE_F32;
    float grays[COUNT], sorted[COUNT], values[COUNT];
    for (int i = 0; i < COUNT; i++)
        gpubox_gray_convert(&format, sight->samples[i], 1, &grays[i]);
    gpubox_floats_quantile(memcpy(sorted, grays, sizeof grays), COUNT, 0);
    int best = 0;
    for (int i = 0; i + BAND < COUNT; i++)
        best = sorted[i + BAND] - sorted[i] <= sorted[best + BAND] - sorted[best] ? i : best;
    for (int c = 0; c < format.channels; c++) {
        size_t count = 0;
        for (int i = 0; i < COUNT; i++) {
            if (grays[i] >= sorted[best] && grays[i] <= sorted[best + BAND] &&
                isfinite(sight->samples[i][c]))
                values[count++] = sight->samples[i][c];
        }
        paper[c] = count ? gpubox_floats_quantile(values, count, 0.5) : 0;
    }
}

/* Widens the canvas on both sides until it holds the ink, but for a few specks. */
static void grow(const GpuboxSight *sight, GpuboxFit *fit)
{
    enum { SPECKS = 4 };
    const GpuboxGray *gray = sight->gray;
    const float step = 0.06f * fabsf(gpubox_gray_quantile(gray, 0.98));
    const double cell[] = {(double)sight->size[0] / gray->width,
                           (double)sight->size[1] / gray->height};
    const GpuboxMatrix forward = gpubox_matrix_invert(fit->matrix);
    double most[] = {0, 0};
    int lost = 0;
    for (int32_t y = 1; y + 1 < gray->height; y++) {
        const float *row = gpubox_gray_row(gray, y);
        for (int32_t x = 1; x + 1 < gray->width; x++) {
            if (fabsf(row[x + 1] - row[x - 1]) +
                    fabsf(row[x + gray->width] - row[x - gray->width]) <=
                2 * step)
                continue;
            double at[] = {(x + 0.5) * cell[0] - 0.5, (y + 0.5) * cell[1] - 0.5};
            gpubox_matrix_apply(&forward, at);
            for (int axis = 0; axis < GPUBOX_AXES; axis++) {
                const double beyond = MAX(-at[axis], at[axis] - (sight->size[axis] - 1));
                lost += beyond > 0;
                most[axis] = beyond > 0 ? MAX(most[axis], beyond + 2 * cell[axis]) : most[axis];
            }
        }
    }
    if (lost <= SPECKS)
        return;
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        fit->size[axis] += 2 * (int32_t)ceil(most[axis]);
    fit->matrix = gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, -ceil(most[0]), -ceil(most[1])),
                                      fit->matrix);
}

static gboolean fit(const GpuboxStep *step, const GpuboxFitting *fitting, GpuboxFit *fit)
{
    const GpuboxFindings *found = &fitting->sight->findings;
    fit->text = g_strdup(found->text);
    fit->moves = found->has_matrix;
    memcpy(fit->matrix.m, found->matrix, sizeof fit->matrix.m);
    find_paper(fitting->sight, fit->fill);
    if (fit->moves && fitting->may_resize && gpubox_step_get(step, &size) == SIZE_GROW)
        grow(fitting->sight, fit);
    return TRUE;
}

/* The slices of a volume have no fit. Each finds its angle as the job runs, and has white paper. */
static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const GpuboxFit *seen = step->fit;
    const gboolean has_two_levels = gpubox_plan_has_two_levels(plan);
    const int turn = seen ? gpubox_fit_report(plan, seen) : add_analysis(plan, step, error);
    if (turn < 0)
        return FALSE;
    int fill = (int)gpubox_step_get(step, &background);
    if (fill == BACKGROUND_AUTO && (plan->format.alpha || !seen))
        fill = plan->format.alpha ? BACKGROUND_TRANSPARENT : BACKGROUND_WHITE;
    gpubox_widen_add(plan, FALSE, fill == BACKGROUND_TRANSPARENT);
    float pixel[GPUBOX_PASS_CHANNELS] = {0};
    if (fill == BACKGROUND_WHITE || fill == BACKGROUND_BLACK)
        gpubox_plan_colour(plan, fill == BACKGROUND_WHITE, pixel);
    else if (fill == BACKGROUND_AUTO && seen)
        memcpy(pixel, seen->fill, sizeof pixel);
    gpubox_warp_add_found(plan, turn, fill == BACKGROUND_CLAMP ? NULL : pixel);
    if (seen)
        memcpy(gpubox_plan_plane(plan, plan->current)->size, seen->size, sizeof seen->size);
    if (has_two_levels)
        gpubox_two_levels_add(plan);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_deskew = {
    .about =
        {.name = "deskew",
         .label = N_("Straighten Page"),
         .category = GPUBOX_CATEGORY_SCAN,
         .summary = N_("Straighten a scanned page"),
         .help = N_(
             "Measures the angle of a page's text and rules to a tenth of a degree, upright or "
             "sideways, and turns the page back with bicubic interpolation. A black and white page "
             "stays so. A picture that is straight, or has no clear angle, is left as it is."),
         .flags = GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS | GPUBOX_FILTER_MOVES |
                  GPUBOX_FILTER_FITS,
         .params =
             (const GpuboxParam *const[]){&max_angle, &min_confidence, &gpubox_param_result_format,
                                          &min_angle, &background, &size, &aspect, NULL}},
    .emit = emit,
    .fit = fit,
    .preview = preview,
};
