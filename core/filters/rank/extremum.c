/* A shape is cut into upright chords. One pass takes the short ones. For the others, planes of runs
 * are made, whose pixels each stand for 16, 64, 256 or more pixels of a column; a long chord is
 * then at most four of those. A wide rectangle does the same along its rows too.
 *
 * A plane of runs is longer than the picture, so that it holds every run that is read. */
#include "filters/rank/extremum.h"

#include "filters/rank/chords.h"

enum { FIRST_RUN = 16, GROWTH = 4 };

typedef struct {
    GpuboxPlan *plan;
    const GpuboxStep *step;
    GpuboxChordsPlan picture; /* from the picture to the result */
} Builder;

static GArray *new_list(void)
{
    return g_array_new(FALSE, FALSE, sizeof(GpuboxChord));
}

static void append(GArray *list, int32_t dx, int32_t dy, int32_t length)
{
    const GpuboxChord chord = {(int16_t)dx, (int16_t)dy, length};
    g_array_append_val(list, chord);
}

/* The pixels in a plane of runs that cover `length` pixels from (dx, dy) on, along an axis. */
static void append_runs(GArray *list, int axis, int32_t dx, int32_t dy, int32_t length, int32_t run)
{
    for (int32_t done = 0; done < length; done += run) {
        const int32_t at = MIN(done, length - run);
        append(list, dx + (axis == GPUBOX_X) * at, dy + (axis == GPUBOX_Y) * at, 1);
    }
}

/* Turns the plan for a plane of runs of `run` into that of runs of `length`, and adds its pass. */
static void lengthen(const Builder *builder, GpuboxChordsPlan *runs, int axis, int32_t run,
                     int32_t length)
{
    g_autoptr(GArray) list = new_list();
    append_runs(list, axis, 0, 0, length, run);
    runs->size[axis] -= length - run;
    runs->source = gpubox_chords_add(builder->plan, builder->step, *runs, list);
}

/* Adds a pass from `source`, unless the list is empty, and makes its result the side of the next.
 */
static void accumulate(const Builder *builder, GpuboxChordsPlan *result, int source, GArray *list)
{
    result->source = source;
    if (list->len > 0)
        result->side = gpubox_chords_add(builder->plan, builder->step, *result, list);
    g_array_set_size(list, 0);
}

static void add_chords(const Builder *builder, GpuboxChordsPlan result, const GArray *all)
{
    const GpuboxChord *chords = &g_array_index(all, GpuboxChord, 0), *end = chords + all->len;
    g_autoptr(GArray) list = new_list();
    int32_t top = G_MAXINT32, bottom = G_MININT32, longest = 0;
    for (const GpuboxChord *chord = chords; chord < end; chord++) {
        if (chord->length <= GPUBOX_CHORDS_PIECE_ROWS) {
            g_array_append_val(list, *chord);
            continue;
        }
        top = MIN(top, chord->dy);
        bottom = MAX(bottom, chord->dy + chord->length);
        longest = MAX(longest, chord->length);
    }
    GpuboxChordsPlan runs = builder->picture;
    accumulate(builder, &result, runs.source, list);
    if (longest == 0)
        return;

    append(list, 0, top, FIRST_RUN);
    runs.size[GPUBOX_Y] += bottom - top - FIRST_RUN;
    runs.source = gpubox_chords_add(builder->plan, builder->step, runs, list);
    runs.edges[GPUBOX_Y] = result.edges[GPUBOX_Y] = GPUBOX_EDGE_CLAMP;
    g_array_set_size(list, 0);
    for (int32_t run = FIRST_RUN;; run *= GROWTH) {
        for (const GpuboxChord *chord = chords; chord < end; chord++) {
            if (chord->length > MAX(run, GPUBOX_CHORDS_PIECE_ROWS) && chord->length <= GROWTH * run)
                append_runs(list, GPUBOX_Y, chord->dx, chord->dy - top, chord->length, run);
        }
        accumulate(builder, &result, runs.source, list);
        if (longest <= GROWTH * run)
            return;
        lengthen(builder, &runs, GPUBOX_Y, run, GROWTH * run);
    }
}

static GArray *list_chords(const GpuboxKernelGrid *shape)
{
    const int32_t width = shape->size[GPUBOX_X], height = shape->size[GPUBOX_Y];
    GArray *list = new_list();
    for (int32_t u = 0; u < width; u++) {
        for (int32_t v = 0, length = 0; v <= height; v++) {
            if (v < height && shape->cells[v * width + u] != 0) {
                length++;
            } else if (length > 0) {
                append(list, u - shape->origin[GPUBOX_X], v - length - shape->origin[GPUBOX_Y],
                       length);
                length = 0;
            }
        }
    }
    return list;
}

static gboolean is_rectangle(const GArray *list)
{
    const GpuboxChord *chords = &g_array_index(list, GpuboxChord, 0);
    for (guint i = 1; i < list->len; i++) {
        if (chords[i].dx != chords[i - 1].dx + 1 || chords[i].dy != chords->dy ||
            chords[i].length != chords->length)
            return FALSE;
    }
    return TRUE;
}

void gpubox_extremum_add(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxKernelGrid *shape,
                         gboolean takes_least)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size,
                  edge = gpubox_window_edge(step);
    const Builder builder = {
        plan,
        step,
        {plan->current, -1, {edge, edge}, {size[GPUBOX_X], size[GPUBOX_Y]}, takes_least}};
    g_autoptr(GArray) chords = list_chords(shape);
    const int32_t width = (int32_t)chords->len;
    if (width <= 2 * FIRST_RUN || !is_rectangle(chords)) {
        add_chords(&builder, builder.picture, chords);
        return;
    }

    GpuboxChordsPlan runs = builder.picture;
    runs.size[GPUBOX_X] += width - FIRST_RUN;
    g_array_set_size(chords, FIRST_RUN);
    add_chords(&builder, runs, chords);
    runs.source = plan->current;
    runs.edges[GPUBOX_X] = runs.edges[GPUBOX_Y] = GPUBOX_EDGE_CLAMP;
    for (int32_t run = FIRST_RUN; run < width; run *= GROWTH)
        lengthen(&builder, &runs, GPUBOX_X, run, MIN(GROWTH * run, width));
}
