#include "filters/register/multiscale.h"

#include "filters/register/retry.h"

enum {
    /* Samples that brightness is matched by, and that tell whether the field has settled. */
    TONE_SAMPLES = 8192,
    WATCH_SAMPLES = 2048,
    BATCH = 10, /* iterations between two looks at the field */
    /* Each level may take twice the iterations of the next finer one, up to a limit. */
    FINE_ITERATIONS = 50,
    MOST_ITERATIONS = 200,
    /* Pixels times iterations that a GPU is given before the host waits: some milliseconds, so that
     * progress and cancellation stay live. */
    QUEUED_WORK = 1 << 29,
};

/* A field has settled when an iteration moves it by less than this many pixels, on average. */
static const double SETTLED = 0.003;
/* Detail is smaller on a coarse level, so it is smoothed less. */
static const double COARSE_SIGMA = 0.7;
/* The automatic noise, from the mean gradient and from the mean difference that is left. */
static const double NOISE_OF_SLOPE = 0.25;
static const double NOISE_OF_DIFFERENCE = 0.5;

/* A mean difference above this many times the mean slope is a bad fit. */
static const double MISFIT = 0.5;
/* Pictures that end up less alike, by a field this short on average and at most, were aligned. */
static const double IDLE_MEAN = 0.2;
static const double IDLE_LONGEST = 2;
/* Pictures are unlike if their mean squared difference is above this share of the reference's
 * variance: in their levels, and also in their local contrast, where that is compared. */
static const double UNLIKE_LEVELS = 0.5;
static const double UNLIKE_CONTRAST = 0.8;

/* ---- Planning ---- */

static int32_t total_count(const GpuboxGrid *grid)
{
    return (int32_t)gpubox_ceil_div(gpubox_grid_points(grid), GPUBOX_SUM_BLOCK) * GPUBOX_SUM_LANES;
}

void gpubox_align_claim(GpuboxAlignPlan *plan, GpuboxAnalysisPass *pass)
{
    const GpuboxGrid *full = &plan->pyramid.levels[0].grid;
    const int fields = gpubox_flow_needs_update(plan->variant, plan->update_sigma) ? 3 : 2;
    for (int i = 0; i < fields; i++)
        plan->fields[i] = gpubox_planes_claim(pass, full, full->axes);
    plan->samples = gpubox_analysis_claim(pass, MIN(gpubox_grid_points(full), TONE_SAMPLES) *
                                                    sizeof(GpuboxDemonsSample));
    plan->totals = gpubox_analysis_claim(pass, total_count(full) * sizeof(GpuboxDemonsTotal));
    plan->judged =
        plan->robust && plan->iterations != 0 ? gpubox_retry_choose_level(&plan->pyramid) : -1;
    if (plan->judged >= 0)
        plan->marks = gpubox_analysis_claim(
            pass, gpubox_grid_points(&plan->pyramid.levels[plan->judged].grid));
}

static int most_iterations(const GpuboxAlignPlan *plan, int level)
{
    if (plan->iterations >= 0)
        return plan->iterations;
    return level + 1 == plan->pyramid.count
               ? MOST_ITERATIONS
               : (int)MIN(ldexp(FINE_ITERATIONS, level), MOST_ITERATIONS);
}

/* Local contrast would shorten the reach of the coarsest level, so that matches histograms. */
static gboolean is_local(const GpuboxAlignPlan *plan, int level)
{
    return plan->match == GPUBOX_MATCH_LOCAL && (level == 0 || level + 1 < plan->pyramid.count);
}

static gboolean is_toned(const GpuboxAlignPlan *plan, int level)
{
    return plan->match != GPUBOX_MATCH_NONE && !is_local(plan, level);
}

/* In iterations on the full grid. */
static double work_of(const GpuboxAlignPlan *plan, int level)
{
    enum { OVERHEAD = 10 };
    const GpuboxLevel *levels = plan->pyramid.levels;
    const double iterations = most_iterations(plan, level) * (plan->iterations < 0 ? 0.5 : 1);
    return (iterations + OVERHEAD) * (double)gpubox_grid_points(&levels[level].grid) /
           (double)gpubox_grid_points(&levels[0].grid);
}

double gpubox_align_estimate(const GpuboxAlignPlan *plan)
{
    double work = 0;
    for (int level = 0; level < plan->pyramid.count; level++)
        work += work_of(plan, level);
    return work;
}

/* ---- The levels ---- */

