#include "filters/register/retry.h"

#include "filters/register/motion.h"

enum { LONGEST_SIDE = 640, SHORTEST_SIDE = 64, FINE_LEVELS = 2 };

static const double POOR_MISFIT = 0.1;
/* Things look this many times larger when no field has squeezed them. */
static const double AS_MUCH = 1.5;
/* A field may lose this many matched pixels for each one that has no partner, since some match by
 * chance. It may lose none to the first small share: those marks can cover all of a small thing. */
static const double MOST_LOST = 0.03, SMALL_SHARE = 0.025;
/* Demons follows a motion that moves no corner by this share of the longer side. */
static const double FOLLOWED = 0.02;
/* Fewer marks are specks. With more, the pictures are too unlike to say what is in only one. */
static const double LEAST_SHARE = 0.002, MOST_SHARE = 0.6;

int gpubox_retry_choose_level(const GpuboxPyramid *pyramid)
{
    for (int level = 0; level < pyramid->count; level++) {
        const GpuboxGrid *grid = &pyramid->levels[level].grid;
        if (grid->axes > 2 || MIN(grid->size[0], grid->size[1]) < SHORTEST_SIDE)
            break;
        if (MAX(grid->size[0], grid->size[1]) <= LONGEST_SIDE)
            return level;
    }
    return -1;
}

typedef struct {
    const GpuboxRetry *retry;
    GpuboxCrew crew;
    GpuboxPairing pair;
    uint8_t *marks, *other; /* of the last field, and of one to compare it with */
    size_t pixels;
} Judge;

static GpuboxGray *fetch_picture(const Judge *judge, int picture)
{
    const GpuboxLevel *level = &judge->retry->pyramid->levels[judge->retry->level];
    GpuboxAnalysis *analysis = judge->retry->flow->analysis;
    g_autofree GpuboxGray *gray =
        gpubox_gray_new(&judge->crew, level->grid.size[0], level->grid.size[1]);
    return gray && gpubox_analysis_fetch(analysis, gray->at,
                                         gpubox_analysis_at(analysis, level->pictures[picture]),
                                         judge->pixels * sizeof(float), judge->crew.error)
               ? g_steal_pointer(&gray)
               : NULL;
}

static gboolean descend_and_judge(const Judge *judge, GpuboxVerdict *verdict)
{
    const GpuboxRetry *retry = judge->retry;
    GError **error = judge->crew.error;
    return retry->descend(retry->data, error) &&
           gpubox_analysis_fetch(retry->flow->analysis, (float *)judge->pair.field,
                                 retry->flow->field, 2 * judge->pixels * sizeof(float), error) &&
           gpubox_misfit_judge(&judge->crew, &judge->pair, judge->marks, verdict);
}

static void set_start(Judge *judge, gboolean moves, GpuboxMatrix matrix)
{
    const GpuboxMatrix enlarge = gpubox_motion_from_level(judge->retry->level);
    judge->pair.matrix = matrix;
    judge->retry->amendment->moves = moves;
    judge->retry->amendment->start =
        gpubox_matrix_chain(gpubox_matrix_chain(gpubox_matrix_invert(enlarge), matrix), enlarge);
}

static gboolean hide_marks(const Judge *judge)
{
    const GpuboxRetry *retry = judge->retry;
    retry->amendment->hide = (GpuboxDemonsHide){.marks = retry->marks,
                                                .columns = judge->pair.fixed->width,
                                                .shift = retry->level,
                                                .bits = GPUBOX_MARK_ALONE};
    return gpubox_analysis_store(retry->flow->analysis, retry->marks, judge->marks, judge->pixels,
                                 judge->crew.error);
}

/* Whether the second field has let go of something that the first had in place, such as a thing
 * that moved over its background. */
static gboolean loses_matches(const Judge *judge, const uint8_t *first, const uint8_t *second)
{
    double lost = 0, alone = 0;
    for (size_t i = 0; i < judge->pixels; i++) {
        lost += first[i] & GPUBOX_MARK_MATCHED && second[i] & GPUBOX_MARK_DIFFERENT;
        alone += (second[i] & GPUBOX_MARK_ALONE) != 0;
    }
    return lost > MOST_LOST * MAX(alone - SMALL_SHARE * (double)judge->pixels, 0);
}

