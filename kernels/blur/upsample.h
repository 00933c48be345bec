/* Upsample: interpolation by 1, 2 or 4; rows first, then columns.
 *
 * Output j reads s[t] = source[j / step + first + t] for t < LOBES, always inside the plane. It
 * starts as s[LOBES / 2 - 1] and takes fmaf(weights[j % step][t], s[t + 1] - s[t]) for each t in
 * turn. With step 1, sample j is copied. The source is float and is not weighted. */
#pragma once

#include "kernels/blur/fir.h"

typedef struct {
    int32_t step, first;
    float weights[GPUBOX_FIR_MAX_STEP][GPUBOX_FIR_LOBES - 1];
} GpuboxUpsample;

enum { GPUBOX_UPSAMPLE_THREADS = 128 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxUpsample x, y;
    int32_t strips, block_rows;
} GpuboxUpsampleArgs;
