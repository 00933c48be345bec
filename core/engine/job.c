/* Jobs: the public face of the planner and the executor. */
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "engine/choice.h"
#include "engine/groups.h"

typedef struct {
    GpuboxImage input;
    GpuboxPlan *plan;
    GpuboxFormat output;
    GpuboxRect region;
    GpuboxFindings findings;
} Picture;

struct GpuboxJob {
    Picture *pictures;
    size_t count;
    GpuboxRun run;
};

static gboolean plan_picture(Picture *picture, const GpuboxChain *chain, GError **error)
{
    if (!gpubox_image_check(&picture->input, error))
        return FALSE;
    const GpuboxFormat format = gpubox_groups_format(&picture->input.format);
    picture->plan = gpubox_plan_new(chain, &format, error);
    if (!picture->plan)
        return FALSE;
    if (picture->plan->joins_channels && gpubox_groups_count(&picture->input.format) > 1)
        return gpubox_fail(
            error, GPUBOX_ERROR_IMAGE, _("%s takes at most %d channels, and the picture has %d"),
            picture->plan->joins_channels, GPUBOX_PASS_CHANNELS, picture->input.format.channels);
    const GpuboxPlane *last = gpubox_plan_plane(picture->plan, gpubox_plan_length(picture->plan));
    picture->output = picture->input.format;
    picture->region.width = picture->output.width = last->size[GPUBOX_X];
    picture->region.height = picture->output.height = last->size[GPUBOX_Y];
    return TRUE;
}

static void *new_array(size_t count, size_t size, GError **error)
{
    void *array = g_try_malloc0_n(count, size);
    if (!array)
        gpubox_fail(error, GPUBOX_ERROR_MEMORY, _("out of memory for %zu pictures"), count);
    return array;
}

GpuboxJob *gpubox_job_new(const GpuboxChain *chain, const GpuboxSettings *settings,
                          const GpuboxImage *inputs, size_t count, GError **error)
{
    if (!chain || !inputs || count == 0) {
        gpubox_fail(error, chain ? GPUBOX_ERROR_IMAGE : GPUBOX_ERROR_CHAIN,
                    _("a job needs a chain and at least one picture"));
        return NULL;
    }
    g_autoptr(GpuboxJob) job = g_new0(GpuboxJob, 1);
    job->run.texts = g_string_chunk_new(256);
    if (!gpubox_settings_resolve(settings, &job->run.config, error) ||
        !(job->pictures = new_array(count, sizeof(Picture), error)))
        return NULL;
    job->count = count;
    for (size_t i = 0; i < count; i++) {
        job->pictures[i].input = inputs[i];
        if (!plan_picture(&job->pictures[i], chain, error))
            return NULL;
    }
    return g_steal_pointer(&job);
}

void gpubox_job_free(GpuboxJob *job)
{
    if (!job)
        return;
    for (size_t i = 0; i < job->count; i++) {
        gpubox_plan_free(job->pictures[i].plan);
        gpubox_findings_clear(&job->pictures[i].findings);
    }
    g_free(job->pictures);
    g_string_chunk_free(job->run.texts);
    g_free(job);
}

const GpuboxFormat *gpubox_job_get_output_format(const GpuboxJob *job, size_t index)
{
    return index < job->count ? &job->pictures[index].output : NULL;
}

gboolean gpubox_job_set_region(GpuboxJob *job, size_t index, const GpuboxRect *region,
                               GError **error)
{
    const GpuboxFormat *format = gpubox_job_get_output_format(job, index);
    if (!format || !region || region->x < 0 || region->y < 0 || region->width < 1 ||
        region->height < 1 || region->width > format->width - region->x ||
        region->height > format->height - region->y)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the region is empty or reaches outside the picture"));
    job->pictures[index].region = *region;
    return TRUE;
}

static GpuboxSpan input_span(const GpuboxPlan *plan, int axis, int64_t start, int64_t length)
{
    const int32_t size = gpubox_plan_plane(plan, 0)->size[axis];
    if (gpubox_plan_has_surveys(plan))
        return (GpuboxSpan){0, size};
    const int last = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *spans = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace(plan, last, axis, (GpuboxSpan){(int32_t)start, (int32_t)length}, spans);
    return spans[0].start + spans[0].length > size ? (GpuboxSpan){0, size} : spans[0];
}

GpuboxRect gpubox_job_get_input_region(const GpuboxJob *job, size_t index)
{
    if (index >= job->count)
        return (GpuboxRect){0};
    const Picture *picture = &job->pictures[index];
    const GpuboxSpan x =
        input_span(picture->plan, GPUBOX_X, picture->region.x, picture->region.width);
    const GpuboxSpan y =
        input_span(picture->plan, GPUBOX_Y, picture->region.y, picture->region.height);
    return (GpuboxRect){x.start, y.start, x.length, y.length};
}

