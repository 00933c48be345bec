/* Jobs: the public face of the planner and the executor. */
#include <math.h>

#include "cpu/backend.h"
#include "cuda/devices.h"
#include "run/fit.h"
#include "run/job.h"

/* In place of the pixels that a first part has yet to make. */
static max_align_t unmade;

/* ---- Planning ---- */

static gboolean keeps_reference(const GpuboxChain *chain)
{
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = &g_array_index(chain->steps, GpuboxStep, i);
        if (step->filter->keeps_reference &&
            gpubox_step_get(step, step->filter->keeps_reference) != 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean takes_all(const GpuboxChain *chain)
{
    return gpubox_chain_is_volume(chain) || (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_MERGES);
}

/* The first step that takes pictures together after one has reshaped each on its own; or 0. */
static size_t find_cut(const GpuboxChain *chain)
{
    const GpuboxFilterFlags reshapes = GPUBOX_FILTER_FITS | GPUBOX_FILTER_RESIZES;
    gboolean reshaped = FALSE;
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        g_autoptr(GpuboxChain) step = gpubox_chain_slice(chain, i, 1);
        if (gpubox_chain_deforms(step) || takes_all(step))
            return reshaped ? i : 0;
        reshaped |= (gpubox_chain_get_flags(step) & reshapes) == reshapes;
    }
    return 0;
}

static void free_stacks(GpuboxStack *stacks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gpubox_stack_clear(&stacks[i]);
    g_free(stacks);
}

/* A volume is one stack. Otherwise each picture has its own, which for `demons` it shares with the
 * reference: so no more than two pictures are on the back end at once. */
static gboolean make_stacks(GpuboxJob *job, GError **error)
{
    const GpuboxChain *chain = job->chain;
    const gboolean pairs = job->count > 1 && gpubox_chain_deforms(chain), all = takes_all(chain);
    if (all && pairs && keeps_reference(chain))
        return gpubox_fail(
            error, GPUBOX_ERROR_CHAIN,
            _("keep-reference is not for volumes, and stack must follow it in a chain of its own"));
    if ((all || pairs) &&
        !gpubox_stack_check(job->inputs, job->count, gpubox_chain_is_volume(chain), error))
        return FALSE;
    const size_t first = pairs && !keeps_reference(chain), count = all ? 1 : job->count - first;
    GpuboxStack *stacks = gpubox_allocate_zeros(count, sizeof *stacks, error);
    gboolean ok = stacks != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const GpuboxImage pair[] = {job->inputs[0], job->inputs[first + i]};
        ok = all ? gpubox_stack_init(stacks, chain, job->inputs, job->count, job->count - 1, error)
                 : gpubox_stack_init(&stacks[i], chain, pair + !pairs, 1 + pairs, first + i, error);
    }
    if (!ok) {
        free_stacks(stacks, stacks ? count : 0);
        return FALSE;
    }
    free_stacks(job->stacks, job->stack_count);
    job->stacks = stacks;
    job->stack_count = count;
    return TRUE;
}

/* Takes the formats of the first part's results. Until that is fitted, they have the first's size.
 */
static gboolean follow_before(GpuboxJob *job, GError **error)
{
    for (size_t i = 0; i < job->count; i++) {
        job->inputs[i] = (GpuboxImage){.format = job->before->stacks[i].output, .pixels = &unmade};
        if (!job->before->is_fitted) {
            job->inputs[i].format.width = job->inputs[0].format.width;
            job->inputs[i].format.height = job->inputs[0].format.height;
        }
        if (!gpubox_image_check(&job->inputs[i], error))
            return FALSE;
    }
    return make_stacks(job, error);
}

/* Each part of a chain that is cut has half of the progress. */
static gboolean report_first_half(void *data, double fraction)
{
    const GpuboxJob *job = data;
    return !job->progress || job->progress(job->progress_data, fraction / 2);
}

static gboolean report_second_half(void *data, double fraction)
{
    return report_first_half(data, 1 + fraction);
}

static GpuboxJob *make_job(const GpuboxChain *chain, size_t first, size_t end,
                           const GpuboxSettings *settings, const GpuboxImage *inputs, size_t count,
                           GError **error)
{
    g_autoptr(GpuboxJob) job = g_new0(GpuboxJob, 1);
    job->chain = gpubox_chain_slice(chain, first, end - first);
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
    return first > 0 || make_stacks(job, error) ? g_steal_pointer(&job) : NULL;
}

