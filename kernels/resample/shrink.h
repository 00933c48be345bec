/* Shrink: the mean of each block of factor by factor pixels, or of what the plane has of it.
 *
 * On integers colour is weighted by alpha itself, so the sums are exact, in any order. As in box.h,
 * an integer target gets the mean rounded half up, and a float one (float)sum / (float)count.
 * Floats are summed as in sum.h, from 0: first down each of the block's columns, then across those
 * from the left. */
#pragma once

#include "kernels/common/sum.h"

/* With 16-bit colour times 16-bit alpha, a block's sum just fits a double. */
enum { GPUBOX_SHRINK_MAX_FACTOR = 1024 };

typedef struct {
    int32_t factor;
    float share; /* a power of two below 1 / factor^2, so that sums of floats do not overflow */
} GpuboxShrink;

enum { GPUBOX_SHRINK_THREADS = 128, GPUBOX_SHRINK_COLUMNS = 4 * GPUBOX_SHRINK_THREADS };

/* At factor 2, the pixels of a row that a thread makes. */
#define GPUBOX_HALVE_PIXELS(sample_bytes) ((sample_bytes) < 4 ? 2 : 1)

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxShrink shrink;
    int32_t strips, strip_width, block_rows;
} GpuboxShrinkArgs;
