/* Shrink: the mean of each block of factor by factor pixels, or of what the plane has of it.
 *
 * On integers colour is weighted by alpha itself, so the sums are exact, in any order. Floats are
 * summed in double, from 0: first down each of the block's columns, then across those from the
 * left. */
#pragma once

#include "kernels/common/pixel.h"

/* With 16-bit colour times 16-bit alpha, a block's sum just fits a double. */
enum { GPUBOX_SHRINK_MAX_FACTOR = 1024 };

typedef struct {
    int32_t factor;
} GpuboxShrink;

/* Adds a pixel of floats to its column's sums, which have a last one for the weights. */
GPUBOX_INLINE void gpubox_shrink_add(double *sums, const float *pixel, int channels,
                                     GpuboxWeighting weighting)
{
    const float last = pixel[channels - 1];
    const double weight = weighting.opaque == 0.0f ? 1.0f : gpubox_weight(last, weighting);
    for (int c = 0; c < channels - 1; c++)
        sums[c] += weight * pixel[c];
    sums[channels - 1] += last;
    sums[channels] += weight;
}

/* Stores sample i of a row. `whole` says that the sums are of integers, and so round exactly. */
GPUBOX_INLINE void gpubox_shrink_store(uint8_t *row, int32_t type, int64_t i, int whole, double sum,
                                       double count)
{
    float mean = 0.0f;
    if (whole && type != GPUBOX_F32 && count > 0)
        mean =
            (float)gpubox_mean64((int64_t)sum, (int64_t)count, gpubox_rough_inverse((float)count));
    else if (count != 0)
        mean = (float)(sum / count);
    gpubox_sample_store(row, type, i, mean);
}

enum { GPUBOX_SHRINK_THREADS = 128, GPUBOX_SHRINK_COLUMNS = 4 * GPUBOX_SHRINK_THREADS };

/* At factor 2, the pixels of a row that a thread makes. */
#define GPUBOX_HALVE_PIXELS(sample_bytes) ((sample_bytes) < 4 ? 2 : 1)

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    int32_t factor;
    int32_t strips, strip_width, block_rows;
} GpuboxShrinkArgs;
