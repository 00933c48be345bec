#include "plan/analysis.h"

/* The scratch starts with the counters. */
enum { TALLY_BYTES = GPUBOX_TALLY * sizeof(uint32_t) };

void gpubox_findings_clear(GpuboxFindings *findings)
{
    g_free(findings->text);
    g_free(findings->shapes);
    *findings = (GpuboxFindings){.field = findings->field};
}

size_t gpubox_survey_claim(GpuboxSurveyPass *pass, size_t bytes)
{
    const size_t offset = MAX(pass->scratch_claimed, TALLY_BYTES);
    pass->scratch_claimed = offset + gpubox_round_up((int64_t)bytes, GPUBOX_BUFFER_ALIGN);
    pass->scratch_bytes = MAX(pass->scratch_bytes, pass->scratch_claimed);
    return offset;
}

void gpubox_survey_share(GpuboxSurveyPass *pass, size_t offset)
{
    pass->scratch_claimed = offset;
}

static gboolean go_on(void *survey, GError **error)
{
    return gpubox_survey_advance(survey, 0, error);
}

gboolean gpubox_survey_operate(GpuboxSurvey *survey, GpuboxOp op, GpuboxOpHead *args,
                               GError **error)
{
    GpuboxBackend *backend = survey->run->backend;
    const GpuboxOpWork work = {op, args, go_on, survey};
    args->tally = gpubox_survey_at(survey, 0);
    return args->items == 0 || (go_on(survey, error) && backend->operate(backend, &work, error));
}

gboolean gpubox_survey_tally(GpuboxSurvey *survey, GpuboxOp op, GpuboxOpHead *args,
                             uint32_t *counters, size_t count, GError **error)
{
    void *tally = gpubox_survey_at(survey, 0);
    return gpubox_survey_clear(survey, tally, GPUBOX_TALLY, error) &&
           gpubox_survey_operate(survey, op, args, error) &&
           gpubox_survey_fetch(survey, counters, tally, count * sizeof *counters, error);
}

gboolean gpubox_survey_clear(GpuboxSurvey *survey, void *memory, size_t words, GError **error)
{
    GpuboxClearArgs args = {.head.items = (int64_t)words, .words = memory};
    return gpubox_survey_operate(survey, GPUBOX_OP_CLEAR, &args.head, error);
}

static gboolean copy(GpuboxSurvey *survey, GpuboxDirection direction, void *to, const void *from,
                     size_t bytes, GError **error)
{
    GpuboxBackend *backend = survey->run->backend;
    return bytes == 0 || (gpubox_survey_finish(survey, error) &&
                          backend->copy(backend, direction, to, from, bytes, error));
}

gboolean gpubox_survey_fetch(GpuboxSurvey *survey, void *to, const void *from, size_t bytes,
                             GError **error)
{
    return copy(survey, GPUBOX_WRITE, to, from, bytes, error);
}

gboolean gpubox_survey_store(GpuboxSurvey *survey, void *to, const void *from, size_t bytes,
                             GError **error)
{
    return copy(survey, GPUBOX_READ, to, from, bytes, error);
}

gboolean gpubox_survey_finish(GpuboxSurvey *survey, GError **error)
{
    GpuboxRun *run = survey->run;
    return run->backend->finish(run->backend, &run->report.compute_seconds, error);
}

void *gpubox_survey_allocate(size_t count, size_t size, GError **error)
{
    void *memory = g_try_malloc0_n(MAX(count, 1), size);
    if (!memory) {
        g_autofree char *bytes = g_format_size_full(count * size, G_FORMAT_SIZE_IEC_UNITS);
        gpubox_fail(error, GPUBOX_ERROR_MEMORY, _("out of memory: cannot allocate %s"), bytes);
    }
    return memory;
}
