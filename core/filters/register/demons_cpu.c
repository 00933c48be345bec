/* Demons' ops. They work on runs: up to GPUBOX_DEMONS_RUN points of one row, whose values stay in
 * the first-level cache from one loop to the next. The compiler turns most loops into vectors. */
#include "cpu/pass.h"
#include "cpu/vec.h"
#include "kernels/register/demons_output.h"

enum {
    RUN = GPUBOX_DEMONS_RUN,
    /* A run, and the margins that a step or a blur adds to it. */
    ROOM = RUN + 2 * GPUBOX_DEMONS_MAX_RADIUS + 4,
    MAX_TAPS = 2 * GPUBOX_DEMONS_MAX_RADIUS + 1,
};

typedef float Line[ROOM] __attribute__((aligned(64)));

/* ---- Smoothing ---- */

/* `lines` points to the centre's line, with `radius` more on either side. */
GPUBOX_INLINE void convolve_vectors(const GpuboxDemonsTaps *taps, const float *const *lines,
                                    int first, int vectors, float *to)
{
    Floats sums[4];
    for (int v = 0; v < vectors; v++)
        sums[v] = taps->half[0] * floats_load(lines[0] + first + v * LANES);
    for (int k = 1; k <= taps->radius; k++) {
        for (int v = 0, i = first; v < vectors; v++, i += LANES)
            sums[v] += taps->half[k] * (floats_load(lines[-k] + i) + floats_load(lines[k] + i));
    }
    for (int v = 0; v < vectors; v++)
        floats_store(to + first + v * LANES, sums[v]);
}

static void convolve(const GpuboxDemonsTaps *taps, const float *const *lines, int count, float *to)
{
    int i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
        convolve_vectors(taps, lines, i, 4, to);
    for (; i < count && count >= LANES; i += LANES)
        convolve_vectors(taps, lines, MIN(i, count - LANES), 1, to);
    for (; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.*): it imagines a negative radius, and no lines */
        to[i] = taps->half[0] * lines[0][i];
        for (int k = 1; k <= taps->radius; k++)
            to[i] += taps->half[k] * (lines[-k][i] + lines[k][i]);
    }
}

/* Down the rows or through the slices. */
static void smooth_across(const GpuboxDemonsTaps *taps, const GpuboxGrid *grid, int axis,
                          const float *plane, GpuboxGridPoint p, int count, float *to)
{
    const float *lines[MAX_TAPS], **centre = lines + GPUBOX_DEMONS_MAX_RADIUS;
    for (int k = -taps->radius; k <= taps->radius; k++) {
        const int32_t steps = gpubox_clamp_index(p.at[axis] + k, grid->size[axis]) - p.at[axis];
        centre[k] = plane + p.index + (ptrdiff_t)steps * gpubox_grid_stride(grid, axis);
    }
    convolve(taps, centre, count, to);
}

/* The part of a row that lies within `margin` of a run. */
typedef struct {
    int before, after;
} Margins;

static Margins margins_of(const GpuboxGrid *grid, GpuboxGridPoint p, int count, int margin)
{
    return (Margins){MIN(margin, p.at[0]), MIN(margin, grid->size[0] - p.at[0] - count)};
}

static GpuboxGridPoint left_of(GpuboxGridPoint p, int pixels)
{
    p.at[0] -= pixels;
    p.index -= pixels;
    return p;
}

/* `run` has these margins already, and room for the taps', which its ends then fill. */
static void smooth_along(const GpuboxDemonsTaps *taps, float *run, Margins margins, int count,
                         float *to)
{
    for (int k = margins.before; k < taps->radius; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it imagines an empty run */
        run[-k - 1] = run[-k];
    }
    for (int k = margins.after; k < taps->radius; k++)
        run[count + k] = run[count + k - 1];
    const float *lines[MAX_TAPS], **centre = lines + GPUBOX_DEMONS_MAX_RADIUS;
    for (int k = -taps->radius; k <= taps->radius; k++)
        centre[k] = run + k;
    convolve(taps, centre, count, to);
}

