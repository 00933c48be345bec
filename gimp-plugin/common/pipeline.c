#include "pipeline.h"

#include "defaults.h"

typedef struct {
    GpuboxChain *chain;
    GpuboxJob *job;
    size_t first; /* the job's first picture; those before it were an earlier stage's references */
    /* One for each of the pipeline's pictures. The stage owns the buffers of `outputs`. */
    GpuboxBufferView *inputs, *outputs;
    GpuboxRect region; /* the last that was set, for the log */
} Stage;

struct GpuboxPipeline {
    Stage *stages;
    size_t stage_count, count;
    GpuboxImage *images; /* room for one job's list */
    GpuboxProgressFunc progress;
    void *progress_data;
    size_t running; /* the index of a stage */
    size_t done;    /* the stages that ran while a later one was fitted */
};

static Stage *get_last(const GpuboxPipeline *pipeline)
{
    return &pipeline->stages[pipeline->stage_count - 1];
}

void gpubox_pipeline_free(GpuboxPipeline *pipeline)
{
    for (size_t s = 0; s < pipeline->stage_count; s++) {
        Stage *stage = &pipeline->stages[s];

        for (size_t i = 0; stage->outputs && i < pipeline->count; i++)
            g_clear_object(&stage->outputs[i].buffer);
        g_clear_pointer(&stage->job, gpubox_job_free);
        gpubox_chain_free(stage->chain);
        g_free(stage->inputs);
        g_free(stage->outputs);
    }
    g_free(pipeline->stages);
    g_free(pipeline->images);
    g_free(pipeline);
}

/* ---- Planning ---- */

/* Whether a new stage must begin with step `index`, which is not the first. */
static gboolean begins_stage(const GpuboxChain *chain, size_t index, gboolean own_curve,
                             GpuboxPipelineFlags flags)
{
    g_autoptr(GpuboxChain) before = gpubox_chain_slice(chain, index - 1, 1);
    g_autoptr(GpuboxChain) step = gpubox_chain_slice(chain, index, 1);

    if (own_curve && gpubox_chain_is_linear(before) != gpubox_chain_is_linear(step))
        return TRUE;
    if (flags & GPUBOX_PIPELINE_KEEP_SHAPES &&
        gpubox_chain_get_flags(before) &
            (GPUBOX_FILTER_TRACES | GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_MOVES))
        return TRUE;
    /* What is merged has no one origin. */
    return flags & GPUBOX_PIPELINE_KEEP_MOVES &&
           !(gpubox_chain_get_flags(chain) & GPUBOX_FILTER_MERGES) &&
           (gpubox_chain_get_flags(before) | gpubox_chain_get_flags(step)) & GPUBOX_FILTER_MOVES;
}

static void cut_chain(GpuboxPipeline *pipeline, const GpuboxChain *chain,
                      const GpuboxSource *sources, GpuboxPipelineFlags flags)
{
    size_t length = gpubox_chain_get_length(chain);
    gboolean own_curve = FALSE;

    for (size_t i = 0; i < pipeline->count; i++)
        own_curve |= gpubox_source_has_own_curve(&sources[i]);
    pipeline->stages = g_new0(Stage, length);
    for (size_t first = 0, end = 1; end <= length; end++) {
        if (end == length || begins_stage(chain, end, own_curve, flags)) {
            pipeline->stages[pipeline->stage_count++].chain =
                gpubox_chain_slice(chain, first, end - first);
            first = end;
        }
    }
}

/* A volume or an alignment needs one format, and an image's layers differ only in their alpha. */
static gboolean needs_alpha(const Stage *stage, const GpuboxSource *sources, size_t count)
{
    gboolean together =
        gpubox_chain_is_volume(stage->chain) ||
        gpubox_chain_get_flags(stage->chain) & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES);

    for (size_t i = stage->first; together && i < count; i++) {
        if (babl_format_has_alpha(sources[i].format))
            return TRUE;
    }
    return FALSE;
}

static gboolean run_stages(GpuboxPipeline *pipeline, size_t end, const GpuboxImage *outputs,
                           GError **error);

