/* The arithmetic of a Demons iteration. This is the definition for both back ends.
 *
 * Pictures are one float a pixel, in 8-bit levels, with no padding. NaN stands for a pixel that is
 * missing: transparent, not finite, or outside. A field is one such plane for each axis, and is
 * always finite. Nothing here uses fmaf, so that a processor without it loses no time. */
#pragma once

#include "kernels/common/op.h"

/* X(name, Args): the ops in which a GPU thread owns one point of the grid. Those of an
 * iteration have vector code on the CPU. */
#define GPUBOX_DEMONS_ITERATION_OPS(X)                                                             \
    X(blur, GpuboxDemonsBlur)                                                                      \
    X(warp, GpuboxDemonsWarp)                                                                      \
    X(force, GpuboxDemonsForce)                                                                    \
    X(compose, GpuboxDemonsCompose)

#define GPUBOX_DEMONS_OTHER_OPS(X)                                                                 \
    X(add, GpuboxDemonsCompose)                                                                    \
    X(gray, GpuboxDemonsGray)                                                                      \
    X(halve, GpuboxDemonsResize)                                                                   \
    X(enlarge, GpuboxDemonsResize)                                                                 \
    X(probe, GpuboxDemonsProbe)                                                                    \
    X(match, GpuboxDemonsMatch)                                                                    \
    X(contrast, GpuboxDemonsContrast)                                                              \
    X(hide, GpuboxDemonsHide)                                                                      \
    X(project, GpuboxDemonsProject)                                                                \
    X(sum, GpuboxDemonsSum)                                                                        \
    X(folds, GpuboxDemonsUnfold)                                                                   \
    X(relax, GpuboxDemonsUnfold)                                                                   \
    X(interleave, GpuboxDemonsResize)                                                              \
    X(resample, GpuboxDemonsResample)                                                              \
    X(draw, GpuboxDemonsDraw)

#define GPUBOX_DEMONS_OPS(X) GPUBOX_DEMONS_ITERATION_OPS(X) GPUBOX_DEMONS_OTHER_OPS(X)

/* Fewer than 2^31 points. */
typedef struct {
    int32_t size[3];
    int32_t axes; /* 2 or 3 */
} GpuboxGrid;

typedef struct {
    int32_t at[3];
    int32_t index;
} GpuboxGridPoint;

/* What the arguments of these ops start with. Their items are the grid's points. */
typedef struct {
    GpuboxOpHead op;
    GpuboxGrid grid;
} GpuboxDemonsHead;

/* `axes` is the grid's, as a constant. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type */
#define GPUBOX_DEMONS_POINT(name, Args)                                                            \
    GPUBOX_OP void gpubox_demons_##name(const Args *a, int axes __attribute__((unused)),           \
                                        GpuboxGridPoint p)

GPUBOX_INLINE int64_t gpubox_grid_points(const GpuboxGrid *grid)
{
    return (int64_t)grid->size[0] * grid->size[1] * grid->size[2];
}

GPUBOX_INLINE int32_t gpubox_grid_stride(const GpuboxGrid *grid, int axis)
{
    return axis == 0 ? 1 : axis == 1 ? grid->size[0] : grid->size[0] * grid->size[1];
}

GPUBOX_INLINE GpuboxGridPoint gpubox_grid_point(const GpuboxGrid *grid, int axes, uint32_t index)
{
    const uint32_t width = grid->size[0], height = grid->size[1];
    const uint32_t row = index / width, slice = axes == 3 ? row / height : 0;
    const GpuboxGridPoint point = {
        {(int32_t)(index - row * width), (int32_t)(row - slice * height), (int32_t)slice},
        (int32_t)index};
    return point;
}

GPUBOX_INLINE int32_t gpubox_clamp_index(int32_t i, int32_t size)
{
    i = i < size - 1 ? i : size - 1;
    return i > 0 ? i : 0;
}

GPUBOX_INLINE float gpubox_missing(void)
{
    return gpubox_from_bits(GPUBOX_NAN_BITS);
}

/* ---- Smoothing: the centre, then each pair of taps outwards; edges are clamped. A field is
 * smoothed along its last axis first. ---- */

