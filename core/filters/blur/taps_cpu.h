/* What convolution and interpolation share. */
#pragma once

#include "cpu/rows.h"
#include "kernels/blur/fir.h"

GPUBOX_INLINE void group_load(Floats sums[GROUP], const float *from)
{
    for (int g = 0; g < GROUP; g++)
        sums[g] = floats_load(from + g * LANES);
}

GPUBOX_INLINE void group_add(Floats sums[GROUP], const float *from)
{
    for (int g = 0; g < GROUP; g++)
        sums[g] += floats_load(from + g * LANES);
}

GPUBOX_INLINE void group_store(float *to, const Floats sums[GROUP])
{
    for (int g = 0; g < GROUP; g++)
        floats_store(to + g * LANES, sums[g]);
}

/* Copies a pixel, and spoils up to 3 samples after it. Copying in order repairs them. */
GPUBOX_INLINE void pixel_copy(float *to, const float *from, int channels)
{
    memcpy(to, from, 4 * sizeof *to);
    if (channels > 4)
        to[4] = from[4];
}
