#include "run/stack.h"

#include "filters/planner.h"
#include "run/groups.h"

static gboolean have_same_pixels(const GpuboxFormat *a, const GpuboxFormat *b)
{
    return a->sample == b->sample && a->model == b->model && a->channels == b->channels &&
           !a->alpha == !b->alpha && !a->linear == !b->linear &&
           gpubox_format_range(a) == gpubox_format_range(b);
}

gboolean gpubox_stack_check(const GpuboxImage *inputs, size_t count, gboolean volume,
                            GError **error)
{
    if (count > GPUBOX_MAX_SLICES)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("there are %zu pictures, and at most %d can be filtered together"),
                           count, GPUBOX_MAX_SLICES);
    const GpuboxFormat *first = &inputs[0].format;
    for (size_t i = 1; i < count; i++) {
        const GpuboxFormat *other = &inputs[i].format;
        if (other->width != first->width || other->height != first->height)
            return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                               volume ? _("the slices of a volume must have one size, but the "
                                          "first is %lldx%lld and number %zu is %lldx%lld")
                                      : _("pictures to align must have one size, but the first is "
                                          "%lldx%lld and number %zu is %lldx%lld"),
                               (long long)first->width, (long long)first->height, i + 1,
                               (long long)other->width, (long long)other->height);
        if (!have_same_pixels(first, other))
            return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                               _("pictures that are filtered together must have one format, but "
                                 "number %zu differs from the first"),
                               i + 1);
    }
    return TRUE;
}

static void free_later_plans(GpuboxStack *stack)
{
    if (stack->plan != stack->first_plan)
        gpubox_plan_free(stack->plan);
    gpubox_plan_free(stack->fused_plan);
}

gboolean gpubox_stack_plan(GpuboxStack *stack, GpuboxContent content, GError **error)
{
    const GpuboxContent *known = stack->plan ? &stack->plan->content : NULL;
    if (known && known->share == content.share && known->white == content.white &&
        known->all_visible == content.all_visible && known->two_levels == content.two_levels)
        return TRUE;

    const GpuboxFormat group = gpubox_groups_format(&stack->inputs->format);
    const int32_t slices = (int32_t)stack->count;
    g_autoptr(GpuboxPlan) plan =
        gpubox_chain_plan(stack->chain, &group, slices, content, FALSE, error);
    GpuboxPlan *fused = NULL;
    if (!plan || (plan->could_fuse &&
                  !(fused = gpubox_chain_plan(stack->chain, &group, slices, content, TRUE, error))))
        return FALSE;
    free_later_plans(stack);
    stack->plan = g_steal_pointer(&plan);
    stack->fused_plan = fused;
    return TRUE;
}

gboolean gpubox_stack_init(GpuboxStack *stack, const GpuboxChain *chain, const GpuboxImage *inputs,
                           size_t count, size_t last, GError **error)
{
    if (!(stack->inputs = gpubox_allocate_zeros(count, sizeof *inputs, error)) ||
        !(stack->findings = gpubox_allocate_zeros(count, sizeof *stack->findings, error)))
        return FALSE;
    memcpy(stack->inputs, inputs, count * sizeof *inputs);
    stack->count = count;

    stack->chain = chain;
    if (!gpubox_stack_plan(stack, GPUBOX_CONTENT_UNKNOWN, error))
        return FALSE;
    const GpuboxPlan *plan = stack->first_plan = stack->plan;
    const gboolean grouped = gpubox_groups_count(&inputs->format) > 1;
    if (plan->joins_channels && grouped)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("%s takes at most %d channels, and the picture has %d"),
                           plan->joins_channels, GPUBOX_PASS_CHANNELS, inputs->format.channels);

    const GpuboxPlane *output = gpubox_plan_plane(plan, gpubox_plan_length(plan));
    stack->output = grouped ? inputs->format : plan->format;
    stack->region.width = stack->output.width = output->size[GPUBOX_X];
    stack->region.height = stack->output.height = output->size[GPUBOX_Y];
    stack->output_count = output->size[GPUBOX_Z];
    stack->first_output = last + 1 - stack->output_count;
    return TRUE;
}

void gpubox_stack_forget(GpuboxStack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        gpubox_findings_clear(&stack->findings[i]);
        g_free((float *)stack->findings[i].field.vectors);
        stack->findings[i] = (GpuboxFindings){0};
    }
}

void gpubox_stack_clear(GpuboxStack *stack)
{
    gpubox_stack_forget(stack);
    free_later_plans(stack);
    gpubox_plan_free(stack->first_plan);
    g_free(stack->masks);
    g_free(stack->findings);
    g_free(stack->inputs);
}