typedef struct {
    const GpuboxAlignPlan *plan;
    const GpuboxDemonsGray *grays;
    GpuboxAlignment *result;
    GpuboxFlow *flow;
    GpuboxDemonsSample *samples, *earlier;
    int sample_count;
    double progress, share; /* of the level in hand */
    double variance;        /* of the fixed picture's own levels */
    GpuboxAmendment amendment;
    gboolean is_spent; /* the pyramid must be loaded again before a descent */
} Aligner;

static gboolean load(const Aligner *a, int levels, GError **error)
{
    const GpuboxPyramid *pyramid = &a->plan->pyramid;
    return gpubox_pyramid_load(pyramid, a->flow, GPUBOX_FIXED, a->grays[0], &a->amendment, levels,
                               error) &&
           gpubox_pyramid_load(pyramid, a->flow, GPUBOX_MOVING, a->grays[1], &a->amendment, levels,
                               error);
}

static void use_level(GpuboxFlow *flow, const GpuboxLevel *level)
{
    flow->grid = level->grid;
    flow->fixed = gpubox_analysis_at(flow->analysis, level->pictures[GPUBOX_FIXED]);
    flow->moving = gpubox_analysis_at(flow->analysis, level->pictures[GPUBOX_MOVING]);
}

/* The mean squared difference of two pictures at the full size; NaN if they share no pixel. */
static gboolean measure(const Aligner *a, const float *fixed, const float *warped, double *metric,
                        GError **error)
{
    const GpuboxFlow *flow = a->flow;
    const GpuboxGrid *full = &a->plan->pyramid.levels[0].grid;
    const int32_t count = total_count(full);
    GpuboxDemonsSum sum = {.fixed = fixed,
                           .warped = warped,
                           .pixels = gpubox_grid_points(full),
                           .totals = gpubox_analysis_at(flow->analysis, a->plan->totals)};
    g_autofree GpuboxDemonsTotal *totals = gpubox_allocate_zeros(count, sizeof *totals, error);
    if (!totals ||
        !gpubox_flow_run(flow->analysis, &gpubox_demons_sum_op, (GpuboxGrid){{count, 1, 1}, 2},
                         &sum.head, error) ||
        !gpubox_analysis_fetch(flow->analysis, totals, sum.totals, count * sizeof *totals, error))
        return FALSE;
    GpuboxDemonsTotal all = {0};
    for (int32_t i = 0; i < count; i++) {
        all.squares += totals[i].squares;
        all.count += totals[i].count;
    }
    *metric = all.count > 0 ? all.squares / all.count : NAN;
    return TRUE;
}

/* Of a picture at the full size. Samples will do for the mean, but could miss a small detail, so
 * every pixel is compared with that. Overwrites the spare. */
static gboolean measure_variance(const Aligner *a, float *picture, double *variance, GError **error)
{
    GpuboxFlow lent = *a->flow;
    lent.fixed = lent.moving = picture;
    int count = TONE_SAMPLES;
    if (!gpubox_flow_probe(&lent, NULL, a->samples, &count, error))
        return FALSE;
    double sum = 0, present = 0;
    for (int i = 0; i < count; i++) {
        if (!isnan(a->samples[i].fixed)) {
            sum += a->samples[i].fixed;
            present++;
        }
    }
    GpuboxDemonsMatch fill = {.picture = lent.spare,
                              .curve = {.offset = (float)(sum / MAX(present, 1))}};
    return gpubox_analysis_clear(lent.analysis, lent.spare, gpubox_grid_points(&lent.grid),
                                 error) &&
           gpubox_flow_run(lent.analysis, &gpubox_demons_match_op, lent.grid, &fill.head, error) &&
           measure(a, picture, lent.spare, variance, error);
}

/* Against a blank picture, the force would follow the other one's own gradient. */
static gboolean find_blanks(Aligner *a, GError **error)
{
    const GpuboxLevel *full = &a->plan->pyramid.levels[0];
    use_level(a->flow, full);
    for (int picture = GPUBOX_FIXED; picture <= GPUBOX_MOVING; picture++) {
        double variance = 0;
        if (!measure_variance(a, gpubox_analysis_at(a->flow->analysis, full->pictures[picture]),
                              &variance, error))
            return FALSE;
        a->result->blank[picture] = sqrt(variance) < GPUBOX_DEMONS_MIN_DIFFERENCE;
        if (picture == GPUBOX_FIXED)
            a->variance = variance;
    }
    return TRUE;
}

