#include "plan/content.h"

static float ask_share(GpuboxPlan *plan, float answer)
{
    if (plan->is_repainted || plan->format.sample == GPUBOX_SAMPLE_U8)
        return gpubox_plan_range(plan);
    plan->questions |= GPUBOX_ASKS_SHARE;
    return answer * gpubox_plan_range(plan);
}

float gpubox_plan_data_range(GpuboxPlan *plan)
{
    return ask_share(plan, plan->content.share);
}

float gpubox_plan_data_white(GpuboxPlan *plan)
{
    return ask_share(plan, plan->content.white);
}

double gpubox_step_levels(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxParam *param)
{
    const double range = gpubox_plan_range(plan);
    const gboolean is_given = !isnan(gpubox_step_get_or(step, param, NAN));
    const double share = is_given ? 1 : gpubox_plan_data_range(plan) / range;
    return gpubox_plan_choose(plan, step, param, share * param->initial) * range / 255;
}

void gpubox_plan_repaint(GpuboxPlan *plan)
{
    plan->is_repainted = TRUE;
}

gboolean gpubox_plan_is_all_visible(GpuboxPlan *plan)
{
    if (!gpubox_plan_has_alpha(plan) || plan->current != 0)
        return !gpubox_plan_has_alpha(plan);
    plan->questions |= GPUBOX_ASKS_ALL_VISIBLE;
    return plan->content.all_visible;
}

gboolean gpubox_plan_has_two_levels(GpuboxPlan *plan)
{
    if (plan->current != 0)
        return plan->current == plan->two_level_plane;
    plan->questions |= GPUBOX_ASKS_TWO_LEVELS;
    return plan->content.two_levels;
}

void gpubox_plan_mark_two_levels(GpuboxPlan *plan)
{
    plan->two_level_plane = plan->current;
    gpubox_plan_repaint(plan);
}
