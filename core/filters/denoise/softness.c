#include "filters/denoise/softness.h"

#include "filters/blur/gaussian_sampled.h"
#include "filters/common/classes.h"
#include "filters/common/window.h"
#include "kernels/denoise/softness.h"
#include "plan/analysis.h"
#include "plan/content.h"

enum { EDGE_SITES = 1 << 19, NOISE_SITES = 1 << 12, MIN_EDGES = 16, MAX_CELL = 4 };
G_STATIC_ASSERT(2ull * EDGE_SITES * GPUBOX_SOFTNESS_HEAVIEST <= G_MAXUINT32);

/* The inputs of the analysis. The probe is the picture, blurred once more. */
enum { PICTURE, PROBE };

/* The sharper edges are those that only the lens has blurred. */
static const double SHARP_SHARE = 0.3;
/* The variance of the steps across an edge of a sharp photograph. */
static const double SHARP_VARIANCE = 0.3;
/* The probe's blur, and the share of its variance that the thinnest strokes take. */
static const double PROBE_SIGMA = 1.5, LEAST_SHARE = 0.6;
/* An edge rises by this share of the range, and by this many times the noise. */
static const double FAINTEST_EDGE = 0.04, EDGE_OVER_NOISE = 3;
/* In white noise, 3%, 10% and 75% of the patches have less than these shares of its variance. */
static const double FLATTEST_VARIANCE = 0.265, FLAT_VARIANCE = 0.4, ROUGH_VARIANCE = 1.28;
/* The share of the range that detail makes of the coarse grain, even where there is no noise. */
static const double FLAT_DETAIL = 0.004;
/* What has risen from the fine grain to the coarse goes on rising, to a scale that detail hides. */
static const double GRAIN_RISE = 1.3;
/* Beyond this, what makes patches differ is detail. */
static const double MOST_UNEVENNESS = 2.2;
/* About what rounding to 8 bits adds. Patches below it differ by detail too. */
static const double FAINTEST_NOISE = 0.001;

GPUBOX_DEFINE_OP(softness, "denoise/lucy", 512, 0.5);

typedef struct {
    GpuboxLucyRequest request;
    GpuboxSoftnessArgs args;
} Measurement;

/* In bins, below which `share` of the counts lie; NaN if there are none. */
static double find_quantile(const uint32_t *counts, int bins, double share)
{
    double total = 0;
    for (int i = 0; i < bins; i++)
        total += counts[i];
    if (total == 0)
        return NAN;
    int bin = 0;
    for (total *= share; counts[bin] < total || counts[bin] == 0; bin++)
        total -= counts[bin];
    return bin + total / counts[bin];
}

static int64_t count_sites(int32_t size, int32_t span, int32_t spacing)
{
    return MAX(size - span + 1, 0) / spacing;
}

/* Runs the op on at most `most` squares of this span. */
static gboolean count(GpuboxAnalysis *analysis, GpuboxSoftnessArgs args, int32_t span, int64_t most,
                      uint32_t *counts, GError **error)
{
    /* An odd spacing meets every place in JPEG's blocks. */
    for (args.spacing = 1;; args.spacing += 2) {
        args.columns = (int32_t)count_sites(args.source.x.size, span, args.spacing);
        args.head.items = args.columns * count_sites(args.source.y.size, span, args.spacing);
        if (args.head.items <= most)
            break;
    }
    return args.head.items == 0 || gpubox_analysis_count(analysis, &gpubox_softness_op, &args.head,
                                                         counts, GPUBOX_OP_COUNTERS, error);
}

/* As patches from three parts of their range show it, in shares of the data's range. */
typedef struct {
    double flattest, flat, rough;
} Noise;

static double find_variance(const uint32_t *counts, double share)
{
    const double bin = find_quantile(counts, GPUBOX_OP_COUNTERS, share);
    return isnan(bin) ? 0 : pow(2, bin / 4 - GPUBOX_SOFTNESS_OCTAVES);
}

