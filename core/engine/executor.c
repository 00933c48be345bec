#include "engine/executor.h"

#include <stdatomic.h>

#include "cpu/backend.h"
#include "cuda/backend.h"
#include "engine/tiling.h"

/* A task on one back end. */
typedef struct {
    GpuboxRun *run;
    const GpuboxTask *task;
    GpuboxTilingRequest request;
    GpuboxTiling tiling;
    uint8_t *memory;
    GpuboxSpan *spans[GPUBOX_AXES]; /* of each plane, for the tile in hand */
} Execution;

/* Where a plane of the tile in hand is. */
typedef struct {
    uint8_t *pixels;
    int64_t stride;
    GpuboxSpan span[GPUBOX_AXES];
} View;

gboolean gpubox_run_advance(GpuboxRun *run, double fraction, GError **error)
{
    run->reported = CLAMP(fraction, run->reported, 1.0);
    return !run->progress || run->progress(run->progress_data, run->reported) ||
           gpubox_fail(error, GPUBOX_ERROR_CANCELLED, _("cancelled"));
}

static const GpuboxImage *direct_image(const Execution *e, int plane)
{
    if (plane == 0 && e->request.direct_input)
        return e->task->input;
    if (plane == gpubox_plan_length(e->task->plan) && e->request.direct_output)
        return e->task->output;
    return NULL;
}

static View view_of(const Execution *e, int plane)
{
    const GpuboxImage *image = direct_image(e, plane);
    if (image)
        return (View){image->pixels,
                      image->stride,
                      {{0, (int32_t)image->format.width}, {0, (int32_t)image->format.height}}};
    const GpuboxBuffer *buffer = &e->tiling.buffers[plane];
    return (View){e->memory + buffer->offset,
                  buffer->stride,
                  {e->spans[GPUBOX_X][plane], e->spans[GPUBOX_Y][plane]}};
}

static gboolean transfer_plane(Execution *e, GpuboxDirection direction, GError **error)
{
    const gboolean reading = direction == GPUBOX_READ;
    const int plane = reading ? 0 : gpubox_plan_length(e->task->plan);
    if (direct_image(e, plane))
        return TRUE;
    const View view = view_of(e, plane);
    GpuboxTransfer transfer = {.image = reading ? e->task->input : e->task->output,
                               .direction = direction,
                               .span = {view.span[GPUBOX_X], view.span[GPUBOX_Y]},
                               .buffer = view.pixels,
                               .stride = view.stride};
    GpuboxRun *run = e->run;
    const double start = gpubox_now();
    const gboolean ok = run->backend->transfer(run->backend, &transfer, error);
    *(reading ? &run->report.read_seconds : &run->report.write_seconds) += gpubox_now() - start;
    return ok;
}

static GpuboxSource source_of(const Execution *e, const GpuboxPass *pass, int index)
{
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, index);
    const View view = view_of(e, index);
    GpuboxAxis axes[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        axes[axis] = (GpuboxAxis){plane->size[axis], view.span[axis].start, view.span[axis].length,
                                  pass->reach[axis].edge};
    GpuboxSource source = {.pixels = view.pixels,
                           .stride = view.stride,
                           .x = axes[GPUBOX_X],
                           .y = axes[GPUBOX_Y],
                           .type = plane->type,
                           .channels = plane->channels,
                           .weighting = pass->weigh};
    memcpy(source.fill, pass->fill, sizeof source.fill);
    return source;
}

