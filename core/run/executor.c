#include "run/executor.h"

#include <string.h>

#include "run/layout.h"

/* A task on one back end. */
typedef struct {
    GpuboxRun *run;
    const GpuboxTask *task;
    GpuboxLayout layout;
    uint8_t *memory;
    gboolean *made; /* for each whole plane */
    double work_done;
    /* For the tile in hand: */
    const GpuboxSegment *segment;
    double kept; /* the fraction of the segment that another back end would not repeat */
    GpuboxSpan *spans[GPUBOX_STACK_AXES]; /* of each plane */
    double pass_start, pass_share;        /* of the segment, for the pass in hand */
} Execution;

/* Where a plane of the tile in hand is. */
typedef struct {
    uint8_t *pixels;
    int64_t stride, slice_stride;
    GpuboxSpan span[GPUBOX_STACK_AXES];
} View;

/* The fraction of the run that is done, when this fraction of a segment is. */
static double progress_of(const Execution *e, const GpuboxSegment *segment, double fraction)
{
    const double done = (e->work_done + segment->work * fraction) / e->layout.work;
    return e->task->progress + e->task->progress_span * done;
}

/* Reports progress, at a point where the GPU may take over. Whole planes stay behind on the back
 * end that made them, so with those it would begin the task again. */
static gboolean advance(Execution *e, const GpuboxSegment *segment, double fraction, GError **error)
{
    const double done = progress_of(e, segment, fraction);
    const double kept =
        e->task->plan->has_whole_planes ? e->task->progress : progress_of(e, segment, e->kept);
    return gpubox_run_review(e->run, done, kept, error) && gpubox_run_advance(e->run, done, error);
}

static gboolean advance_in_pass(void *execution, double fraction, GError **error)
{
    Execution *e = execution;
    return advance(e, e->segment, e->pass_start + e->pass_share * fraction, error);
}

/* Where the analyses have their scratch, and the tiles their buffers. */
static uint8_t *shared_room(const Execution *e)
{
    return e->memory + e->layout.whole_bytes;
}

