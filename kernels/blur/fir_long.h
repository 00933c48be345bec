/* Long FIR: a symmetric convolution along one axis, with a table of any length. With c for the
 * centre sample, and from sum = 0, each j from the radius down to 1 does
 *
 *     sum = fmaf(weights[j], (s[j] - c) + (s[-j] - c), sum)
 *
 * and the result is c + sum. The weights are taken to sum to 1, so weights[0] is not read. The
 * source is float and is not weighted. */
#pragma once

#include "kernels/common/plane.h"

typedef struct {
    int32_t vertical, radius;
    const float *weights;
} GpuboxFirLong;

enum { GPUBOX_FIR_LONG_THREADS = 128 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxFirLong fir;
    int32_t strips;
} GpuboxFirLongArgs;