enum { GPUBOX_DEMONS_MAX_RADIUS = 30 }; /* as in ITK */

typedef struct {
    int32_t radius;
    float half[GPUBOX_DEMONS_MAX_RADIUS + 1];
} GpuboxDemonsTaps;

typedef struct {
    GpuboxDemonsHead head;
    const float *from;
    float *to;
    int32_t planes; /* 2, or a field's */
    int32_t axis;
    GpuboxDemonsTaps taps;
} GpuboxDemonsBlur;

GPUBOX_DEMONS_POINT(blur, GpuboxDemonsBlur)
{
    const GpuboxGrid *grid = &a->head.grid;
    const int32_t at = a->axis == 0 ? p.at[0] : a->axis == 1 ? p.at[1] : p.at[2];
    const int32_t stride = gpubox_grid_stride(grid, a->axis), room = grid->size[a->axis] - 1 - at;
    const int64_t points = gpubox_grid_points(grid);
    const int planes = axes == 2 || a->planes == 2 ? 2 : 3;
    float sums[3];
    for (int c = 0; c < axes; c++)
        sums[c] = c < planes ? a->taps.half[0] * a->from[c * points + p.index] : 0.0f;
    for (int32_t k = 1; k <= a->taps.radius; k++) {
        const int32_t before = p.index - (k < at ? k : at) * stride;
        const int32_t after = p.index + (k < room ? k : room) * stride;
        for (int c = 0; c < axes && c < planes; c++)
            sums[c] +=
                a->taps.half[k] * (a->from[c * points + before] + a->from[c * points + after]);
    }
    for (int c = 0; c < axes && c < planes; c++)
        a->to[c * points + p.index] = sums[c];
}

/* ---- Linear interpolation ---- */

/* A place along one axis, `fraction` of the way from a pixel to the next. Beyond the first and the
 * last pixel the fraction is 0, and the place is inside for half a pixel more. */
typedef struct {
    int32_t pixel;
    float fraction;
    int32_t inside;
} GpuboxPlace;

/* The shift is split before it is added, so a large picture loses no precision. */
GPUBOX_INLINE GpuboxPlace gpubox_place(int32_t from, float shift, int32_t size)
{
    int32_t whole = (int32_t)shift;
    whole -= shift < (float)whole;
    const float fraction = shift - (float)whole;
    const int32_t pixel = from + whole;
    const GpuboxPlace place = {gpubox_clamp_index(pixel, size),
                               (uint32_t)pixel < (uint32_t)(size - 1) ? fraction : 0.0f,
                               (uint32_t)(pixel + (fraction >= 0.5f)) < (uint32_t)size};
    return place;
}

GPUBOX_INLINE float gpubox_lerp(float from, float to, float fraction)
{
    return fraction > 0.0f ? from + fraction * (to - from) : from;
}

GPUBOX_INLINE float gpubox_interpolate_slice(const float *corner, int32_t width,
                                             const GpuboxPlace *places)
{
    const float across = places[0].fraction, down = places[1].fraction;
    const float *below = corner + (down > 0.0f ? width : 0);
    const int right = across > 0.0f;
    return gpubox_lerp(gpubox_lerp(corner[0], corner[right], across),
                       gpubox_lerp(below[0], below[right], across), down);
}

GPUBOX_INLINE float gpubox_interpolate(const float *plane, const GpuboxGrid *grid, int axes,
                                       const GpuboxPlace *places)
{
    int32_t index = 0;
    for (int axis = 0; axis < axes; axis++)
        index += places[axis].pixel * gpubox_grid_stride(grid, axis);
    const float near = gpubox_interpolate_slice(plane + index, grid->size[0], places);
    if (axes == 2)
        return near;
    index += places[2].fraction > 0.0f ? gpubox_grid_stride(grid, 2) : 0;
    return gpubox_lerp(near, gpubox_interpolate_slice(plane + index, grid->size[0], places),
                       places[2].fraction);
}

