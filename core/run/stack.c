#include "run/stack.h"

#include "filters/planner.h"
#include "plan/fit.h"
#include "run/groups.h"
#include "run/inspect.h"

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
                                      : _("these pictures must have one size, but the first is "
                                          "%lldx%lld and number %zu is %lldx%lld; put align first"),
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
    gpubox_plan_free(stack->cpu_plan);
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
    GpuboxPlan *for_cpu = NULL;
    if (!plan ||
        (plan->differs_on_cpu &&
         !(for_cpu = gpubox_chain_plan(stack->chain, &group, slices, content, TRUE, error))))
        return FALSE;
    free_later_plans(stack);
    stack->plan = g_steal_pointer(&plan);
    stack->cpu_plan = for_cpu;
    return TRUE;
}

gboolean gpubox_stack_replan(GpuboxStack *stack, GError **error)
{
    GpuboxStack fresh = *stack;
    fresh.plan = fresh.first_plan = fresh.cpu_plan = NULL;
    if (!gpubox_stack_plan(&fresh, GPUBOX_CONTENT_UNKNOWN, error))
        return FALSE;
    free_later_plans(stack);
    gpubox_plan_free(stack->first_plan);
    const GpuboxPlan *plan = stack->first_plan = stack->plan = fresh.plan;
    stack->cpu_plan = fresh.cpu_plan;

    const GpuboxFormat *input = &stack->inputs->format;
    const gboolean grouped = gpubox_groups_count(input) > 1;
    if (plan->joins_channels && grouped)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("%s takes at most %d channels, and the picture has %d"),
                           plan->joins_channels, GPUBOX_PASS_CHANNELS, input->channels);

    const int32_t *size = gpubox_plan_plane(plan, gpubox_plan_length(plan))->size;
    if (size[GPUBOX_X] != stack->output.width || size[GPUBOX_Y] != stack->output.height)
        stack->region = (GpuboxRect){0, 0, size[GPUBOX_X], size[GPUBOX_Y]};
    stack->output = grouped ? *input : plan->format;
    stack->output.width = size[GPUBOX_X];
    stack->output.height = size[GPUBOX_Y];
    stack->output_count = size[GPUBOX_Z];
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
    if (!gpubox_stack_replan(stack, error))
        return FALSE;
    stack->first_output = last + 1 - stack->output_count;
    return TRUE;
}

gboolean gpubox_stack_make_room_for_fits(GpuboxStack *stack, GError **error)
{
    const size_t length = stack->chain->steps->len;
    if (stack->fitted)
        return TRUE;
    if (!(stack->fits = gpubox_allocate_zeros(length, sizeof *stack->fits, error)))
        return FALSE;
    stack->chain = stack->fitted = gpubox_chain_slice(stack->chain, 0, length);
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
    for (guint i = 0; stack->fitted && i < stack->fitted->steps->len; i++)
        g_free(stack->fits[i].text);
    g_clear_pointer(&stack->fitted, gpubox_chain_free);
    g_free(stack->fits);
    g_free(stack->masks);
    g_free(stack->findings);
    g_free(stack->inputs);
}

/* ---- Running ---- */

static GpuboxTask task_of(const GpuboxRun *run, const GpuboxStack *stack)
{
    return (GpuboxTask){.plan = stack->plan,
                        .cpu_plan = stack->cpu_plan ? stack->cpu_plan : stack->plan,
                        .inputs = stack->inputs,
                        .region = stack->region,
                        .masks = stack->masks,
                        .findings = stack->findings,
                        .memo = stack->memo,
                        .budget = run->config.memory};
}

GpuboxWorkload gpubox_stacks_weigh(const GpuboxRun *run, const GpuboxStack *stacks, size_t count)
{
    GpuboxWorkload load = {0};
    for (size_t i = 0; i < count && run->config.backend == GPUBOX_BACKEND_AUTO; i++) {
        const GpuboxTask task = task_of(run, &stacks[i]);
        gpubox_workload_add(&load, &task);
    }
    return load;
}

static double area_of(const GpuboxStack *stack)
{
    return (double)stack->region.width * (double)stack->region.height;
}

static gboolean run_tasks(GpuboxRun *run, const GpuboxStack *stacks, size_t count,
                          const GpuboxImage *outputs, GError **error)
{
    double area = 0, done = 0;
    for (size_t i = 0; i < count; i++)
        area += area_of(&stacks[i]);
    for (const GpuboxStack *stack = stacks; stack < stacks + count; stack++) {
        GpuboxTask task = task_of(run, stack);
        task.outputs = outputs + stack->first_output;
        task.progress = done;
        task.progress_span = area_of(stack) / area;
        run->picture = stack->first_output;
        if (!gpubox_groups_run(run, &task, error))
            return FALSE;
        done += task.progress_span;
    }
    return gpubox_run_advance(run, 1, error);
}

gboolean gpubox_stacks_run(GpuboxRun *run, GpuboxStack *stacks, size_t count,
                           const GpuboxImage *outputs, GError **error)
{
    for (GpuboxStack *stack = stacks; stack < stacks + count; stack++) {
        GpuboxContent content;
        if (!gpubox_inspect(run, stack, &content, error) ||
            !gpubox_stack_plan(stack, content, error))
            return FALSE;
    }
    const GpuboxWorkload load = gpubox_stacks_weigh(run, stacks, count);
    const gboolean ok =
        gpubox_run_open(run, &load, error) && run_tasks(run, stacks, count, outputs, error);
    gpubox_run_close(run, ok);
    return ok;
}
