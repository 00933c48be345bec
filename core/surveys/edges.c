#include "surveys/edges.h"

#include "op_edges.h"

/* In smoothed noise, two pixels in seven lie on a ridge, so the ridge that one pixel in seven
 * exceeds is the noise's median. A clean picture has too few ridges to reach it. */
static const double NOISE_SHARE = 1.0 / 7;
/* Noise all but never reaches this multiple of its median. */
static const double NOISE_MARGIN = 3.0;
/* A picture that is all edges, such as a chessboard, must not pass for noise. */
static const double MOST_SHARE = 0.7;
/* The "strongest" edge has to be this long, as a share of the picture's side: a speck is not it. */
static const double STRONGEST_LENGTH = 0.25;
/* Canny recommends a high threshold of two to three times the low one. */
static const double LOW_SHARE = 0.45;

size_t gpubox_edges_mask_bytes(const GpuboxPlane *plane)
{
    const GpuboxMask mask = gpubox_mask(NULL, plane->size[GPUBOX_X], plane->size[GPUBOX_Y]);
    return gpubox_mask_words(&mask) * sizeof *mask.words;
}

void gpubox_edges_claim(GpuboxEdgeSearch *search, GpuboxSurveyPass *pass, const GpuboxPlane *plane)
{
    const size_t bytes = gpubox_edges_mask_bytes(plane);
    search->weak = gpubox_survey_claim(pass, bytes);
    search->parents = gpubox_survey_claim(pass, bytes * GPUBOX_RUNS_PER_WORD + sizeof(uint32_t));
    gpubox_survey_share(pass, search->weak);
}

/* The magnitude that `count` ridge pixels reach, or 0 if there are fewer. */
static double magnitude_at_rank(const uint32_t *histogram, double count)
{
    for (int strength = GPUBOX_RIDGE_MAX; strength > 0; strength--) {
        if ((count -= histogram[strength]) <= 0)
            return exp2((strength - GPUBOX_RIDGE_UNIT) / 8.0);
    }
    return 0;
}

static uint32_t strength_of(double magnitude)
{
    return (uint32_t)CLAMP(round(8 * log2(magnitude)) + GPUBOX_RIDGE_UNIT, 1, GPUBOX_RIDGE_MAX);
}

static gboolean choose_thresholds(GpuboxSurvey *survey, const GpuboxEdgeSearch *search,
                                  GpuboxHysteresisArgs *args, GError **error)
{
    uint32_t histogram[GPUBOX_RIDGE_MAX + 1];
    if (!gpubox_survey_tally(survey, GPUBOX_OP_HISTOGRAM, &args->head, histogram,
                             G_N_ELEMENTS(histogram), error))
        return FALSE;
    const double pixels = (double)args->edges.width * args->edges.height;
    const double strongest = magnitude_at_rank(histogram, STRONGEST_LENGTH * sqrt(pixels));
    const double noise = magnitude_at_rank(histogram, NOISE_SHARE * pixels);
    double high = MIN(NOISE_MARGIN * noise, MOST_SHARE * strongest);
    high = fmax(high, fmax(search->share * strongest, search->least));
    args->low = strength_of(LOW_SHARE * high);
    args->high = strength_of(high);
    return TRUE;
}

gboolean gpubox_edges_find(GpuboxSurvey *survey, const GpuboxEdgeSearch *search,
                           const GpuboxSource *ridges, GpuboxMask edges, GError **error)
{
    GpuboxHysteresisArgs args = {
        .head.items = gpubox_mask_words(&edges),
        .ridges = *ridges,
        .weak = gpubox_mask(gpubox_survey_at(survey, search->weak), edges.width, edges.height),
        .edges = edges,
        .parents = gpubox_survey_at(survey, search->parents),
        .low = GPUBOX_RIDGE_WEAK,
        .high = GPUBOX_RIDGE_STRONG,
    };
    return (search->has_thresholds || choose_thresholds(survey, search, &args, error)) &&
           gpubox_survey_operate(survey, GPUBOX_OP_THRESHOLD, &args.head, error) &&
           gpubox_survey_operate(survey, GPUBOX_OP_SEED, &args.head, error) &&
           gpubox_survey_operate(survey, GPUBOX_OP_LINK, &args.head, error) &&
           gpubox_survey_operate(survey, GPUBOX_OP_RESOLVE, &args.head, error);
}

gboolean gpubox_edges_survey(GpuboxSurvey *survey, const void *settings, GError **error)
{
    GpuboxSource ridges;
    return gpubox_survey_read(survey, 0, &ridges, error) &&
           gpubox_edges_find(survey, settings, &ridges,
                             gpubox_mask(survey->target, ridges.x.size, ridges.y.size), error);
}