static gboolean fit_stage(GpuboxPipeline *pipeline, const Stage *stage, GError **error)
{
    const GpuboxFilterFlags both = GPUBOX_FILTER_FITS | GPUBOX_FILTER_RESIZES;

    if ((gpubox_chain_get_flags(stage->chain) & both) != both)
        return TRUE;
    if (!run_stages(pipeline, (size_t)(stage - pipeline->stages), NULL, error))
        return FALSE;
    pipeline->done = (size_t)(stage - pipeline->stages);
    return gpubox_job_fit(stage->job, error);
}

static gboolean plan_stage(GpuboxPipeline *pipeline, Stage *stage, const GpuboxSettings *settings,
                           const GpuboxSource *sources, gboolean fits, GError **error)
{
    gboolean alpha = needs_alpha(stage, sources, pipeline->count);

    stage->inputs = g_new0(GpuboxBufferView, pipeline->count);
    stage->outputs = g_new0(GpuboxBufferView, pipeline->count);
    for (size_t i = stage->first; i < pipeline->count; i++) {
        /* A job's output has its input's sample type, and nothing is rounded between stages. */
        stage->inputs[i] = gpubox_buffer_view_make(
            &sources[i], gpubox_chain_is_linear(stage->chain), alpha, pipeline->stage_count > 1);
        pipeline->images[i] = gpubox_buffer_view_as_input(&stage->inputs[i]);
    }
    stage->job = gpubox_job_new(stage->chain, settings, pipeline->images + stage->first,
                                pipeline->count - stage->first, error);
    if (!stage->job || (fits && !fit_stage(pipeline, stage, error)))
        return FALSE;
    for (size_t i = stage->first; i < pipeline->count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(stage->job, i - stage->first);

        if (format)
            stage->outputs[i] = gpubox_buffer_view_make_output(&stage->inputs[i], format);
    }
    return TRUE;
}

/* Gives the stage buffers for its outputs, and makes those the sources of the next. A buffer takes
 * no memory until it is written. */
static void connect_stage(Stage *stage, GpuboxSource *sources, size_t count)
{
    stage[1].first = stage->first;
    for (size_t i = stage->first; i < count; i++) {
        GpuboxBufferView *output = &stage->outputs[i];

        if (!output->samples) {
            stage[1].first++;
            continue;
        }
        /* Alpha that was only borrowed from the other pictures goes again. */
        sources[i] = gpubox_source_make_next(&sources[i], &output->format,
                                             !stage->inputs[i].format.alpha ||
                                                 gpubox_chain_reframes(stage->chain));
        sources[i].buffer = output->buffer = gegl_buffer_new(&sources[i].extent, output->samples);
    }
}

GpuboxPipeline *gpubox_pipeline_new(const GpuboxChain *chain, const GpuboxSettings *settings,
                                    const GpuboxSource *sources, size_t count,
                                    GpuboxPipelineFlags flags, GError **error)
{
    g_autoptr(GpuboxPipeline) pipeline = g_new0(GpuboxPipeline, 1);
    g_autofree GpuboxSource *current = g_memdup2(sources, count * sizeof *sources);

    pipeline->count = count;
    pipeline->images = g_new0(GpuboxImage, count);
    cut_chain(pipeline, chain, sources, flags);
    for (Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++) {
        if (!plan_stage(pipeline, stage, settings, current, (flags & GPUBOX_PIPELINE_FIT) != 0,
                        error))
            return NULL;
        gpubox_job_keep_fields(stage->job, (flags & GPUBOX_PIPELINE_KEEP_MOVES) != 0);
        if (stage < get_last(pipeline))
            connect_stage(stage, current, count);
    }
    return g_steal_pointer(&pipeline);
}

const GpuboxBufferView *gpubox_pipeline_get_output(const GpuboxPipeline *pipeline, size_t index)
{
    const GpuboxBufferView *output = &get_last(pipeline)->outputs[index];

    return output->samples ? output : NULL;
}

/* ---- Regions ---- */

void gpubox_pipeline_set_memo(GpuboxPipeline *pipeline, GpuboxMemo *memo)
{
    gpubox_job_set_memo(pipeline->stages->job, memo);
}

gboolean gpubox_pipeline_set_region(GpuboxPipeline *pipeline, size_t index,
                                    const GpuboxRect *region, GError **error)
{
    GpuboxRect needed = *region;

    for (size_t s = pipeline->stage_count; s-- > 0;) {
        Stage *stage = &pipeline->stages[s];

        stage->region = needed;
        if (!gpubox_job_set_region(stage->job, index - stage->first, &needed, error))
            return FALSE;
        needed = gpubox_job_get_input_region(stage->job, index - stage->first);
    }
    return TRUE;
}