GpuboxJob *gpubox_job_new(const GpuboxChain *chain, const GpuboxSettings *settings,
                          const GpuboxImage *inputs, size_t count, GError **error)
{
    g_return_val_if_fail(chain && (inputs || count == 0), NULL);
    if (count == 0) {
        gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("a job needs a chain and at least one picture"));
        return NULL;
    }
    const size_t cut = find_cut(chain);
    g_autoptr(GpuboxJob) job =
        make_job(chain, cut, gpubox_chain_get_length(chain), settings, inputs, count, error);
    if (!job || cut == 0)
        return g_steal_pointer(&job);
    job->before = make_job(chain, 0, cut, settings, inputs, count, error);
    if (!job->before || !follow_before(job, error))
        return NULL;
    job->before->run.progress = report_first_half;
    job->run.progress = report_second_half;
    job->before->run.progress_data = job->run.progress_data = job;
    return g_steal_pointer(&job);
}

/* NOLINTNEXTLINE(misc-no-recursion): a first part has none of its own */
void gpubox_job_free(GpuboxJob *job)
{
    if (!job)
        return;
    gpubox_job_free(job->before);
    free_stacks(job->stacks, job->stack_count);
    g_free(job->inputs);
    g_free(job->fit_warning);
    gpubox_chain_free(job->chain);
    g_string_chunk_free(job->run.texts);
    g_free(job);
}

static const GpuboxFindings *findings_of(const GpuboxJob *job, size_t index)
{
    static const GpuboxFindings none;
    const GpuboxStack *stack = gpubox_job_stack_of(job, index);
    return stack ? &stack->findings[gpubox_stack_slice_of(stack, index)] : &none;
}

const GpuboxFormat *gpubox_job_get_output_format(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, NULL);
    const GpuboxStack *stack = gpubox_job_stack_of(job, index);
    return stack ? &stack->output : NULL;
}

void gpubox_job_set_progress(GpuboxJob *job, GpuboxProgressFunc progress, void *data)
{
    g_return_if_fail(job);
    job->progress = progress;
    job->progress_data = data;
    if (!job->before) {
        job->run.progress = progress;
        job->run.progress_data = data;
    }
}

void gpubox_job_expect_more(GpuboxJob *job, size_t runs)
{
    g_return_if_fail(job);
    job->run.config.foretold = TRUE;
    job->run.config.following = runs;
    if (job->before)
        job->before->run.config = job->run.config;
}

void gpubox_job_set_names(GpuboxJob *job, const char *const *names)
{
    g_return_if_fail(job);
    job->run.names = names;
    if (job->before)
        job->before->run.names = names;
}

/* ---- Running ---- */

static gboolean check_output(const GpuboxJob *job, size_t index, GpuboxImage *output,
                             GError **error)
{
    if (!gpubox_image_check(output, error))
        return FALSE;
    const GpuboxFormat *wanted = &gpubox_job_stack_of(job, index)->output, *given = &output->format;
    if (given->width != wanted->width || given->height != wanted->height ||
        given->sample != wanted->sample || given->channels != wanted->channels ||
        given->model != wanted->model || !given->alpha != !wanted->alpha)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("an output's format is not the one that the job gives"));
    return TRUE;
}

static void forget_findings(GpuboxJob *job)
{
    for (size_t i = 0; i < job->stack_count; i++)
        gpubox_stack_forget(&job->stacks[i]);
}

static void begin(GpuboxJob *job)
{
    job->run.report = (GpuboxReport){0};
    job->run.reported = 0;
    g_string_chunk_clear(job->run.texts);
    forget_findings(job);
}

static gboolean fit_own(GpuboxJob *job, GpuboxFilterFlags resizing, GError **error)
{
    return !(gpubox_chain_get_flags(job->chain) & GPUBOX_FILTER_FITS) ||
           gpubox_stacks_fit(&job->run, job->stacks, job->stack_count, resizing, error);
}

static gboolean run_own(GpuboxJob *job, const GpuboxImage *outputs, GError **error)
{
    if (job->fit_warning)
        gpubox_run_warn(&job->run, job->fit_warning);
    return (job->is_fitted || fit_own(job, 0, error)) &&
           gpubox_stacks_run(&job->run, job->stacks, job->stack_count, outputs, error);
}

