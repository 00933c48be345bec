#include "plan/analysis.h"

/* The scratch starts with the counters. */
enum { COUNTER_BYTES = GPUBOX_OP_COUNTERS * sizeof(uint32_t) };

void gpubox_findings_clear(GpuboxFindings *findings)
{
    g_free(findings->text);
    g_free(findings->shapes);
    findings->text = NULL;
    findings->shapes = NULL;
    findings->shape_count = 0;
}

int gpubox_plan_add_analysis(GpuboxPlan *plan, const GpuboxAnalysisPass *analysis, size_t bytes)
{
    for (int i = 0; i < analysis->input_count; i++)
        gpubox_plan_plane(plan, analysis->inputs[i])->whole = TRUE;
    const int64_t words = gpubox_ceil_div((int64_t)MAX(bytes, 1), sizeof(float));
    g_assert(words <= G_MAXINT32);
    const int current = plan->current;
    const int32_t slices = gpubox_plan_slices(plan, current);
    GpuboxAnalysisPass counting = *analysis;
    counting.scratch_bytes = MAX(counting.scratch_bytes, COUNTER_BYTES);
    const GpuboxPass pass = {.settings = GPUBOX_KEEP(plan, counting),
                             .cpu_cost = analysis->cpu_cost,
                             .gpu_cost = analysis->gpu_cost};
    *gpubox_plan_add(plan, pass) = (GpuboxPlane){
        .size = {(int32_t)words, 1, slices}, .type = GPUBOX_F32, .channels = 1, .whole = TRUE};
    plan->current = current;
    return gpubox_plan_length(plan);
}

size_t gpubox_analysis_claim(GpuboxAnalysisPass *pass, size_t bytes)
{
    const size_t offset = MAX(pass->scratch_claimed, COUNTER_BYTES);
    pass->scratch_claimed = offset + gpubox_round_up((int64_t)bytes, GPUBOX_BUFFER_ALIGN);
    pass->scratch_bytes = MAX(pass->scratch_bytes, pass->scratch_claimed);
    return offset;
}

void gpubox_analysis_share(GpuboxAnalysisPass *pass, size_t offset)
{
    pass->scratch_claimed = offset;
}

/* Only the analysis knows how far it is, so this repeats its last report. */
static gboolean go_on(void *data, double fraction G_GNUC_UNUSED, GError **error)
{
    GpuboxAnalysis *analysis = data;
    return analysis->advance(analysis, 0, error);
}

static gboolean go_on_with_crew(void *analysis, GError **error)
{
    return go_on(analysis, 0, error);
}

GpuboxCrew gpubox_analysis_crew(GpuboxAnalysis *analysis, GError **error)
{
    return (GpuboxCrew){analysis->backend->threads, go_on_with_crew, analysis, error};
}

gboolean gpubox_analysis_operate(GpuboxAnalysis *analysis, const GpuboxOp *op, GpuboxOpHead *args,
                                 GError **error)
{
    GpuboxBackend *backend = analysis->backend;
    const GpuboxOpWork work = {op, args, {go_on, analysis}};
    args->counters = gpubox_analysis_at(analysis, 0);
    return args->items == 0 ||
           (go_on(analysis, 0, error) && backend->operate(backend, &work, error));
}

gboolean gpubox_analysis_count(GpuboxAnalysis *analysis, const GpuboxOp *op, GpuboxOpHead *args,
                               uint32_t *counters, size_t count, GError **error)
{
    void *totals = gpubox_analysis_at(analysis, 0);
    return gpubox_analysis_clear(analysis, totals, GPUBOX_OP_COUNTERS, error) &&
           gpubox_analysis_operate(analysis, op, args, error) &&
           gpubox_analysis_fetch(analysis, counters, totals, count * sizeof *counters, error);
}

gboolean gpubox_analysis_clear(GpuboxAnalysis *analysis, void *memory, size_t words, GError **error)
{
    return go_on(analysis, 0, error) &&
           analysis->backend->clear(analysis->backend, memory, words, error);
}

static gboolean copy(GpuboxAnalysis *analysis, GpuboxDirection direction, void *to,
                     const void *from, size_t bytes, GError **error)
{
    GpuboxBackend *backend = analysis->backend;
    return bytes == 0 || (gpubox_analysis_finish(analysis, error) &&
                          backend->copy(backend, direction, to, from, bytes, error));
}

gboolean gpubox_analysis_fetch(GpuboxAnalysis *analysis, void *to, const void *from, size_t bytes,
                               GError **error)
{
    return copy(analysis, GPUBOX_WRITE, to, from, bytes, error);
}

gboolean gpubox_analysis_store(GpuboxAnalysis *analysis, void *to, const void *from, size_t bytes,
                               GError **error)
{
    return copy(analysis, GPUBOX_READ, to, from, bytes, error);
}

gboolean gpubox_analysis_finish(GpuboxAnalysis *analysis, GError **error)
{
    return analysis->backend->finish(analysis->backend, analysis->compute_seconds, error);
}