static View view_of(const Execution *e, int plane)
{
    const GpuboxImage *image = gpubox_layout_direct_image(&e->layout, plane);
    const GpuboxPlane *about = gpubox_plan_plane(e->task->plan, plane);
    View view = {0};
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        view.span[axis] = image          ? (GpuboxSpan){0, about->size[axis]}
                          : about->whole ? e->layout.segments[plane].request.region[axis]
                                         : e->spans[axis][plane];
    if (image) {
        view.pixels = image->pixels;
        view.stride = image->stride;
        return view;
    }
    const GpuboxBuffer *buffer =
        about->whole ? &e->layout.segments[plane].home : &e->segment->tiling.buffers[plane];
    view.pixels = (about->whole ? e->memory : shared_room(e)) + buffer->offset;
    view.stride = buffer->stride;
    view.slice_stride = buffer->slice_stride;
    return view;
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
    if (gpubox_layout_direct_image(&e->layout, plane))
        return TRUE;
    const View view = view_of(e, plane);
    GpuboxTransfer transfer = {
        .images = reading ? e->task->inputs : e->task->outputs,
        .count = gpubox_plan_slices(e->task->plan, plane),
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

static GpuboxAxis axis_of(const View *view, const GpuboxPlane *plane, const GpuboxInput *input,
                          int axis)
{
    return (GpuboxAxis){plane->size[axis], view->span[axis].start, view->span[axis].length,
                        input->reach[axis].edge};
}

/* An input as the pass sees it, from its slice `first` on. */
static GpuboxSource source_of(const Execution *e, const GpuboxPass *pass, const GpuboxInput *input,
                              int32_t first)
{
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, input->plane);
    const View view = view_of(e, input->plane);
    GpuboxSource source = {.stride = stride_along(&view, gpubox_pass_down(pass)),
                           .slice_stride = stride_along(&view, gpubox_pass_through(pass)),
                           .x = axis_of(&view, plane, input, GPUBOX_X),
                           .y = axis_of(&view, plane, input, gpubox_pass_down(pass)),
                           .type = plane->type,
                           .channels = plane->channels};
    source.pixels = view.pixels + index_along(&view, plane, gpubox_pass_through(pass), first) *
                                      source.slice_stride;
    memcpy(source.fill, pass->fill, sizeof source.fill);
    return source;
}

/* Runs pass `index` on a part of its target that does not wrap. */
static gboolean run_piece(Execution *e, int index, const GpuboxSpan *piece, GError **error)
{
    const GpuboxPass *pass = gpubox_plan_pass(e->task->plan, index);
    const GpuboxPlane *plane = gpubox_plan_plane(e->task->plan, index + 1);
    const View view = view_of(e, index + 1);
    const GpuboxSpan down = piece[gpubox_pass_down(pass)],
                     through = piece[gpubox_pass_through(pass)];
    GpuboxWork work = {.pass = pass,
                       .settings = pass->settings,
                       .target = {.pixels = view.pixels,
                                  .stride = stride_along(&view, gpubox_pass_down(pass)),
                                  .slice_stride = stride_along(&view, gpubox_pass_through(pass)),
                                  .x = piece[GPUBOX_X].start,
                                  .y = down.start,
                                  .width = piece[GPUBOX_X].length,
                                  .height = down.length,
                                  .type = plane->type,
                                  .channels = plane->channels,
                                  .weighting = pass->unweigh},
                       .slices = through.length,
                       .advance = {advance_in_pass, e},
                       .scratch = shared_room(e) + e->segment->tiling.scratch_offset,
                       .scratch_bytes = e->segment->tiling.scratch_bytes};
    const int64_t steps[] = {plane->channels << plane->type, view.stride, view.slice_stride};
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        work.target.pixels += index_along(&view, plane, axis, piece[axis].start) * steps[axis];
    for (int i = 0; i <= pass->side_count; i++)
        work.inputs[i] = source_of(e, pass, &pass->inputs[i], through.start);
    work.source.weighting = pass->weigh;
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
    return gpubox_segment_makes(e->task->plan, e->segment->request.last, plane,
                                e->spans[GPUBOX_X][plane].length);
}

/* What pass `index` takes for the tile in hand, in no particular unit. */
static double cost_in_tile(const Execution *e, int index)
{
    const GpuboxPass *pass = gpubox_plan_pass(e->task->plan, index);
    double cost = tile_makes(e, index + 1) ? pass->cpu_cost : 0;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        cost *=
            e->spans[axis][index + 1].length * gpubox_reach_reduction(&pass->source.reach[axis]);
    return cost;
}

/* The part of a tile's progress that comes before it is written. */
static const double COMPUTING = 0.95;

/* `done` and `share` are the fractions of the segment's pixels before this tile, and in it. */
static gboolean run_tile(Execution *e, double done, double share, GError **error)
{
    GpuboxRun *run = e->run;
    const int last = e->segment->request.last;
    double costs = 0;
    for (int i = 0; i < last; i++)
        costs += cost_in_tile(e, i);

    if (tile_makes(e, 0) && !transfer_plane(e, GPUBOX_READ, error))
        return FALSE;
    e->pass_start = done;
    for (int i = 0; i < last; i++) {
        e->pass_share = share * COMPUTING * cost_in_tile(e, i) / costs;
        if (tile_makes(e, i + 1) && (!advance_in_pass(e, 0, error) || !run_pass(e, i, error)))
            return FALSE;
        e->pass_start += e->pass_share;
    }
    /* A tile that is computed is written, whichever back end comes next. */
    if (!run->backend->finish(run->backend, &run->report.compute_seconds, error) ||
        !gpubox_run_advance(run, progress_of(e, e->segment, done + share * COMPUTING), error))
        return FALSE;
    if (last < gpubox_plan_length(e->task->plan))
        return TRUE;
    if (!transfer_plane(e, GPUBOX_WRITE, error))
        return FALSE;
    run->report.tiles++;
    return TRUE;
}

static gboolean make_whole(Execution *e, int plane, GError **error);

/* Runs a segment, and adds the rows or slices that it completes to *complete. */
/* NOLINTNEXTLINE(misc-no-recursion): only ever towards earlier planes */
static gboolean run_segment(Execution *e, int last, int32_t *complete, GError **error)
{
    const GpuboxPlan *plan = e->task->plan;
    const GpuboxSegment *segment = &e->layout.segments[last];
    const GpuboxSpan *region = segment->request.region;

    g_autofree GpuboxSpan *reads = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace(plan, last, GPUBOX_X, region[GPUBOX_X], reads);
    for (int i = 0; i < last; i++) {
        if (reads[i].length > 0 && gpubox_plan_plane(plan, i)->whole && !make_whole(e, i, error))
            return FALSE;
    }

    e->segment = segment;
    const int32_t *tile = segment->tiling.tile;
    const int outer = gpubox_plan_outer_axis(plan, last);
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
    e->work_done += segment->work;
    return TRUE;
}

/* Whole planes are made when they are first read, so one that an analysis does not ask for costs no
 * time. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static gboolean make_whole(Execution *e, int plane, GError **error)
{
    int32_t complete = 0;
    if (plane == 0 && !e->made[0])
        e->made[0] = transfer_plane(e, GPUBOX_READ, error);
    else if (!e->made[plane])
        e->made[plane] = run_segment(e, plane, &complete, error);
    return e->made[plane];
}

/* An analysis of one slice, or a joint one of all. */
typedef struct {
    GpuboxAnalysis base;
    Execution *execution;
    const GpuboxPass *pass;
    int plane;
    int32_t slice, turns;
} Analysis;

static gboolean read_input(GpuboxAnalysis *base, int index, GpuboxSource *source, GError **error)
{
    const Analysis *a = (Analysis *)base;
    const GpuboxInput input = {.plane =
                                   GPUBOX_SETTINGS(GpuboxAnalysisPass, a->pass)->inputs[index]};
    /* The input may have to be transferred, which is not time spent computing. */
    if (!gpubox_analysis_finish(base, error) || !make_whole(a->execution, input.plane, error))
        return FALSE;
    *source = source_of(a->execution, a->pass, &input, a->slice);
    return TRUE;
}

static gboolean advance_analysis(GpuboxAnalysis *base, double fraction, GError **error)
{
    const Analysis *a = (Analysis *)base;
    return advance(a->execution, &a->execution->layout.segments[a->plane],
                   (a->slice + fraction) / a->turns, error);
}

static void warn(GpuboxAnalysis *base, const char *text)
{
    gpubox_run_warn(((Analysis *)base)->execution->run, text);
}

/* Analyses share their scratch and may report, so all of them run, in order. */
static gboolean run_analyses(Execution *e, GError **error)
{
    const GpuboxPlan *plan = e->task->plan;
    size_t turn = 0;
    for (int i = 1; i < gpubox_plan_length(plan); i++) {
        if (!gpubox_plan_is_analysed(plan, i))
            continue;
        const GpuboxAnalysisPass *pass = gpubox_plan_pass(plan, i - 1)->settings;
        const int32_t slices = gpubox_plan_slices(plan, i), turns = pass->joint ? 1 : slices;
        const View view = view_of(e, i);
        for (int32_t z = 0; z < turns; z++) {
            const int32_t input = gpubox_plan_slices(plan, 0) - slices + z;
            const GpuboxImage *masks = e->task->masks;
            Analysis a = {{.backend = e->run->backend,
                           .findings = e->task->findings + input,
                           .mask = masks && masks[input].format.width ? masks + input : NULL,
                           .target = view.pixels + z * view.slice_stride,
                           .target_stride = view.stride,
                           .target_slice_stride = view.slice_stride,
                           .scratch = shared_room(e),
                           .keep_fields = e->run->keep_fields,
                           .picture = e->run->picture,
                           .memo = e->task->memo,
                           .turn = turn++,
                           .compute_seconds = &e->run->report.compute_seconds,
                           .read = read_input,
                           .advance = advance_analysis,
                           .warn = warn},
                          e,
                          gpubox_plan_pass(plan, i - 1),
                          i,
                          z,
                          turns};
            if (!pass->run(&a.base, pass->settings, error) ||
                !gpubox_analysis_finish(&a.base, error))
                return FALSE;
        }
        e->made[i] = TRUE;
        e->work_done += e->layout.segments[i].work;
    }
    return TRUE;
}

static gboolean execute(GpuboxRun *run, const GpuboxTask *task, int32_t *complete, GError **error)
{
    const int length = gpubox_plan_length(task->plan);
    Execution e = {.run = run,
                   .task = task,
                   .layout = gpubox_layout_new(task, run->backend, *complete),
                   .made = g_new0(gboolean, length + 1)};
    e.segment = &e.layout.segments[length];
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        e.spans[axis] = g_new0(GpuboxSpan, length + 1);

    e.memory = gpubox_layout_reserve(&e.layout, run->config.memory, error);
    const gboolean ok =
        e.memory && run_analyses(&e, error) && run_segment(&e, length, complete, error);

    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        g_free(e.spans[axis]);
    g_free(e.made);
    gpubox_layout_clear(&e.layout);
    return ok;
}

gboolean gpubox_run_task(GpuboxRun *run, const GpuboxTask *task, GError **error)
{
    for (int32_t complete = 0;;) {
        GError *cause = NULL;
        GpuboxTask own = *task;
        own.plan = run->backend->host_memory ? task->cpu_plan : task->plan;
        const gboolean ok = execute(run, &own, &complete, &cause);
        if (ok || !gpubox_run_change_over(run, cause, error))
            return ok;
    }
}
