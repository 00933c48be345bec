#include "engine/executor.h"

#include <string.h>

#include "engine/survey.h"
#include "engine/tiling.h"

/* How a whole plane, or the output, is made. */
typedef struct {
    GpuboxTilingRequest request;
    GpuboxTiling tiling; /* unless a survey makes it */
    GpuboxBuffer home;   /* of a whole plane */
    double work;         /* its weight in the progress */
    gboolean done;
} Stretch;

/* A task on one back end. Its memory holds the whole planes, then the surveys' scratch, and then
 * the buffers of the tile in hand. */
struct GpuboxExecution {
    GpuboxRun *run;
    const GpuboxTask *task;
    Stretch *stretches; /* by the plane that ends them */
    uint8_t *memory;
    size_t scratch_offset, tile_offset;
    double work, work_done;
    /* For the tile in hand: */
    const Stretch *stretch;
    double kept; /* the fraction of the stretch that another back end would not repeat */
    GpuboxSpan *spans[GPUBOX_STACK_AXES]; /* of each plane */
    double pass_start, pass_share;        /* of the stretch, for the pass in hand */
};

typedef GpuboxExecution Execution;

/* Where a plane of the tile in hand is. */
typedef struct {
    uint8_t *pixels;
    int64_t stride, slice_stride;
    GpuboxSpan span[GPUBOX_STACK_AXES];
} View;

/* The fraction of the run that is done, when this fraction of a stretch is. */
static double progress_of(const Execution *e, const Stretch *stretch, double fraction)
{
    const double done = (e->work_done + stretch->work * fraction) / e->work;
    return e->task->progress + e->task->progress_span * done;
}

static gboolean advance(Execution *e, const Stretch *stretch, double fraction, GError **error)
{
    return gpubox_run_advance(e->run, progress_of(e, stretch, fraction), error);
}

static gboolean advance_in_pass(void *execution, double fraction, GError **error)
{
    Execution *e = execution;
    return advance(e, e->stretch, e->pass_start + e->pass_share * fraction, error);
}

/* Whole planes stay behind on the back end that made them. */
static gboolean review(Execution *e, const Stretch *stretch, double fraction, GError **error)
{
    const double done = progress_of(e, stretch, fraction);
    return gpubox_run_review(
        e->run, done,
        e->task->plan->has_surveys ? e->task->progress : progress_of(e, stretch, e->kept), error);
}

static int32_t slices_of(const GpuboxPlan *plan, int plane)
{
    return gpubox_plan_plane(plan, plane)->size[GPUBOX_Z];
}

/* The caller's own picture, if passes can use it for this plane. */
static const GpuboxImage *direct_image(const Execution *e, int plane)
{
    const GpuboxTask *task = e->task;
    const GpuboxImage *image = plane == 0 ? task->inputs : task->outputs;
    const gboolean is_end = plane == 0 || plane == gpubox_plan_length(task->plan);
    return is_end && e->run->backend->host_memory && slices_of(task->plan, plane) == 1 &&
                   image->pixels
               ? image
               : NULL;
}

static View view_of(const Execution *e, int plane)
{
    const GpuboxImage *image = direct_image(e, plane);
    const GpuboxPlane *about = gpubox_plan_plane(e->task->plan, plane);
    View view = {0};
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        view.span[axis] =
            image || about->whole ? (GpuboxSpan){0, about->size[axis]} : e->spans[axis][plane];
    if (image) {
        view.pixels = image->pixels;
        view.stride = image->stride;
        return view;
    }
    const GpuboxBuffer *buffer =
        about->whole ? &e->stretches[plane].home : &e->stretch->tiling.buffers[plane];
    view.pixels = e->memory + (about->whole ? 0 : e->tile_offset) + buffer->offset;
    view.stride = buffer->stride;
    view.slice_stride = buffer->slice_stride;
    return view;
}

/* The axes that a pass takes for its rows, and for its slices. */
static int down_of(const GpuboxPass *pass)
{
    return pass->upright ? GPUBOX_Z : GPUBOX_Y;
}

static int through_of(const GpuboxPass *pass)
{
    return pass->upright ? GPUBOX_Y : GPUBOX_Z;
}

static int64_t stride_along(const View *view, int axis)
{
    return axis == GPUBOX_Y ? view->stride : view->slice_stride;
}

/* Where the view holds a coordinate, from its own start. */
static int64_t index_along(const View *view, const GpuboxPlane *plane, int axis, int32_t i)
{
    return gpubox_modulo(i - view->span[axis].start, plane->size[axis]);
}

