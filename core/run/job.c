/* Jobs: the public face of the planner and the executor. */
#include <math.h>

#include "cpu/backend.h"
#include "cuda/devices.h"
#include "run/groups.h"
#include "run/inspect.h"

struct GpuboxJob {
    GpuboxChain *chain;
    GpuboxImage *inputs;
    size_t count;
    GpuboxStack *stacks;
    size_t stack_count;
    GpuboxRun run;
};

/* A volume is one stack. Otherwise each picture has its own, which for an alignment it shares with
 * the reference: so no more than two pictures are on the back end at once. */
static gboolean make_stacks(GpuboxJob *job, const GpuboxChain *chain, GError **error)
{
    const gboolean pairs =
        job->count > 1 && (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_COMBINES);
    const gboolean volume = gpubox_chain_is_volume(chain);
    if ((volume || pairs) && !gpubox_stack_check(job->inputs, job->count, volume, error))
        return FALSE;
    const size_t count = volume ? 1 : job->count - pairs;
    if (!(job->stacks = gpubox_allocate_zeros(count, sizeof(GpuboxStack), error)))
        return FALSE;
    job->stack_count = count;
    if (volume)
        return gpubox_stack_init(job->stacks, chain, job->inputs, job->count, job->count - 1,
                                 error);
    for (size_t i = 0; i < count; i++) {
        const GpuboxImage pair[] = {job->inputs[0], job->inputs[i + pairs]};
        if (!gpubox_stack_init(&job->stacks[i], chain, pair + !pairs, 1 + pairs, i + pairs, error))
            return FALSE;
    }
    return TRUE;
}

/* The stack that gives picture `index` its output, or NULL. */
static GpuboxStack *stack_of(const GpuboxJob *job, size_t index)
{
    const size_t first = job->stacks[0].first_output;
    if (index < first || index >= job->count)
        return NULL;
    return &job->stacks[job->stack_count == 1 ? 0 : index - first];
}

/* The place in its stack of a picture that has an output. */
static size_t slice_of(const GpuboxStack *stack, size_t index)
{
    return stack->count - stack->output_count + index - stack->first_output;
}

static const GpuboxFindings *findings_of(const GpuboxJob *job, size_t index)
{
    static const GpuboxFindings none;
    const GpuboxStack *stack = stack_of(job, index);
    return stack ? &stack->findings[slice_of(stack, index)] : &none;
}

GpuboxJob *gpubox_job_new(const GpuboxChain *chain, const GpuboxSettings *settings,
                          const GpuboxImage *inputs, size_t count, GError **error)
{
    g_return_val_if_fail(chain && (inputs || count == 0), NULL);
    if (count == 0) {
        gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("a job needs a chain and at least one picture"));
        return NULL;
    }
    g_autoptr(GpuboxJob) job = g_new0(GpuboxJob, 1);
    job->chain = gpubox_chain_slice(chain, 0, gpubox_chain_get_length(chain));
    job->run.texts = g_string_chunk_new(256);
    if (!gpubox_settings_resolve(settings, &job->run.config, error) ||
        !(job->inputs = gpubox_allocate_zeros(count, sizeof(GpuboxImage), error)))
        return NULL;
    job->count = count;
    for (size_t i = 0; i < count; i++) {
        job->inputs[i] = inputs[i];
        if (!gpubox_image_check(&job->inputs[i], error))
            return NULL;
    }
    return make_stacks(job, job->chain, error) ? g_steal_pointer(&job) : NULL;
}

void gpubox_job_free(GpuboxJob *job)
{
    if (!job)
        return;
    for (size_t i = 0; i < job->stack_count; i++)
        gpubox_stack_clear(&job->stacks[i]);
    g_free(job->stacks);
    g_free(job->inputs);
    gpubox_chain_free(job->chain);
    g_string_chunk_free(job->run.texts);
    g_free(job);
}

const GpuboxFormat *gpubox_job_get_output_format(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, NULL);
    const GpuboxStack *stack = stack_of(job, index);
    return stack ? &stack->output : NULL;
}

gboolean gpubox_job_set_region(GpuboxJob *job, size_t index, const GpuboxRect *region,
                               GError **error)
{
    g_return_val_if_fail(job && region, FALSE);
    const GpuboxFormat *format = gpubox_job_get_output_format(job, index);
    if (!format || region->x < 0 || region->y < 0 || region->width < 1 || region->height < 1 ||
        region->width > format->width - region->x || region->height > format->height - region->y)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the region is empty or reaches outside the picture"));
    stack_of(job, index)->region = *region;
    return TRUE;
}

