#include "filters/edges/ridges.h"

#include "filters/common/classes.h"
#include "filters/point/recolour.h"
#include "plan/content.h"

/* Fainter steps than this many levels are banding or a JPEG's blocks. */
static const double FAINTEST_STEP = 4;

static const GpuboxFilterClass with_edge = {
    .about.params = (const GpuboxParam *const[]){&gpubox_param_edge, NULL}};
static const GpuboxStep clamped = {.filter = &with_edge};

gboolean gpubox_ridges_begin(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    enum { MAX_SIDE = GPUBOX_MASK_MAX_SIDE, POINT_BITS = 32 };
    plan->joins_channels = step->filter->about.name;
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    const int32_t width = size[GPUBOX_X], height = size[GPUBOX_Y];
    if (MAX(width, height) <= MAX_SIDE && (int64_t)width * height <= G_MAXINT32 &&
        g_bit_storage(width - 1) + g_bit_storage(height - 1) <= POINT_BITS)
        return TRUE;
    return gpubox_fail(
        error, GPUBOX_ERROR_IMAGE,
        _("%s: a picture of %dx%d is too large; any with up to 2^30 pixels and sides up "
          "to %d will do"),
        step->filter->about.name, width, height, MAX_SIDE);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRidgeArgs args = {work->source, *target, *GPUBOX_SETTINGS(GpuboxRidge, work),
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_RIDGE_WIDTH)};
    return gpubox_launch(stream, work, GPUBOX_RIDGE_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_RIDGE_HEIGHT), &args,
                         error, "edges/gradient", "ridges");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, ridges);
static const GpuboxPassClass ridges_pass = {.cpu = ridges_cpu, .launch = launch};

/* How the next pass, a convolution, must weigh its source; not at all if that takes a pass of its
 * own, which this adds. */
static GpuboxWeighting prepare_weighting(GpuboxPlan *plan, gboolean is_weighted)
{
    const int length = gpubox_plan_length(plan);
    if (is_weighted || gpubox_average_begin(plan, FALSE) > length)
        return (GpuboxWeighting){0};
    return gpubox_window_weighting(plan);
}

int gpubox_ridges_add(GpuboxPlan *plan, GpuboxRidgeRequest request)
{
    /* Given thresholds are in levels of the whole range. */
    const float range =
        request.thresholds.has_thresholds ? gpubox_plan_range(plan) : gpubox_plan_data_range(plan);
    const GpuboxInk ink = gpubox_ink_begin(plan);
    const GpuboxStep *step = request.step ? request.step : &clamped;
    GpuboxPass pass = gpubox_window_pass(plan, step, &ridges_pass);
    const double sigmas[] = {request.sigma, request.sigma};
    if (gpubox_blur_has_effect(sigmas, GPUBOX_BLUR_8_BIT)) {
        const GpuboxWeighting weighting = prepare_weighting(plan, request.is_weighted);
        const int first = gpubox_plan_length(plan);
        gpubox_blur_add(plan, step, sigmas, GPUBOX_BLUR_8_BIT);
        gpubox_plan_pass(plan, first)->weigh = weighting;
    } else if (!request.is_weighted) {
        pass.weigh = gpubox_window_weighting(plan);
    }

    /* Exact for what was an 8-bit picture, at any depth. */
    request.thresholds.scale = (float)(255.0 / range);
    const gboolean on_paper = !request.step || gpubox_step_get(step, &gpubox_param_paper);
    request.thresholds.opaque = on_paper ? gpubox_window_weighting(plan).opaque : 0.0f;
    pass.settings = GPUBOX_KEEP(plan, request.thresholds);
    pass.source.reach[GPUBOX_X] = pass.source.reach[GPUBOX_Y] =
        gpubox_reach_window(2, gpubox_window_edge(step));
    pass.cpu_cost = 1.5 + (request.has_directions ? 3.0 : 1.5) / plan->format.channels;
    pass.gpu_cost = 0.004;
    GpuboxPlane *ridges = gpubox_plan_add(plan, pass);
    ridges->type = GPUBOX_U8;
    ridges->channels = request.has_directions ? 2 : 1;
    gpubox_ink_return(plan, &ink);
    return gpubox_plan_length(plan);
}

int gpubox_ridges_add_half(GpuboxPlan *plan, gboolean is_weighted, double before, double after)
{
    enum { SAMPLES = 2 * GPUBOX_FIR_LOBES };
    const double variance = 4 * after * after - before * before;
    double weights[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        weights[i] = exp(-0.5 * pow(i - (SAMPLES - 1) / 2.0, 2) / variance);
    /* Pixel j is centred between the source's 2j and 2j + 1. */
    GpuboxFir fir = {.step = 2, .first = 1 - SAMPLES / 2, .taps = SAMPLES - 1};
    gpubox_weights_by_parts(weights, SAMPLES, fir.taps / 2, fir.weights);

    const GpuboxWeighting weighting = prepare_weighting(plan, is_weighted);
    GpuboxPlane *half = gpubox_fir_add(plan, &clamped, (GpuboxFir[]){fir, fir},
                                       (int32_t[]){GPUBOX_EDGE_CLAMP, GPUBOX_EDGE_CLAMP});
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        half->size[axis] = (half->size[axis] + 1) / 2;
    gpubox_plan_pass(plan, plan->current - 1)->weigh = weighting;
    return plan->current;
}

GpuboxEdgeSearch gpubox_ridges_search(double sigma, double share)
{
    /* The operator gives 4 for a step of one level, and less once the step is smoothed. */
    const double response = 4 * erf(1 / (G_SQRT2 * MAX(sigma, 0.1)));
    return (GpuboxEdgeSearch){.share = share, .least = FAINTEST_STEP * response};
}
