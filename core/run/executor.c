#include "run/executor.h"

#include <string.h>

#include "plan/analysis.h"
#include "run/layout.h"

typedef GpuboxStretch Stretch;

/* A task on one back end. */
struct GpuboxExecution {
    GpuboxRun *run;
    const GpuboxTask *task;
    GpuboxLayout layout;
    uint8_t *memory;
    gboolean *made; /* for each whole plane */
    double work_done;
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
    const double done = (e->work_done + stretch->work * fraction) / e->layout.work;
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

/* Where the surveys have their scratch, and the tiles their buffers. */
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
        view.span[axis] =
            image || about->whole ? (GpuboxSpan){0, about->size[axis]} : e->spans[axis][plane];
    if (image) {
        view.pixels = image->pixels;
        view.stride = image->stride;
        return view;
    }
    const GpuboxBuffer *buffer =
        about->whole ? &e->layout.stretches[plane].home : &e->stretch->tiling.buffers[plane];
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
    GpuboxSource source = {.stride = stride_along(&view, gpubox_pass_down(pass)),
                           .slice_stride = stride_along(&view, gpubox_pass_through(pass)),
                           .x = axis_of(&view, plane, pass, GPUBOX_X),
                           .y = axis_of(&view, plane, pass, gpubox_pass_down(pass)),
                           .type = plane->type,
                           .channels = plane->channels,
                           .weighting = pass->weigh};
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
                       .source = source_of(e, pass, pass->source, through.start),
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
                       .advance = advance_in_pass,
                       .advance_data = e,
                       .scratch = shared_room(e) + e->stretch->tiling.scratch_offset,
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

/* Runs a stretch, and adds the rows or slices that it completes to *complete. */
/* NOLINTNEXTLINE(misc-no-recursion): only ever towards earlier planes */
static gboolean run_stretch(Execution *e, int last, int32_t *complete, GError **error)
{
    const GpuboxPlan *plan = e->task->plan;
    const Stretch *stretch = &e->layout.stretches[last];
    const GpuboxSpan *region = stretch->request.region;

    g_autofree GpuboxSpan *reads = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace(plan, last, GPUBOX_X, region[GPUBOX_X], reads);
    for (int i = 0; i < last; i++) {
        if (reads[i].length > 0 && gpubox_plan_plane(plan, i)->whole && !make_whole(e, i, error))
            return FALSE;
    }

    e->stretch = stretch;
    const int32_t *tile = stretch->tiling.tile;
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
    e->work_done += stretch->work;
    return TRUE;
}

/* Whole planes are made when they are first read, so one that a survey does not ask for costs no
 * time. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static gboolean make_whole(Execution *e, int plane, GError **error)
{
    int32_t complete = 0;
    if (plane == 0 && !e->made[0])
        e->made[0] = transfer_plane(e, GPUBOX_READ, error);
    else if (!e->made[plane])
        e->made[plane] = run_stretch(e, plane, &complete, error);
    return e->made[plane];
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
    return gpubox_plan_pass(plan, plane - 1)->survey.joint ? 1 : gpubox_plan_slices(plan, plane);
}

gboolean gpubox_survey_advance(GpuboxSurvey *survey, double fraction, GError **error)
{
    Execution *e = survey->execution;
    const Stretch *stretch = &e->layout.stretches[survey->plane];
    const double done = (survey->slice + fraction) / turns_of(e->task->plan, survey->plane);
    return review(e, stretch, done, error) && advance(e, stretch, done, error);
}

/* Surveys share their scratch and may report, so all of them run, in order. */
static gboolean run_surveys(Execution *e, GError **error)
{
    const GpuboxPlan *plan = e->task->plan;
    for (int i = 1; i < gpubox_plan_length(plan); i++) {
        if (!gpubox_plan_is_surveyed(plan, i))
            continue;
        const GpuboxSurveyPass *pass = &gpubox_plan_pass(plan, i - 1)->survey;
        const View view = view_of(e, i);
        GpuboxFindings *findings =
            e->task->findings + gpubox_plan_slices(plan, 0) - gpubox_plan_slices(plan, i);
        for (int32_t z = 0; z < turns_of(plan, i); z++) {
            GpuboxSurvey survey = {.run = e->run,
                                   .findings = findings + z,
                                   .target = view.pixels + z * view.slice_stride,
                                   .target_stride = view.stride,
                                   .target_slice_stride = view.slice_stride,
                                   .scratch = shared_room(e),
                                   .execution = e,
                                   .plane = i,
                                   .slice = z};
            if (!pass->run(&survey, pass->settings, error) || !gpubox_survey_finish(&survey, error))
                return FALSE;
        }
        e->made[i] = TRUE;
        e->work_done += e->layout.stretches[i].work;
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
    e.stretch = &e.layout.stretches[length];
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        e.spans[axis] = g_new0(GpuboxSpan, length + 1);

    e.memory = gpubox_layout_reserve(&e.layout, run->config.memory, error);
    const gboolean ok =
        e.memory && run_surveys(&e, error) && run_stretch(&e, length, complete, error);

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
        if (run->backend->host_memory)
            own.plan = gpubox_plan_for_cpu(task->plan);
        const gboolean ok = execute(run, &own, &complete, &cause);
        if (ok || !gpubox_run_change_over(run, cause, error))
            return ok;
    }
}
