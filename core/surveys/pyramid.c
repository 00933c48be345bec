#include "surveys/pyramid.h"

enum {
    /* Automatic levels go on while a side is this long. Coarser ones would reach further, but hold
     * too little to trust. */
    LONG_SIDE = 48,
    SHORT_SIDE = 16, /* a shorter side is not halved */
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
/* Slices that are further apart than this many pixels wait for the pixels to grow. */
static const double THICK_SLICES = 1.5;

/* ---- Planning ---- */

/* Returns FALSE if there is no coarser level. */
static gboolean halve_level(GpuboxLevel *level, gboolean automatic)
{
    int32_t *size = level->grid.size;
    if (automatic && MAX(MAX(size[0], size[1]), size[2]) < LONG_SIDE)
        return FALSE;
    const gboolean across = MAX(size[0], size[1]) >= SHORT_SIDE;
    const gboolean through = size[2] >= SHORT_SIDE && (!across || level->spacing_z < THICK_SLICES);
    for (int axis = 0; axis < 3; axis++) {
        if (axis == 2 ? through : size[axis] >= SHORT_SIDE)
            size[axis] = (size[axis] + 1) / 2;
    }
    level->spacing_z *= (through ? 2.0 : 1.0) / (across ? 2.0 : 1.0);
    return across || through;
}

static int32_t total_count(const GpuboxGrid *grid)
{
    return (int32_t)gpubox_ceil_div(gpubox_grid_points(grid), GPUBOX_SUM_BLOCK) * GPUBOX_SUM_LANES;
}

/* With the float past the end that the CPU's interpolation reads. */
static size_t claim_planes(GpuboxSurveyPass *pass, const GpuboxGrid *grid, int planes)
{
    return gpubox_survey_claim(pass, (planes * gpubox_grid_points(grid) + 1) * sizeof(float));
}

void gpubox_pyramid_claim(GpuboxPyramid *pyramid, GpuboxSurveyPass *pass)
{
    const int limit = pyramid->level_limit ? pyramid->level_limit : GPUBOX_MAX_LEVELS;
    GpuboxLevel level = pyramid->levels[0];
    const GpuboxGrid full = level.grid;
    do {
        level.fixed = claim_planes(pass, &level.grid, 1);
        level.moving = claim_planes(pass, &level.grid, 1);
        pyramid->levels[pyramid->level_count++] = level;
    } while (pyramid->level_count < limit && halve_level(&level, !pyramid->level_limit));

    const int fields = gpubox_flow_needs_update(pyramid->variant, pyramid->update_sigma) ? 3 : 2;
    for (int i = 0; i < fields; i++)
        pyramid->fields[i] = claim_planes(pass, &full, full.axes);
    pyramid->samples = gpubox_survey_claim(pass, MIN(gpubox_grid_points(&full), TONE_SAMPLES) *
                                                     sizeof(GpuboxDemonsSample));
    pyramid->totals = gpubox_survey_claim(pass, total_count(&full) * sizeof(GpuboxDemonsTotal));
}

static int most_iterations(const GpuboxPyramid *pyramid, int level)
{
    if (pyramid->iterations >= 0)
        return pyramid->iterations;
    return level + 1 == pyramid->level_count ? MOST_ITERATIONS
                                             : MIN(FINE_ITERATIONS << level, MOST_ITERATIONS);
}

/* In iterations on the full grid. */
static double work_of(const GpuboxPyramid *pyramid, int level)
{
    enum { OVERHEAD = 10 };
    const double iterations = most_iterations(pyramid, level) * (pyramid->iterations < 0 ? 0.5 : 1);
    return (iterations + OVERHEAD) * (double)gpubox_grid_points(&pyramid->levels[level].grid) /
           (double)gpubox_grid_points(&pyramid->levels[0].grid);
}

double gpubox_pyramid_estimate(const GpuboxPyramid *pyramid)
{
    double work = 0;
    for (int level = 0; level < pyramid->level_count; level++)
        work += work_of(pyramid, level);
    return work;
}

/* ---- The pictures ---- */

static float *picture_at(const GpuboxSurvey *survey, const GpuboxLevel *level, gboolean moving)
{
    return gpubox_survey_at(survey, moving ? level->moving : level->fixed);
}

gboolean gpubox_pyramid_load(GpuboxSurvey *survey, const GpuboxPyramid *pyramid, gboolean moving,
                             GpuboxDemonsGray gray, GError **error)
{
    const GpuboxLevel *levels = pyramid->levels;
    GpuboxGrid grid = levels[0].grid;
    const float *from = gray.to = picture_at(survey, levels, moving);
    if (!gpubox_flow_run(survey, GPUBOX_DEMONS_GRAY, grid, &gray.head, error))
        return FALSE;
    for (int i = 1; i < pyramid->level_count; i++) {
        const int32_t *size = levels[i].grid.size;
        for (int axis = 2; axis >= 0; axis--) {
            if (grid.size[axis] == size[axis])
                continue;
            GpuboxDemonsResize halve = {.source = grid, .from = from, .axis = axis};
            grid.size[axis] = size[axis];
            /* No field is in use yet, so they hold what is halved along some axes only. */
            from = halve.to = memcmp(grid.size, size, sizeof grid.size) == 0
                                  ? picture_at(survey, &levels[i], moving)
                                  : gpubox_survey_at(survey, pyramid->fields[axis % 2]);
            if (!gpubox_flow_run(survey, GPUBOX_DEMONS_HALVE, grid, &halve.head, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* ---- Aligning them ---- */

typedef struct {
    const GpuboxPyramid *pyramid;
    GpuboxAlignment *result;
    GpuboxFlow *flow;
    GpuboxDemonsSample *samples, *earlier;
    int sample_count;
    double progress, share; /* of the level in hand */
} Aligner;

static gboolean probe(Aligner *a, int most, GError **error)
{
    const GpuboxFlow *flow = a->flow;
    a->sample_count = (int)MIN(most, gpubox_grid_points(&flow->grid));
    GpuboxDemonsProbe args = {.source = flow->grid,
                              .fixed = flow->fixed,
                              .moving = flow->moving,
                              .field = flow->field,
                              .samples = gpubox_survey_at(flow->survey, a->pyramid->samples)};
    const GpuboxGrid row = {{a->sample_count, 1, 1}, flow->grid.axes};
    return gpubox_flow_run(flow->survey, GPUBOX_DEMONS_PROBE, row, &args.head, error) &&
           gpubox_survey_fetch(flow->survey, a->samples, args.samples,
                               a->sample_count * sizeof *a->samples, error);
}

/* A flat area's gradient is noise, which the plain force follows as hard as an edge. */
static double choose_noise(const Aligner *a, const GpuboxToneCurve *curve)
{
    double slopes = 0, differences = 0, count = 0;
    for (int i = 0; i < a->sample_count; i++) {
        const GpuboxDemonsSample *sample = &a->samples[i];
        const float difference = sample->fixed - gpubox_tone_apply(curve, sample->warped);
        if (!isnan(difference)) {
            slopes += sample->slope;
            differences += fabsf(difference);
            count++;
        }
    }
    const double slope = NOISE_OF_SLOPE * slopes, difference = NOISE_OF_DIFFERENCE * differences;
    return sqrt(slope * slope + difference * difference) / MAX(count, 1);
}

/* Matches the brightness where the pictures now overlap, and sets the level's law. */
static gboolean begin_level(Aligner *a, int index, GError **error)
{
    const GpuboxPyramid *pyramid = a->pyramid;
    const GpuboxLevel *level = &pyramid->levels[index];
    GpuboxFlow *flow = a->flow;
    GpuboxDemonsMatch match = {.picture = picture_at(flow->survey, level, TRUE)};
    flow->fixed = picture_at(flow->survey, level, FALSE);
    flow->moving = match.picture;
    flow->field_taps = gpubox_flow_taps(pyramid->sigma * (index > 0 ? COARSE_SIGMA : 1));

    double noise = pyramid->noise;
    if (pyramid->match != GPUBOX_MATCH_NONE || noise < 0) {
        if (!probe(a, TONE_SAMPLES, error))
            return FALSE;
        match.curve = gpubox_tones_fit(pyramid->match, a->samples, a->sample_count);
        noise = noise < 0 ? choose_noise(a, &match.curve) : noise;
    }
    const double depth2 = level->spacing_z * level->spacing_z;
    flow->law = (GpuboxDemonsLaw){.symmetric = pyramid->variant != GPUBOX_VARIANT_CLASSIC,
                                  .inverse_k = (float)(3 / (2 + depth2)),
                                  .noise = (float)(noise * noise),
                                  .inverse_depth2 = (float)(1 / depth2)};
    if (flow->grid.axes == 2)
        flow->law.inverse_k = 1;
    return pyramid->match == GPUBOX_MATCH_NONE ||
           gpubox_flow_run(flow->survey, GPUBOX_DEMONS_MATCH, flow->grid, &match.head, error);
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
    const int most = most_iterations(a->pyramid, level);
    const gboolean automatic = a->pyramid->iterations < 0;
    const int64_t queued = CLAMP(QUEUED_WORK / gpubox_grid_points(&flow->grid), 1, 1000);
    double distance = 0;
    if (automatic && !watch(a, &distance, error))
        return FALSE;
    for (int done = 1; done <= most; done++) {
        a->result->iterations++;
        if (!gpubox_flow_iterate(flow, error) ||
            (done % queued == 0 && !gpubox_survey_finish(flow->survey, error)) ||
            !gpubox_survey_advance(flow->survey, a->progress + a->share * done / most, error))
            return FALSE;
        if (!automatic || done % BATCH != 0)
            continue;
        if (!watch(a, &distance, error))
            return FALSE;
        if (distance < SETTLED * BATCH)
            break;
    }
    return most == 0 || gpubox_flow_settle(flow, error);
}

/* The mean squared difference from the fixed picture. */
static gboolean measure(const Aligner *a, const float *warped, double *metric, GError **error)
{
    const GpuboxFlow *flow = a->flow;
    const int32_t count = total_count(&flow->grid);
    GpuboxDemonsSum sum = {.fixed = flow->fixed,
                           .warped = warped,
                           .pixels = gpubox_grid_points(&flow->grid),
                           .totals = gpubox_survey_at(flow->survey, a->pyramid->totals)};
    g_autofree GpuboxDemonsTotal *totals = gpubox_survey_allocate(count, sizeof *totals, error);
    if (!totals ||
        !gpubox_flow_run(flow->survey, GPUBOX_DEMONS_SUM, (GpuboxGrid){{count, 1, 1}, 2}, &sum.head,
                         error) ||
        !gpubox_survey_fetch(flow->survey, totals, sum.totals, count * sizeof *totals, error))
        return FALSE;
    GpuboxDemonsTotal all = {0};
    for (int32_t i = 0; i < count; i++) {
        all.squares += totals[i].squares;
        all.count += totals[i].count;
    }
    *metric = all.count > 0 ? all.squares / all.count : NAN;
    return TRUE;
}

static gboolean conclude(Aligner *a, GError **error)
{
    const GpuboxFlow *flow = a->flow;
    GpuboxDemonsWarp warp = {.moving = flow->moving, .field = flow->field, .warped = flow->spare};
    if (!measure(a, flow->moving, &a->result->before, error) ||
        !gpubox_flow_run(flow->survey, GPUBOX_DEMONS_WARP, flow->grid, &warp.head, error) ||
        !measure(a, warp.warped, &a->result->after, error) || !probe(a, WATCH_SAMPLES, error))
        return FALSE;
    for (int i = 0; i < a->sample_count; i++) {
        const float *s = a->samples[i].shift;
        const double length = sqrtf(s[0] * s[0] + s[1] * s[1] + s[2] * s[2]);
        a->result->longest = MAX(a->result->longest, length);
    }
    return TRUE;
}

gboolean gpubox_pyramid_align(GpuboxSurvey *survey, const GpuboxPyramid *pyramid, double progress,
                              double share, GpuboxAlignment *alignment, GError **error)
{
    const int coarsest = pyramid->level_count - 1;
    *alignment = (GpuboxAlignment){
        .flow = {.survey = survey,
                 .variant = pyramid->variant,
                 .grid = pyramid->levels[coarsest].grid,
                 .update_taps = gpubox_flow_taps(pyramid->update_sigma),
                 .field = gpubox_survey_at(survey, pyramid->fields[0]),
                 .spare = gpubox_survey_at(survey, pyramid->fields[1]),
                 .update = gpubox_flow_needs_update(pyramid->variant, pyramid->update_sigma)
                               ? gpubox_survey_at(survey, pyramid->fields[2])
                               : NULL}};
    GpuboxFlow *flow = &alignment->flow;
    g_autofree GpuboxDemonsSample *samples =
        gpubox_survey_allocate(TONE_SAMPLES + WATCH_SAMPLES, sizeof *samples, error);
    if (!samples || !gpubox_survey_clear(survey, flow->field,
                                         flow->grid.axes * gpubox_grid_points(&flow->grid), error))
        return FALSE;

    Aligner a = {pyramid, alignment, flow, samples, samples + TONE_SAMPLES, .progress = progress};
    for (int level = coarsest; level >= 0; level--) {
        a.share = share * work_of(pyramid, level) / gpubox_pyramid_estimate(pyramid);
        if ((level < coarsest && !gpubox_flow_enlarge(flow, pyramid->levels[level].grid, error)) ||
            !begin_level(&a, level, error) || !iterate(&a, level, error))
            return FALSE;
        a.progress += a.share;
    }
    return conclude(&a, error);
}
