/* The passes of `denoise` that lead to its scales and back, each a function of one target pixel.
 *
 * Each scale is filtered on its own, which gives a correction to add to it. A patch cannot see
 * blotches larger than itself, so a scale takes its lowest frequencies from the next coarser one,
 * as Facciolo, Pierazzo and Morel (2017) propose. */
#pragma once

#include "kernels/denoise/noise.h"

#define GPUBOX_PYRAMID_STEPS(X) X(prepare) X(halve) X(merge) X(finish)

enum {
    GPUBOX_PYRAMID_FILL_RADIUS = 3,
    GPUBOX_PYRAMID_TAPS = 5, /* of the coarse plane, for a pixel of the fine one */
    GPUBOX_PYRAMID_THREADS = 128,
};

typedef struct {
    GpuboxOpponent space;
    float taps[GPUBOX_PYRAMID_TAPS]; /* for an even pixel; an odd one has them reversed */
    float amount;                    /* of the correction that `finish` adds */
    int32_t sides;
} GpuboxPyramid;

typedef struct {
    GpuboxSource source, sides[2];
    GpuboxTarget target;
    GpuboxPyramid pyramid;
} GpuboxPyramidArgs;

GPUBOX_INLINE const float *gpubox_floats_at(const GpuboxSource *source, int32_t x, int32_t y)
{
    return (const float *)gpubox_pixel_at(source, x, y);
}

/* Draws a colour towards the mean of its neighbours, as far as it is more transparent than they
 * are. Hidden colour then has no say, and a uniform alpha changes nothing. Returns the greatest
 * weight among them. */
GPUBOX_INLINE float gpubox_pyramid_fill(const GpuboxPyramidArgs *a, int32_t x, int32_t y,
                                        float weight, float *colour)
{
    float sums[GPUBOX_PASS_CHANNELS] = {0}, total = 0.0f, most = 0.0f;
    for (int dy = -GPUBOX_PYRAMID_FILL_RADIUS; dy <= GPUBOX_PYRAMID_FILL_RADIUS; dy++) {
        for (int dx = -GPUBOX_PYRAMID_FILL_RADIUS; dx <= GPUBOX_PYRAMID_FILL_RADIUS; dx++) {
            float other[GPUBOX_PASS_CHANNELS];
            const float share =
                gpubox_opponent_load(&a->pyramid.space, &a->source, x + dx, y + dy, other);
            if (share == 0.0f)
                continue;
            most = share > most ? share : most;
            total += share;
            for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
                sums[c] += share * other[c];
        }
    }
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        if (weight < most) {
            const float mean = sums[c] / total;
            colour[c] = weight == 0.0f ? mean : mean + (colour[c] - mean) * (weight / most);
        }
    }
    return most;
}

/* From the picture to opponent colours. The side is the GpuboxNoise. */
GPUBOX_INLINE void gpubox_pyramid_prepare(const GpuboxPyramidArgs *a, int32_t x, int32_t y,
                                          uint8_t *to)
{
    const GpuboxOpponent *space = &a->pyramid.space;
    float colour[GPUBOX_PASS_CHANNELS];
    float weight = gpubox_opponent_load(space, &a->source, x, y, colour);
    if (weight < 1.0f)
        weight = gpubox_pyramid_fill(a, x, y, weight, colour);
    for (int c = 0; c < space->colours; c++)
        ((float *)to)[c] = weight > 0.0f ? gpubox_opponent_mix(space->to_opponent[c], colour)
                                         : ((const GpuboxNoise *)a->sides[0].pixels)->mean[c];
}

/* The mean of four pixels, which keeps white noise white. With a side, which has the target's size,
 * it is what that holds beyond this mean. */
