/* The bilateral pass: a mean over a disc, in which a neighbour's weight falls with its distance and
 * with how much it differs from the centre, over all channels. In float, for each neighbour:
 *
 *     d[c] = neighbour[c] - centre[c]
 *     unlike = d[0] * d[0], then fmaf(d[c], d[c], unlike) for each further channel
 *     weight = gpubox_exp2(fmaf(unlike, tone, (float)(dx * dx + dy * dy) * space))
 *     total += weight;  sums[c] = fmaf(weight, d[c], sums[c])
 *
 * and then out[c] = centre[c] + sums[c] / total. The disc's square is cut into pieces of PIECE by
 * PIECE offsets, which fit in shared memory. Pieces, and the offsets in each, go in reading order.
 */
#pragma once

#include "kernels/common/pixel.h"

enum {
    GPUBOX_BILATERAL_MAX_RADIUS = 96,
    GPUBOX_BILATERAL_PIECE = 21,
};

typedef struct {
    int32_t radius;
    float space, tone;                              /* both negative */
    uint8_t reach[GPUBOX_BILATERAL_MAX_RADIUS + 1]; /* the largest |dx| at each |dy| */
} GpuboxBilateral;

/* Weights stop here, which keeps slow denormals out of the sums. */
#define GPUBOX_EXP2_FLOOR (-60.0f)
/* Adding this rounds to the nearest integer, and leaves it in the low bits. */
#define GPUBOX_EXP2_ROUNDER 12582912.0f
/* A fit of 2^x on [-1/2, 1/2], from the highest power down to x. */
#define GPUBOX_EXP2_C4 0.00958283833f
#define GPUBOX_EXP2_C3 0.0559064628f
#define GPUBOX_EXP2_C2 0.240240991f
#define GPUBOX_EXP2_C1 0.693124189f

/* 2^x for x <= 0, within 4e-6 of itself. NaN counts as the floor. */
GPUBOX_INLINE float gpubox_exp2(float x)
{
    x = fmaxf(x, GPUBOX_EXP2_FLOOR);
    const float shifted = x + GPUBOX_EXP2_ROUNDER, f = x - (shifted - GPUBOX_EXP2_ROUNDER);
    float sum = fmaf(fmaf(GPUBOX_EXP2_C4, f, GPUBOX_EXP2_C3), f, GPUBOX_EXP2_C2);
    sum = fmaf(fmaf(sum, f, GPUBOX_EXP2_C1), f, 1.0f);
    return gpubox_from_bits(gpubox_to_bits(sum) + (gpubox_to_bits(shifted) << 23));
}

/* The offsets begin..end along x that a piece, whose first is `left`, has in row dy of the disc. */
GPUBOX_INLINE void gpubox_bilateral_span(const GpuboxBilateral *filter, int32_t left, int32_t dy,
                                         int32_t *begin, int32_t *end)
{
    const int32_t reach = filter->reach[dy < 0 ? -dy : dy],
                  right = left + GPUBOX_BILATERAL_PIECE - 1;
    *begin = left > -reach ? left : -reach;
    *end = right < reach ? right : reach;
}

enum { GPUBOX_BILATERAL_THREADS = 256, GPUBOX_BILATERAL_WIDTH = 32, GPUBOX_BILATERAL_HEIGHT = 24 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxBilateral filter;
    int32_t strips;
} GpuboxBilateralArgs;
