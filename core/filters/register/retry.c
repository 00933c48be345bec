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
    float *field, *earlier; /* of the last two descents */
    int earlier_iterations;
    gboolean is_older; /* the last descent was taken back */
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

static void swap_fields(Judge *judge)
{
    float *field = judge->earlier;
    judge->earlier = judge->field;
    judge->pair.field = judge->field = field;
}

static gboolean descend(Judge *judge)
{
    const GpuboxRetry *retry = judge->retry;
    swap_fields(judge);
    judge->earlier_iterations = *retry->iterations;
    judge->is_older = FALSE;
    return retry->descend(retry->data, judge->crew.error) &&
           gpubox_analysis_fetch(retry->flow->analysis, judge->field, retry->flow->field,
                                 2 * judge->pixels * sizeof(float), judge->crew.error);
}

/* The caller takes its amendment back too. */
static void take_back(Judge *judge)
{
    swap_fields(judge);
    *judge->retry->iterations = judge->earlier_iterations;
    judge->is_older = TRUE;
}

static gboolean descend_and_judge(Judge *judge, GpuboxVerdict *verdict)
{
    return descend(judge) && gpubox_misfit_judge(&judge->crew, &judge->pair, judge->marks, verdict);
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
    return hide_marks(judge) && descend(judge);
}

static gboolean try_start(Judge *judge, GpuboxMatrix start, GpuboxVerdict *verdict)
{
    const GpuboxVerdict before = *verdict;
    memcpy(judge->other, judge->marks, judge->pixels);
    set_start(judge, TRUE, start);
    if (!descend_and_judge(judge, verdict))
        return FALSE;
    if (verdict->misfit < before.misfit)
        return TRUE;
    set_start(judge, FALSE, GPUBOX_IDENTITY);
    take_back(judge);
    memcpy(judge->marks, judge->other, judge->pixels);
    *verdict = before;
    return TRUE;
}

/* The first field squeezes what has no partner, so its marks are too small. Those of the second
 * have its true shape. */
static gboolean try_marks(Judge *judge, GpuboxVerdict verdict)
{
    if (verdict.share <= LEAST_SHARE || verdict.share >= MOST_SHARE)
        return TRUE;
    memcpy(judge->other, judge->marks, judge->pixels);
    if (!hide_marks(judge) || !descend_and_judge(judge, &verdict))
        return FALSE;
    if (!loses_matches(judge, judge->other, judge->marks))
        return hide_marks(judge) && descend(judge);
    judge->retry->amendment->hide.marks = NULL;
    take_back(judge);
    return TRUE;
}

static gboolean find_best(Judge *judge)
{
    GpuboxVerdict verdict = {0};
    if (!descend_and_judge(judge, &verdict))
        return FALSE;
    if (verdict.misfit <= POOR_MISFIT && verdict.share <= LEAST_SHARE)
        return TRUE;
    GpuboxMatrix start;
    double reach = NAN;
    gboolean suffices = FALSE;
    if (!gpubox_misfit_find_start(&judge->crew, &judge->pair, &start, &reach) ||
        (reach > FOLLOWED && !try_start(judge, start, &verdict)) ||
        (!isnan(reach) && !try_start_alone(judge, start, verdict.share, &suffices)))
        return FALSE;
    return suffices || try_marks(judge, verdict);
}

gboolean gpubox_retry_run(const GpuboxRetry *retry, GError **error)
{
    GpuboxAnalysis *analysis = retry->flow->analysis;
    Judge judge = {retry, gpubox_analysis_crew(analysis, error),
                   .pixels = gpubox_grid_points(&retry->pyramid->levels[retry->level].grid)};
    g_autofree GpuboxGray *fixed = fetch_picture(&judge, GPUBOX_FIXED);
    g_autofree GpuboxGray *moving = fixed ? fetch_picture(&judge, GPUBOX_MOVING) : NULL;
    g_autofree float *fields =
        moving ? gpubox_allocate(4 * judge.pixels * sizeof *fields, error) : NULL;
    g_autofree uint8_t *marks = fields ? gpubox_allocate_zeros(judge.pixels, 2, error) : NULL;
    if (!marks)
        return FALSE;
    judge.pair = (GpuboxPairing){fixed, moving, NULL, GPUBOX_IDENTITY};
    judge.field = fields;
    judge.earlier = fields + 2 * judge.pixels;
    judge.marks = marks;
    judge.other = marks + judge.pixels;
    return find_best(&judge) && retry->resume(retry->data, judge.field, judge.is_older, error);
}
