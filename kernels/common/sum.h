/* Long sums of floats. A second float gathers what the first one's roundings lose. That does the
 * work of a double, which a GeForce card adds at 1/32 or 1/64 of the rate. */
#pragma once

#include <float.h>

#include "kernels/common/pixel.h"

typedef struct {
    float high, low;
} GpuboxSum;

/* Adds a * b. The loss is found exactly unless the term outweighs the sum, and so the error stays
 * within a few roundings of the largest term, however many there are. */
GPUBOX_INLINE GpuboxSum gpubox_sum_add(GpuboxSum sum, float a, float b)
{
    const float high = fmaf(a, b, sum.high);
    const GpuboxSum result = {high, sum.low + fmaf(a, b, sum.high - high)};
    return result;
}

GPUBOX_INLINE GpuboxSum gpubox_sum_join(GpuboxSum sum, GpuboxSum other)
{
    const float high = sum.high + other.high;
    const GpuboxSum result = {high, (sum.low + other.low) + ((sum.high - high) + other.high)};
    return result;
}

GPUBOX_INLINE float gpubox_sum_value(GpuboxSum sum)
{
    return sum.high + sum.low;
}

/* Exact where the quotient is a float, and 0 where the divisor has no weight. */
GPUBOX_INLINE float gpubox_sum_divide(GpuboxSum sum, GpuboxSum by)
{
    const float inverse = gpubox_inverse(by.high), rough = sum.high * inverse;
    const float first = rough > FLT_MAX ? FLT_MAX : rough < -FLT_MAX ? -FLT_MAX : rough;
    const float rest = fmaf(-first, by.low, fmaf(-first, by.high, sum.high) + sum.low);
    /* An infinite sum leaves no rest. */
    const float quotient = rest == rest ? fmaf(rest, inverse, first) : rough;
    return fabsf(by.high) < GPUBOX_MIN_WEIGHT || fabsf(by.high) > GPUBOX_MAX_WEIGHT ? 0.0f
                                                                                    : quotient;
}
