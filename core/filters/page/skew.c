/* Seen along its lines, a page's edges bunch into sharp bands. Each row of an accumulator is such
 * a view, so the skew is the angle whose row changes most abruptly. */
#include "filters/page/skew.h"

#include "base/hypot.h"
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
/* If that leaves no clear angle, the text may lie in the margins, which then shrink by this factor.
 */
enum { NARROWER = 4 };
/* A peak of the second sweep that is less than this times its ends is blunt. The first sweep then
 * decides, over so many steps to each side. */
static const double BLUNT = 1.2;
enum { BLUNT_REACH = 3 };
/* Added to every score, so that a few specks which happen to line up inspire no confidence. */
static const double DOUBT = 20;
/* What every angle scores is taken off, up to this much: it would drown a few words. */
static const double MOST_FLOOR = 150;
/* A horizon is a narrow peak too, so that alone gives this much less confidence. */
static const double PROMINENCE_DOUBT = 0.35;

/* A lone line of text scores little, but is clear from its shape: this many times as long as it is
 * high gives no confidence, and twice that gives a half. */
static const double STUBBY = 2.5;
/* Below this share of edge pixels, the margin may cut through all the text that there is. */
static const double SPARSE = 0.005;

/* A page lies sideways if that scores this many times as well. */
static const double SIDEWAYS = 2;
/* A halftone's screen lies at about 45 degrees, and scores about as well a quarter turn away. */
static const double SCREEN_SKEW = 30, SCREEN_RATIO = 0.3;

/* These count the edge pixels in each row and in each column. */
static const GpuboxSweep ROWS = {.first = 90, .angles = 1, .rho_step = 1},
                         COLUMNS = {.angles = 1, .rho_step = 1};