GPUBOX_INLINE void run_blur(const GpuboxDemonsBlur *a, int axes, GpuboxGridPoint p, int count)
{
    const GpuboxGrid *grid = &a->head.grid;
    const Margins margins = margins_of(grid, p, count, a->taps.radius);
    for (int c = 0; c < MIN(a->planes, axes); c++) {
        const float *from = a->from + c * gpubox_grid_points(grid);
        float *to = a->to + c * gpubox_grid_points(grid) + p.index;
        if (a->axis > 0) {
            smooth_across(&a->taps, grid, a->axis, from, p, count, to);
            continue;
        }
        Line line;
        float *run = line + GPUBOX_DEMONS_MAX_RADIUS;
        memcpy(run - margins.before, from + p.index - margins.before,
               (margins.before + count + margins.after) * sizeof *run);
        smooth_along(&a->taps, run, margins, count, to);
    }
}

/* ---- Interpolation ---- */

typedef struct {
    int32_t corners[ROOM], steps[3][ROOM]; /* to the next row and slice, or 0 if it has no weight */
    int32_t inside[ROOM];
    Line fractions[3];
} Places;

GPUBOX_INLINE void find_places(GpuboxGrid grid, int axes, GpuboxGridPoint p, int count,
                               const float *const *shifts, float scale, Places *restrict places)
{
    for (int i = 0; i < count; i++) {
        int32_t corner = 0, inside = 1;
        for (int axis = 0; axis < axes; axis++) {
            const GpuboxPlace place = gpubox_place(p.at[axis] + (axis == 0 ? i : 0),
                                                   shifts[axis][i] * scale, grid.size[axis]);
            const int32_t stride = gpubox_grid_stride(&grid, axis);
            corner += place.pixel * stride;
            inside &= place.inside;
            places->fractions[axis][i] = place.fraction;
            if (axis > 0)
                places->steps[axis][i] = place.fraction > 0.0f ? stride : 0;
        }
        places->corners[i] = corner;
        places->inside[i] = inside;
    }
}

/* Neighbours in a row are fetched together, which beats the processors' gather instructions. That
 * reads one float past a plane, which the analysis leaves room for. */
GPUBOX_INLINE void interpolate(const float *plane, int axes, const Places *places, int count,
                               float *restrict to)
{
    float pairs[4][2 * ROOM];
    for (int i = 0; i < count; i++) {
        for (int line = 0; line < 2 * (axes - 1); line++) {
            const int32_t index = places->corners[i] + (line & 1 ? places->steps[1][i] : 0) +
                                  (line & 2 ? places->steps[2][i] : 0);
            memcpy(&pairs[line][2 * i], plane + index, 2 * sizeof(float));
        }
    }
    for (int i = 0; i < count; i++) {
        float lines[4];
        for (int line = 0; line < 2 * (axes - 1); line++)
            lines[line] =
                gpubox_lerp(pairs[line][2 * i], pairs[line][2 * i + 1], places->fractions[0][i]);
        to[i] = gpubox_lerp(lines[0], lines[1], places->fractions[1][i]);
        if (axes == 3)
            to[i] = gpubox_lerp(to[i], gpubox_lerp(lines[2], lines[3], places->fractions[1][i]),
                                places->fractions[2][i]);
    }
}

GPUBOX_INLINE void warp(const float *picture, const GpuboxGrid *grid, int axes, GpuboxGridPoint p,
                        int count, const float *const *shifts, float *restrict to)
{
    Places places;
    find_places(*grid, axes, p, count, shifts, 1.0f, &places);
    interpolate(picture, axes, &places, count, to);
    for (int i = 0; i < count; i++)
        to[i] = places.inside[i] ? to[i] : gpubox_missing();
}

GPUBOX_INLINE void run_warp(const GpuboxDemonsWarp *a, int axes, GpuboxGridPoint p, int count)
{
    const float *shifts[3];
    for (int c = 0; c < axes; c++)
        shifts[c] = a->field + c * gpubox_grid_points(&a->head.grid) + p.index;
    warp(a->moving, &a->head.grid, axes, p, count, shifts, a->warped + p.index);
}

GPUBOX_INLINE void run_compose(const GpuboxDemonsCompose *a, int axes, GpuboxGridPoint p, int count)
{
    const int64_t points = gpubox_grid_points(&a->head.grid);
    const float *shifts[3];
    for (int c = 0; c < axes; c++)
        shifts[c] = a->first + c * points + p.index;
    Places places;
    find_places(a->head.grid, axes, p, count, shifts, a->scale, &places);
    for (int c = 0; c < axes; c++) {
        Line rest;
        interpolate(a->second + c * points, axes, &places, count, rest);
        float *to = a->to + c * points + p.index;
        for (int i = 0; i < count; i++)
            to[i] = gpubox_demons_moved(shifts[c][i] * a->scale, rest[i] * a->scale);
    }
}

