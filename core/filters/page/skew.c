/* Seen along its lines, a page's edges bunch into sharp bands. Each row of an accumulator is such
 * a view, so the skew is the angle whose row changes most abruptly. */
#include "filters/page/skew.h"

#include "filters/resample/matrix.h"

/* The first sweep has this many cells to the diagonal, which still tells lines of text apart, and
 * a step that cannot miss a peak as sharp as those cells allow. */
static const double COARSE_CELLS = 800, COARSE_STEP = 0.25;
/* The second looks this far to each side of the first one's best angle. */
static const double FINE_CELLS = 3000, FINE_STEP = 0.025, FINE_REACH = 0.75;
/* Angles this near to the best, in degrees, are its own slopes and not its rivals. */
static const double LOBE = 5;
/* A scanner's black borders are straight whatever the page does. This share of each side is always
 * left out, and up to the second share if an edge runs along most of a row there. */
static const double MARGIN_SHARE = 1.0 / 16, BORDER_SHARE = 1.0 / 4, BORDER_LENGTH = 0.8;
/* Added to every score, so that a few specks which happen to line up inspire no confidence. */
static const double DOUBT = 30;

/* Counts the edge pixels in each row. */
static const GpuboxSweep ROWS = {.first = 90, .angles = 1, .rho_step = 1};

gboolean gpubox_skew_claim(GpuboxSkewAnalysis *settings, GpuboxAnalysisPass *pass,
                           const GpuboxPlane *plane, GError **error)
{
    const int32_t width = plane->size[GPUBOX_X], height = plane->size[GPUBOX_Y];
    settings->coarse =
        (GpuboxSweep){.first = 90 - GPUBOX_MAX_SKEW,
                      .step = COARSE_STEP,
                      .angles = (int32_t)round(2 * GPUBOX_MAX_SKEW / COARSE_STEP) + 1,
                      .rho_step = MAX(hypot(width, height) / COARSE_CELLS, 1),
                      .jitter = TRUE,
                      .sides = (int32_t)(width * MARGIN_SHARE),
                      .top = (int32_t)(height * MARGIN_SHARE),
                      .bottom = (int32_t)(height * MARGIN_SHARE)};
    settings->fine = settings->coarse;
    settings->fine.step = FINE_STEP;
    settings->fine.angles = (int32_t)round(2 * FINE_REACH / FINE_STEP) + 1;
    settings->fine.rho_step = MAX(hypot(width, height) / FINE_CELLS, 1);

    settings->edges = gpubox_analysis_claim(pass, gpubox_edges_mask_bytes(plane));
    gpubox_edges_claim(&settings->search, pass, plane);
    const GpuboxSweep sweeps[] = {settings->coarse, settings->fine, ROWS};
    return gpubox_accumulator_claim(&settings->accumulator, pass, plane, sweeps,
                                    G_N_ELEMENTS(sweeps), error);
}

static uint32_t *fetch_votes(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s,
                             const GpuboxSweep *sweep, GpuboxMask edges, GpuboxCounts *votes,
                             GError **error)
{
    if (!gpubox_accumulator_fill(analysis, &s->accumulator, sweep, edges, votes, error))
        return NULL;
    const size_t count = (size_t)votes->width * votes->height;
    g_autofree uint32_t *cells = gpubox_allocate_zeros(count, sizeof *cells, error);
    if (!cells ||
        !gpubox_analysis_fetch(analysis, cells, votes->cells, count * sizeof *cells, error))
        return NULL;
    return g_steal_pointer(&cells);
}

/* Widens the top and bottom margins past any border. One at the side is at no angle of the sweep.
 */
static gboolean avoid_borders(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s,
                              GpuboxMask edges, GpuboxSweep *sweep, GError **error)
{
    GpuboxCounts votes;
    g_autofree uint32_t *cells = fetch_votes(analysis, s, &ROWS, edges, &votes, error);
    if (!cells)
        return FALSE;
    const uint32_t *first = cells + gpubox_sweep_origin(&ROWS, edges.width),
                   *last = first + edges.height - 1;
    /* A border's edge wanders over a few rows. */
    for (int32_t i = 0; i + 3 < BORDER_SHARE * edges.height; i++) {
        if (first[i] + first[i + 1] + first[i + 2] > BORDER_LENGTH * edges.width)
            sweep->top = MAX(sweep->top, i + 3);
        if (last[-i] + last[-i - 1] + last[-i - 2] > BORDER_LENGTH * edges.width)
            sweep->bottom = MAX(sweep->bottom, i + 3);
    }
    return TRUE;
}

/* A score for each angle. With square roots, a line counts by its length and not by the square of
 * it, so one long rule cannot outvote the text. */
static double *score_angles(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s,
                            const GpuboxSweep *sweep, GpuboxMask edges, GError **error)
{
    GpuboxCounts votes;
    g_autofree uint32_t *cells = fetch_votes(analysis, s, sweep, edges, &votes, error);
    if (!cells)
        return NULL;

    double *scores = gpubox_allocate_zeros(votes.height, sizeof *scores, error);
    for (int32_t angle = 0; scores && angle < votes.height; angle++) {
        const uint32_t *row = cells + (size_t)angle * votes.width;
        /* Summing cells in pairs keeps the score from depending on where a line falls in one. */
        double before = 1, last = 1;
        scores[angle] = DOUBT;
        for (int32_t i = 1; i < votes.width; i++) {
            const double root = sqrt(1.0 + row[i - 1] + row[i]);
            scores[angle] += (root - before) * (root - before);
            before = last, last = root;
        }
    }
    return scores;
}

