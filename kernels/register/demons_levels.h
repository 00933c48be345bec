/* The ops round Demons' iterations: the pyramid, brightness, measurements and folds. */
#pragma once

#include "kernels/register/demons.h"

/* Larger samples count as missing, so that no square overflows. */
#define GPUBOX_DEMONS_MAX_LEVEL 1e15f

GPUBOX_INLINE float gpubox_demons_usable(float level)
{
    return fabsf(level) <= GPUBOX_DEMONS_MAX_LEVEL ? level : gpubox_missing();
}

/* Slices of interleaved samples. */
typedef struct {
    uint8_t *pixels;
    int64_t stride, slice_stride;
    int32_t type, channels;
} GpuboxSlices;

GPUBOX_INLINE uint8_t *gpubox_slices_row(const GpuboxSlices *slices, int32_t y, int32_t z)
{
    return slices->pixels + z * slices->slice_stride + y * slices->stride;
}

typedef struct {
    GpuboxDemonsHead head;
    GpuboxSlices from;
    float *to;
    int32_t colours;
    float offset, weights[GPUBOX_PASS_CHANNELS];
    GpuboxWeighting weighting; /* if there is a channel after the colours */
    int32_t on_paper;          /* white shows through; otherwise what is mostly clear is missing */
} GpuboxDemonsGray;

GPUBOX_DEMONS_POINT(gray, GpuboxDemonsGray)
{
    const uint8_t *row = gpubox_slices_row(&a->from, p.at[1], p.at[2]);
    const int64_t first = (int64_t)p.at[0] * a->from.channels;
    float level = a->offset;
    for (int c = 0; c < a->colours; c++)
        level += a->weights[c] * gpubox_sample_load(row, a->from.type, first + c);
    int shows = 1;
    if (a->colours < a->from.channels) {
        const float weight =
            gpubox_weight(gpubox_sample_load(row, a->from.type, first + a->colours), a->weighting);
        shows = a->on_paper || weight >= 0.5f;
        if (a->on_paper)
            level = fmaf(level, weight, 255.0f * (1.0f - weight));
    }
    a->to[p.index] = shows ? gpubox_demons_usable(level) : gpubox_missing();
}

/* ---- Between levels. A coarse pixel j lies between the fine pixels 2j and 2j + 1. ---- */

typedef struct {
    GpuboxDemonsHead head; /* with the target's grid */
    GpuboxGrid source;
    const float *from;
    float *to;
    int32_t axis; /* to halve */
} GpuboxDemonsResize;

/* A binomial mean of the pixels that are there; missing if they weigh less than half. */
GPUBOX_DEMONS_POINT(halve, GpuboxDemonsResize)
{
    const float weights[] = {1, 5, 10, 10, 5, 1};
    const int32_t stride = gpubox_grid_stride(&a->source, a->axis);
    int32_t line = 0, at = 0;
    for (int axis = 0; axis < axes; axis++) {
        line += axis == a->axis ? 0 : p.at[axis] * gpubox_grid_stride(&a->source, axis);
        at += axis == a->axis ? p.at[axis] : 0;
    }
    float sum = 0, total = 0;
    for (int k = 0; k < 6; k++) {
        const int32_t i = gpubox_clamp_index(2 * at - 2 + k, a->source.size[a->axis]);
        const float value = a->from[line + i * stride];
        sum += weights[k] * (value == value ? value : 0.0f);
        total += value == value ? weights[k] : 0.0f;
    }
    a->to[p.index] = total >= 16.0f ? sum / total : gpubox_missing();
}

/* A field for the next finer level. */
GPUBOX_DEMONS_POINT(enlarge, GpuboxDemonsResize)
{
    GpuboxPlace places[3];
    float gains[3];
    for (int c = 0; c < axes; c++) {
        const int halved = a->source.size[c] != a->head.grid.size[c];
        const float shift = p.at[c] & 1 ? 0.25f : -0.25f;
        places[c] = gpubox_place(p.at[c] >> halved, halved ? shift : 0.0f, a->source.size[c]);
        gains[c] = halved ? 2.0f : 1.0f;
    }
    for (int c = 0; c < axes; c++) {
        const float *plane = a->from + c * gpubox_grid_points(&a->source);
        a->to[c * gpubox_grid_points(&a->head.grid) + p.index] =
            gains[c] * gpubox_interpolate(plane, &a->source, axes, places);
    }
}

GPUBOX_DEMONS_POINT(interleave, GpuboxDemonsResize)
{
    gpubox_field_load(a->from, &a->head.grid, axes, p.index, a->to + (int64_t)p.index * axes);
}

/* ---- For a further try, in two dimensions ---- */

/* Pixels whose mark has these bits go missing. A mark stands for a square of 2^shift pixels. */
typedef struct {
    GpuboxDemonsHead head;
    float *picture;
    const uint8_t *marks;
    int32_t columns, shift, bits;
} GpuboxDemonsHide;

GPUBOX_DEMONS_POINT(hide, GpuboxDemonsHide)
{
    if (a->marks[(p.at[1] >> a->shift) * a->columns + (p.at[0] >> a->shift)] & a->bits)
        a->picture[p.index] = gpubox_missing();
}

