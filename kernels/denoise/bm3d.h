/* One stage of block matching and collaborative filtering, after Dabov, Foi, Katkovnik and
 * Egiazarian (2007). Its target is the correction to add to the noisy source.
 *
 * Reference patches lie on a grid that is fixed to the picture. For each of them:
 *
 *  1. The patches nearby that are most like it join it in a group. Likeness is the sum of squared
 *     differences in a guide of 8 bits, and ties go to the first in reading order.
 *  2. Each channel of the group is transformed: by a DCT down and then across each patch, and by
 *     Haar's transform through the group.
 *  3. Each coefficient loses the share of itself that is probably noise. The first stage judges
 *     that from the noisy group; the second from the pilot, which is the first one's result.
 *  4. What was removed is transformed back, and added up under a window, with more weight for a
 *     group that kept few coefficients. The sums are integers, so their order does not matter. */
#pragma once

#include "kernels/denoise/noise.h"

enum {
    GPUBOX_BM3D_MAX_GROUP = 32,
    GPUBOX_BM3D_MAX_RADIUS = 15,
    /* A smaller picture is mirrored up to this size, so that every group finds its patches. */
    GPUBOX_BM3D_MIN_SIDE = 16,
    /* A match's key holds its distance above its place in the search window, row by row. */
    GPUBOX_BM3D_WINDOW_BITS = 5,
    GPUBOX_BM3D_PLACE_BITS = 2 * GPUBOX_BM3D_WINDOW_BITS,
    GPUBOX_BM3D_MAX_DISTANCE = (1 << (31 - GPUBOX_BM3D_PLACE_BITS)) - 2,
    GPUBOX_BM3D_NO_MATCH = INT32_MAX,
    /* With at most 6,000 patches on a pixel, its weights fit 31 bits. */
    GPUBOX_BM3D_MAX_WEIGHT = 1024,
    GPUBOX_BM3D_WINDOW_PEAK = 16,
};

/* How the evidence for a coefficient is added up, from squares that are divided by the noise's
 * variance. With a sum of t, the share 1 / (1 + t (linear + t (square + t cube))) is removed. */
typedef struct {
    float own;   /* the coefficient itself, in the pilot */
    float group; /* the mean at its frequency, through the group */
    float luma;  /* for chroma: the same coefficient of the filtered luma */
    float linear, square, cube;
    float first; /* a factor on the sum for the group's mean, where overlaps add up the noise */
    float slope; /* for chroma: how much of the part that follows luma is spared */
} GpuboxShrinkage;

typedef struct {
    int32_t scale;
    int32_t piloted;     /* the second side is the first stage's correction; the first the noise */
    int32_t step, phase; /* references lie at multiples of the step, less the phase */
    int32_t radius, group;
    GpuboxShrinkage shrinkage[2]; /* for luma and for chroma */
} GpuboxBm3d;

/* The pixels that a target pixel depends on, each way. */
GPUBOX_INLINE int32_t gpubox_bm3d_reach(const GpuboxBm3d *stage)
{
    return 2 * stage->radius + GPUBOX_PATCH - 1;
}

/* Along one axis, what a part of the target needs. */
typedef struct {
    int32_t last;          /* the last place in the picture where a patch can start */
    int32_t start, length; /* the pixels that are read */
    int32_t first, count;  /* the references whose groups may touch it */
} GpuboxBm3dAxis;

GPUBOX_INLINE int32_t gpubox_clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

GPUBOX_INLINE GpuboxBm3dAxis gpubox_bm3d_axis(const GpuboxBm3d *stage, int32_t size, int32_t start,
                                              int32_t length)
{
    const int32_t padded = size > GPUBOX_BM3D_MIN_SIDE ? size : GPUBOX_BM3D_MIN_SIDE;
    const int32_t low = start - (GPUBOX_PATCH - 1) - stage->radius,
                  high = start + length - 1 + stage->radius, up = stage->phase + stage->step - 1;
    GpuboxBm3dAxis axis;
    axis.last = padded - GPUBOX_PATCH;
    axis.start = gpubox_clamp(low - stage->radius, 0, padded);
    axis.length = gpubox_clamp(high + stage->radius + GPUBOX_PATCH, 0, padded) - axis.start;
    axis.first = low > 0 ? (low + up) / stage->step : 0;
    axis.count =
        (high < axis.last ? high + stage->phase : axis.last + up) / stage->step + 1 - axis.first;
    return axis;
}