static gboolean find_noise(GpuboxAnalysis *analysis, GpuboxSoftnessArgs args, int32_t cell,
                           Noise *noise, GError **error)
{
    uint32_t counts[GPUBOX_OP_COUNTERS] = {0};
    args.cell = cell;
    if (!count(analysis, args, GPUBOX_SOFTNESS_CELLS * cell, NOISE_SITES, counts, error))
        return FALSE;
    *noise = (Noise){sqrt(find_variance(counts, 0.03) / FLATTEST_VARIANCE),
                     sqrt(find_variance(counts, 0.1) / FLAT_VARIANCE),
                     sqrt(find_variance(counts, 0.75) / ROUGH_VARIANCE)};
    return TRUE;
}

/* Cameras and JPEG smooth the finest noise, and leave the coarser grain that undoing a blur would
 * raise. Detail hides that in all but the flattest patches, so the fine noise tells how much more
 * of it the others have.
 *
 * One figure has to hold back the noise where it is worst. A camera's differs with brightness and
 * colour, and comes in specks, so the less even it is, the further that lies above the rest. */
static double join_noise(Noise fine, Noise coarse)
{
    const double unevenness = MAX(fine.rough / MAX(fine.flattest, FAINTEST_NOISE), 1);
    const double seen = MIN(coarse.rough, coarse.flattest * unevenness);
    const double grain = sqrt(MAX(seen * seen - FLAT_DETAIL * FLAT_DETAIL, 0));
    const double level = fine.rough + GRAIN_RISE * MAX(grain - fine.rough, 0);
    return level * pow(MIN(unevenness, MOST_UNEVENNESS), 2);
}

/* The variance of the steps across the sharper edges of an input; NaN if it has too few. */
static gboolean find_spread(GpuboxAnalysis *analysis, GpuboxSoftnessArgs args, int input,
                            double *spread, GError **error)
{
    uint32_t counts[GPUBOX_OP_COUNTERS] = {0};
    if (!analysis->read(analysis, input, &args.source, error) ||
        !count(analysis, args, GPUBOX_SOFTNESS_SPAN, EDGE_SITES, counts, error))
        return FALSE;
    const double width =
        find_quantile(counts, GPUBOX_SOFTNESS_WIDTHS, SHARP_SHARE) / GPUBOX_SOFTNESS_PER_PIXEL;
    *spread = counts[GPUBOX_SOFTNESS_WIDTHS] >= MIN_EDGES ? width * width : NAN;
    return TRUE;
}

/* A blur adds all of its variance to a lone edge's, but little more than half to those of thin
 * strokes, whose sides cancel. A known blur on top shows what share this picture's edges take.
 *
 * Sigma has two decimals, so that what is reported gives the same picture. */
static gboolean find_sigma(GpuboxAnalysis *analysis, GpuboxSoftnessArgs args, double noise,
                           double *sigma, GError **error)
{
    double own = NAN, probed = NAN;
    args.faintest = (float)MAX(FAINTEST_EDGE, EDGE_OVER_NOISE * noise);
    if (!find_spread(analysis, args, PICTURE, &own, error) ||
        !find_spread(analysis, args, PROBE, &probed, error))
        return FALSE;
    const double rise = (probed - own) / (PROBE_SIGMA * PROBE_SIGMA);
    const double share = isnan(rise) ? 1 : CLAMP(rise, LEAST_SHARE, 1);
    const double variance = own / share - SHARP_VARIANCE;
    *sigma = variance > 0 ? round(100 * MIN(sqrt(variance), GPUBOX_MOST_MEASURED_SIGMA)) / 100 : 0;
    return TRUE;
}

int32_t gpubox_lucy_radius(double sigma)
{
    return (int32_t)ceil(3.3 * sigma);
}

/* The share of white noise's variance that a blur along one axis leaves. */
static double noise_gain(double sigma)
{
    return MIN(1, 1 / (2 * sqrt(G_PI) * MAX(sigma, 1e-3)));
}

