/* The parts of its pictures that a job reads and writes. */
#include "plan/image.h"
#include "run/job.h"

gboolean gpubox_job_set_region(GpuboxJob *job, size_t index, const GpuboxRect *region,
                               GError **error)
{
    g_return_val_if_fail(job && region, FALSE);
    const GpuboxFormat *format = gpubox_job_get_output_format(job, index);
    if (!format || region->x < 0 || region->y < 0 || region->width < 1 || region->height < 1 ||
        region->width > format->width - region->x || region->height > format->height - region->y)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the region is empty or reaches outside the picture"));
    gpubox_job_stack_of(job, index)->region = *region;
    return TRUE;
}

void gpubox_job_set_memo(GpuboxJob *job, GpuboxMemo *memo)
{
    g_return_if_fail(job);
    job = job->before ? job->before : job;
    for (size_t i = 0; i < job->stack_count; i++)
        job->stacks[i].memo = memo;
}

gboolean gpubox_job_set_mask(GpuboxJob *job, size_t index, const GpuboxImage *mask, GError **error)
{
    g_return_val_if_fail(job && mask, FALSE);
    job = job->before ? job->before : job;
    GpuboxStack *stack = gpubox_job_stack_of(job, index);
    GpuboxImage checked = *mask;
    if (!gpubox_image_check(&checked, error))
        return FALSE;
    if (!stack || mask->format.width != stack->inputs->format.width ||
        mask->format.height != stack->inputs->format.height ||
        gpubox_format_get_pixel_size(&mask->format) != 1)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("a mask must be 8-bit gray, and have the size of its picture"));
    if (!stack->masks &&
        !(stack->masks = gpubox_allocate_zeros(stack->count, sizeof checked, error)))
        return FALSE;
    stack->masks[gpubox_stack_slice_of(stack, index)] = checked;
    return TRUE;
}

/* Whether the passes themselves may depend on any input pixel. */
static gboolean is_global(const GpuboxPlan *plan)
{
    return (plan->questions & (GPUBOX_ASKS_SHARE | GPUBOX_ASKS_TWO_LEVELS)) != 0;
}

static GpuboxSpan input_span(const GpuboxPlan *plan, int axis, int64_t start, int64_t length)
{
    const int32_t size = gpubox_plan_plane(plan, 0)->size[axis];
    if (is_global(plan))
        return (GpuboxSpan){0, size};
    const int last = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *spans = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace_all(plan, axis, (GpuboxSpan){(int32_t)start, (int32_t)length}, spans);
    return spans[0].start + spans[0].length > size ? (GpuboxSpan){0, size} : spans[0];
}

GpuboxRect gpubox_job_get_input_region(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, (GpuboxRect){0});
    if (index >= job->count)
        return (GpuboxRect){0};
    job = job->before ? job->before : job;
    const GpuboxStack *stack = gpubox_job_stack_of(job, MAX(index, job->stacks[0].first_output));
    const GpuboxSpan x =
        input_span(stack->first_plan, GPUBOX_X, stack->region.x, stack->region.width);
    const GpuboxSpan y =
        input_span(stack->first_plan, GPUBOX_Y, stack->region.y, stack->region.height);
    return (GpuboxRect){x.start, y.start, x.length, y.length};
}

static GpuboxSpan affected_span(const GpuboxPlan *plan, int axis, int64_t start, int64_t length)
{
    const int64_t size = gpubox_plan_plane(plan, 0)->size[axis];
    const int64_t begin = CLAMP(start, 0, size), end = CLAMP(start + length, 0, size);
    if (begin >= end)
        return (GpuboxSpan){0};
    if (is_global(plan))
        return (GpuboxSpan){0, gpubox_plan_plane(plan, gpubox_plan_length(plan))->size[axis]};
    return gpubox_span_find_affected(plan, axis,
                                     (GpuboxSpan){(int32_t)begin, (int32_t)(end - begin)});
}

GpuboxRect gpubox_job_get_affected_region(const GpuboxJob *job, size_t index,
                                          const GpuboxRect *changed)
{
    g_return_val_if_fail(job && changed, (GpuboxRect){0});
    const GpuboxStack *stack = gpubox_job_stack_of(job, index);
    if (!stack)
        return (GpuboxRect){0};
    if (job->before)
        return (GpuboxRect){0, 0, stack->output.width, stack->output.height};
    const GpuboxSpan x = affected_span(stack->first_plan, GPUBOX_X, changed->x, changed->width);
    const GpuboxSpan y = affected_span(stack->first_plan, GPUBOX_Y, changed->y, changed->height);
    return x.length && y.length ? (GpuboxRect){x.start, y.start, x.length, y.length}
                                : (GpuboxRect){0};
}