void gpubox_job_set_progress(GpuboxJob *job, GpuboxProgressFunc progress, void *data)
{
    job->run.progress = progress;
    job->run.progress_data = data;
}

static gboolean check_output(const GpuboxJob *job, size_t index, GpuboxImage *output,
                             GError **error)
{
    if (!gpubox_image_check(output, error))
        return FALSE;
    const GpuboxFormat *wanted = &job->pictures[index].output, *given = &output->format;
    if (given->width != wanted->width || given->height != wanted->height ||
        given->sample != wanted->sample || given->channels != wanted->channels ||
        given->model != wanted->model || !given->alpha != !wanted->alpha)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("an output's format is not the one that the job gives"));
    for (size_t i = 0; i < job->count; i++) {
        if (gpubox_image_overlaps(output, &job->pictures[i].input))
            return gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("an output overlaps an input"));
    }
    return TRUE;
}

static gboolean choose_gpu(const GpuboxJob *job, gboolean commit, char **reason)
{
    GpuboxLoad load = {0};
    for (size_t i = 0; i < job->count; i++) {
        const Picture *picture = &job->pictures[i];
        gpubox_load_add(&load, picture->plan, &picture->region,
                        gpubox_groups_count(&picture->input.format));
    }
    return gpubox_choose_gpu(&job->run.config, &load, commit, reason);
}

static double area_of(const Picture *picture)
{
    return (double)picture->region.width * (double)picture->region.height;
}

static gboolean run_pictures(GpuboxJob *job, const GpuboxImage *outputs, GError **error)
{
    g_autofree char *reason = NULL;
    const gboolean use_gpu = choose_gpu(job, TRUE, &reason);
    if (!gpubox_run_open(&job->run, use_gpu, reason, error))
        return FALSE;

    double area = 0;
    for (size_t i = 0; i < job->count; i++)
        area += area_of(&job->pictures[i]);
    double done = 0;
    for (size_t i = 0; i < job->count; i++) {
        Picture *picture = &job->pictures[i];
        const GpuboxTask task = {.plan = picture->plan,
                                 .input = &picture->input,
                                 .output = &outputs[i],
                                 .region = picture->region,
                                 .findings = &picture->findings,
                                 .budget = job->run.config.memory,
                                 .progress = done,
                                 .progress_span = area_of(picture) / area};
        if (!gpubox_groups_run(&job->run, &task, error))
            return FALSE;
        done += task.progress_span;
    }
    return gpubox_run_advance(&job->run, 1, error);
}

static void forget_findings(GpuboxJob *job)
{
    for (size_t i = 0; i < job->count; i++)
        gpubox_findings_clear(&job->pictures[i].findings);
}

gboolean gpubox_job_run(GpuboxJob *job, const GpuboxImage *outputs, size_t count, GError **error)
{
    GpuboxRun *run = &job->run;
    run->report = (GpuboxReport){0};
    run->reported = 0;
    g_string_chunk_clear(run->texts);
    forget_findings(job);

    if (!outputs || count != job->count)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("a job needs one output for each input"));
    g_autofree GpuboxImage *checked = new_array(count, sizeof(GpuboxImage), error);
    if (!checked)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        checked[i] = outputs[i];
        if (!check_output(job, i, &checked[i], error))
            return FALSE;
    }

    const double start = gpubox_now();
    const gboolean ok = run_pictures(job, checked, error);
    gpubox_run_close(run);
    if (!ok)
        forget_findings(job);
    run->report.seconds = gpubox_now() - start;
    return ok;
}

const char *gpubox_job_get_result(const GpuboxJob *job, size_t index)
{
    return index < job->count ? job->pictures[index].findings.text : NULL;
}

const GpuboxShape *gpubox_job_get_shapes(const GpuboxJob *job, size_t index, size_t *count)
{
    *count = index < job->count ? job->pictures[index].findings.shape_count : 0;
    return *count ? job->pictures[index].findings.shapes : NULL;
}

const GpuboxReport *gpubox_job_get_report(const GpuboxJob *job)
{
    return &job->run.report;
}

char *gpubox_job_describe_device(const GpuboxJob *job)
{
    const GpuboxConfig *config = &job->run.config;
    g_autofree char *reason = NULL;
    if (!choose_gpu(job, FALSE, &reason)) {
        g_autofree char *cpu = gpubox_cpu_describe(config);
        return g_strdup_printf("CPU (%s)", cpu);
    }
    const char *obstacle = gpubox_cuda_get_obstacle();
    const char *name = obstacle ? obstacle : gpubox_cuda_get_name(config->device);
    return g_strdup_printf("GPU (%s)", name ? name : _("not started yet"));
}
