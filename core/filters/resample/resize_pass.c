#include "filters/resample/resize_pass.h"

#include "filters/common/classes.h"
#include "filters/common/window.h"
#include "filters/point/point.h"
#include "kernels/resample/resize.h"

enum {
    /* One pass shrinks by at most this, which bounds its scratch and its sums' rounding errors. */
    MAX_REDUCTION = 128,
    /* Beyond that, earlier passes shrink to this many times the size. Their blur is then far too
     * slight to show. */
    STAGE_FACTOR = 64,
};

static const struct {
    int32_t curve;
    int32_t width; /* twice the distance at which it ends */
    double b, c;
    gboolean overshoots, interpolates;
} filters[] = {
    [GPUBOX_RESIZE_LANCZOS] = {GPUBOX_WEIGHT_LANCZOS, 6, 0, 0, TRUE, TRUE},
    [GPUBOX_RESIZE_MITCHELL] = {GPUBOX_WEIGHT_CUBIC, 4, 1.0 / 3, 1.0 / 3, TRUE, FALSE},
    [GPUBOX_RESIZE_CATROM] = {GPUBOX_WEIGHT_CUBIC, 4, 0, 0.5, TRUE, TRUE},
    [GPUBOX_RESIZE_TRIANGLE] = {GPUBOX_WEIGHT_TRIANGLE, 2, 0, 0, FALSE, TRUE},
    [GPUBOX_RESIZE_BOX] = {GPUBOX_WEIGHT_BOX, 1, 0, 0, FALSE, TRUE},
    [GPUBOX_RESIZE_NEAREST] = {GPUBOX_WEIGHT_BOX, 0, 0, 0, FALSE, TRUE},
    [GPUBOX_RESIZE_AREA] = {GPUBOX_WEIGHT_AREA, 1, 0, 0, FALSE, TRUE},
    [GPUBOX_RESIZE_HERMITE] = {GPUBOX_WEIGHT_CUBIC, 2, 0, 0, FALSE, TRUE},
    [GPUBOX_RESIZE_SPLINE] = {GPUBOX_WEIGHT_CUBIC, 4, 1, 0, FALSE, FALSE},
    [GPUBOX_RESIZE_GAUSSIAN] = {GPUBOX_WEIGHT_BELL, 4, 0, 0, FALSE, FALSE},
    [GPUBOX_RESIZE_LANCZOS2] = {GPUBOX_WEIGHT_LANCZOS, 4, 0, 0, TRUE, TRUE},
    [GPUBOX_RESIZE_ROBIDOUX] = {GPUBOX_WEIGHT_CUBIC, 4, GPUBOX_ROBIDOUX_B, GPUBOX_ROBIDOUX_C, TRUE,
                                FALSE},
};

/* ---- On the GPU ---- */

/* Sets the tables' places, counted from `scratch`, and returns their bytes. */
static size_t lay_out_tables(GpuboxResizeArgs *args, uint8_t *scratch)
{
    enum { LOADS = 4 };
    const size_t columns = args->target.width;
    const size_t rows = gpubox_round_up(args->target.height, GPUBOX_RESIZE_ROWS);
    args->band_span =
        (int32_t)gpubox_round_up(gpubox_resize_span(&args->resize.y, GPUBOX_RESIZE_ROWS), LOADS);
    const size_t taps = (columns + rows) * sizeof(GpuboxTaps), down = rows * args->band_span;
    if (scratch) {
        args->column_taps = (GpuboxTaps *)scratch;
        args->row_taps = args->column_taps + columns;
        args->row_weights = (float *)(scratch + taps);
        args->column_weights = args->row_weights + down;
    }
    return taps + (down + columns * args->resize.x.most_taps) * sizeof(float);
}