static gboolean fit_for_good(GpuboxJob *job, GpuboxFilterFlags resizing, GError **error)
{
    job->is_fitted = fit_own(job, resizing, error);
    g_free(job->fit_warning);
    job->fit_warning = g_strdup(job->run.report.warning);
    return job->is_fitted;
}

static void free_pixels(GpuboxJob *job)
{
    for (size_t i = 0; job->before && i < job->count; i++) {
        if (job->inputs[i].pixels != &unmade)
            free(job->inputs[i].pixels);
        job->inputs[i].pixels = &unmade;
    }
}

/* Makes our inputs, if a first part gives them. */
static gboolean run_before(GpuboxJob *job, GError **error)
{
    GpuboxJob *before = job->before;
    if (!before)
        return TRUE;
    begin(before);
    if (!before->is_fitted && !fit_own(before, 0, error))
        return FALSE;
    for (size_t i = 0; i < job->count; i++) {
        GpuboxImage *input = &job->inputs[i];
        const GpuboxFormat pair[] = {job->inputs[0].format, before->stacks[i].output};
        if (!gpubox_stack_check((GpuboxImage[]){{.format = pair[0]}, {.format = pair[1]}}, 2, FALSE,
                                error) ||
            !(input->pixels = gpubox_allocate(input->stride * input->format.height, error)))
            return FALSE;
    }
    for (GpuboxStack *stack = job->stacks; stack < job->stacks + job->stack_count; stack++) {
        for (size_t i = 0; i < stack->count; i++)
            stack->inputs[i] =
                job->inputs[i == 0 ? 0
                                   : i + stack->first_output + stack->output_count - stack->count];
    }
    if (before->fit_warning)
        gpubox_run_warn(&before->run, before->fit_warning);
    if (!gpubox_stacks_run(&before->run, before->stacks, before->stack_count, job->inputs, error))
        return FALSE;
    if (before->run.report.warning)
        gpubox_run_warn(&job->run, before->run.report.warning);
    job->run.gpu_has_failed |= before->run.gpu_has_failed;
    before->run.gpu_has_failed = FALSE;
    return TRUE;
}

gboolean gpubox_job_fit(GpuboxJob *job, GError **error)
{
    g_return_val_if_fail(job, FALSE);
    begin(job);
    if (job->before) {
        begin(job->before);
        if (!fit_for_good(job->before, GPUBOX_FILTER_RESIZES, error) || !follow_before(job, error))
            return FALSE;
    }
    if (!(gpubox_chain_get_flags(job->chain) & GPUBOX_FILTER_FITS))
        return TRUE;
    const gboolean ok = run_before(job, error) && fit_for_good(job, GPUBOX_FILTER_FITS, error);
    free_pixels(job);
    return ok;
}

gboolean gpubox_job_run(GpuboxJob *job, const GpuboxImage *outputs, size_t count, GError **error)
{
    g_return_val_if_fail(job && outputs, FALSE);
    begin(job);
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
    if (!gpubox_image_check_apart((job->before ? job->before : job)->inputs, checked, count, error))
        return FALSE;

    const double start = gpubox_now();
    const gboolean ok = run_before(job, error) && run_own(job, checked, error);
    free_pixels(job);
    job->run.gpu_has_failed = FALSE;
    job->run.config.foretold = FALSE;
    job->run.config.following = 0;
    if (!ok && job->before)
        forget_findings(job->before);
    if (!ok)
        forget_findings(job);
    job->run.report.seconds = gpubox_now() - start;
    return ok;
}

/* ---- What a run found ---- */

const char *gpubox_job_get_result(const GpuboxJob *job, size_t index)
{
    g_return_val_if_fail(job, NULL);
    const char *own = findings_of(job, index)->text;
    return own || !job->before ? own : findings_of(job->before, index)->text;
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
    return gpubox_job_stack_of(job, index) ? gpubox_job_stack_of(job, index)->plan->matrix : NULL;
}

double gpubox_job_get_chosen(const GpuboxJob *job, size_t index, const char *name)
{
    g_return_val_if_fail(job && name, NAN);
    const double measured = gpubox_chosen_get(&findings_of(job, index)->chosen, name);
    return isnan(measured) && gpubox_job_stack_of(job, index)
               ? gpubox_chosen_get(&gpubox_job_stack_of(job, index)->plan->chosen, name)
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
    const GpuboxWorkload load = gpubox_stacks_weigh(&job->run, job->stacks, job->stack_count);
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