static int first_level(const Aligner *a)
{
    return a->plan->pyramid.count - 1 - a->amendment.skipped;
}

/* Those from `first` up to `end` that are compared so. Overwrites the field. */
static gboolean equalise(const Aligner *a, int first, int end, GError **error)
{
    gboolean ok = TRUE;
    for (int level = first; ok && level < end && is_local(a->plan, level); level++)
        ok = gpubox_pyramid_equalise(&a->plan->pyramid.levels[level], a->flow, error);
    return ok;
}

static gboolean probe(Aligner *a, int count, GError **error)
{
    a->sample_count = count;
    return gpubox_flow_probe(a->flow, a->flow->field, a->samples, &a->sample_count, error);
}

/* Gives the moving picture the fixed one's brightness, judged where they now overlap. */
static gboolean match_tones(Aligner *a, GError **error)
{
    const GpuboxFlow *flow = a->flow;
    GpuboxDemonsMatch match = {.picture = flow->moving};
    return probe(a, TONE_SAMPLES, error) &&
           gpubox_tones_fit(a->plan->match, a->samples, a->sample_count, &match.curve, error) &&
           gpubox_flow_run(flow->analysis, &gpubox_demons_match_op, flow->grid, &match.head, error);
}

/* Over the samples that both pictures have; 0 if there is none. */
typedef struct {
    double slope, difference;
} Means;

static Means find_means(const GpuboxDemonsSample *samples, int count)
{
    double slopes = 0, differences = 0, present = 0;
    for (int i = 0; i < count; i++) {
        const float difference = samples[i].fixed - samples[i].warped;
        if (!isnan(difference)) {
            slopes += samples[i].slope;
            differences += fabsf(difference);
            present++;
        }
    }
    return (Means){slopes / MAX(present, 1), differences / MAX(present, 1)};
}

/* A coarse level can be misled, as when a page is blank but for its shadows. So a field that fits
 * this level badly, and worse than none, is dropped. */
static gboolean check_field(Aligner *a, GError **error)
{
    const Means moved = find_means(a->samples, a->sample_count);
    if (moved.difference <= MISFIT * moved.slope)
        return TRUE;
    if (!gpubox_flow_probe(a->flow, NULL, a->earlier, &a->sample_count, error))
        return FALSE;
    if (find_means(a->earlier, a->sample_count).difference >= moved.difference)
        return TRUE;
    memcpy(a->samples, a->earlier, a->sample_count * sizeof *a->samples);
    return gpubox_flow_clear(a->flow, error);
}

/* A flat area's gradient is noise, which the plain force follows as hard as an edge. */
static double choose_noise(const Aligner *a)
{
    const Means means = find_means(a->samples, a->sample_count);
    const double slope = NOISE_OF_SLOPE * means.slope;
    const double difference = NOISE_OF_DIFFERENCE * means.difference;
    return sqrt(slope * slope + difference * difference);
}

/* Ends with a first look at the field. */
static gboolean begin_level(Aligner *a, int index, GError **error)
{
    const GpuboxAlignPlan *plan = a->plan;
    const GpuboxLevel *level = &plan->pyramid.levels[index];
    GpuboxFlow *flow = a->flow;
    use_level(flow, level);
    flow->field_taps = gpubox_flow_taps(plan->sigma * (index > 0 ? COARSE_SIGMA : 1));
    if ((is_toned(plan, index) && !match_tones(a, error)) || !probe(a, WATCH_SAMPLES, error) ||
        (index + 1 < plan->pyramid.count && !check_field(a, error)))
        return FALSE;

    const double noise = plan->noise < 0 ? choose_noise(a) : plan->noise;
    const double depth2 = flow->grid.axes == 3 ? level->spacing_z * level->spacing_z : 1;
    flow->law = (GpuboxDemonsLaw){.symmetric = plan->variant != GPUBOX_VARIANT_CLASSIC,
                                  .inverse_k = (float)(3 / (2 + depth2)),
                                  .noise = (float)(noise * noise),
                                  .inverse_depth2 = (float)(1 / depth2)};
    return TRUE;
}