GpuboxRect gpubox_pipeline_get_input_region(const GpuboxPipeline *pipeline, size_t index)
{
    return gpubox_job_get_input_region(pipeline->stages->job, index);
}

GpuboxRect gpubox_pipeline_get_affected_region(const GpuboxPipeline *pipeline, size_t index,
                                               const GpuboxRect *changed)
{
    GpuboxRect affected = *changed;

    for (const Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++)
        affected = gpubox_job_get_affected_region(stage->job, index - stage->first, &affected);
    return affected;
}

/* ---- Running ---- */

static gboolean report_progress(void *data, double fraction)
{
    const GpuboxPipeline *pipeline = data;

    return pipeline->progress(pipeline->progress_data, ((double)pipeline->running + fraction) /
                                                           (double)pipeline->stage_count);
}

void gpubox_pipeline_set_progress(GpuboxPipeline *pipeline, GpuboxProgressFunc progress, void *data)
{
    pipeline->progress = progress;
    pipeline->progress_data = data;
    for (const Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++)
        gpubox_job_set_progress(stage->job, report_progress, pipeline);
}

char *gpubox_pipeline_describe_device(const GpuboxPipeline *pipeline)
{
    return gpubox_job_describe_device(get_last(pipeline)->job);
}

static int64_t to_microseconds(double seconds)
{
    return (int64_t)(seconds * G_USEC_PER_SEC);
}

static void log_run(const Stage *stage, const Babl *samples)
{
    const GpuboxReport *report = gpubox_job_get_report(stage->job);

    g_log("gpubox", G_LOG_LEVEL_DEBUG,
          "run backend=%s width=%d height=%d total_us=%" G_GINT64_FORMAT
          " startup_us=%" G_GINT64_FORMAT " read_us=%" G_GINT64_FORMAT
          " compute_us=%" G_GINT64_FORMAT " write_us=%" G_GINT64_FORMAT " (%s; %s; %s)",
          report->backend, (int)stage->region.width, (int)stage->region.height,
          to_microseconds(report->seconds), to_microseconds(report->startup_seconds),
          to_microseconds(report->read_seconds), to_microseconds(report->compute_seconds),
          to_microseconds(report->write_seconds), babl_format_get_encoding(samples), report->device,
          report->reason);
}

static gboolean run_stages(GpuboxPipeline *pipeline, size_t end, const GpuboxImage *outputs,
                           GError **error)
{
    for (pipeline->running = pipeline->done; pipeline->running < end; pipeline->running++) {
        Stage *stage = &pipeline->stages[pipeline->running];

        for (size_t i = stage->first; i < pipeline->count; i++)
            pipeline->images[i] = outputs && stage == get_last(pipeline)
                                      ? outputs[i]
                                      : gpubox_buffer_view_as_output(&stage->outputs[i]);
        if (!gpubox_job_run(stage->job, pipeline->images + stage->first,
                            pipeline->count - stage->first, error))
            return FALSE;
        log_run(stage, stage->inputs[stage->first].samples);
        /* So no more than two stages' pixels are held at once. */
        for (size_t i = stage->first; stage > pipeline->stages && i < pipeline->count; i++)
            gegl_buffer_clear(stage->inputs[i].buffer, NULL);
    }
    return TRUE;
}

gboolean gpubox_pipeline_run(GpuboxPipeline *pipeline, const GpuboxImage *outputs, GError **error)
{
    return run_stages(pipeline, pipeline->stage_count, outputs, error);
}

/* ---- What a run found ---- */

char *gpubox_pipeline_format_device(const GpuboxPipeline *pipeline)
{
    const GpuboxReport *report = gpubox_job_get_report(get_last(pipeline)->job);

    return g_strdup_printf("%s (%s)", g_str_equal(report->backend, "cpu") ? "CPU" : "GPU",
                           report->device);
}

char *gpubox_pipeline_format_warnings(const GpuboxPipeline *pipeline)
{
    GString *text = g_string_new(NULL);

    for (const Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++) {
        const char *warning = gpubox_job_get_report(stage->job)->warning;

        if (warning)
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", warning);
    }
    return g_string_free(text, text->len == 0);
}