GPUBOX_INLINE void gpubox_pyramid_halve(const GpuboxPyramidArgs *a, int32_t x, int32_t y,
                                        uint8_t *to)
{
    const float *p = gpubox_floats_at(&a->source, 2 * x, 2 * y),
                *q = gpubox_floats_at(&a->source, 2 * x + 1, 2 * y),
                *r = gpubox_floats_at(&a->source, 2 * x, 2 * y + 1),
                *s = gpubox_floats_at(&a->source, 2 * x + 1, 2 * y + 1);
    for (int c = 0; c < a->target.channels; c++) {
        const float mean = ((p[c] + q[c]) + (r[c] + s[c])) * 0.25f;
        ((float *)to)[c] = a->pyramid.sides ? gpubox_floats_at(&a->sides[0], x, y)[c] - mean : mean;
    }
}

/* `fine`, and the low frequencies of `coarse`, unless that is NULL. */
GPUBOX_INLINE void gpubox_pyramid_sum(const GpuboxPyramid *pyramid, const GpuboxSource *fine,
                                      const GpuboxSource *coarse, int32_t x, int32_t y, float *sums)
{
    enum { TAPS = GPUBOX_PYRAMID_TAPS };
    const int colours = fine->channels;
    const float *own = gpubox_floats_at(fine, x, y);
    GPUBOX_UNROLL
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
        sums[c] = c < colours ? own[c] : 0.0f;
    if (!coarse)
        return;
    int32_t columns[TAPS];
    GPUBOX_UNROLL
    for (int i = 0; i < TAPS; i++)
        columns[i] =
            colours * gpubox_axis_index(&coarse->x, x / 2 + (x % 2 ? TAPS / 2 - i : i - TAPS / 2));
    for (int j = 0; j < TAPS; j++) {
        const int32_t at = y / 2 + (y % 2 ? TAPS / 2 - j : j - TAPS / 2);
        const float *row =
            (const float *)(coarse->pixels + gpubox_axis_index(&coarse->y, at) * coarse->stride);
        GPUBOX_UNROLL
        for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
            if (c >= colours)
                break;
            float sum = 0.0f;
            GPUBOX_UNROLL
            for (int i = 0; i < TAPS; i++)
                sum += pyramid->taps[i] * row[columns[i] + c];
            sums[c] += pyramid->taps[j] * sum;
        }
    }
}

/* A scale's correction, and what the side says that it lacks. */
GPUBOX_INLINE void gpubox_pyramid_merge(const GpuboxPyramidArgs *a, int32_t x, int32_t y,
                                        uint8_t *to)
{
    float sums[GPUBOX_PASS_CHANNELS];
    gpubox_pyramid_sum(&a->pyramid, &a->source, &a->sides[0], x, y, sums);
    for (int c = 0; c < a->target.channels; c++)
        ((float *)to)[c] = sums[c];
}

/* Merges the sides, and adds them to the picture. Alpha and missing pixels stay as they are. */
GPUBOX_INLINE void gpubox_pyramid_finish(const GpuboxPyramidArgs *a, int32_t x, int32_t y,
                                         uint8_t *to)
{
    const GpuboxOpponent *space = &a->pyramid.space;
    float sums[GPUBOX_PASS_CHANNELS], colour[GPUBOX_PASS_CHANNELS];
    gpubox_pyramid_sum(&a->pyramid, &a->sides[0], a->pyramid.sides > 1 ? &a->sides[1] : NULL, x, y,
                       sums);
    const float amount =
        gpubox_opponent_load(space, &a->source, x, y, colour) > 0.0f ? a->pyramid.amount : 0.0f;
    for (int c = 0; c < space->colours; c++)
        gpubox_sample_store(to, a->target.type, c,
                            colour[c] +
                                amount * gpubox_opponent_mix(space->from_opponent[c], sums));
    if (space->opaque != 0.0f)
        gpubox_sample_store(
            to, a->target.type, space->colours,
            gpubox_sample_load(gpubox_pixel_at(&a->source, x, y), a->source.type, space->colours));
}

/* The pixel at (x, y) from the target's corner. */
GPUBOX_INLINE uint8_t *gpubox_pyramid_target(const GpuboxTarget *target, int32_t x, int32_t y)
{
    return target->pixels + y * target->stride + ((int64_t)x * target->channels << target->type);
}