static size_t scratch(const GpuboxWork *largest)
{
    GpuboxResizeArgs args = {.target = largest->target,
                             .resize = *GPUBOX_SETTINGS(GpuboxResize, largest)};
    return lay_out_tables(&args, NULL);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    enum {
        ROW_SETS = GPUBOX_RESIZE_ROWS / GPUBOX_RESIZE_ROWS_PER_THREAD,
        /* Narrower strips would sum too many of their neighbours' columns again. */
        LEAST_WIDTH = 8,
        /* Wider ones would leave a small picture too few blocks. */
        MOST_WIDTH = 2 * GPUBOX_RESIZE_THREADS,
    };
    const GpuboxTarget *target = &work->target;
    GpuboxResizeArgs args = {
        .source = work->source, .target = *target, .resize = *GPUBOX_SETTINGS(GpuboxResize, work)};
    lay_out_tables(&args, work->scratch);

    /* A chunk starts up to 3 pixels early, to be aligned. */
    const GpuboxResizeAxis *x = &args.resize.x;
    const int64_t room = gpubox_resize_chunk_pixels(target->channels) - 3 - x->most_taps;
    const int64_t fitting = room < 0 ? 0 : room * x->to / x->from + 1;
    args.strip_width = (int32_t)CLAMP(fitting, LEAST_WIDTH, MOST_WIDTH);
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.strip_width);
    /* When shrinking, neighbouring columns' taps are far apart and would share banks. */
    args.stacked_shift = x->from > x->to ? g_bit_nth_lsf(ROW_SETS, -1) : 0;

    const int64_t bands = gpubox_ceil_div(target->height, GPUBOX_RESIZE_ROWS);
    const GpuboxWork once = gpubox_work_slices(*work, 0, 1);
    return gpubox_launch(stream, &once, GPUBOX_RESIZE_TABLE_THREADS,
                         gpubox_ceil_div(target->width + bands * GPUBOX_RESIZE_ROWS,
                                         GPUBOX_RESIZE_TABLE_THREADS),
                         &args, error, "resample/resize", "resize_tables") &&
           gpubox_launch(stream, work, GPUBOX_RESIZE_THREADS, args.strips * bands, &args, error,
                         "resample/resize", "resize%s",
                         args.resize.carefully   ? "_carefully"
                         : fitting < LEAST_WIDTH ? "_chunked"
                                                 : "");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, resize);
static const GpuboxPassClass resize_pass = {
    .cpu = resize_cpu, .launch = launch, .batches_slices = TRUE, .scratch = scratch};

/* ---- Planning ---- */

static GpuboxResizeAxis make_axis(int32_t from, int32_t to, GpuboxResizeFilter filter)
{
    if (from == to && filters[filter].interpolates)
        filter = GPUBOX_RESIZE_NEAREST;
    /* Taps are the pixels whose centres lie under the curve, and for areas all that it touches. */
    const int64_t reach =
        filter == GPUBOX_RESIZE_NEAREST ? to : (int64_t)filters[filter].width * MAX(from, to);
    const gboolean area = filter == GPUBOX_RESIZE_AREA;
    GpuboxResizeAxis axis = {.from = from,
                             .to = to,
                             .begin = area ? 0 : (int64_t)from + to - reach,
                             .end = area ? 2 * ((int64_t)from + to) - 1 : from + to + reach,
                             .curve = filters[filter].curve,
                             .lobes = (float)filters[filter].width / 2,
                             .cubic = gpubox_cubic_make(filters[filter].b, filters[filter].c)};
    axis.most_taps = (int32_t)gpubox_ceil_div(axis.end - axis.begin, 2 * (int64_t)to);
    return axis;
}

static GpuboxResizeAxis unchanged_axis(void)
{
    return make_axis(1, 1, GPUBOX_RESIZE_NEAREST);
}