/* ---- The force ---- */

/* A run of a picture, and the runs before and after it along each axis. */
typedef struct {
    const float *centre, *before[3], *after[3];
} Cross;

static void fill_missing(float *line, int count)
{
    for (int i = 0; i < count; i++)
        line[i] = gpubox_missing();
}

/* `copy` holds the run if it touches the frame. */
GPUBOX_INLINE Cross cross_at(const float *plane, const GpuboxGrid *grid, int axes,
                             GpuboxGridPoint p, int count, const float *missing, float *copy)
{
    const float *run = plane + p.index;
    Cross cross = {.centre = run};
    const Margins margins = margins_of(grid, p, count, 1);
    if (margins.before + margins.after < 2) {
        copy[0] = copy[count + 1] = gpubox_missing();
        memcpy(copy + 1 - margins.before, run - margins.before,
               (margins.before + count + margins.after) * sizeof *run);
        cross.centre = copy + 1;
    }
    cross.before[0] = cross.centre - 1;
    cross.after[0] = cross.centre + 1;
    for (int axis = 1; axis < axes; axis++) {
        const int32_t stride = gpubox_grid_stride(grid, axis);
        cross.before[axis] = p.at[axis] > 0 ? run - stride : missing;
        cross.after[axis] = p.at[axis] < grid->size[axis] - 1 ? run + stride : missing;
    }
    return cross;
}

GPUBOX_INLINE void find_forces(GpuboxDemonsLaw law, int symmetric, int axes, Cross fixed,
                               Cross warped, int count, Line *restrict forces)
{
    for (int i = 0; i < count; i++) {
        float vector[3];
        for (int axis = 0; axis < axes; axis++)
            vector[axis] = gpubox_demons_slope(
                symmetric,
                (GpuboxTriple){fixed.before[axis][i], fixed.centre[i], fixed.after[axis][i]},
                (GpuboxTriple){warped.before[axis][i], warped.centre[i], warped.after[axis][i]});
        gpubox_demons_push(law, axes, fixed.centre[i] - warped.centre[i], vector);
        for (int c = 0; c < axes; c++)
            forces[c][i] = vector[c];
    }
}

/* As GpuboxDemonsForce says, but the field so far is in `shifts`. */
GPUBOX_INLINE void apply_forces(const GpuboxDemonsForce *a, int axes, Cross fixed, Cross warped,
                                const float *const *shifts, int32_t index, int count)
{
    Line forces[3];
    if (a->law.symmetric)
        find_forces(a->law, TRUE, axes, fixed, warped, count, forces);
    else
        find_forces(a->law, FALSE, axes, fixed, warped, count, forces);
    for (int c = 0; c < axes; c++) {
        const int64_t first = c * gpubox_grid_points(&a->head.grid) + index;
        float *field = a->field + first;
        if (!a->update) {
            for (int i = 0; i < count; i++)
                field[i] = gpubox_demons_moved(shifts[c][i], forces[c][i]);
            continue;
        }
        memcpy(a->update + first, forces[c], count * sizeof(float));
        if (field != shifts[c])
            memcpy(field, shifts[c], count * sizeof(float));
    }
}

GPUBOX_INLINE void run_force(const GpuboxDemonsForce *a, int axes, GpuboxGridPoint p, int count)
{
    const GpuboxGrid *grid = &a->head.grid;
    Line missing, copies[2];
    fill_missing(missing, count);
    const float *shifts[3];
    for (int c = 0; c < axes; c++)
        shifts[c] = a->field + c * gpubox_grid_points(grid) + p.index;
    apply_forces(a, axes, cross_at(a->fixed, grid, axes, p, count, missing, copies[0]),
                 cross_at(a->warped, grid, axes, p, count, missing, copies[1]), shifts, p.index,
                 count);
}

/* ---- A step ---- */

/* A row of a tile, and a pixel more on either side. */
typedef struct {
    Line shifts[2], warped;
} StepRow;