static gboolean transfer_plane(Execution *e, GpuboxDirection direction, GError **error)
{
    const gboolean reading = direction == GPUBOX_READ;
    const int plane = reading ? 0 : gpubox_plan_length(e->task->plan);
    if (direct_image(e, plane))
        return TRUE;
    const View view = view_of(e, plane);
    GpuboxTransfer transfer = {
        .images = reading ? e->task->inputs : e->task->outputs,
        .count = slices_of(e->task->plan, plane),
        .direction = direction,
        .span = {view.span[GPUBOX_X], view.span[GPUBOX_Y], view.span[GPUBOX_Z]},
        .buffer = view.pixels,
        .stride = view.stride,
        .slice_stride = view.slice_stride};
    GpuboxRun *run = e->run;
    const double start = gpubox_now();
    const gboolean ok = run->backend->transfer(run->backend, &transfer, error);
    *(reading ? &run->report.read_seconds : &run->report.write_seconds) += gpubox_now() - start;
    return ok;
}

static GpuboxAxis axis_of(const View *view, const GpuboxPlane *plane, const GpuboxPass *pass,
                          int axis)
{
    return (GpuboxAxis){plane->size[axis], view->span[axis].start, view->span[axis].length,
                        pass->reach[axis].edge};
}

/* Plane `index` as the pass sees it, from its slice `first` on. */
static GpuboxSource source_of(const Execution *e, const GpuboxPass *pass, int index, int32_t first)
{
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, index);
    const View view = view_of(e, index);
    GpuboxSource source = {.stride = stride_along(&view, down_of(pass)),
                           .slice_stride = stride_along(&view, through_of(pass)),
                           .x = axis_of(&view, plane, pass, GPUBOX_X),
                           .y = axis_of(&view, plane, pass, down_of(pass)),
                           .type = plane->type,
                           .channels = plane->channels,
                           .weighting = pass->weigh};
    source.pixels =
        view.pixels + index_along(&view, plane, through_of(pass), first) * source.slice_stride;
    memcpy(source.fill, pass->fill, sizeof source.fill);
    return source;
}

/* Runs pass `index` on a part of its target that does not wrap. */
static gboolean run_piece(Execution *e, int index, const GpuboxSpan *piece, GError **error)
{
    const GpuboxPass *pass = gpubox_plan_pass(e->task->plan, index);
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, index + 1);
    const View view = view_of(e, index + 1);
    const GpuboxSpan down = piece[down_of(pass)], through = piece[through_of(pass)];
    GpuboxWork work = {.pass = pass,
                       .source = source_of(e, pass, pass->source, through.start),
                       .target = {.pixels = view.pixels,
                                  .stride = stride_along(&view, down_of(pass)),
                                  .slice_stride = stride_along(&view, through_of(pass)),
                                  .x = piece[GPUBOX_X].start,
                                  .y = down.start,
                                  .width = piece[GPUBOX_X].length,
                                  .height = down.length,
                                  .type = plane->type,
                                  .channels = plane->channels,
                                  .weighting = pass->unweigh},
                       .slices = through.length,
                       .advance = advance_in_pass,
                       .advance_data = e,
                       .scratch = e->memory + e->tile_offset + e->stretch->tiling.scratch_offset,
                       .scratch_bytes = e->stretch->tiling.scratch_bytes};
    const int64_t steps[] = {plane->channels << plane->type, view.stride, view.slice_stride};
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        work.target.pixels += index_along(&view, plane, axis, piece[axis].start) * steps[axis];
    if (pass->has_side) {
        work.side = source_of(e, pass, pass->side, through.start);
        work.side.weighting = (GpuboxWeighting){0};
    }
    return e->run->backend->run(e->run->backend, &work, error);
}