static double skew_at(const GpuboxSweep *sweep, double index)
{
    return sweep->first + index * sweep->step - 90;
}

/* The middle of the highest peak's upper half, which is steadier than its top. */
static double find_centre(const double *scores, int32_t count)
{
    int32_t best = 0;
    for (int32_t i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    const double bar = (scores[best] + MAX(scores[0], scores[count - 1])) / 2;
    double weight = 0, moment = 0;
    for (int32_t direction = -1; direction <= 1; direction += 2) {
        for (int32_t i = best + (direction > 0); i >= 0 && i < count && scores[i] > bar;
             i += direction)
            weight += scores[i] - bar, moment += (scores[i] - bar) * i;
    }
    return weight > 0 ? moment / weight : best;
}

static gboolean measure(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s, GpuboxMask edges,
                        double *angle, double *confidence, GError **error)
{
    GpuboxSweep sweep = s->coarse;
    if (!avoid_borders(analysis, s, edges, &sweep, error))
        return FALSE;
    g_autofree double *coarse = score_angles(analysis, s, &sweep, edges, error);
    if (!coarse)
        return FALSE;
    int32_t best = s->coarse.angles / 2;
    for (int32_t i = 0; i < s->coarse.angles; i++) {
        if (fabs(skew_at(&s->coarse, i)) < s->max_angle + COARSE_STEP && coarse[i] > coarse[best])
            best = i;
    }
    /* A quarter turn away lie the same page's columns. */
    double rival = 0;
    for (int32_t i = 0; i < s->coarse.angles; i++) {
        if (fabs(remainder((i - best) * COARSE_STEP, 90)) > LOBE)
            rival = MAX(rival, coarse[i]);
    }
    *confidence = MAX(1 - rival / coarse[best], 0);
    *angle = 0;
    if (*confidence == 0)
        return TRUE;

    sweep.step = s->fine.step;
    sweep.angles = s->fine.angles;
    sweep.rho_step = s->fine.rho_step;
    sweep.first = 90 + skew_at(&s->coarse, best) - FINE_REACH;
    g_autofree double *fine = score_angles(analysis, s, &sweep, edges, error);
    if (!fine)
        return FALSE;
    *angle = skew_at(&sweep, find_centre(fine, sweep.angles));
    return TRUE;
}

static char *format_result(GpuboxTextFormat format, double angle, double confidence,
                           gboolean rotated)
{
    const gboolean json = format == GPUBOX_FORMAT_JSON;
    GString *text = g_string_new(json ? "{\"angle\": " : "angle,confidence,rotated\n");
    gpubox_records_append_number(text, angle);
    g_string_append(text, json ? ", \"confidence\": " : ",");
    gpubox_records_append_number(text, confidence);
    g_string_append(text, json ? ", \"rotated\": " : ",");
    g_string_append(text, rotated ? "true" : "false");
    g_string_append(text, json ? "}" : "\n");
    return g_string_free(text, FALSE);
}

static GpuboxMatrix turn_about_centre(double degrees, int32_t width, int32_t height)
{
    const double x = (width - 1) / 2.0, y = (height - 1) / 2.0;
    return gpubox_matrix_chain(
        gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, -x, -y), gpubox_matrix_turning(degrees)),
        gpubox_matrix_scaling(1, 1, x, y));
}

gboolean gpubox_skew_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxSkewAnalysis *s = settings;
    GpuboxSource ridges;
    if (!analysis->read(analysis, 0, &ridges, error))
        return FALSE;
    const GpuboxMask edges =
        gpubox_mask(gpubox_analysis_at(analysis, s->edges), ridges.x.size, ridges.y.size);
    double angle = 0, confidence = 0;
    if (!gpubox_edges_find(analysis, &s->search, &ridges, edges, error) ||
        !measure(analysis, s, edges, &angle, &confidence, error))
        return FALSE;

    /* What is reported is what decides, and what is applied. */
    angle = gpubox_records_round(angle);
    confidence = gpubox_records_round(confidence);
    const gboolean rotated = confidence >= s->min_confidence && angle != 0 &&
                             fabs(angle) >= s->min_angle &&
                             fabs(angle) <= s->max_angle + COARSE_STEP / 2;
    gpubox_findings_clear(analysis->findings);
    analysis->findings->text = format_result(s->format, angle, confidence, rotated);

    const GpuboxMatrix turn = turn_about_centre(rotated ? angle : 0, ridges.x.size, ridges.y.size);
    memcpy(analysis->findings->matrix, turn.m, sizeof turn.m);
    analysis->findings->has_matrix = rotated;
    const GpuboxMap map = gpubox_matrix_to_map(&turn);
    return gpubox_analysis_store(analysis, analysis->target, &map, sizeof map, error);
}