/* Looks at the field, and says how far it has come since the last look, on average. */
static gboolean watch(Aligner *a, double *distance, GError **error)
{
    memcpy(a->earlier, a->samples, WATCH_SAMPLES * sizeof *a->samples);
    if (!probe(a, WATCH_SAMPLES, error))
        return FALSE;
    double sum = 0, count = 0;
    for (int i = 0; i < a->sample_count; i++) {
        if (isnan(a->samples[i].fixed - a->samples[i].warped))
            continue;
        double square = 0;
        for (int c = 0; c < 3; c++) {
            const double step = a->samples[i].shift[c] - a->earlier[i].shift[c];
            square += step * step;
        }
        sum += sqrt(square);
        count++;
    }
    *distance = sum / MAX(count, 1);
    return TRUE;
}

static gboolean iterate(Aligner *a, int level, GError **error)
{
    GpuboxFlow *flow = a->flow;
    const int most = most_iterations(a->plan, level);
    const gboolean automatic = a->plan->iterations < 0;
    const int64_t queued = CLAMP(QUEUED_WORK / gpubox_grid_points(&flow->grid), 1, 1000);
    for (int done = 1; done <= most; done++) {
        a->result->iterations++;
        if (!gpubox_flow_iterate(flow, error) ||
            (done % queued == 0 && !gpubox_analysis_finish(flow->analysis, error)) ||
            !flow->analysis->advance(flow->analysis, a->progress + a->share * done / most, error))
            return FALSE;
        if (!automatic || done % BATCH != 0)
            continue;
        double distance = 0;
        if (!watch(a, &distance, error))
            return FALSE;
        if (distance < SETTLED * BATCH)
            break;
    }
    return most == 0 || gpubox_flow_settle(flow, error);
}

static gboolean run_levels(Aligner *a, int first, int last, GError **error)
{
    const GpuboxAlignPlan *plan = a->plan;
    for (int level = first; level >= last; level--) {
        const gboolean coarsest = level == first_level(a);
        /* The first match of brightness is of pictures that are not aligned yet, and is rough. */
        const int rounds = coarsest && plan->iterations < 0 && is_toned(plan, level) ? 2 : 1;
        a->share = work_of(plan, level) / gpubox_align_estimate(plan) / rounds;
        if (!coarsest && !gpubox_flow_enlarge(a->flow, plan->pyramid.levels[level].grid, error))
            return FALSE;
        for (int round = 0; round < rounds; round++) {
            if (!begin_level(a, level, error) || !iterate(a, level, error))
                return FALSE;
            a->progress += a->share;
        }
    }
    return TRUE;
}

static gboolean descend(void *data, GError **error)
{
    Aligner *a = data;
    const int count = a->plan->pyramid.count;
    if (a->is_spent && !load(a, count, error))
        return FALSE;
    a->is_spent = TRUE;
    a->progress = 0;
    a->result->iterations = 0;
    const int first = first_level(a), last = MAX(a->plan->judged, 0);
    use_level(a->flow, &a->plan->pyramid.levels[first]);
    return equalise(a, last, first + 1, error) && gpubox_flow_clear(a->flow, error) &&
           run_levels(a, first, last, error);
}

static gboolean resume(void *data, const float *field, gboolean is_older, GError **error)
{
    Aligner *a = data;
    const GpuboxFlow *flow = a->flow;
    const int judged = a->plan->judged, fine = MAX(judged, 1);
    if (!is_older && (judged == 0 || !is_local(a->plan, 0)))
        return TRUE;
    /* The brightness of the full size was matched on the way down, and that is lost. */
    if (judged == 0 && is_toned(a->plan, 0))
        return descend(a, error);
    return (!is_older || load(a, fine, error)) && equalise(a, 0, fine, error) &&
           gpubox_analysis_store(flow->analysis, flow->field, field,
                                 2 * gpubox_grid_points(&flow->grid) * sizeof *field, error);
}

/* ---- The outcome ---- */

/* Brightness is not matched, since that would make any picture equal to a blank one. */
static gboolean leave_alone(const Aligner *a, GError **error)
{
    if (!measure(a, a->flow->fixed, a->flow->moving, &a->result->before, error))
        return FALSE;
    a->result->after = a->result->before;
    return gpubox_flow_clear(a->flow, error);
}

/* Uneven light leaves the levels of well aligned pictures far apart, but not their contrast. */
static gboolean compare_contrast(Aligner *a, gboolean *alike, GError **error)
{
    if (!probe(a, TONE_SAMPLES, error))
        return FALSE;
    double sum = 0, squares = 0, differences = 0, present = 0;
    for (int i = 0; i < a->sample_count; i++) {
        const double fixed = a->samples[i].fixed, difference = fixed - a->samples[i].warped;
        if (!isnan(difference)) {
            sum += fixed;
            squares += fixed * fixed;
            differences += difference * difference;
            present++;
        }
    }
    *alike = differences < UNLIKE_CONTRAST * (squares - sum * sum / MAX(present, 1));
    return TRUE;
}

