#include "filters/edges/hysteresis.h"

#include "filters/common/classes.h"
#include "kernels/edges/hysteresis.h"

GPUBOX_DEFINE_OP(lit_pixels, "edges/hysteresis", 8192, 1);
GPUBOX_DEFINE_OP(outline, "edges/hysteresis", 8192, 0.02);
GPUBOX_DEFINE_OP(strengths, "edges/hysteresis", 8192, 0.3);
GPUBOX_DEFINE_OP(classify, "edges/hysteresis", 8192, 0.1);
GPUBOX_DEFINE_OP(seed, "edges/hysteresis", 8192, 0.3);
GPUBOX_DEFINE_OP(link, "edges/hysteresis", 8192, 1);
GPUBOX_DEFINE_OP(resolve, "edges/hysteresis", 8192, 0.5);

/* In smoothed noise, two pixels in seven lie on a ridge, so the ridge that one pixel in seven
 * exceeds is the noise's median. A clean picture has too few ridges to reach it. */
static const double NOISE_SHARE = 1.0 / 7;
/* Noise all but never reaches this multiple of its median. */
static const double NOISE_MARGIN = 3.0;
/* A picture that is all edges, such as a chessboard, must not pass for noise. Its strongest edge is
 * less than the second times the median, and noise's is more. */
static const double MOST_SHARE = 0.7, EVEN_EDGES = 1.7;
/* The "strongest" edge has to be this long, as a share of the picture's side: a speck is not it. */
static const double STRONGEST_LENGTH = 0.25;
/* Canny recommends a high threshold of two to three times the low one. */
static const double LOW_SHARE = 0.45;

size_t gpubox_edges_mask_bytes(const GpuboxPlane *plane)
{
    const GpuboxMask mask = gpubox_mask(NULL, plane->size[GPUBOX_X], plane->size[GPUBOX_Y]);
    return gpubox_mask_words(&mask) * sizeof *mask.words;
}

void gpubox_edges_claim(GpuboxEdgeSearch *search, GpuboxAnalysisPass *pass,
                        const GpuboxPlane *plane)
{
    const size_t bytes = gpubox_edges_mask_bytes(plane);
    search->weak = gpubox_analysis_claim(pass, bytes);
    search->parents = gpubox_analysis_claim(pass, bytes * GPUBOX_RUNS_PER_WORD + sizeof(uint32_t));
    gpubox_analysis_share(pass, search->weak);
}

/* The magnitude that `count` ridge pixels reach, or 0 if there are fewer. */
static double magnitude_at_rank(const uint32_t *histogram, double count)
{
    for (int strength = GPUBOX_RIDGE_MAX; strength > 0; strength--) {
        if ((count -= histogram[strength]) <= 0)
            return pow(2, (strength - GPUBOX_RIDGE_UNIT) / 8.0);
    }
    return 0;
}

static uint32_t strength_of(double magnitude)
{
    return (uint32_t)CLAMP(round(8 * log2(magnitude)) + GPUBOX_RIDGE_UNIT, 1, GPUBOX_RIDGE_MAX);
}

static gboolean choose_thresholds(GpuboxAnalysis *analysis, const GpuboxEdgeSearch *search,
                                  GpuboxHysteresisArgs *args, GError **error)
{
    uint32_t histogram[GPUBOX_RIDGE_MAX + 1];
    if (!gpubox_analysis_count(analysis, &gpubox_strengths_op, &args->head, histogram,
                               G_N_ELEMENTS(histogram), error))
        return FALSE;
    const double pixels =
        fmax((1 - search->erased_share) * args->edges.width * args->edges.height, 1);
    const double strongest = magnitude_at_rank(histogram, STRONGEST_LENGTH * sqrt(pixels));
    const double noise = magnitude_at_rank(histogram, NOISE_SHARE * pixels);
    double high = strongest < EVEN_EDGES * noise ? MOST_SHARE * strongest : NOISE_MARGIN * noise;
    high = fmax(high, fmax(search->share * strongest, search->least));
    gpubox_chosen_set(&analysis->findings->chosen, "low", LOW_SHARE * high);
    gpubox_chosen_set(&analysis->findings->chosen, "high", high);
    args->low = strength_of(LOW_SHARE * high);
    args->high = strength_of(high);
    return TRUE;
}

gboolean gpubox_edges_find(GpuboxAnalysis *analysis, const GpuboxEdgeSearch *search,
                           const GpuboxSource *ridges, GpuboxMask edges, GError **error)
{
    GpuboxHysteresisArgs args = {
        .head.items = gpubox_mask_words(&edges),
        .ridges = *ridges,
        .weak = gpubox_mask(gpubox_analysis_at(analysis, search->weak), edges.width, edges.height),
        .edges = edges,
        .parents = gpubox_analysis_at(analysis, search->parents),
        .low = GPUBOX_RIDGE_WEAK,
        .high = GPUBOX_RIDGE_STRONG,
    };
    return (search->has_thresholds || choose_thresholds(analysis, search, &args, error)) &&
           gpubox_analysis_operate(analysis, &gpubox_classify_op, &args.head, error) &&
           gpubox_analysis_operate(analysis, &gpubox_seed_op, &args.head, error) &&
           gpubox_analysis_operate(analysis, &gpubox_link_op, &args.head, error) &&
           gpubox_analysis_operate(analysis, &gpubox_resolve_op, &args.head, error);
}

gboolean gpubox_edges_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    GpuboxSource ridges;
    return analysis->read(analysis, 0, &ridges, error) &&
           gpubox_edges_find(analysis, settings, &ridges,
                             gpubox_mask(analysis->target, ridges.x.size, ridges.y.size), error);
}