/* The picture at `at` + `shift`; missing if that is outside. */
GPUBOX_INLINE float gpubox_warped(const float *picture, const GpuboxGrid *grid, int axes,
                                  const int32_t *at, const float *shift)
{
    GpuboxPlace places[3];
    int32_t inside = 1;
    for (int axis = 0; axis < axes; axis++) {
        places[axis] = gpubox_place(at[axis], shift[axis], grid->size[axis]);
        inside &= places[axis].inside;
    }
    const float value = gpubox_interpolate(picture, grid, axes, places);
    return inside ? value : gpubox_missing();
}

GPUBOX_INLINE void gpubox_field_load(const float *field, const GpuboxGrid *grid, int axes,
                                     int32_t index, float *vector)
{
    for (int c = 0; c < axes; c++)
        vector[c] = field[c * gpubox_grid_points(grid) + index];
}

typedef struct {
    GpuboxDemonsHead head;
    const float *moving, *field;
    float *warped;
} GpuboxDemonsWarp;

GPUBOX_DEMONS_POINT(warp, GpuboxDemonsWarp)
{
    float shift[3];
    gpubox_field_load(a->field, &a->head.grid, axes, p.index, shift);
    a->warped[p.index] = gpubox_warped(a->moving, &a->head.grid, axes, p.at, shift);
}

/* ---- The force: u = s g / (|g|^2 + s^2 / K + noise^2); s is the difference, g the slope ---- */

typedef struct {
    int32_t symmetric;    /* g is the mean of both pictures' gradients, or else the fixed one's */
    float inverse_k;      /* K is the mean squared spacing */
    float noise;          /* squared */
    float inverse_depth2; /* 1 / the slices' spacing squared */
} GpuboxDemonsLaw;

/* ITK's limits, below which there is no force. */
#define GPUBOX_DEMONS_MIN_DIFFERENCE 0.001f
#define GPUBOX_DEMONS_MIN_DENOMINATOR 1e-9f

/* A pixel and its two neighbours along an axis. */
typedef struct {
    float before, centre, after;
} GpuboxTriple;

/* Beside a missing pixel, the fixed picture has no slope and the warped one a one-sided slope. */
GPUBOX_INLINE float gpubox_demons_slope(int symmetric, GpuboxTriple fixed, GpuboxTriple warped)
{
    float slope = (fixed.after - fixed.before) * 0.5f;
    slope = slope == slope ? slope : 0.0f;
    if (!symmetric)
        return slope;
    const float forward = warped.after - warped.centre, backward = warped.centre - warped.before;
    float other = backward == backward ? backward : 0.0f;
    other = forward == forward ? forward : other;
    const float central = (warped.after - warped.before) * 0.5f;
    return (slope + (central == central ? central : other)) * 0.5f;
}

/* Turns the gradient into the force. */
GPUBOX_INLINE void gpubox_demons_push(GpuboxDemonsLaw law, int axes, float difference,
                                      float *vector)
{
    float square = vector[0] * vector[0] + vector[1] * vector[1];
    if (axes == 3) {
        const float deep = vector[2] * law.inverse_depth2;
        square += vector[2] * deep;
        vector[2] = deep;
    }
    const float denominator = square + (difference * difference * law.inverse_k + law.noise);
    const int acts = (fabsf(difference) >= GPUBOX_DEMONS_MIN_DIFFERENCE) &
                     (denominator >= GPUBOX_DEMONS_MIN_DENOMINATOR);
    const float scale = (acts ? difference : 0.0f) / (acts ? denominator : 1.0f);
    for (int c = 0; c < axes; c++)
        vector[c] *= scale;
}

/* A field that seeps into a flat area would decay to denormal numbers, which are slow. */
GPUBOX_INLINE float gpubox_demons_moved(float shift, float update)
{
    const float sum = shift + update;
    return fabsf(sum) < 1e-12f ? 0.0f : sum;
}

GPUBOX_INLINE GpuboxTriple gpubox_triple(const float *plane, const GpuboxGrid *grid,
                                         GpuboxGridPoint p, int axis)
{
    const int32_t stride = gpubox_grid_stride(grid, axis);
    const GpuboxTriple triple = {
        p.at[axis] > 0 ? plane[p.index - stride] : gpubox_missing(), plane[p.index],
        p.at[axis] < grid->size[axis] - 1 ? plane[p.index + stride] : gpubox_missing()};
    return triple;
}

