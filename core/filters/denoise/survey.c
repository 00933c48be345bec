#include "filters/denoise/survey.h"

#include "filters/common/classes.h"
#include "plan/analysis.h"

enum {
    /* Enough for each brightness to be measured within a few percent. */
    MAX_SITES = 8192,
    /* Spacings are odd, so that patches lie at every offset from JPEG's blocks. */
    MIN_SPACING = 5,
};

typedef struct {
    GpuboxNoiseRequest request;
    int32_t sites[GPUBOX_AXES], colours;
} Measurement;

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    GpuboxSurveyArgs args = {work->source, work->target, *GPUBOX_SETTINGS(GpuboxSurvey, work)};
    const int64_t blocks =
        gpubox_ceil_div(gpubox_survey_count(&args.target), GPUBOX_SURVEY_THREADS);
    return gpubox_launch(stream, work, GPUBOX_SURVEY_THREADS, blocks, &args, error,
                         "denoise/survey", "survey");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, survey);
static const GpuboxPassClass survey_pass = {.cpu = survey_cpu, .launch = launch};

static void report(GpuboxFindings *findings, double level, gboolean measured)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.3g", level);
    gpubox_findings_clear(findings);
    findings->text = g_strdup_printf("{\"noise\": %s}", text);
    if (measured)
        gpubox_chosen_set(&findings->chosen, "noise", g_ascii_strtod(text, NULL));
}

typedef struct {
    GpuboxNoise noise;
    double level;
} Outcome;

static gboolean fit(GpuboxAnalysis *analysis, const Measurement *m, Outcome *outcome,
                    GError **error)
{
    GpuboxSource source;
    if (!analysis->read(analysis, 0, &source, error))
        return FALSE;
    const size_t bytes = source.stride * source.y.size;
    g_autofree float *features = gpubox_allocate_zeros(bytes, 1, error);
    if (!features || !gpubox_analysis_fetch(analysis, features, source.pixels, bytes, error))
        return FALSE;
    const GpuboxSurveyTable table = {features, source.stride / sizeof(float), m->sites[GPUBOX_X],
                                     m->sites[GPUBOX_Y], m->colours};
    return gpubox_noise_fit(&table, &m->request, &outcome->noise, &outcome->level, error);
}

static gboolean measure(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const Measurement *m = settings;
    Outcome outcome = {0};
    if (!gpubox_analysis_recall(analysis, &outcome, sizeof outcome)) {
        if (!fit(analysis, m, &outcome, error))
            return FALSE;
        gpubox_analysis_remember(analysis, &outcome, sizeof outcome);
    }
    report(analysis->findings, outcome.level, isnan(m->request.level));
    return gpubox_analysis_store(analysis, analysis->target, &outcome.noise, sizeof outcome.noise,
                                 error);
}

static int32_t count_sites(int32_t size, int32_t spacing)
{
    return MAX(size - GPUBOX_PATCH, 0) / spacing + 1;
}

int gpubox_survey_add(GpuboxPlan *plan, const GpuboxOpponent *space, GpuboxNoiseRequest request)
{
    const int picture = plan->current;
    const GpuboxPlane plane = *gpubox_plan_plane(plan, picture);
    Measurement m = {.request = request, .colours = space->colours};
    int32_t spacing = MIN_SPACING;
    for (;; spacing += 2) {
        for (int axis = 0; axis < GPUBOX_AXES; axis++)
            m.sites[axis] = count_sites(plane.size[axis], spacing);
        if ((int64_t)m.sites[GPUBOX_X] * m.sites[GPUBOX_Y] <= MAX_SITES)
            break;
    }

    const GpuboxSurvey survey = {*space, {spacing, spacing}};
    const int32_t side = GPUBOX_PATCH << (GPUBOX_NOISE_SCALES - 1);
    /* For each sample of the picture, or of the target if that is larger. */
    const double share = MIN(1, (double)GPUBOX_SURVEY_ROWS / spacing / spacing);
    const GpuboxPass pass = {
        .type = &survey_pass,
        .settings = GPUBOX_KEEP(plan, survey),
        .source = {.reach = {{.numerator = spacing, .denominator = 1, .count = side},
                             {.numerator = spacing,
                              .denominator = GPUBOX_SURVEY_ROWS,
                              .first = -spacing,
                              .count = spacing + side}}},
        .rereads = TRUE,
        .cannot_convert = TRUE,
        .cpu_cost = 40 * share,
        .gpu_cost = 0.5 * share};
    GpuboxPlane *table = gpubox_plan_add(plan, pass);
    table->size[GPUBOX_X] = m.sites[GPUBOX_X];
    table->size[GPUBOX_Y] = m.sites[GPUBOX_Y] * GPUBOX_SURVEY_ROWS;
    table->channels = space->colours;

    const GpuboxAnalysisPass analysis = {.run = measure,
                                         .settings = GPUBOX_KEEP(plan, m),
                                         .inputs = {plan->current},
                                         .input_count = 1,
                                         .cpu_cost = 10,
                                         .gpu_cost = 10};
    const int noise = gpubox_plan_add_analysis(plan, &analysis, sizeof(GpuboxNoise));
    plan->current = picture;
    return noise;
}