gboolean gpubox_job_set_mask(GpuboxJob *job, size_t index, const GpuboxImage *mask, GError **error)
{
    g_return_val_if_fail(job && mask, FALSE);
    GpuboxStack *stack = stack_of(job, index);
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
    stack->masks[slice_of(stack, index)] = checked;
    return TRUE;
}

/* Whether any output pixel may depend on any input pixel. */
static gboolean is_global(const GpuboxPlan *plan)
{
    return plan->has_whole_planes ||
           (plan->questions & (GPUBOX_ASKS_SHARE | GPUBOX_ASKS_TWO_LEVELS));
}

static GpuboxSpan input_span(const GpuboxPlan *plan, int axis, int64_t start, int64_t length)
{
    const int32_t size = gpubox_plan_plane(plan, 0)->size[axis];
    if (is_global(plan))
        return (GpuboxSpan){0, size};
    const int last = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *spans = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace(plan, last, axis, (GpuboxSpan){(int32_t)start, (int32_t)length}, spans);
    return spans[0].start + spans[0].length > size ? (GpuboxSpan){0, size} : spans[0];
}

GpuboxRect gpubox_job_get_input_region(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, (GpuboxRect){0});
    if (index >= job->count)
        return (GpuboxRect){0};
    const GpuboxStack *stack = stack_of(job, MAX(index, job->stacks[0].first_output));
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
    const GpuboxStack *stack = stack_of(job, index);
    if (!stack)
        return (GpuboxRect){0};
    const GpuboxSpan x = affected_span(stack->first_plan, GPUBOX_X, changed->x, changed->width);
    const GpuboxSpan y = affected_span(stack->first_plan, GPUBOX_Y, changed->y, changed->height);
    return x.length && y.length ? (GpuboxRect){x.start, y.start, x.length, y.length}
                                : (GpuboxRect){0};
}

void gpubox_job_set_progress(GpuboxJob *job, GpuboxProgressFunc progress, void *data)
{
    g_return_if_fail(job);
    job->run.progress = progress;
    job->run.progress_data = data;
}

void gpubox_job_expect_more(GpuboxJob *job, size_t runs)
{
    g_return_if_fail(job);
    job->run.config.foretold = TRUE;
    job->run.config.following = runs;
}

static gboolean check_output(const GpuboxJob *job, size_t index, GpuboxImage *output,
                             GError **error)
{
    if (!gpubox_image_check(output, error))
        return FALSE;
    const GpuboxFormat *wanted = &stack_of(job, index)->output, *given = &output->format;
    if (given->width != wanted->width || given->height != wanted->height ||
        given->sample != wanted->sample || given->channels != wanted->channels ||
        given->model != wanted->model || !given->alpha != !wanted->alpha)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("an output's format is not the one that the job gives"));
    return TRUE;
}

static GpuboxTask task_of(const GpuboxJob *job, const GpuboxStack *stack)
{
    return (GpuboxTask){.plan = stack->plan,
                        .fused_plan = stack->fused_plan ? stack->fused_plan : stack->plan,
                        .inputs = stack->inputs,
                        .region = stack->region,
                        .masks = stack->masks,
                        .findings = stack->findings,
                        .budget = job->run.config.memory};
}

/* Only `auto` needs it. */
static GpuboxWorkload workload_of(const GpuboxJob *job)
{
    GpuboxWorkload load = {0};
    for (size_t i = 0; i < job->stack_count && job->run.config.backend == GPUBOX_BACKEND_AUTO;
         i++) {
        const GpuboxTask task = task_of(job, &job->stacks[i]);
        gpubox_workload_add(&load, &task);
    }
    return load;
}

static double area_of(const GpuboxStack *stack)
{
    return (double)stack->region.width * (double)stack->region.height;
}

