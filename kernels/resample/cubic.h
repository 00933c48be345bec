/* Catmull-Rom interpolation between the second and the third of four samples. */
#pragma once

#include "kernels/common/pixel.h"

/* The weight of sample k, from 0 to 3, at the fraction t of the way. */
GPUBOX_INLINE float gpubox_catrom_weight(int k, float t)
{
    if (k == 1 || k == 2) {
        const float d = k == 1 ? t : 1.0f - t;
        return (1.5f * d - 2.5f) * d * d + 1.0f;
    }
    return -0.5f * t * (1.0f - t) * (k == 0 ? 1.0f - t : t);
}