static void add_pass(GpuboxPlan *plan, const GpuboxResizeAxis axes[GPUBOX_AXES],
                     const int32_t size[GPUBOX_AXES])
{
    const gboolean mixes = axes[GPUBOX_X].most_taps > 1 || axes[GPUBOX_Y].most_taps > 1;
    const GpuboxResize resize = {.x = axes[GPUBOX_X],
                                 .y = axes[GPUBOX_Y],
                                 .weighting =
                                     mixes ? gpubox_window_weighting(plan) : (GpuboxWeighting){0},
                                 .carefully = plan->format.sample == GPUBOX_SAMPLE_F32,
                                 .limit = gpubox_plan_limit(plan)};
    GpuboxPass pass = {.type = &resize_pass,
                       .settings = GPUBOX_KEEP(plan, resize),
                       .cpu_cost = resize.carefully || plan->format.alpha ? 1 : 0.5,
                       .gpu_cost = 0.004};
    /* Loading can weigh only when four samples are whole pixels. */
    if (4 % plan->format.channels == 0)
        pass.weigh = resize.weighting;
    else if (resize.weighting.opaque != 0.0f)
        gpubox_point_add(plan, (GpuboxPoint){.weigh = resize.weighting});
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){.numerator = 2 * (int64_t)axes[axis].from,
                                                .denominator = 2 * (int64_t)axes[axis].to,
                                                .phase = axes[axis].begin,
                                                .count = axes[axis].most_taps};
    memcpy(gpubox_plan_add(plan, pass)->size, size, GPUBOX_AXES * sizeof *size);
}

static int32_t current_side(const GpuboxPlan *plan, int axis)
{
    return gpubox_plan_plane(plan, plan->current)->size[axis];
}

static gboolean needs_stages(int32_t from, int32_t to)
{
    return from > (int64_t)MAX_REDUCTION * to;
}

/* Resizes along one axis alone. */
static void add_direction(GpuboxPlan *plan, int axis, int32_t side, GpuboxResizeFilter filter)
{
    /* Stages are odd multiples for the nearest pixel, so that their centres coincide. */
    const gboolean nearest = filter == GPUBOX_RESIZE_NEAREST;
    const GpuboxResizeFilter early = nearest                      ? filter
                                     : filters[filter].width == 1 ? GPUBOX_RESIZE_AREA
                                                                  : GPUBOX_RESIZE_TRIANGLE;
    int32_t size[GPUBOX_AXES] = {current_side(plan, GPUBOX_X), current_side(plan, GPUBOX_Y)};
    do {
        const int32_t from = size[axis];
        for (size[axis] = side; needs_stages(from, size[axis]);)
            size[axis] *= STAGE_FACTOR + nearest;
        GpuboxResizeAxis axes[GPUBOX_AXES] = {unchanged_axis(), unchanged_axis()};
        axes[axis] = make_axis(from, size[axis], size[axis] == side ? filter : early);
        if (from != size[axis] || axes[axis].most_taps > 1)
            add_pass(plan, axes, size);
    } while (size[axis] != side);
}

void gpubox_resize_add(GpuboxPlan *plan, const int32_t size[GPUBOX_AXES], GpuboxResizeFilter filter,
                       gboolean across_first)
{
    GpuboxResizeAxis axes[GPUBOX_AXES];
    gboolean apart = across_first && filters[filter].overshoots && gpubox_plan_limit(plan) != 0.0f;
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        apart |= needs_stages(current_side(plan, axis), size[axis]);
        axes[axis] = make_axis(current_side(plan, axis), size[axis], filter);
    }
    if (!apart)
        add_pass(plan, axes, size);
    for (int turn = 0; apart && turn < GPUBOX_AXES; turn++) {
        const int axis = across_first ? turn : GPUBOX_Y - turn;
        add_direction(plan, axis, size[axis], filter);
    }
}

void gpubox_repeat_add(GpuboxPlan *plan, const int32_t size[GPUBOX_AXES], int32_t factor)
{
    const GpuboxResizeAxis axis = make_axis(1, factor, GPUBOX_RESIZE_NEAREST);
    add_pass(plan, (GpuboxResizeAxis[]){axis, axis}, size);
}