/* Follows the field by an affine motion, which shifts (x, y) by `change` times (x, y, 1). */
typedef struct {
    GpuboxDemonsHead head;
    float *field;
    float change[2][3];
} GpuboxDemonsProject;

GPUBOX_DEMONS_POINT(project, GpuboxDemonsProject)
{
    float *across = a->field + p.index, *down = across + gpubox_grid_points(&a->head.grid);
    const float x = (float)p.at[0] + *across, y = (float)p.at[1] + *down;
    *across += a->change[0][0] * x + a->change[0][1] * y + a->change[0][2];
    *down += a->change[1][0] * x + a->change[1][1] * y + a->change[1][2];
}

/* ---- Probes: what the host decides by, taken at scattered pixels that are always the same ---- */

typedef struct {
    float fixed, warped;
    float slope; /* the length of the fixed picture's gradient */
    float shift[3];
} GpuboxDemonsSample;

typedef struct {
    GpuboxDemonsHead head; /* with a row of samples for its grid */
    GpuboxGrid source;
    const float *fixed, *moving, *field; /* without a field, nothing is shifted */
    GpuboxDemonsSample *samples;
} GpuboxDemonsProbe;

/* Each sample comes from its own run of the pixels, at a place that a hash picks. */
GPUBOX_DEMONS_POINT(probe, GpuboxDemonsProbe)
{
    const int64_t points = gpubox_grid_points(&a->source), count = a->head.grid.size[0];
    const uint32_t first = (uint32_t)(p.index * points / count);
    const uint32_t end = (uint32_t)((p.index + 1) * points / count);
    uint32_t hash = (uint32_t)p.index * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    const GpuboxGridPoint q =
        gpubox_grid_point(&a->source, axes, first + (hash ^ hash >> 13) % (end - first));

    GpuboxDemonsSample sample = {a->fixed[q.index], 0, 0, {0, 0, 0}};
    if (a->field)
        gpubox_field_load(a->field, &a->source, axes, q.index, sample.shift);
    sample.warped = gpubox_warped(a->moving, &a->source, axes, q.at, sample.shift);
    for (int axis = 0; axis < axes; axis++) {
        const GpuboxTriple fixed = gpubox_triple(a->fixed, &a->source, q, axis);
        const float slope = gpubox_demons_slope(0, fixed, fixed);
        sample.slope += slope * slope;
    }
    sample.slope = sqrtf(sample.slope);
    a->samples[p.index] = sample;
}

/* ---- Brightness ---- */

enum { GPUBOX_TONE_RAMPS = 16 };

/* What to add to a level: a straight line through (`origin`, `offset`), and ramps that each rise
 * from their start to their end. All zero changes nothing. */
typedef struct {
    float origin, offset, slope;
    float starts[GPUBOX_TONE_RAMPS], ends[GPUBOX_TONE_RAMPS], slopes[GPUBOX_TONE_RAMPS];
} GpuboxToneCurve;

GPUBOX_INLINE float gpubox_tone_apply(const GpuboxToneCurve *curve, float level)
{
    float change = curve->offset + curve->slope * (level - curve->origin);
    for (int i = 0; i < GPUBOX_TONE_RAMPS; i++) {
        float held = level > curve->starts[i] ? level : curve->starts[i];
        held = held < curve->ends[i] ? held : curve->ends[i];
        change += curve->slopes[i] * (held - curve->starts[i]);
    }
    return gpubox_demons_usable(level + change);
}

typedef struct {
    GpuboxDemonsHead head;
    float *picture;
    GpuboxToneCurve curve;
} GpuboxDemonsMatch;

GPUBOX_DEMONS_POINT(match, GpuboxDemonsMatch)
{
    a->picture[p.index] = gpubox_tone_apply(&a->curve, a->picture[p.index]);
}

/* Local contrast: a pixel's difference from the mean round it, over the mean size of those
 * differences. Each stage leaves two planes, sums and weights, which are smoothed for the next. */
enum { GPUBOX_CONTRAST_BEGIN, GPUBOX_CONTRAST_SUBTRACT, GPUBOX_CONTRAST_DIVIDE };

/* The levels that a typical difference then has. */
#define GPUBOX_CONTRAST_GAIN 16.0f

typedef struct {
    GpuboxDemonsHead head;
    float *picture, *planes;
    int32_t stage;
    /* A lopsided neighbourhood would give the pictures different values for the same place. So
     * pixels this near the frame, or with less weight than this round them, go missing. */
    int32_t margins[3];
    float min_weight;
    float least; /* added to the mean size, so that a flat area stays flat */
} GpuboxDemonsContrast;

