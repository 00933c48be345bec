#include "filters/planner.h"

#include "filters/point/point.h"

static gboolean preview(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    plan->joins_channels = step->filter->about.name;
    memcpy(plan->previewed_size, gpubox_plan_plane(plan, plan->current)->size,
           sizeof plan->previewed_size);
    return !step->filter->preview || step->filter->preview(plan, step, error);
}

GpuboxPlan *gpubox_chain_plan(const GpuboxChain *chain, const GpuboxFormat *format, int32_t slices,
                              GpuboxContent content, gboolean is_for_cpu, GError **error)
{
    g_autoptr(GpuboxPlan) plan = gpubox_plan_new(format, slices);
    plan->content = content;
    plan->is_for_cpu = is_for_cpu;
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = &g_array_index(chain->steps, GpuboxStep, i);
        plan->is_last = i + 1 == chain->steps->len;
        if (!(step->previews ? preview : step->filter->emit)(plan, step, error))
            return NULL;
        plan->alpha_is_colour = FALSE;
    }

    /* Most passes can store the picture's own type as it goes. */
    const int length = gpubox_plan_length(plan);
    const GpuboxPlane *last = gpubox_plan_plane(plan, length);
    if (length == 0 || plan->current != length || last->whole ||
        (gpubox_plan_pass(plan, length - 1)->cannot_convert &&
         last->type != (int32_t)format->sample))
        gpubox_point_add(plan, (GpuboxPoint){0});
    gpubox_plan_plane(plan, plan->current)->type = format->sample;
    gpubox_point_merge(plan);
    gpubox_plan_finish(plan);
    return g_steal_pointer(&plan);
}