/* The metric is of the pictures as they came, in the fixed one's levels. */
static gboolean conclude(Aligner *a, GError **error)
{
    const GpuboxFlow *flow = a->flow;
    GpuboxAlignment *result = a->result;
    gboolean alike = FALSE;
    const GpuboxAmendment amendment = a->amendment;
    a->amendment = (GpuboxAmendment){0};
    if ((is_local(a->plan, 0) && !compare_contrast(a, &alike, error)) ||
        (amendment.moves && !gpubox_flow_project(flow, &amendment.start, error)))
        return FALSE;
    if ((is_local(a->plan, 0) || amendment.moves || amendment.hide.marks) &&
        (!load(a, 1, error) || (a->plan->match != GPUBOX_MATCH_NONE && !match_tones(a, error))))
        return FALSE;
    GpuboxDemonsWarp warp = {.moving = flow->moving, .field = flow->field, .warped = flow->spare};
    if (!measure(a, flow->fixed, flow->moving, &result->before, error) ||
        !gpubox_flow_run(flow->analysis, &gpubox_demons_warp_op, flow->grid, &warp.head, error) ||
        !measure(a, flow->fixed, warp.warped, &result->after, error) ||
        !probe(a, WATCH_SAMPLES, error))
        return FALSE;
    result->unlike = !alike && result->after > UNLIKE_LEVELS * a->variance;
    double mean = 0;
    for (int i = 0; i < a->sample_count; i++) {
        const float *s = a->samples[i].shift;
        const double length = sqrtf(s[0] * s[0] + s[1] * s[1] + s[2] * s[2]);
        result->longest = MAX(result->longest, length);
        mean += length / a->sample_count;
    }
    const gboolean idle =
        result->after > result->before && mean < IDLE_MEAN && result->longest < IDLE_LONGEST;
    if (!idle || a->plan->iterations >= 0)
        return TRUE;
    result->after = result->before;
    return gpubox_flow_clear(flow, error);
}

gboolean gpubox_align(GpuboxAnalysis *analysis, const GpuboxAlignPlan *plan,
                      const GpuboxDemonsGray *grays, GpuboxAlignment *alignment, GError **error)
{
    *alignment =
        (GpuboxAlignment){.flow = {.analysis = analysis,
                                   .variant = plan->variant,
                                   .update_taps = gpubox_flow_taps(plan->update_sigma),
                                   .field = gpubox_analysis_at(analysis, plan->fields[0]),
                                   .spare = gpubox_analysis_at(analysis, plan->fields[1]),
                                   .samples = gpubox_analysis_at(analysis, plan->samples)}};
    GpuboxFlow *flow = &alignment->flow;
    if (gpubox_flow_needs_update(plan->variant, plan->update_sigma))
        flow->update = gpubox_analysis_at(analysis, plan->fields[2]);
    g_autofree GpuboxDemonsSample *samples =
        gpubox_allocate_zeros(TONE_SAMPLES + WATCH_SAMPLES, sizeof *samples, error);
    if (!samples)
        return FALSE;

    Aligner a = {plan, grays, alignment, flow, samples, .earlier = samples + TONE_SAMPLES};
    if (!load(&a, plan->pyramid.count, error) || !find_blanks(&a, error))
        return FALSE;
    if (alignment->blank[GPUBOX_FIXED] || alignment->blank[GPUBOX_MOVING])
        return leave_alone(&a, error);
    /* A reference that stays in the list is paired with itself. */
    if (plan->keeps_reference && analysis->picture == 0) {
        if (!leave_alone(&a, error))
            return FALSE;
        if (alignment->before == 0)
            return TRUE;
    }
    const GpuboxRetry retry = {.pyramid = &plan->pyramid,
                               .flow = flow,
                               .level = plan->judged,
                               .marks = gpubox_analysis_at(analysis, plan->marks),
                               .amendment = &a.amendment,
                               .iterations = &alignment->iterations,
                               .descend = descend,
                               .resume = resume,
                               .data = &a};
    return (plan->judged < 0 ? descend(&a, error) : gpubox_retry_run(&retry, error)) &&
           run_levels(&a, plan->judged - 1, 0, error) && conclude(&a, error);
}