const char *gpubox_pipeline_get_result(const GpuboxPipeline *pipeline, size_t index)
{
    const char *result = NULL;

    for (size_t s = pipeline->stage_count; s-- > 0 && !result;) {
        const Stage *stage = &pipeline->stages[s];

        if (index >= stage->first)
            result = gpubox_job_get_result(stage->job, index - stage->first);
    }
    return result;
}

void gpubox_pipeline_note_chosen(const GpuboxPipeline *pipeline, size_t index, GpuboxCall *call)
{
    const Stage *last = get_last(pipeline);

    for (size_t i = 0; call->command->params[i]; i++)
        call->chosen[i] =
            gpubox_job_get_chosen(last->job, index - last->first, call->command->params[i]->name);
}

static gboolean resizes(const Stage *stage, size_t index)
{
    return stage->inputs[index].format.width != stage->outputs[index].format.width ||
           stage->inputs[index].format.height != stage->outputs[index].format.height;
}

GArray *gpubox_pipeline_list_shapes(const GpuboxPipeline *pipeline, size_t index)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(GpuboxShape));

    if (!gpubox_pipeline_get_output(pipeline, index))
        return all;
    for (const Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++) {
        size_t count;
        const GpuboxShape *shapes = gpubox_job_get_shapes(stage->job, index - stage->first, &count);

        if (resizes(stage, index) || gpubox_chain_get_flags(stage->chain) & GPUBOX_FILTER_MOVES)
            g_array_set_size(all, 0);
        else
            g_array_append_vals(all, shapes, (guint)count);
    }
    return all;
}

gboolean gpubox_pipeline_has_moved(const GpuboxPipeline *pipeline, size_t index)
{
    for (const Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++) {
        if (index >= stage->first && (gpubox_job_get_matrix(stage->job, index - stage->first) ||
                                      gpubox_job_get_field(stage->job, index - stage->first)))
            return TRUE;
    }
    return FALSE;
}

static double scale_position(double at, int64_t from, int64_t to)
{
    return (at + 0.5) * (double)to / (double)from - 0.5;
}

/* From the stage's output to its input. */
static GpuboxPosition step_back(const Stage *stage, size_t index, GpuboxPosition at)
{
    const double *m = gpubox_job_get_matrix(stage->job, index - stage->first);
    const GpuboxField *field = gpubox_job_get_field(stage->job, index - stage->first);
    const GpuboxFormat *in = &stage->inputs[index].format;
    const GpuboxFormat *out = &stage->outputs[index].format;

    if (m) {
        double w = m[6] * at.x + m[7] * at.y + m[8];

        return (GpuboxPosition){(m[0] * at.x + m[1] * at.y + m[2]) / w,
                                (m[3] * at.x + m[4] * at.y + m[5]) / w, at.z};
    }
    if (field) {
        /* A field is smooth, so its nearest vector will do. */
        int64_t x = (int64_t)CLAMP(at.x + 0.5, 0, field->width - 1);
        int64_t y = (int64_t)CLAMP(at.y + 0.5, 0, field->height - 1);
        const float *shift = field->vectors + (y * field->width + x) * field->components;

        return (GpuboxPosition){at.x + shift[0], at.y + shift[1],
                                field->components > 2 ? at.z + shift[2] : at.z};
    }
    return (GpuboxPosition){scale_position(at.x, out->width, in->width),
                            scale_position(at.y, out->height, in->height), at.z};
}

GpuboxPosition gpubox_pipeline_find_origin(const GpuboxPipeline *pipeline, size_t index, int x,
                                           int y)
{
    GpuboxPosition at = {x, y, (double)index};

    for (size_t s = pipeline->stage_count; s-- > 0;)
        at = step_back(&pipeline->stages[s], index, at);
    return at;
}

gboolean gpubox_pipeline_set_mask(GpuboxPipeline *pipeline, size_t index, const GpuboxImage *mask,
                                  GError **error)
{
    for (const Stage *stage = pipeline->stages; stage <= get_last(pipeline); stage++) {
        if (!gpubox_job_set_mask(stage->job, index - stage->first, mask, error))
            return FALSE;
        if (resizes(stage, index))
            break;
    }
    return TRUE;
}
