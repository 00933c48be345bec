/* The inner loop of convolution and interpolation. */
#pragma once

#include "cpu/rows.h"

/* For a group of vectors at `offset` in each of the rows, takes the steps t = begin..end-1 of
 * sums = fma(weights[t], rows[t + 1] - rows[t], sums). */
GPUBOX_INLINE void taps_accumulate(Floats sums[GROUP], const float *const *rows, int offset,
                                   const float *weights, int begin, int end)
{
    Floats last[GROUP];
    for (int g = 0; g < GROUP; g++)
        last[g] = floats_load(rows[begin] + offset + g * LANES);
    for (int t = begin; t < end; t++) {
        const Floats weight = floats_splat(weights[t]);
        for (int g = 0; g < GROUP; g++) {
            const Floats next = floats_load(rows[t + 1] + offset + g * LANES);
            sums[g] = floats_fma(weight, next - last[g], sums[g]);
            last[g] = next;
        }
    }
}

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