/* A target that wraps round the plane is two pieces along that axis. */
static gboolean run_pass(Execution *e, int index, GError **error)
{
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, index + 1);
    GpuboxSpan pieces[GPUBOX_STACK_AXES][2];
    unsigned wraps = 0;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        wraps |= (gpubox_span_split(e->spans[axis][index + 1], plane->size[axis], pieces[axis]) - 1)
                 << axis;
    for (unsigned i = 0; i <= wraps; i++) {
        const GpuboxSpan piece[] = {pieces[GPUBOX_X][i & 1], pieces[GPUBOX_Y][i >> 1 & 1],
                                    pieces[GPUBOX_Z][i >> 2]};
        if ((i & ~wraps) == 0 && !run_piece(e, index, piece, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean tile_makes(const Execution *e, int plane)
{
    return gpubox_stretch_makes(e->task->plan, e->stretch->request.last, plane,
                                e->spans[GPUBOX_X][plane].length);
}

/* `done` and `share` are the fractions of the stretch's pixels before this tile, and in it. */
static gboolean run_tile(Execution *e, double done, double share, GError **error)
{
    GpuboxRun *run = e->run;
    const int last = e->stretch->request.last;
    const double step = share / (last + 2);

    if (tile_makes(e, 0) && !transfer_plane(e, GPUBOX_READ, error))
        return FALSE;
    for (int i = 0; i < last; i++) {
        e->pass_start = done + step * (i + 1);
        e->pass_share = step;
        if (tile_makes(e, i + 1) && (!review(e, e->stretch, done, error) ||
                                     !advance_in_pass(e, 0, error) || !run_pass(e, i, error)))
            return FALSE;
    }
    if (!run->backend->finish(run->backend, &run->report.compute_seconds, error) ||
        !advance(e, e->stretch, done + step * (last + 1), error))
        return FALSE;
    if (last < gpubox_plan_length(e->task->plan))
        return TRUE;
    if (!transfer_plane(e, GPUBOX_WRITE, error))
        return FALSE;
    run->report.tiles++;
    return TRUE;
}

static gboolean make_whole(Execution *e, int plane, GError **error);

/* A plane is completed, and can be resumed, along this axis: by rows, or if it has several, by
 * slices. */
static int outer_axis(const GpuboxPlan *plan, int plane)
{
    return slices_of(plan, plane) > 1 ? GPUBOX_Z : GPUBOX_Y;
}

/* Runs a stretch, and adds the rows or slices that it completes to *complete. */
/* NOLINTNEXTLINE(misc-no-recursion): only ever towards earlier planes */
static gboolean run_stretch(Execution *e, int last, int32_t *complete, GError **error)
{
    const GpuboxPlan *plan = e->task->plan;
    const Stretch *stretch = &e->stretches[last];
    const GpuboxSpan *region = stretch->request.region;

    g_autofree GpuboxSpan *reads = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace(plan, last, GPUBOX_X, region[GPUBOX_X], reads);
    for (int i = 0; i < last; i++) {
        if (reads[i].length > 0 && gpubox_plan_plane(plan, i)->whole && !make_whole(e, i, error))
            return FALSE;
    }

    e->stretch = stretch;
    const int32_t *tile = stretch->tiling.tile;
    const int outer = outer_axis(plan, last);
    int32_t at[GPUBOX_STACK_AXES] = {0};
    double done = 0;
    for (int axis = 0; axis < GPUBOX_STACK_AXES;) {
        double share = 1;
        e->kept = (double)at[outer] / region[outer].length;
        for (int a = 0; a < GPUBOX_STACK_AXES; a++) {
            const GpuboxSpan span = {region[a].start + at[a],
                                     MIN(tile[a], region[a].length - at[a])};
            gpubox_span_trace(plan, last, a, span, e->spans[a]);
            share *= (double)span.length / region[a].length;
        }
        if (!run_tile(e, done, share, error))
            return FALSE;
        done += share;
        /* On to the next tile, as an odometer turns. */
        for (axis = 0; axis < GPUBOX_STACK_AXES; at[axis++] = 0) {
            *complete += axis == outer ? e->spans[axis][last].length : 0;
            if ((at[axis] += tile[axis]) < region[axis].length)
                break;
        }
    }
    e->work_done += stretch->work;
    return TRUE;
}

/* Whole planes are made when they are first read, so one that a survey does not ask for costs no
 * time. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static gboolean make_whole(Execution *e, int plane, GError **error)
{
    int32_t complete = 0;
    if (plane == 0 && !e->stretches[0].done)
        e->stretches[0].done = transfer_plane(e, GPUBOX_READ, error);
    else if (!e->stretches[plane].done)
        e->stretches[plane].done = run_stretch(e, plane, &complete, error);
    return e->stretches[plane].done;
}

gboolean gpubox_survey_read(GpuboxSurvey *survey, int input, GpuboxSource *source, GError **error)
{
    GpuboxExecution *e = survey->execution;
    const GpuboxPass *pass = gpubox_plan_pass(e->task->plan, survey->plane - 1);
    const int plane = pass->survey.inputs[input];
    /* The input may have to be transferred, which is not time spent computing. */
    if (!gpubox_survey_finish(survey, error) || !make_whole(e, plane, error))
        return FALSE;
    *source = source_of(e, pass, plane, survey->slice);
    return TRUE;
}

static int32_t turns_of(const GpuboxPlan *plan, int plane)
{
    return gpubox_plan_pass(plan, plane - 1)->survey.joint ? 1 : slices_of(plan, plane);
}

gboolean gpubox_survey_advance(GpuboxSurvey *survey, double fraction, GError **error)
{
    Execution *e = survey->execution;
    const Stretch *stretch = &e->stretches[survey->plane];
    const double done = (survey->slice + fraction) / turns_of(e->task->plan, survey->plane);
    return review(e, stretch, done, error) && advance(e, stretch, done, error);
}

static gboolean is_surveyed(const GpuboxPlan *plan, int plane)
{
    return plane > 0 && gpubox_plan_pass(plan, plane - 1)->kind == GPUBOX_PASS_SURVEY;
}

/* Surveys share their scratch and may report, so all of them run, in order. */
static gboolean run_surveys(Execution *e, GError **error)
{
    const GpuboxPlan *plan = e->task->plan;
    for (int i = 1; i < gpubox_plan_length(plan); i++) {
        if (!is_surveyed(plan, i))
            continue;
        const GpuboxSurveyPass *pass = &gpubox_plan_pass(plan, i - 1)->survey;
        const View view = view_of(e, i);
        GpuboxFindings *findings = e->task->findings + slices_of(plan, 0) - slices_of(plan, i);
        for (int32_t z = 0; z < turns_of(plan, i); z++) {
            GpuboxSurvey survey = {.run = e->run,
                                   .findings = findings + z,
                                   .target = view.pixels + z * view.slice_stride,
                                   .target_stride = view.stride,
                                   .target_slice_stride = view.slice_stride,
                                   .scratch = e->memory + e->scratch_offset,
                                   .execution = e,
                                   .plane = i,
                                   .slice = z};
            if (!pass->run(&survey, pass->settings, error) || !gpubox_survey_finish(&survey, error))
                return FALSE;
        }
        e->stretches[i].done = TRUE;
        e->work_done += e->stretches[i].work;
    }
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

/* Says what each stretch covers, and places the whole planes and the surveys' scratch. */
static void lay_out(Execution *e, int32_t complete)
{
    const GpuboxTask *task = e->task;
    const GpuboxBackend *backend = e->run->backend;
    const int length = gpubox_plan_length(task->plan);
    size_t scratch_bytes = 0;
    for (int i = 0; i <= length; i++) {
        const GpuboxPlane *plane = gpubox_plan_plane(task->plan, i);
        Stretch *stretch = &e->stretches[i];
        stretch->request = (GpuboxTilingRequest){.plan = task->plan,
                                                 .backend = backend,
                                                 .last = i,
                                                 .region = {{0, plane->size[GPUBOX_X]},
                                                            {0, plane->size[GPUBOX_Y]},
                                                            {0, plane->size[GPUBOX_Z]}},
                                                 .direct_input = direct_image(e, 0) != NULL,
                                                 .direct_output = direct_image(e, i) != NULL};
        if (plane->whole && !direct_image(e, i)) {
            stretch->home.offset = e->scratch_offset;
            e->scratch_offset += gpubox_buffer_shape(&stretch->home, plane, plane->size);
        }
        if (is_surveyed(task->plan, i)) {
            const GpuboxPass *pass = gpubox_plan_pass(task->plan, i - 1);
            const GpuboxPlane *source = gpubox_plan_plane(task->plan, pass->source);
            scratch_bytes = MAX(scratch_bytes, pass->survey.scratch_bytes);
            stretch->work = 1e-9 * pass->cpu_cost * source->size[GPUBOX_X] *
                            source->size[GPUBOX_Y] * source->size[GPUBOX_Z] * source->channels;
        }
    }
    e->tile_offset =
        e->scratch_offset + gpubox_round_up((int64_t)scratch_bytes, GPUBOX_BUFFER_ALIGN);

    GpuboxSpan *region = e->stretches[length].request.region;
    region[GPUBOX_X] = (GpuboxSpan){(int32_t)task->region.x, (int32_t)task->region.width};
    region[GPUBOX_Y] = (GpuboxSpan){(int32_t)task->region.y, (int32_t)task->region.height};
    region[outer_axis(task->plan, length)].start += complete;
    region[outer_axis(task->plan, length)].length -= complete;
}

/* Tiles every stretch to fit `budget` if it can, and returns the bytes that the task then needs. */
static size_t choose_tiles(Execution *e, size_t budget)
{
    const GpuboxPlan *plan = e->task->plan;
    const int length = gpubox_plan_length(plan);
    const size_t for_tiles = budget > e->tile_offset ? budget - e->tile_offset : MIN(budget, 1);
    size_t bytes = 0;
    e->work = 0;
    for (int i = 0; i <= length; i++) {
        Stretch *stretch = &e->stretches[i];
        if (i == length || (i > 0 && gpubox_plan_plane(plan, i)->whole && !is_surveyed(plan, i))) {
            gpubox_tiling_clear(&stretch->tiling);
            stretch->tiling = gpubox_tiling_choose(&stretch->request, for_tiles);
            stretch->work = stretch->tiling.work;
            bytes = MAX(bytes, stretch->tiling.bytes);
        }
        e->work += stretch->work;
    }
    return e->tile_offset + bytes;
}

/* A task may have only a share of the memory setting, but the user can change only the whole. */
static gboolean fail_over_budget(const Execution *e, size_t needed, GError **error)
{
    const size_t setting = e->run->config.memory;
    const double scale = (double)setting / (double)e->task->budget;
    return fail_too_small(error, FALSE, (size_t)ceil((double)needed * scale), setting);
}

/* Another process may take a device's memory after we asked how much is free, so this makes do
 * with less for as long as there are smaller tiles. */
static gboolean reserve(Execution *e, size_t bytes, GError **error)
{
    GpuboxBackend *backend = e->run->backend;
    for (;;) {
        g_autoptr(GError) cause = NULL;
        if ((e->memory = backend->reserve(backend, bytes, &cause)))
            return TRUE;
        const size_t refused = bytes;
        if (!backend->is_sound || !backend->is_sound(backend) ||
            (bytes = choose_tiles(e, e->tile_offset + (refused - e->tile_offset) / 2 + 1)) >=
                refused) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
    }
}

static gboolean prepare(Execution *e, GError **error)
{
    GpuboxBackend *backend = e->run->backend;
    const size_t budget = e->task->budget;
    size_t bytes = choose_tiles(e, budget);
    if (budget && bytes > budget)
        return fail_over_budget(e, bytes, error);

    size_t capacity = bytes;
    if (backend->capacity && !backend->capacity(backend, &capacity, error))
        return FALSE;
    if (capacity < bytes) {
        bytes = choose_tiles(e, MAX(capacity, 1));
        if (bytes > capacity)
            return fail_too_small(error, TRUE, bytes, capacity);
    }
    return reserve(e, bytes, error);
}

static void begin(Execution *e, GpuboxRun *run, const GpuboxTask *task, int32_t complete)
{
    const size_t planes = gpubox_plan_length(task->plan) + 1;
    *e = (Execution){.run = run, .task = task, .stretches = g_new0(Stretch, planes)};
    e->stretch = &e->stretches[planes - 1];
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        e->spans[axis] = g_new0(GpuboxSpan, planes);
    lay_out(e, complete);
}

static void end(Execution *e)
{
    for (int i = 0; i <= gpubox_plan_length(e->task->plan); i++)
        gpubox_tiling_clear(&e->stretches[i].tiling);
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        g_free(e->spans[axis]);
    g_free(e->stretches);
}

gboolean gpubox_run_task(GpuboxRun *run, const GpuboxTask *task, GError **error)
{
    for (int32_t complete = 0;;) {
        Execution e;
        GError *cause = NULL;
        begin(&e, run, task, complete);
        const gboolean ok = prepare(&e, &cause) && run_surveys(&e, &cause) &&
                            run_stretch(&e, gpubox_plan_length(task->plan), &complete, &cause);
        end(&e);
        if (ok || !gpubox_run_change_over(run, cause, error))
            return ok;
    }
}

GpuboxRehearsal gpubox_task_rehearse(const GpuboxTask *task, GpuboxBackend *backend)
{
    /* Hosts hand their outputs over in the way that they do their inputs. */
    GpuboxTask like = *task;
    like.outputs = task->inputs;
    GpuboxRun run = {.backend = backend};
    Execution e;
    begin(&e, &run, &like, 0);
    choose_tiles(&e, 0);
    const double least = e.work;
    GpuboxRehearsal rehearsal = {.fits = choose_tiles(&e, task->budget) <= task->budget,
                                 .tiles = 1};
    rehearsal.repeats = least > 0 ? e.work / least : 1;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        rehearsal.tiles *= (double)gpubox_ceil_div(e.stretch->request.region[axis].length,
                                                   e.stretch->tiling.tile[axis]);
    end(&e);
    return rehearsal;
}
