#include "filters/edges/paint.h"
#include "filters/edges/ridges.h"

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Blur radius"),
    .help = N_("How much to blur first, which hides noise and fine detail; 0 is no blur."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_SIGMA,
    .slider_max = 10,
    .initial = 1.4,
};

static const GpuboxParam low = {
    .name = "low",
    .label = N_("Low threshold"),
    .help = N_("An edge goes on while its gradient is above this. A sharp step of one level has a "
               "gradient of 4."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 65535,
    .slider_max = 500,
    .initial = 40,
    .automatic = TRUE,
};

static const GpuboxParam high = {
    .name = "high",
    .label = N_("High threshold"),
    .help = N_("An edge starts where its gradient is above this."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 65535,
    .slider_max = 500,
    .initial = 100,
    .automatic = TRUE,
};

/* With no thresholds given, an edge needs this share of the strongest one's gradient. */
static const double STRONG_SHARE = 0.2;
/* With one given, this is the other's ratio to it. */
static const double HIGH_PER_LOW = 2.5;

/* A float is above this exactly when it is above the true square. */
static float square_down(double value)
{
    const float square = (float)(value * value);
    return square > value * value ? nextafterf(square, 0) : square;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    if (!gpubox_ridges_begin(plan, step, error))
        return FALSE;
    const double given_high = gpubox_step_get_or(step, &high, NAN);
    const double from = gpubox_step_get_or(step, &low, given_high / HIGH_PER_LOW);
    const double to = gpubox_step_get_or(step, &high, from * HIGH_PER_LOW);
    if (from > to)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: %s must not be above %s"),
                           step->filter->about.name, low.name, high.name);

    GpuboxRidgeRequest request = {.step = step, .sigma = gpubox_step_get(step, &sigma)};
    GpuboxEdgeSearch search = gpubox_ridges_search(request.sigma, STRONG_SHARE);
    search.has_thresholds = !isnan(from);
    if (search.has_thresholds)
        request.thresholds = (GpuboxRidge){
            .has_thresholds = TRUE, .low = square_down(from), .high = square_down(to)};

    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    GpuboxAnalysisPass pass = {.cpu_cost = 4.0 / picture.channels,
                               .gpu_cost = 0.005 / picture.channels,
                               .run = gpubox_edges_analysis,
                               .inputs = {gpubox_ridges_add(plan, request)},
                               .input_count = 1};
    gpubox_edges_claim(&search, &pass, &picture);
    pass.settings = GPUBOX_KEEP(plan, search);
    gpubox_paint_add_mask(plan,
                          gpubox_plan_add_analysis(plan, &pass, gpubox_edges_mask_bytes(&picture)),
                          gpubox_paint_keeps_alpha(plan, step));
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_canny = {
    .about = {.name = "canny",
              .label = N_("Canny Edges"),
              .category = GPUBOX_CATEGORY_FIND,
              .summary = N_("Trace edges as thin white lines on black"),
              .help =
                  N_("Finds the edges of the channel that changes most at each pixel, and follows "
                     "each for as long as it stays above the low threshold. Thresholds that are "
                     "left out are chosen from the picture. It sees the picture over white paper."),
              .flags = GPUBOX_FILTER_GLOBAL,
              .params = (const GpuboxParam *const[]){&sigma, &low, &high, &gpubox_param_edge,
                                                     &gpubox_param_edges_alpha, &gpubox_param_paper,
                                                     NULL}},
    .emit = emit,
};