/* Stores the force in `update`, or if that is NULL adds it to `field`. */
typedef struct {
    GpuboxDemonsHead head;
    const float *fixed, *warped;
    float *field, *update;
    GpuboxDemonsLaw law;
} GpuboxDemonsForce;

GPUBOX_DEMONS_POINT(force, GpuboxDemonsForce)
{
    const GpuboxGrid *grid = &a->head.grid;
    float vector[3];
    for (int axis = 0; axis < axes; axis++)
        vector[axis] = gpubox_demons_slope(a->law.symmetric, gpubox_triple(a->fixed, grid, p, axis),
                                           gpubox_triple(a->warped, grid, p, axis));
    gpubox_demons_push(a->law, axes, a->fixed[p.index] - a->warped[p.index], vector);
    for (int c = 0; c < axes; c++) {
        const int64_t i = c * gpubox_grid_points(grid) + p.index;
        if (a->update)
            a->update[i] = vector[c];
        else
            a->field[i] = gpubox_demons_moved(a->field[i], vector[c]);
    }
}

/* ---- Applying an update ---- */

/* With both fields times `scale`: to(p) = first(p) + second(p + first(p)). Adding has no scale. */
typedef struct {
    GpuboxDemonsHead head;
    const float *first, *second;
    float *to;
    float scale;
} GpuboxDemonsCompose;

GPUBOX_DEMONS_POINT(compose, GpuboxDemonsCompose)
{
    const GpuboxGrid *grid = &a->head.grid;
    float shift[3], rest[3];
    GpuboxPlace places[3];
    gpubox_field_load(a->first, grid, axes, p.index, shift);
    for (int c = 0; c < axes; c++)
        places[c] = gpubox_place(p.at[c], shift[c] * a->scale, grid->size[c]);
    for (int c = 0; c < axes; c++)
        rest[c] = gpubox_interpolate(a->second + c * gpubox_grid_points(grid), grid, axes, places);
    for (int c = 0; c < axes; c++)
        a->to[c * gpubox_grid_points(grid) + p.index] =
            gpubox_demons_moved(shift[c] * a->scale, rest[c] * a->scale);
}

GPUBOX_DEMONS_POINT(add, GpuboxDemonsCompose)
{
    for (int c = 0; c < axes; c++) {
        const int64_t i = c * gpubox_grid_points(&a->head.grid) + p.index;
        a->to[i] = gpubox_demons_moved(a->first[i], a->second[i]);
    }
}

/* ---- A step: blur, warp and force in one, for two axes. `field` receives the smoothed field, and
 * the force goes where that op would put it. ---- */

enum {
    GPUBOX_STEP_MAX_RADIUS = 6,
    /* A GPU block's tile, with its margins: */
    GPUBOX_STEP_COLUMNS = 128,
    GPUBOX_STEP_BANDS = 3,
    GPUBOX_STEP_BAND_ROWS = 8,
    GPUBOX_STEP_ROWS = GPUBOX_STEP_BANDS * GPUBOX_STEP_BAND_ROWS,
    GPUBOX_STEP_THREADS = GPUBOX_STEP_BANDS * GPUBOX_STEP_COLUMNS,
};

typedef struct {
    GpuboxDemonsHead head;
    const float *fixed, *moving, *from;
    float *field, *update;
    GpuboxDemonsLaw law;
    GpuboxDemonsTaps taps;
} GpuboxDemonsStep;

/* The CPU works on runs of points in one row, and takes about a share of them at a time. The items
 * of a step are its tiles of that size. */
enum { GPUBOX_DEMONS_SHARE = 16384, GPUBOX_DEMONS_RUN = 512 };

GPUBOX_INLINE int32_t gpubox_step_share_rows(const GpuboxGrid *grid)
{
    return GPUBOX_DEMONS_SHARE /
           (grid->size[0] < GPUBOX_DEMONS_RUN ? grid->size[0] : (int32_t)GPUBOX_DEMONS_RUN);
}

GPUBOX_INLINE int64_t gpubox_step_shares(const GpuboxGrid *grid)
{
    return (int64_t)((grid->size[0] - 1) / GPUBOX_DEMONS_RUN + 1) *
           ((grid->size[1] - 1) / gpubox_step_share_rows(grid) + 1);
}