static GpuboxLucyTuning tune(const GpuboxLucyRequest *request, double sigma, double noise)
{
    GpuboxLucyTuning tuning = {.radius = MIN(gpubox_lucy_radius(sigma), GPUBOX_LUCY_MAX_RADIUS)};
    double total = 1, bell[GPUBOX_LUCY_MAX_RADIUS + 1] = {0};
    for (int j = 1; j <= tuning.radius; j++)
        total += 2 * (bell[j] = exp(-0.5 * j * j / (sigma * sigma)));
    for (int j = 1; j <= tuning.radius; j++)
        tuning.weights[j] = (float)(bell[j] / total);
    const double doubt =
        pow(request->damping * noise * noise_gain(sigma), 2) * noise_gain(request->sigma_z);
    tuning.doubt = doubt > 0 ? (float)CLAMP(doubt, 1e-30, 1e30) : 0;
    return tuning;
}

typedef struct {
    double sigma, noise;
} Outcome;

static gboolean find_both(GpuboxAnalysis *analysis, const Measurement *m, Outcome *outcome,
                          GError **error)
{
    GpuboxSoftnessArgs args = m->args;
    double sigma = m->request.sigma;
    Noise fine, coarse;
    if (!analysis->read(analysis, PICTURE, &args.source, error) ||
        !find_noise(analysis, args, 1, &fine, error) ||
        (isnan(sigma) && !find_sigma(analysis, args, fine.flat, &sigma, error)))
        return FALSE;
    const int32_t cell = (int32_t)CLAMP(round(2 * sigma), 2, MAX_CELL);
    if (!find_noise(analysis, args, cell, &coarse, error))
        return FALSE;
    *outcome = (Outcome){sigma, join_noise(fine, coarse) / args.scale};
    return TRUE;
}

static gboolean measure(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const Measurement *m = settings;
    Outcome outcome = {0};
    if (!gpubox_analysis_recall(analysis, &outcome, sizeof outcome)) {
        if (!find_both(analysis, m, &outcome, error))
            return FALSE;
        gpubox_analysis_remember(analysis, &outcome, sizeof outcome);
    }
    const double sigma = outcome.sigma;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    gpubox_findings_clear(analysis->findings);
    analysis->findings->text =
        g_strdup_printf("{\"sigma\": %s}", g_ascii_formatd(text, sizeof text, "%g", sigma));
    if (isnan(m->request.sigma))
        gpubox_chosen_set(&analysis->findings->chosen, "sigma", sigma);
    const GpuboxLucyTuning tuning = tune(&m->request, sigma, outcome.noise);
    return gpubox_analysis_store(analysis, analysis->target, &tuning, sizeof tuning, error);
}

/* It has the picture's type, since it is kept whole. The current plane stays. */
static int add_probe(GpuboxPlan *plan)
{
    const int picture = plan->current;
    const int first = gpubox_average_begin(plan, FALSE);
    gpubox_blur_add(plan, NULL, (double[]){PROBE_SIGMA, PROBE_SIGMA}, GPUBOX_BLUR_FULL);
    gpubox_average_end(plan, FALSE, first);
    const int probe = plan->current;
    gpubox_plan_plane(plan, probe)->type = gpubox_plan_plane(plan, picture)->type;
    plan->current = picture;
    return probe;
}

int gpubox_softness_add(GpuboxPlan *plan, GpuboxLucyRequest request)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    const Measurement m = {request,
                           {.colours = gpubox_plan_colours(plan),
                            .opaque = gpubox_window_weighting(plan).opaque,
                            .scale = 1 / gpubox_plan_data_range(plan)}};
    const double share = MIN(1, (double)EDGE_SITES / size[GPUBOX_X] / size[GPUBOX_Y]);
    GpuboxAnalysisPass analysis = {.run = measure,
                                   .settings = GPUBOX_KEEP(plan, m),
                                   .inputs = {plan->current},
                                   .input_count = 1,
                                   .cpu_cost = 40 * share,
                                   .gpu_cost = 0.1 * share};
    if (isnan(request.sigma)) {
        analysis.inputs[analysis.input_count++] = add_probe(plan);
        analysis.cpu_cost *= 2;
        analysis.gpu_cost *= 2;
    }
    return gpubox_plan_add_analysis(plan, &analysis, sizeof(GpuboxLucyTuning));
}
