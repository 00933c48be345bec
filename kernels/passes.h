/* What each kind of pass computes, down to the order of its operations. Both back ends implement
 * these definitions. The Args structs add the launch shape, and are the kernels' one argument. */
#pragma once

#include "curve.h"
#include "plane.h"

/* ---- Point: one pixel to one pixel ----
 *
 * In order: divide colour by alpha; apply the curve; add the offset; saturate; multiply colour by
 * alpha. Alpha passes unchanged. The source and the target have no weighting of their own. */

enum { GPUBOX_CURVE_NONE, GPUBOX_CURVE_DECODE, GPUBOX_CURVE_ENCODE };

typedef struct {
    int32_t colours;
    GpuboxWeighting unweigh, weigh;
    int32_t curve;
    float black, span; /* the curve sees (value - black) / span; for ink the span is negative */
    float offset;
    float limit; /* saturate to 0..limit, unless 0 */
} GpuboxPoint;

GPUBOX_INLINE float gpubox_point_curve(const GpuboxPoint *point, int32_t curve, float value)
{
    const float unit = (value - point->black) / point->span;
    return fmaf(curve == GPUBOX_CURVE_DECODE ? gpubox_srgb_decode(unit) : gpubox_srgb_encode(unit),
                point->span, point->black);
}

enum { GPUBOX_POINT_THREADS = 128, GPUBOX_POINT_ROWS = 4 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxPoint point;
    int32_t strips;
} GpuboxPointArgs;

/* ---- FIR: a separable convolution that may also decimate; columns first, then rows ----
 *
 * Output j reads the samples s[t] = source[j * step + first + t] for t = 0..taps. The weights are
 * summed by parts, so that they apply to differences:
 *
 *     out = s[taps / 2] + sum over t < taps of weights[t] * (s[t + 1] - s[t])
 *
 * That costs one subtraction a sample, and leaves a flat picture exactly as it is, in float too.
 * Each term is one fmaf(), in the order that suits the kernel:
 *
 *   - down columns: from 0, each t in turn, with the centre sample added before t = taps / 2;
 *   - along rows, decimating: from the centre sample, each t in turn;
 *   - along rows otherwise: from the centre sample outwards, right before left.
 *
 * With no taps, the sample is copied. Weights that do not decimate must be symmetric. */

enum {
    GPUBOX_FIR_MAX_RADIUS = 16,
    /* Decimating by `step` reads this many steps' worth of samples; growing reads this many. */
    GPUBOX_FIR_LOBES = 8,
    GPUBOX_FIR_MAX_STEP = 4,
};

typedef struct {
    int32_t step; /* 1, 2 or 4 */
    int32_t first;
    int32_t taps; /* twice a gpubox_fir_radius() when step is 1; else LOBES * step - 1 */
    float weights[2 * GPUBOX_FIR_MAX_RADIUS];
} GpuboxFir;

/* The least supported radius from `radius` up. Each needs a kernel of its own, because a column's
 * state lives in registers. */
GPUBOX_INLINE int32_t gpubox_fir_radius(int32_t radius)
{
    return radius <= 8 ? radius : (radius + 1) & ~1;
}

enum {
    GPUBOX_FIR_THREADS = 128, /* each owns four samples of a row */
    GPUBOX_FIR_RUN = 16,      /* pixels that a thread filters along a row */
    GPUBOX_FIR_BATCH = 8,     /* rows between two barriers */
    GPUBOX_FIR_MAX_ROWS = 512 /* source rows that a block advances by */
};

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxFir x, y;
    int32_t strips, strip_width, block_rows;
    int32_t lead; /* pixels loaded before the first needed one, so that centres are aligned */
    int32_t channel_inverse;              /* 2^16 / channels, rounded up */
    int32_t channel_pitch;                /* in shared memory: a strip's pixels, in whole runs */
    float outward[GPUBOX_FIR_MAX_RADIUS]; /* the right half of x's weights */
} GpuboxFirArgs;