static gboolean plan_for_content(GpuboxJob *job, GError **error)
{
    for (GpuboxStack *stack = job->stacks; stack < job->stacks + job->stack_count; stack++) {
        GpuboxContent content;
        if (!gpubox_inspect(&job->run, stack, &content, error) ||
            !gpubox_stack_plan(stack, content, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run_stacks(GpuboxJob *job, const GpuboxImage *outputs, GError **error)
{
    const GpuboxWorkload load = workload_of(job);
    if (!gpubox_run_open(&job->run, &load, error))
        return FALSE;

    double area = 0;
    for (size_t i = 0; i < job->stack_count; i++)
        area += area_of(&job->stacks[i]);
    double done = 0;
    for (size_t i = 0; i < job->stack_count; i++) {
        const GpuboxStack *stack = &job->stacks[i];
        GpuboxTask task = task_of(job, stack);
        task.outputs = outputs + stack->first_output;
        task.progress = done;
        task.progress_span = area_of(stack) / area;
        job->run.picture = stack->first_output;
        if (!gpubox_groups_run(&job->run, &task, error))
            return FALSE;
        done += task.progress_span;
    }
    return gpubox_run_advance(&job->run, 1, error);
}

static void forget_findings(GpuboxJob *job)
{
    for (size_t i = 0; i < job->stack_count; i++)
        gpubox_stack_forget(&job->stacks[i]);
}

gboolean gpubox_job_run(GpuboxJob *job, const GpuboxImage *outputs, size_t count, GError **error)
{
    g_return_val_if_fail(job && outputs, FALSE);
    GpuboxRun *run = &job->run;
    run->report = (GpuboxReport){0};
    run->reported = 0;
    g_string_chunk_clear(run->texts);
    forget_findings(job);

    if (count != job->count)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("a job needs one output for each input"));
    g_autofree GpuboxImage *checked = gpubox_allocate_zeros(count, sizeof(GpuboxImage), error);
    if (!checked)
        return FALSE;
    for (size_t i = job->stacks[0].first_output; i < count; i++) {
        checked[i] = outputs[i];
        if (!check_output(job, i, &checked[i], error))
            return FALSE;
    }
    if (!gpubox_image_check_apart(job->inputs, checked, count, error))
        return FALSE;

    const double start = gpubox_now();
    gboolean ok = plan_for_content(job, error);
    if (ok) {
        ok = run_stacks(job, checked, error);
        gpubox_run_close(run, ok);
    }
    run->config.foretold = FALSE;
    run->config.following = 0;
    if (!ok)
        forget_findings(job);
    run->report.seconds = gpubox_now() - start;
    return ok;
}

const char *gpubox_job_get_result(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, NULL);
    return findings_of(job, index)->text;
}

const GpuboxShape *gpubox_job_get_shapes(const GpuboxJob *job, size_t index, size_t *count)
{
    g_return_val_if_fail(job && count, NULL);
    *count = findings_of(job, index)->shape_count;
    return *count ? findings_of(job, index)->shapes : NULL;
}

const double *gpubox_job_get_matrix(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, NULL);
    if (findings_of(job, index)->has_matrix)
        return findings_of(job, index)->matrix;
    return stack_of(job, index) ? stack_of(job, index)->plan->matrix : NULL;
}

double gpubox_job_get_chosen(const GpuboxJob *job, size_t index, const char *name)
{
    g_return_val_if_fail(job && name, NAN);
    const double measured = gpubox_chosen_get(&findings_of(job, index)->chosen, name);
    return isnan(measured) && stack_of(job, index)
               ? gpubox_chosen_get(&stack_of(job, index)->plan->chosen, name)
               : measured;
}

void gpubox_job_keep_fields(GpuboxJob *job, gboolean keep)
{
    g_return_if_fail(job);
    job->run.keep_fields = keep;
}

const GpuboxField *gpubox_job_get_field(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, NULL);
    const GpuboxField *field = &findings_of(job, index)->field;
    return field->vectors ? field : NULL;
}

const GpuboxReport *gpubox_job_get_report(const GpuboxJob *job)
{
    g_return_val_if_fail(job, NULL);
    return &job->run.report;
}

char *gpubox_job_describe_device(const GpuboxJob *job)
{
    g_return_val_if_fail(job, NULL);
    const GpuboxConfig *config = &job->run.config;
    g_autofree char *reason = NULL;
    const GpuboxWorkload load = workload_of(job);
    GpuboxAuto choice;
    if (!gpubox_auto_choose(&choice, config, &load, FALSE, &reason)) {
        g_autofree char *cpu = gpubox_cpu_describe(config->isa, config->threads);
        return g_strdup_printf("CPU (%s)", cpu);
    }
    GpuboxDeviceFacts facts;
    const char *obstacle = gpubox_driver_get_obstacle();
    const char *name = gpubox_devices_peek(config->device, &facts) == GPUBOX_GPU_UP
                           ? facts.name
                           : _("not started yet");
    return g_strdup_printf("GPU (%s)", obstacle ? obstacle : name);
}