gboolean gpubox_skew_claim(GpuboxSkewAnalysis *settings, GpuboxAnalysisPass *pass,
                           const GpuboxPlane *plane, GError **error)
{
    const int32_t width = plane->size[GPUBOX_X], height = plane->size[GPUBOX_Y];
    settings->coarse = (GpuboxSweep){.first = 90 - GPUBOX_MAX_SKEW,
                                     .step = COARSE_STEP,
                                     .angles = (int32_t)round(180 / COARSE_STEP),
                                     .rho_step = MAX(gpubox_hypot(width, height) / COARSE_CELLS, 1),
                                     .jitter = TRUE,
                                     .sides = (int32_t)(width * MARGIN_SHARE),
                                     .top = (int32_t)(height * MARGIN_SHARE),
                                     .bottom = (int32_t)(height * MARGIN_SHARE)};
    settings->fine = settings->coarse;
    settings->fine.step = FINE_STEP;
    settings->fine.angles = (int32_t)round(2 * FINE_REACH / FINE_STEP) + 1;
    settings->fine.rho_step = MAX(gpubox_hypot(width, height) / FINE_CELLS, 1);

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

/* Widens the margins at both ends of `length` counts past any border. */
static void avoid_border(const uint32_t *first, int32_t length, int32_t across, int32_t *start,
                         int32_t *end)
{
    const uint32_t *last = first + length - 1;
    /* A border's edge wanders over a few rows. */
    for (int32_t i = 0; i + 3 < BORDER_SHARE * length; i++) {
        if (first[i] + first[i + 1] + first[i + 2] > BORDER_LENGTH * across)
            *start = MAX(*start, i + 3);
        if (last[-i] + last[-i - 1] + last[-i - 2] > BORDER_LENGTH * across)
            *end = MAX(*end, i + 3);
    }
}

static gboolean avoid_borders(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s,
                              GpuboxMask edges, GpuboxSweep *sweep, GError **error)
{
    GpuboxCounts votes;
    g_autofree uint32_t *rows = fetch_votes(analysis, s, &ROWS, edges, &votes, error);
    g_autofree uint32_t *columns =
        rows ? fetch_votes(analysis, s, &COLUMNS, edges, &votes, error) : NULL;
    if (!columns)
        return FALSE;
    const int64_t origin = gpubox_sweep_origin(&ROWS, edges.width);
    avoid_border(rows + origin, edges.height, edges.width, &sweep->top, &sweep->bottom);
    avoid_border(columns + origin, edges.width, edges.height, &sweep->sides, &sweep->sides);
    return TRUE;
}

/* How many cells of a row hold all but the outermost of its votes. */
static int32_t measure_spread(const uint32_t *row, int32_t count, double *total)
{
    static const double OUTERMOST = 0.02;
    double sum = 0;
    int32_t spread = 0;
    *total = 0;
    for (int32_t i = 0; i < count; i++)
        *total += row[i];
    for (int32_t i = 0; i < count; i++) {
        spread += sum < (1 - OUTERMOST) * *total && sum + row[i] >= OUTERMOST * *total;
        sum += row[i];
    }
    return spread;
}

typedef struct {
    double angle, confidence;
    gboolean is_sparse;
} Reading;

/* Looks along the angle that was found and across it. */
static gboolean judge_shape(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s,
                            GpuboxSweep sweep, GpuboxMask edges, Reading *reading, GError **error)
{
    GpuboxCounts votes;
    sweep.step = sweep.first < 135 ? 90 : -90;
    sweep.angles = 2;
    g_autofree uint32_t *cells = fetch_votes(analysis, s, &sweep, edges, &votes, error);
    if (!cells)
        return FALSE;
    double total = 0;
    const int32_t height = measure_spread(cells, votes.width, &total),
                  length = measure_spread(cells + votes.width, votes.width, &total);
    reading->is_sparse = total < SPARSE * edges.width * edges.height;
    if (reading->is_sparse && reading->confidence > 0 && length > 0)
        reading->confidence = MAX(reading->confidence, 1 - STUBBY * height / length);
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

/* On paper, from -45 to 45 degrees. Lines are upright at a skew of 0, and sideways at 90. */
static double true_skew(const GpuboxSkewAnalysis *s, double skew)
{
    const double radians = skew * (G_PI / 180);
    return remainder(
        s->aspect == 1 ? skew : atan2(s->aspect * sin(radians), cos(radians)) * (180 / G_PI), 90);
}

static gboolean is_in_lobe(int32_t index, int32_t peak)
{
    return fabs(remainder((index - peak) * COARSE_STEP, 90)) <= LOBE;
}

/* The first half of the sweep is for upright pages, and the second for those that lie sideways. */
static int32_t find_best(const GpuboxSkewAnalysis *s, const double *scores)
{
    const int32_t half = s->coarse.angles / 2;
    int32_t best[] = {half / 2, half + half / 2};
    for (int32_t i = 0; i < s->coarse.angles; i++) {
        if (fabs(true_skew(s, skew_at(&s->coarse, i))) < s->max_angle + COARSE_STEP &&
            scores[i] > scores[best[i >= half]])
            best[i >= half] = i;
    }
    return best[scores[best[1]] > SIDEWAYS * scores[best[0]]];
}

static gboolean is_blunt(const double *scores, int32_t count)
{
    double most = 0;
    for (int32_t i = 0; i < count; i++)
        most = MAX(most, scores[i]);
    return most < BLUNT * MAX(scores[0], scores[count - 1]);
}

/* What an angle scores above the median of those within twice its lobe. */
static double prominence_of(const double *scores, int32_t count, int32_t index)
{
    enum { REACH = 10, STRIDE = 4 };
    float near[2 * REACH + 1];
    for (int i = -REACH; i <= REACH; i++)
        near[i + REACH] = (float)scores[gpubox_modulo(index + i * STRIDE, count)];
    return scores[index] - gpubox_floats_quantile(near, G_N_ELEMENTS(near), 0.5);
}

/* The stems of large letters score well over a broad range of angles, which may outweigh a few
 * lines of them. The lines still make the only narrow peak. */
static double judge_prominence(const double *scores, int32_t count, int32_t best)
{
    double rival = DOUBT;
    for (int32_t i = 0; i < count; i++)
        rival = is_in_lobe(i, best) ? rival : MAX(rival, prominence_of(scores, count, i));
    return 1 - rival / MAX(prominence_of(scores, count, best), rival);
}

static gboolean measure(GpuboxAnalysis *analysis, const GpuboxSkewAnalysis *s, GpuboxMask edges,
                        int narrowing, Reading *reading, GError **error)
{
    GpuboxSweep sweep = s->coarse;
    sweep.sides /= narrowing, sweep.top /= narrowing, sweep.bottom /= narrowing;
    if (!avoid_borders(analysis, s, edges, &sweep, error))
        return FALSE;
    g_autofree double *coarse = score_angles(analysis, s, &sweep, edges, error);
    if (!coarse)
        return FALSE;
    int32_t best = find_best(s, coarse);
    const int32_t half = sweep.angles / 2;
    if (fabs(true_skew(s, skew_at(&sweep, best))) > SCREEN_SKEW &&
        coarse[best < half ? best + half : best - half] > SCREEN_RATIO * coarse[best]) {
        for (int32_t i = 0; i < sweep.angles; i++)
            coarse[i] = is_in_lobe(i, best) ? DOUBT : coarse[i];
        best = find_best(s, coarse);
    }
    /* A quarter turn away lie the same page's columns. */
    const double found = true_skew(s, skew_at(&sweep, best));
    double rival = 0;
    for (int32_t i = 0; i < sweep.angles; i++) {
        if (fabs(remainder(true_skew(s, skew_at(&sweep, i)) - found, 90)) > LOBE)
            rival = MAX(rival, coarse[i]);
    }
    double lowest = MOST_FLOOR;
    for (int32_t i = 0; i < sweep.angles; i++)
        lowest = MIN(lowest, coarse[i] - DOUBT);
    reading->confidence = MAX(1 - (rival - lowest) / (coarse[best] - lowest), 0);
    /* Walls and trees stand upright in any photograph, so a sideways page must be clearer. */
    if (best >= half)
        reading->confidence *= reading->confidence;
    else
        reading->confidence = MAX(reading->confidence,
                                  judge_prominence(coarse, sweep.angles, best) - PROMINENCE_DOUBT);
    reading->angle = 0;
    sweep.first = 90 + skew_at(&s->coarse, best);
    if (!judge_shape(analysis, s, sweep, edges, reading, error))
        return FALSE;
    if (reading->confidence == 0)
        return TRUE;

    sweep.step = s->fine.step;
    sweep.angles = s->fine.angles;
    sweep.rho_step = s->fine.rho_step;
    sweep.first -= FINE_REACH;
    g_autofree double *fine = score_angles(analysis, s, &sweep, edges, error);
    if (!fine)
        return FALSE;
    double skew = skew_at(&sweep, find_centre(fine, sweep.angles));
    /* Handwriting has no sharp peak, and the rows of pixels then make one of their own. */
    if (fabs(remainder(skew, 90)) < FINE_STEP && is_blunt(fine, sweep.angles) &&
        best >= BLUNT_REACH && best + BLUNT_REACH < s->coarse.angles)
        skew =
            skew_at(&s->coarse, best - BLUNT_REACH +
                                    find_centre(coarse + best - BLUNT_REACH, 2 * BLUNT_REACH + 1));
    /* At 45 degrees, the lines should end up as they would at a little less. */
    reading->angle = found + remainder(true_skew(s, skew) - found, 90);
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

static GpuboxMatrix turn_about_centre(double degrees, double aspect, int32_t width, int32_t height)
{
    const double x = (width - 1) / 2.0, y = (height - 1) / 2.0;
    const GpuboxMatrix to_paper = gpubox_matrix_scaling(1, aspect, -x, -y * aspect);
    return gpubox_matrix_chain(gpubox_matrix_chain(to_paper, gpubox_matrix_turning(degrees)),
                               gpubox_matrix_scaling(1, 1 / aspect, x, y));
}

gboolean gpubox_skew_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxSkewAnalysis *s = settings;
    GpuboxSource ridges;
    if (!analysis->read(analysis, 0, &ridges, error))
        return FALSE;
    const GpuboxMask edges =
        gpubox_mask(gpubox_analysis_at(analysis, s->edges), ridges.x.size, ridges.y.size);
    Reading inner = {0}, outer = {0};
    if (!gpubox_edges_find(analysis, &s->search, &ridges, edges, error) ||
        !measure(analysis, s, edges, 1, &inner, error) ||
        ((inner.confidence < s->min_confidence || inner.is_sparse) &&
         !measure(analysis, s, edges, NARROWER, &outer, error)))
        return FALSE;
    const Reading reading =
        outer.confidence >= s->min_confidence || inner.confidence < s->min_confidence ? outer
                                                                                      : inner;

    /* What is reported is what decides, and what is applied. */
    const double angle = gpubox_records_round(reading.angle);
    const double confidence = gpubox_records_round(reading.confidence);
    const gboolean rotated = confidence >= s->min_confidence && angle != 0 &&
                             fabs(angle) >= s->min_angle &&
                             fabs(angle) <= s->max_angle + COARSE_STEP / 2;
    gpubox_findings_clear(analysis->findings);
    analysis->findings->text = format_result(s->format, angle, confidence, rotated);

    const GpuboxMatrix turn = turn_about_centre(rotated ? angle : 0, rotated ? s->aspect : 1,
                                                ridges.x.size, ridges.y.size);
    memcpy(analysis->findings->matrix, turn.m, sizeof turn.m);
    analysis->findings->has_matrix = rotated;
    GpuboxMap map = gpubox_matrix_to_map(&turn);
    map.dropped = GPUBOX_SKEW_DROPPED;
    return gpubox_analysis_store(analysis, analysis->target, &map, sizeof map, error);
}