/* Where reference `index` of the axis starts, counted from the first pixel that is read. */
GPUBOX_INLINE int32_t gpubox_bm3d_reference(const GpuboxBm3d *stage, const GpuboxBm3dAxis *axis,
                                            int32_t index)
{
    return gpubox_clamp((axis->first + index) * stage->step - stage->phase, 0, axis->last) -
           axis->start;
}

GPUBOX_INLINE uint8_t gpubox_bm3d_guide(const GpuboxNoise *noise, float luma)
{
    return (uint8_t)(gpubox_noise_tone(noise, luma) * 255.0f + 0.5f);
}

/* The place of a match's key, counted like the reference's. */
GPUBOX_INLINE int32_t gpubox_bm3d_match_x(const GpuboxBm3d *stage, int32_t x, int32_t key)
{
    return x - stage->radius + (key & ((1 << GPUBOX_BM3D_WINDOW_BITS) - 1));
}

GPUBOX_INLINE int32_t gpubox_bm3d_match_y(const GpuboxBm3d *stage, int32_t y, int32_t key)
{
    return gpubox_bm3d_match_x(stage, y, key >> GPUBOX_BM3D_WINDOW_BITS);
}

/* Kaiser's window with beta = 2, in whole numbers. */
GPUBOX_INLINE int gpubox_bm3d_window(int i)
{
    const int inward = i < GPUBOX_PATCH / 2 ? i : GPUBOX_PATCH - 1 - i;
    return inward == 0 ? 7 : inward == 1 ? 11 : inward == 2 ? 14 : GPUBOX_BM3D_WINDOW_PEAK;
}

/* `kept` is the sum of the squared gains, and the group's mean always counts as 1. */
GPUBOX_INLINE int32_t gpubox_bm3d_weight(float kept)
{
    return (int32_t)((float)(GPUBOX_BM3D_MAX_WEIGHT - 1) / (1.0f + kept)) + 1;
}

/* Adding this rounds to the nearest integer, and leaves it in the low bits. */
#define GPUBOX_BM3D_ROUNDER 12582912.0f
#define GPUBOX_BM3D_ROUNDER_BITS 0x4b400000u

/* What a removed value is multiplied by, with the window, before it is rounded. */
GPUBOX_INLINE float gpubox_bm3d_scale(const GpuboxSpectrum *spectrum, int32_t weight)
{
    return (float)weight /
           (spectrum->quantum * (GPUBOX_BM3D_WINDOW_PEAK * GPUBOX_BM3D_WINDOW_PEAK));
}

/* A pixel's correction from its two sums. Its own reference covers it, so `weights` is not 0. */
GPUBOX_INLINE float gpubox_bm3d_correction(const GpuboxSpectrum *spectrum, uint32_t removed,
                                           uint32_t weights)
{
    return (float)(int32_t)removed / (float)(int32_t)weights *
           (spectrum->quantum * -(GPUBOX_BM3D_WINDOW_PEAK * GPUBOX_BM3D_WINDOW_PEAK));
}

/* ---- The GPU's scratch ---- */

enum { GPUBOX_BM3D_THREADS = 128, GPUBOX_BM3D_GROUP_THREADS = GPUBOX_PATCH_AREA };

typedef struct {
    GpuboxSource source, first_stage;
    GpuboxTarget target;
    GpuboxBm3d stage;
    GpuboxBm3dAxis x, y;
    const GpuboxNoise *noise;
    int32_t pitch, area; /* the samples in a row of these, and in a channel */
    float *noisy, *pilot;
    uint32_t *removed, *weights; /* a patch's weight is added at its corner alone */
    uint8_t *guide;
    uint16_t *matches; /* the low bits of their keys, group by group */
} GpuboxBm3dArgs;
