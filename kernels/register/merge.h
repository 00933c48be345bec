/* The merge pass: one row from all the source's rows, which are the pictures of a stack.
 *
 * A sample counts if its pixel is visible and it is a number. Alpha is the greatest, and where
 * nothing counts, the result is 0. The mean is weighted by alpha, and sums differences from the
 * first sample that counts, so that equal pictures give themselves. The median of an even count is
 * the mean of the middle two. */
#pragma once

#include "kernels/common/pixel.h"

enum { GPUBOX_MERGE_MEAN, GPUBOX_MERGE_MEDIAN, GPUBOX_MERGE_MIN, GPUBOX_MERGE_MAX };

typedef struct {
    int32_t method, colours;
} GpuboxMerge;

enum { GPUBOX_MERGE_THREADS = 256 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxMerge merge;
} GpuboxMergeArgs;

/* Keys sort as their floats do, and this one after all of them. */
#define GPUBOX_MERGE_ABSENT INT32_MAX

/* Applied twice, it gives the float's bits again. */
GPUBOX_INLINE int32_t gpubox_merge_flip(int32_t bits)
{
    return bits ^ (int32_t)((uint32_t)(bits >> 31) >> 1);
}

GPUBOX_INLINE int32_t gpubox_merge_key(float value, float alpha)
{
    return alpha > 0.0f && value == value ? gpubox_merge_flip((int32_t)gpubox_to_bits(value))
                                          : GPUBOX_MERGE_ABSENT;
}

GPUBOX_INLINE float gpubox_merge_value(int32_t key)
{
    return key == GPUBOX_MERGE_ABSENT ? 0.0f : gpubox_from_bits((uint32_t)gpubox_merge_flip(key));
}

/* The places among `count` sorted samples whose mean is the result. */
GPUBOX_INLINE int32_t gpubox_merge_rank(int32_t method, int32_t count, int is_upper)
{
    const int32_t last = count > 0 ? count - 1 : 0;
    return method == GPUBOX_MERGE_MIN   ? 0
           : method == GPUBOX_MERGE_MAX ? last
                                        : (last + is_upper) / 2;
}

GPUBOX_INLINE float gpubox_merge_middle(int32_t lower, int32_t upper)
{
    const float a = gpubox_merge_value(lower), b = gpubox_merge_value(upper),
                mean = 0.5f * a + 0.5f * b;
    return lower == upper || mean != mean ? a : mean;
}

typedef struct {
    float first, sum, weights;
} GpuboxMergeSum;

/* Infinities count as absent here, since their differences are no numbers. */
GPUBOX_INLINE void gpubox_merge_add(GpuboxMergeSum *sum, float value, float alpha)
{
    if (!(alpha > 0.0f && alpha < 1e15f && fabsf(value) < 1e15f))
        return;
    sum->first = sum->weights > 0.0f ? sum->first : value;
    sum->sum += (value - sum->first) * alpha;
    sum->weights += alpha;
}

GPUBOX_INLINE float gpubox_merge_mean(GpuboxMergeSum sum)
{
    return sum.weights > 0.0f ? sum.first + sum.sum / sum.weights : 0.0f;
}
