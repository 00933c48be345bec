#include "filters/denoise/softness.h"

#include "filters/common/classes.h"
#include "filters/common/window.h"
#include "kernels/denoise/softness.h"
#include "plan/analysis.h"
#include "plan/content.h"

enum { RATIOS = GPUBOX_SOFTNESS_RATIOS, MAX_SITES = 1 << 20, MIN_EDGES = 16 };

/* The sharper edges are those that only the lens has blurred. */
static const double SHARP_SHARE = 0.3;
/* The variance of the steps across an edge of a sharp photograph. */
static const double SHARP_VARIANCE = 0.45;
/* The lower quartile of a normal variable's size. Detail raises it less than it does the median. */
static const double NOISE_SHARE = 0.25, NOISE_QUANTILE = 0.3186;

GPUBOX_DEFINE_OP(softness, "denoise/lucy", 4096, 0.5);

typedef struct {
    GpuboxLucyRequest request;
    GpuboxSoftnessArgs args;
} Measurement;

/* In bins, below which `share` of the counts lie; NaN if there are fewer than `least`. */
static double find_quantile(const uint32_t *counts, int bins, double share, double least)
{
    double total = 0;
    for (int i = 0; i < bins; i++)
        total += counts[i];
    if (total < least)
        return NAN;
    int bin = 0;
    for (total *= share; counts[bin] < total || counts[bin] == 0; bin++)
        total -= counts[bin];
    return bin + total / counts[bin];
}

/* To two decimals, so that what is reported gives the same picture. */
static double find_sigma(const uint32_t *counts)
{
    const double ratio = find_quantile(counts, RATIOS, SHARP_SHARE, MIN_EDGES) / RATIOS;
    const double variance = ratio > 0 ? -1 / log(ratio) - SHARP_VARIANCE : 0;
    return round(100 * MIN(sqrt(MAX(variance, 0)), GPUBOX_MOST_MEASURED_SIGMA)) / 100;
}

/* As a share of the data's range. */
static double find_noise(const uint32_t *counts)
{
    const double bin = find_quantile(counts + RATIOS, GPUBOX_SOFTNESS_RESIDUES, NOISE_SHARE, 1);
    return isnan(bin) ? 0 : sqrt(pow(2, bin / 2 - 32)) / (6 * NOISE_QUANTILE);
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

static gboolean measure(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const Measurement *m = settings;
    GpuboxSoftnessArgs args = m->args;
    uint32_t counts[GPUBOX_OP_COUNTERS] = {0};
    if (!analysis->read(analysis, 0, &args.source, error) ||
        (args.head.items > 0 && !gpubox_analysis_count(analysis, &gpubox_softness_op, &args.head,
                                                       counts, G_N_ELEMENTS(counts), error)))
        return FALSE;
    const double sigma = isnan(m->request.sigma) ? find_sigma(counts) : m->request.sigma;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    gpubox_findings_clear(analysis->findings);
    analysis->findings->text =
        g_strdup_printf("{\"sigma\": %s}", g_ascii_formatd(text, sizeof text, "%g", sigma));
    if (isnan(m->request.sigma))
        gpubox_chosen_set(&analysis->findings->chosen, "sigma", sigma);
    const GpuboxLucyTuning tuning = tune(&m->request, sigma, find_noise(counts) / args.scale);
    return gpubox_analysis_store(analysis, analysis->target, &tuning, sizeof tuning, error);
}

static int64_t count_sites(int32_t size, int32_t spacing)
{
    return gpubox_ceil_div(MAX(size - 2 * GPUBOX_SOFTNESS_REACH, 0), spacing);
}

int gpubox_softness_add(GpuboxPlan *plan, GpuboxLucyRequest request)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    Measurement m = {request,
                     {.colours = gpubox_plan_colours(plan),
                      .spacing = 1,
                      .opaque = gpubox_window_weighting(plan).opaque,
                      .scale = 1 / gpubox_plan_data_range(plan)}};
    /* An odd spacing meets every place in JPEG's blocks. */
    for (;; m.args.spacing += 2) {
        m.args.columns = (int32_t)count_sites(size[GPUBOX_X], m.args.spacing);
        m.args.head.items = m.args.columns * count_sites(size[GPUBOX_Y], m.args.spacing);
        if (m.args.head.items <= MAX_SITES)
            break;
    }
    const double share = 1.0 / m.args.spacing / m.args.spacing;
    const GpuboxAnalysisPass analysis = {.run = measure,
                                         .settings = GPUBOX_KEEP(plan, m),
                                         .inputs = {plan->current},
                                         .input_count = 1,
                                         .cpu_cost = 40 * share,
                                         .gpu_cost = 0.1 * share};
    return gpubox_plan_add_analysis(plan, &analysis, sizeof(GpuboxLucyTuning));
}