/* ---- Grow: interpolation by 1, 2 or 4; rows first, then columns ----
 *
 * Output j reads s[t] = source[j / step + first + t] for t < LOBES, always inside the plane. It
 * starts as s[LOBES / 2 - 1] and takes fmaf(weights[j % step][t], s[t + 1] - s[t]) for each t in
 * turn. With step 1, sample j is copied. The source is float and is not weighted. */

typedef struct {
    int32_t step, first;
    float weights[GPUBOX_FIR_MAX_STEP][GPUBOX_FIR_LOBES - 1];
} GpuboxGrow;

enum { GPUBOX_GROW_THREADS = 128 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxGrow x, y;
    int32_t strips, block_rows;
} GpuboxGrowArgs;

/* ---- Box: the exact mean of a window of integers ----
 *
 * With weighting, colour is sum(colour * alpha) / max(sum(alpha), 1). An integer target has the
 * source's type and gets the mean rounded half up; a float one gets (float)sum / (float)count. */

typedef struct {
    int32_t radius_x, radius_y;
    int32_t keeps_sums; /* for a total pass: as GPUBOX_SUM64 if it is wide, else GPUBOX_SUM32 */
} GpuboxBox;

GPUBOX_INLINE uint64_t gpubox_box_area(const GpuboxBox *box)
{
    return (uint64_t)(2 * box->radius_x + 1) * (uint64_t)(2 * box->radius_y + 1);
}

/* The most that one sample adds to a sum. */
GPUBOX_INLINE uint64_t gpubox_box_largest(const GpuboxSource *source)
{
    const uint64_t max = source->type == GPUBOX_U8 ? 255 : 65535;
    return source->weighting.opaque != 0.0f ? max * max : max;
}

/* Whether a window's sum can pass 32 bits. */
GPUBOX_INLINE int gpubox_box_is_wide(const GpuboxBox *box, const GpuboxSource *source)
{
    return gpubox_box_largest(source) * gpubox_box_area(box) > UINT32_MAX;
}

enum {
    GPUBOX_BOX_THREADS = 256,
    GPUBOX_BOX_PIXELS = 8, /* that a thread owns; half as many with 64-bit sums */
};

enum {
    GPUBOX_BOX_MEANS,   /* the whole filter */
    GPUBOX_BOX_GROUPS,  /* sum each `block_rows` rows into `groups` */
    GPUBOX_BOX_COLUMNS, /* leave the column sums in `columns`, for box_rows */
};

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxBox box;
    int32_t mode;
    int32_t strips, strip_width, block_rows;
    int32_t lead; /* pixels loaded before the strip */
    uint32_t area;
    float inverse_area;
    int32_t has_small_sums; /* below 2^23 / 3, so that one product in float rounds each mean */
    void *groups;           /* or NULL */
    uint64_t *columns;
    /* Where, from a thread's own first one, the prefix sums at each window's two ends are. */
    int32_t ahead[GPUBOX_BOX_PIXELS], behind[GPUBOX_BOX_PIXELS];
} GpuboxBoxArgs;

/* ---- Mean: the mean of n = 2 * radius + 1 floats along one axis, at any radius ----
 *
 * A running sum would drift and spread a NaN. Instead, the outputs j = g * n + i (0 <= i < n)
 * share the pivot p = source[g * n + radius], which is in all their windows. In double, `before`
 * sums (sample - p) from the pivot back to the window's start, and `after` from just past the
 * pivot to its end. The target is float, so it can hold the first half meanwhile:
 *
 *     out = (float)((p + (float)(before * (1.0 / n))) + after * (1.0 / n))
 *
 * Only a horizontal pass applies the target's weighting. */

typedef struct {
    int32_t vertical, radius;
} GpuboxMean;

enum {
    GPUBOX_MEAN_THREADS = 128,
    GPUBOX_MEAN_TILE_THREADS = 256,
    GPUBOX_MEAN_TILE_SAMPLES = 12288
};

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxMean mean;
    int32_t first_group, groups;
    int32_t block_lines, block_groups; /* of a tile in shared memory */
    double inverse;
} GpuboxMeanArgs;