GPUBOX_DEMONS_POINT(contrast, GpuboxDemonsContrast)
{
    float *sum = a->planes + p.index, *weight = sum + gpubox_grid_points(&a->head.grid);
    float level = a->picture[p.index];
    if (a->stage == GPUBOX_CONTRAST_DIVIDE) {
        a->picture[p.index] = GPUBOX_CONTRAST_GAIN * level / (*sum / *weight + a->least);
        return;
    }
    if (a->stage == GPUBOX_CONTRAST_SUBTRACT) {
        int whole = *weight >= a->min_weight;
        for (int axis = 0; axis < axes; axis++)
            whole &= (p.at[axis] >= a->margins[axis]) &
                     (p.at[axis] < a->head.grid.size[axis] - a->margins[axis]);
        a->picture[p.index] = level = whole ? level - *sum / *weight : gpubox_missing();
        level = fabsf(level);
    }
    *sum = level == level ? level : 0.0f;
    *weight = level == level ? 1.0f : 0.0f;
}

/* ---- The metric. A point sums its pixels in order, and the host sums the points in order. ---- */

/* Neighbouring points take turns through a block of pixels, so that a GPU reads whole sectors. */
enum { GPUBOX_SUM_LANES = 8, GPUBOX_SUM_BLOCK = 512 * GPUBOX_SUM_LANES };

typedef struct {
    double squares, count;
} GpuboxDemonsTotal;

typedef struct {
    GpuboxDemonsHead head; /* with a row of totals for its grid */
    const float *fixed, *warped;
    int64_t pixels;
    GpuboxDemonsTotal *totals;
} GpuboxDemonsSum;

GPUBOX_DEMONS_POINT(sum, GpuboxDemonsSum)
{
    const int64_t first = (int64_t)(p.index / GPUBOX_SUM_LANES) * GPUBOX_SUM_BLOCK;
    const int64_t end = first + GPUBOX_SUM_BLOCK < a->pixels ? first + GPUBOX_SUM_BLOCK : a->pixels;
    double squares = 0;
    int32_t count = 0;
    for (int64_t i = first + p.index % GPUBOX_SUM_LANES; i < end; i += GPUBOX_SUM_LANES) {
        const float difference = a->fixed[i] - a->warped[i];
        squares += difference == difference ? difference * difference : 0.0f;
        count += difference == difference;
    }
    a->totals[p.index].squares = squares;
    a->totals[p.index].count = count;
}

/* ---- Folds ---- */

/* Clear of 0 by more than rounding. */
#define GPUBOX_DEMONS_MIN_JACOBIAN 0.02f

typedef struct {
    GpuboxDemonsHead head;
    const float *from;
    uint8_t *marks;
    float *to;
    float scale;
} GpuboxDemonsUnfold;

/* Marks the pixels that are a folded corner of some cell, and sets the first counter if there is
 * one. The Jacobian by central differences is the mean of the corners', so it is positive when they
 * all are. */
GPUBOX_DEMONS_POINT(folds, GpuboxDemonsUnfold)
{
    const GpuboxGrid *grid = &a->head.grid;
    float edges[3][2][3] = {{{0}}}; /* by axis, side and component */
    edges[2][0][2] = edges[2][1][2] = 1.0f;
    for (int c = 0; c < axes; c++) {
        for (int axis = 0; axis < axes; axis++) {
            const GpuboxTriple t =
                gpubox_triple(a->from + c * gpubox_grid_points(grid), grid, p, axis);
            const float sides[] = {t.centre - t.before, t.after - t.centre};
            for (int side = 0; side < 2; side++) {
                const float slope = sides[side] == sides[side] ? sides[side] : sides[1 - side];
                edges[axis][side][c] = (slope == slope ? slope : 0.0f) + (axis == c ? 1.0f : 0.0f);
            }
        }
    }
    int folded = 0;
    for (int corner = 0; corner < 1 << axes; corner++) {
        const float *u = edges[0][corner & 1], *v = edges[1][corner >> 1 & 1];
        const float *w = edges[2][corner >> 2];
        float jacobian = (u[0] * v[1] - u[1] * v[0]) * w[2];
        if (axes == 3)
            jacobian += (u[1] * v[2] - u[2] * v[1]) * w[0] + (u[2] * v[0] - u[0] * v[2]) * w[1];
        folded |= jacobian < GPUBOX_DEMONS_MIN_JACOBIAN;
    }
    a->marks[p.index] = (uint8_t)folded;
    if (folded)
        gpubox_shared_store(a->head.op.counters, 1u);
}

/* On and beside the marks, the mean of the neighbourhood; and everywhere times `scale`. */
GPUBOX_DEMONS_POINT(relax, GpuboxDemonsUnfold)
{
    const GpuboxGrid *grid = &a->head.grid;
    const int count = axes == 3 ? 27 : 9;
    float sums[3] = {0, 0, 0};
    int marked = 0;
    for (int k = 0; k < count; k++) {
        int32_t index = 0;
        for (int axis = 0, rest = k; axis < axes; axis++, rest /= 3)
            index += gpubox_clamp_index(p.at[axis] + rest % 3 - 1, grid->size[axis]) *
                     gpubox_grid_stride(grid, axis);
        marked |= a->marks[index];
        for (int c = 0; c < axes; c++)
            sums[c] += a->from[c * gpubox_grid_points(grid) + index];
    }
    for (int c = 0; c < axes; c++) {
        const int64_t i = c * gpubox_grid_points(grid) + p.index;
        a->to[i] = (marked ? sums[c] / (float)count : a->from[i]) * a->scale;
    }
}
