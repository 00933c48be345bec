/* A sweep shows no ghosts only if its copies of the picture lie less than a pixel apart, which can
 * take thousands. But turns and scalings about one centre add up, so a mean of n copies far apart,
 * and then a mean of m copies of that which fill the gaps, is a mean of n * m.
 *
 * The widest pass comes first. Only it keeps its source whole and meets the picture's edge. The
 * others reach a short way, into a margin that the planes between them have, and so are tiled. */
#include "filters/blur/radial.h"

#include "base/hypot.h"
#include "filters/common/classes.h"
#include "kernels/blur/radial.h"

enum {
    MAX_PASSES = 3,
    MAX_PATH = 65536, /* in pixels */
    /* Fewer would not average a path that is shorter than a pixel well. */
    MIN_COPIES = 4,
    /* Each pass softens the picture a little, so one more is added only past this many copies. The
     * later passes never have more, which keeps the margin near 125 pixels. */
    PASS_COPIES = 22,
    /* At one copy to a pixel, the streak of a star would ripple by a tenth. */
    COPIES_PER_PIXEL = 2,
};

G_STATIC_ASSERT(GPUBOX_RADIAL_MAX_COPIES *PASS_COPIES *PASS_COPIES >= MAX_PATH * COPIES_PER_PIXEL);

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    enum { SIDE = GPUBOX_RADIAL_SIDE };
    const GpuboxTarget *target = &work->target;
    GpuboxRadialArgs args = {work->source, *target, (int32_t)gpubox_ceil_div(target->width, SIDE),
                             *GPUBOX_SETTINGS(GpuboxRadial, work)};
    return gpubox_launch(stream, work, SIDE * SIDE,
                         args.strips * gpubox_ceil_div(target->height, SIDE), &args, error,
                         "blur/radial", "radial_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, radial);
static const GpuboxPassClass radial_pass = {.cpu = radial_cpu, .launch = launch};

typedef struct {
    GpuboxRadial radial;
    int32_t margin[GPUBOX_AXES]; /* of its target, round the picture */
    int32_t reach[GPUBOX_AXES];
} Stage;

/* Shares the copies out among the stages, and returns how many of those there are. */
static int count_copies(double path, Stage stages[MAX_PASSES])
{
    const double copies = fmax(path * COPIES_PER_PIXEL, MIN_COPIES);
    int count = 1;
    while (count < MAX_PASSES && pow(PASS_COPIES, count) < copies)
        count++;
    const double later = fmin(ceil(pow(copies, 1.0 / count)), PASS_COPIES);
    for (int i = 0; i < count; i++)
        stages[i].radial.count = (int32_t)(i ? later : ceil(copies / pow(later, count - 1)));
    return count;
}

/* Spreads the copies evenly over `span` of the sweep, round `middle`. */
static void place_copies(GpuboxRadial *radial, const GpuboxSweep *sweep, double middle, double span)
{
    for (int32_t k = 0; k < radial->count; k++) {
        const double t = middle + span * ((k + 0.5) / radial->count - 0.5);
        const double scale = exp(t * sweep->growth), angle = t * sweep->turn;
        radial->copies[k] =
            (GpuboxRadialCopy){(float)(scale * cos(angle) - 1), (float)(scale * sin(angle))};
    }
}

/* `extent` is how far the picture lies from the centre along each axis, at most. */
static void measure_reach(Stage *stage, const double extent[GPUBOX_AXES])
{
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        const double along = extent[axis] + stage->margin[axis];
        const double across = extent[!axis] + stage->margin[!axis];
        double most = 0;
        for (int32_t k = 0; k < stage->radial.count; k++) {
            const GpuboxRadialCopy *copy = &stage->radial.copies[k];
            /* GCC 12 for Arm crashes when it vectorises this loop with fmax(). */
            most = MAX(most, fabsf(copy->real) * along + fabsf(copy->imaginary) * across);
        }
        stage->reach[axis] = (int32_t)ceil(most) + 1;
    }
}

static void add_stage(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxSweep *sweep,
                      const Stage *stage, gboolean is_first)
{
    GpuboxPass pass = gpubox_window_pass(plan, step, &radial_pass);
    int32_t shift[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        shift[axis] = is_first ? -stage->margin[axis] : stage->reach[axis];
        pass.source.reach[axis] =
            (GpuboxReach){.numerator = 1, .denominator = 1, .count = 2 * stage->reach[axis] + 1};
    }
    for (int axis = 0; is_first && axis < GPUBOX_AXES; axis++) {
        GpuboxReach *reach = &pass.source.reach[axis];
        reach->first = shift[axis] - stage->reach[axis];
        reach->edge = gpubox_window_edge(step);
        reach->is_wide = TRUE;
    }

    GpuboxRadial radial = stage->radial;
    radial.centre_x = (float)(sweep->centre[GPUBOX_X] + stage->margin[GPUBOX_X]);
    radial.centre_y = (float)(sweep->centre[GPUBOX_Y] + stage->margin[GPUBOX_Y]);
    radial.shift_x = shift[GPUBOX_X];
    radial.shift_y = shift[GPUBOX_Y];
    pass.settings = GPUBOX_KEEP(plan, radial);
    pass.cpu_cost = 1 + 5.0 * radial.count / plan->format.channels;
    pass.gpu_cost = 0.004 + 0.0015 * radial.count;
    GpuboxPlane *target = gpubox_plan_add(plan, pass);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        target->size[axis] -= 2 * shift[axis];
}

gboolean gpubox_radial_add(GpuboxPlan *plan, const GpuboxStep *step, GpuboxSweep sweep,
                           GError **error)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    double extent[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        extent[axis] = fmax(fabs(sweep.centre[axis]), fabs(size[axis] - 1 - sweep.centre[axis]));
    const double path =
        gpubox_hypot(sweep.growth, sweep.turn) * gpubox_hypot(extent[GPUBOX_X], extent[GPUBOX_Y]);
    if (path == 0)
        return TRUE;
    if (path > MAX_PATH)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("%s: a corner of this picture would move by %.0f pixels, and the most "
                             "is %d"),
                           step->filter->about.name, path, MAX_PATH);

    Stage stages[MAX_PASSES] = {0};
    const int count = count_copies(path, stages);
    double span = 1;
    for (int i = 0; i < count; span /= stages[i++].radial.count)
        place_copies(&stages[i].radial, &sweep, i ? 0 : sweep.start + 0.5, span);
    for (int i = count - 1; i > 0; i--) {
        measure_reach(&stages[i], extent);
        for (int axis = 0; axis < GPUBOX_AXES; axis++)
            stages[i - 1].margin[axis] = stages[i].margin[axis] + stages[i].reach[axis];
    }

    measure_reach(&stages[0], extent);

    const int first = gpubox_average_begin(plan, gpubox_light_decodes(plan, step));
    for (int i = 0; i < count; i++)
        add_stage(plan, step, &sweep, &stages[i], i == 0);
    gpubox_average_end(plan, gpubox_light_decodes(plan, step), first);
    return TRUE;
}