/* A target that wraps round the plane is up to four rectangles. */
static gboolean run_pass(Execution *e, int index, GError **error)
{
    const GpuboxPass *pass = gpubox_plan_pass(e->task->plan, index);
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, index + 1);
    const View view = view_of(e, index + 1);
    GpuboxWork work = {.pass = pass,
                       .source = source_of(e, pass, pass->source),
                       .scratch = e->memory + e->tiling.scratch_offset,
                       .scratch_bytes = e->tiling.scratch_bytes};
    if (pass->has_side) {
        work.side = source_of(e, pass, pass->side);
        work.side.weighting = (GpuboxWeighting){0};
    }

    GpuboxSpan xs[2], ys[2];
    const int columns = gpubox_span_split(e->spans[GPUBOX_X][index + 1], plane->size[GPUBOX_X], xs);
    const int rows = gpubox_span_split(e->spans[GPUBOX_Y][index + 1], plane->size[GPUBOX_Y], ys);
    for (int i = 0; i < columns * rows; i++) {
        const GpuboxSpan x = xs[i % columns], y = ys[i / columns];
        const int64_t left =
            gpubox_modulo(x.start - view.span[GPUBOX_X].start, plane->size[GPUBOX_X]);
        const int64_t top =
            gpubox_modulo(y.start - view.span[GPUBOX_Y].start, plane->size[GPUBOX_Y]);
        work.target = (GpuboxTarget){.pixels = view.pixels + top * view.stride +
                                               (left * plane->channels << plane->type),
                                     .stride = view.stride,
                                     .x = x.start,
                                     .y = y.start,
                                     .width = x.length,
                                     .height = y.length,
                                     .type = plane->type,
                                     .channels = plane->channels,
                                     .weighting = pass->unweigh};
        if (!e->run->backend->run(e->run->backend, &work, error))
            return FALSE;
    }
    return TRUE;
}

/* `done` and `share` are the fractions of the task's pixels before this tile, and in it. */
static gboolean run_tile(Execution *e, double done, double share, GError **error)
{
    GpuboxRun *run = e->run;
    const int passes = gpubox_plan_length(e->task->plan);
    const double start = e->task->progress + e->task->progress_span * done;
    const double step = e->task->progress_span * share / (passes + 2);

    if (!transfer_plane(e, GPUBOX_READ, error))
        return FALSE;
    for (int i = 0; i < passes; i++) {
        if (!gpubox_run_advance(run, start + step * (i + 1), error) || !run_pass(e, i, error))
            return FALSE;
    }
    if (!run->backend->finish(run->backend, &run->report.compute_seconds, error) ||
        !gpubox_run_advance(run, start + step * (passes + 1), error) ||
        !transfer_plane(e, GPUBOX_WRITE, error))
        return FALSE;
    run->report.tiles++;
    return TRUE;
}

static gboolean fail_too_small(GError **error, gboolean device, size_t needed, size_t budget)
{
    g_autofree char *need = g_format_size_full(needed, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *have = g_format_size_full(budget, G_FORMAT_SIZE_IEC_UNITS);
    if (device)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE,
                           _("the GPU is out of memory: this chain needs %s, and %s is free"), need,
                           have);
    return gpubox_fail(error, GPUBOX_ERROR_MEMORY,
                       _("the memory setting is too low: this chain needs %s, and may use %s"),
                       need, have);
}

static gboolean prepare(Execution *e, GError **error)
{
    GpuboxBackend *backend = e->run->backend;
    const size_t budget = e->task->budget;
    e->tiling = gpubox_tiling_choose(&e->request, budget);
    if (budget && e->tiling.bytes > budget)
        return fail_too_small(error, FALSE, e->tiling.bytes, budget);

    size_t capacity = e->tiling.bytes;
    if (backend->capacity && !backend->capacity(backend, &capacity, error))
        return FALSE;
    if (capacity < e->tiling.bytes) {
        gpubox_tiling_clear(&e->tiling);
        e->tiling = gpubox_tiling_choose(&e->request, MAX(capacity, 1));
        if (e->tiling.bytes > capacity)
            return fail_too_small(error, TRUE, e->tiling.bytes, capacity);
    }
    e->memory = backend->reserve(backend, e->tiling.bytes, error);
    return e->memory != NULL;
}

