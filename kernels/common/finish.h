/* The end of a weighted sum whose weights may be negative, so that it can overshoot. In order:
 * alpha below 0 becomes 0; colour is divided by alpha; alpha above opaque becomes opaque; and every
 * sample saturates. */
#pragma once

#include "kernels/common/pixel.h"

typedef struct {
    GpuboxWeighting weighting; /* without it, only the last step is left */
    float limit;               /* saturate to 0..limit, unless 0 */
} GpuboxFinish;

/* The limit that is still to be applied before a store. One of integers saturates by itself. */
GPUBOX_INLINE float gpubox_limit_before_store(float limit, int32_t type)
{
    return type == GPUBOX_F32 ? limit : 0.0f;
}

GPUBOX_INLINE float gpubox_at_least_zero(float value)
{
    return value < 0.0f ? 0.0f : value;
}

GPUBOX_INLINE float gpubox_at_most(float value, float most)
{
    return value > most ? most : value;
}