static void prepare_row(const GpuboxDemonsStep *a, int32_t left, int32_t y, int count, StepRow *row)
{
    const GpuboxGrid *grid = &a->head.grid;
    if (y < 0 || y >= grid->size[1]) {
        fill_missing(row->warped, count + 2);
        return;
    }
    GpuboxGridPoint p = {{left, y, 0}, y * grid->size[0] + left};
    const Margins extra = margins_of(grid, p, count, 1);
    row->warped[0] = row->warped[count + 1] = gpubox_missing();
    p = left_of(p, extra.before);
    count += extra.before + extra.after;

    const int skip = 1 - extra.before;
    const Margins margins = margins_of(grid, p, count, a->taps.radius);
    for (int c = 0; c < 2; c++) {
        Line line;
        float *run = line + GPUBOX_STEP_MAX_RADIUS;
        smooth_across(&a->taps, grid, 1, a->from + c * gpubox_grid_points(grid),
                      left_of(p, margins.before), margins.before + count + margins.after,
                      run - margins.before);
        smooth_along(&a->taps, run, margins, count, row->shifts[c] + skip);
    }
    warp(a->moving, grid, 2, p, count,
         (const float *[]){row->shifts[0] + skip, row->shifts[1] + skip}, row->warped + skip);
}

/* Goes down a tile with a ring of three rows. */
static void run_step(const GpuboxDemonsStep *a, int64_t tile)
{
    const GpuboxGrid *grid = &a->head.grid;
    const int32_t across = (int32_t)gpubox_ceil_div(grid->size[0], RUN);
    const int32_t width = (int32_t)gpubox_ceil_div(grid->size[0], across);
    const int32_t height = gpubox_step_share_rows(grid);
    const int32_t left = (int32_t)(tile % across) * width, top = (int32_t)(tile / across) * height;
    const int count = MIN(width, grid->size[0] - left), rows = MIN(height, grid->size[1] - top);
    const GpuboxDemonsForce force = {
        .head = a->head, .field = a->field, .update = a->update, .law = a->law};

    StepRow ring[3];
    Line missing, copy;
    fill_missing(missing, count);
    for (int i = 0; i < rows + 2; i++) {
        prepare_row(a, left, top - 1 + i, count, &ring[i % 3]);
        if (i < 2)
            continue;
        const StepRow *row = &ring[(i - 1) % 3];
        const int32_t y = top + i - 2;
        const GpuboxGridPoint p = {{left, y, 0}, y * grid->size[0] + left};
        const Cross warped = {row->warped + 1,
                              {row->warped, ring[(i - 2) % 3].warped + 1},
                              {row->warped + 2, ring[i % 3].warped + 1}};
        apply_forces(&force, 2, cross_at(a->fixed, grid, 2, p, count, missing, copy), warped,
                     (const float *[]){row->shifts[0] + 1, row->shifts[1] + 1}, p.index, count);
    }
}

/* ---- The other ops, and each op's share of the grid ---- */

#define X(name, Args)                                                                              \
    GPUBOX_INLINE void run_##name(const Args *a, int axes, GpuboxGridPoint p, int count)           \
    {                                                                                              \
        for (int i = 0; i < count; i++)                                                            \
            gpubox_demons_##name(a, axes, left_of(p, -i));                                         \
    }
GPUBOX_DEMONS_OTHER_OPS(X)
#undef X

/* The arguments are copied, so that the compiler knows that no store changes them. */
#define X(name, Args)                                                                              \
    static void share_##name(const GpuboxOpHead *head, int64_t begin, int64_t end)                 \
    {                                                                                              \
        const Args args = *(const Args *)head;                                                     \
        const GpuboxGrid *grid = &((const Args *)head)->head.grid;                                 \
        for (int count; begin < end; begin += count) {                                             \
            const GpuboxGridPoint p = gpubox_grid_point(grid, 3, (uint32_t)begin);                 \
            count = (int)MIN(MIN(RUN, end - begin), grid->size[0] - p.at[0]);                      \
            if (grid->axes == 2)                                                                   \
                run_##name(&args, 2, p, count);                                                    \
            else                                                                                   \
                run_##name(&args, 3, p, count);                                                    \
        }                                                                                          \
    }                                                                                              \
    const GpuboxCpuOp GPUBOX_PER_ISA(demons_##name) = {share_##name};
GPUBOX_DEMONS_OPS(X)
#undef X

static void share_step(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    for (int64_t tile = begin; tile < end; tile++)
        run_step((const GpuboxDemonsStep *)head, tile);
}

const GpuboxCpuOp GPUBOX_PER_ISA(demons_step) = {share_step};
