#include "filters/resample/fit.h"

#include "filters/resample/size.h"
#include "filters/resample/warp.h"

static gboolean report(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxFit *fit = settings;
    gpubox_findings_clear(analysis->findings);
    analysis->findings->text = g_strdup(fit->text);
    analysis->findings->has_matrix = fit->moves;
    memcpy(analysis->findings->matrix, fit->matrix.m, sizeof fit->matrix.m);
    GpuboxMap map = gpubox_matrix_to_map(&fit->matrix);
    map.dropped = GPUBOX_SKEW_DROPPED;
    return gpubox_analysis_store(analysis, analysis->target, &map, sizeof map, error);
}

int gpubox_fit_report(GpuboxPlan *plan, const GpuboxFit *fit)
{
    GpuboxFit copy = fit ? *fit : (GpuboxFit){.matrix = GPUBOX_IDENTITY};
    copy.text = gpubox_plan_keep(plan, g_strdup(copy.text));
    const GpuboxAnalysisPass pass = {.run = report, .settings = GPUBOX_KEEP(plan, copy)};
    return gpubox_plan_add_analysis(plan, &pass, sizeof(GpuboxMap));
}

gboolean gpubox_fit_add(GpuboxPlan *plan, const GpuboxStep *step, const char *edge, GError **error)
{
    const char *name = step->filter->about.name;
    const GpuboxFit *fit = step->fit;
    plan->joins_channels = name;
    if (gpubox_plan_slices(plan, plan->current) > 1)
        return gpubox_fail(
            error, GPUBOX_ERROR_CHAIN,
            _("%s takes pictures one by one; put it before the filter that takes them together"),
            name);
    gpubox_fit_report(plan, fit);
    if (!fit || !fit->moves)
        return TRUE;

    const GpuboxFilterClass warp = {
        .about = {.name = name,
                  .params = (const GpuboxParam *const[]){
                      &gpubox_param_warp_edge, &gpubox_param_warp_filter, &gpubox_param_background,
                      &gpubox_param_light, NULL}}};
    GpuboxStep turn = {.filter = &warp, .given = {TRUE}};
    while (!g_str_equal(gpubox_param_warp_edge.choices[(int)turn.values[0]].name, edge))
        turn.values[0]++;
    const GpuboxMatrix from_corner = gpubox_matrix_chain(
        gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, -0.5, -0.5), fit->matrix),
        gpubox_matrix_scaling(1, 1, 0.5, 0.5));
    int32_t size[GPUBOX_AXES];
    return gpubox_size_accept(plan, name, (double[]){fit->size[GPUBOX_X], fit->size[GPUBOX_Y]},
                              size, error) &&
           gpubox_warp_add(plan, &turn, from_corner, size, FALSE, error);
}