/* Runs the task's rows from *rows_done on, and counts those that are complete. */
static gboolean execute(GpuboxRun *run, const GpuboxTask *task, int32_t *rows_done, GError **error)
{
    const GpuboxRect *region = &task->region;
    const int32_t width = (int32_t)region->width, height = (int32_t)region->height;
    const int planes = gpubox_plan_length(task->plan) + 1;
    g_autofree GpuboxSpan *xs = g_new(GpuboxSpan, planes);
    g_autofree GpuboxSpan *ys = g_new(GpuboxSpan, planes);
    Execution e = {
        .run = run,
        .task = task,
        .request = {.plan = task->plan,
                    .backend = run->backend,
                    .region = {{(int32_t)region->x, width},
                               {(int32_t)region->y + *rows_done, height - *rows_done}},
                    .direct_input = run->backend->host_memory && task->input->pixels,
                    .direct_output = run->backend->host_memory && task->output->pixels},
        .spans = {xs, ys},
    };

    gboolean ok = prepare(&e, error);
    while (ok && *rows_done < height) {
        const int32_t y = *rows_done, rows = MIN(e.tiling.tile[GPUBOX_Y], height - y);
        gpubox_span_trace(task->plan, GPUBOX_Y, (GpuboxSpan){(int32_t)region->y + y, rows}, ys);
        for (int32_t x = 0; ok && x < width; x += e.tiling.tile[GPUBOX_X]) {
            const int32_t columns = MIN(e.tiling.tile[GPUBOX_X], width - x);
            gpubox_span_trace(task->plan, GPUBOX_X, (GpuboxSpan){(int32_t)region->x + x, columns},
                              xs);
            const double band = (double)rows / height;
            ok = run_tile(&e, (double)y / height + band * x / width, band * columns / width, error);
        }
        *rows_done += ok ? rows : 0;
    }
    gpubox_tiling_clear(&e.tiling);
    return ok;
}

static void use_backend(GpuboxRun *run, GpuboxBackend *backend, const char *reason)
{
    gpubox_run_close(run);
    run->backend = backend;
    run->report.backend = backend->name;
    run->report.device = g_string_chunk_insert(run->texts, backend->device);
    run->report.reason = g_string_chunk_insert(run->texts, reason);
}

/* Goes over to the CPU if that is allowed and would help, or else passes `cause` on. A GPU needs
 * more memory than the CPU, so a budget that is too low for one may do for the other. */
static gboolean fall_back(GpuboxRun *run, GError *cause, GError **error)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    g_assert(cause);
    const gboolean fault = g_error_matches(cause, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
    if (run->config.backend != GPUBOX_BACKEND_AUTO || (run->backend && run->backend->host_memory) ||
        !(fault || g_error_matches(cause, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY))) {
        g_propagate_error(error, cause);
        return FALSE;
    }
    use_backend(run, gpubox_cpu_open(&run->config), cause->message);
    /* Having no GPU at all is no failure. */
    if (fault && !gpubox_cuda_is_absent() && !atomic_flag_test_and_set(&warned)) {
        g_autofree char *warning = g_strdup_printf(
            _("the GPU failed, so the CPU did the work, with the same result: %s"), cause->message);
        run->report.warning = g_string_chunk_insert(run->texts, warning);
    }
    g_error_free(cause);
    return TRUE;
}

gboolean gpubox_run_open(GpuboxRun *run, gboolean use_gpu, const char *reason, GError **error)
{
    const double start = gpubox_now();
    GError *cause = NULL;
    GpuboxBackend *backend =
        use_gpu ? gpubox_cuda_open(&run->config, &cause) : gpubox_cpu_open(&run->config);
    run->report.startup_seconds = gpubox_now() - start;
    if (!backend)
        return fall_back(run, cause, error);
    use_backend(run, backend, reason);
    return TRUE;
}

gboolean gpubox_run_task(GpuboxRun *run, const GpuboxTask *task, GError **error)
{
    int32_t rows_done = 0;
    GError *cause = NULL;
    return execute(run, task, &rows_done, &cause) ||
           (fall_back(run, cause, error) && execute(run, task, &rows_done, error));
}

void gpubox_run_close(GpuboxRun *run)
{
    if (run->backend)
        run->backend->close(run->backend);
    run->backend = NULL;
}
