/* FIR: a separable convolution that may also decimate; columns first, then rows.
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
#pragma once

#include "kernels/common/finish.h"
#include "kernels/point/compare.h"

enum {
    GPUBOX_FIR_MAX_RADIUS = 16,
    /* Decimating by `step` reads this many steps' worth of samples; upsampling reads this many. */
    GPUBOX_FIR_LOBES = 8,
    GPUBOX_FIR_MAX_STEP = 4,
};

typedef struct {
    int32_t step; /* 1, 2 or 4 */
    int32_t first;
    int32_t taps; /* twice a gpubox_fir_radius() when step is 1; else LOBES * step - 1 */
    float weights[2 * GPUBOX_FIR_MAX_RADIUS];
} GpuboxFir;

/* The pass's settings. One that `sharpens` goes on as a compare pass would with its source and its
 * result, which saves that result's trip through memory. */
typedef struct {
    GpuboxFir x, y;
    int32_t sharpens;
    GpuboxWeighting unweigh; /* of the result, before that */
    GpuboxCompare compare;
} GpuboxFirPass;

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
    GpuboxFirPass pass;
    int32_t strips, strip_width, block_rows;
    int32_t lead; /* pixels loaded before the first needed one, so that centres are aligned */
    int32_t channel_inverse;              /* 2^16 / channels, rounded up */
    int32_t channel_pitch;                /* in shared memory: a strip's pixels, in whole runs */
    float outward[GPUBOX_FIR_MAX_RADIUS]; /* the right half of x's weights */
} GpuboxFirArgs;
