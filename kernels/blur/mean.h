/* Mean: the mean of n = 2 * radius + 1 floats along one axis, at any radius.
 *
 * A running sum would drift and spread a NaN. Instead, the outputs j = g * n + i (0 <= i < n)
 * share the pivot p = source[g * n + radius], which is in all their windows. As in sum.h, `before`
 * sums (sample - p) * (1.0f / n) from the pivot back to the window's start, and `after` from just
 * past the pivot to its end. The target is float, so it can hold the first half meanwhile:
 *
 *     out = (p + value(before)) + value(after)
 *
 * Only a horizontal pass applies the target's weighting. */
#pragma once

#include "kernels/common/sum.h"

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
    float inverse;
} GpuboxMeanArgs;