/* On a filled form, the coarse levels see little but the writing. So they are left out if the start
 * alone explains about as much as the field did. The judge keeps its marks otherwise. */
static gboolean try_start_alone(Judge *judge, GpuboxMatrix start, double share, gboolean *suffices)
{
    const GpuboxPairing pair = {judge->pair.fixed, judge->pair.moving, NULL, start};
    GpuboxVerdict verdict;
    if (!gpubox_misfit_judge(&judge->crew, &pair, judge->other, &verdict))
        return FALSE;
    *suffices = verdict.share > LEAST_SHARE && verdict.share < MIN(AS_MUCH * share, MOST_SHARE) &&
                verdict.other_misfit < POOR_MISFIT &&
                !loses_matches(judge, judge->marks, judge->other);
    if (!*suffices)
        return TRUE;
    const GpuboxRetry *retry = judge->retry;
    memcpy(judge->marks, judge->other, judge->pixels);
    set_start(judge, TRUE, start);
    retry->amendment->skipped = MAX(retry->pyramid->count - retry->level - FINE_LEVELS, 0);
    return hide_marks(judge) && retry->descend(retry->data, judge->crew.error);
}

static gboolean try_start(Judge *judge, GpuboxMatrix start, GpuboxVerdict *verdict)
{
    const double before = verdict->misfit;
    set_start(judge, TRUE, start);
    if (!descend_and_judge(judge, verdict))
        return FALSE;
    if (verdict->misfit < before)
        return TRUE;
    set_start(judge, FALSE, GPUBOX_IDENTITY);
    return descend_and_judge(judge, verdict);
}

/* The first field squeezes what has no partner, so its marks are too small. Those of the second
 * have its true shape. */
static gboolean try_marks(const Judge *judge, GpuboxVerdict verdict)
{
    const GpuboxRetry *retry = judge->retry;
    if (verdict.share <= LEAST_SHARE || verdict.share >= MOST_SHARE)
        return TRUE;
    memcpy(judge->other, judge->marks, judge->pixels);
    if (!hide_marks(judge) || !descend_and_judge(judge, &verdict))
        return FALSE;
    if (loses_matches(judge, judge->other, judge->marks))
        retry->amendment->hide.marks = NULL;
    else if (!hide_marks(judge))
        return FALSE;
    return retry->descend(retry->data, judge->crew.error);
}

gboolean gpubox_retry_run(const GpuboxRetry *retry, GError **error)
{
    GpuboxAnalysis *analysis = retry->flow->analysis;
    Judge judge = {retry, gpubox_analysis_crew(analysis, error),
                   .pixels = gpubox_grid_points(&retry->pyramid->levels[retry->level].grid)};
    g_autofree GpuboxGray *fixed = fetch_picture(&judge, GPUBOX_FIXED);
    g_autofree GpuboxGray *moving = fixed ? fetch_picture(&judge, GPUBOX_MOVING) : NULL;
    g_autofree float *field =
        moving ? gpubox_allocate_zeros(2 * judge.pixels, sizeof *field, error) : NULL;
    g_autofree uint8_t *marks = field ? gpubox_allocate_zeros(judge.pixels, 2, error) : NULL;
    judge.pair = (GpuboxPairing){fixed, moving, field, GPUBOX_IDENTITY};
    judge.marks = marks;
    judge.other = marks ? marks + judge.pixels : NULL;

    GpuboxVerdict verdict = {0};
    if (!marks || !descend_and_judge(&judge, &verdict))
        return FALSE;
    if (verdict.misfit <= POOR_MISFIT && verdict.share <= LEAST_SHARE)
        return TRUE;
    GpuboxMatrix start;
    double reach = NAN;
    gboolean suffices = FALSE;
    if (!gpubox_misfit_find_start(&judge.crew, &judge.pair, &start, &reach) ||
        (reach > FOLLOWED && !try_start(&judge, start, &verdict)) ||
        (!isnan(reach) && !try_start_alone(&judge, start, verdict.share, &suffices)))
        return FALSE;
    return suffices || try_marks(&judge, verdict);
}
