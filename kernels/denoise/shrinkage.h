/* How much of a group's coefficients is noise. These functions see one frequency of the patches'
 * DCT, through the whole group; on the CPU, one for each lane.
 *
 * They go beyond the paper's threshold and Wiener filter in two ways. A coefficient is judged with
 * its context: its frequency in the rest of the group, and for chroma the filtered luma. And since
 * an edge between two colours has the same shape in every channel, chroma is shrunk towards a
 * multiple of luma, and not towards 0.
 *
 * A file that wants vectors also defines gpubox_lane_inverse() and gpubox_lane_at_most(). */
#pragma once

#include "kernels/denoise/bm3d.h"

#ifndef gpubox_lane_inverse
#define gpubox_lane_inverse gpubox_inverse
#define gpubox_lane_at_most fminf
#endif

/* Enough for no share to be removed, and its cube is still a float. */
#define GPUBOX_MAX_EVIDENCE 1e8f

GPUBOX_INLINE GpuboxLane gpubox_group_dot(const GpuboxLane *a, const GpuboxLane *b, int count)
{
    GpuboxLane even = a[0] * b[0], odd = a[1] * b[1];
    GPUBOX_UNROLL
    for (int k = 2; k < count; k += 2) {
        even += a[k] * b[k];
        odd += a[k + 1] * b[k + 1];
    }
    return even + odd;
}

/* The multiple of luma that chroma follows, from the sums over the whole group of their products
 * and of luma's squares. `variance` is that of luma's noise, at the lowest frequency. */
GPUBOX_INLINE float gpubox_group_slope(const GpuboxShrinkage *how, float products, float squares,
                                       float variance)
{
    /* Where luma has little more than noise, the slope fades. */
    const float slope = products / (squares + 30.0f * variance);
    return how->slope * (gpubox_saturate(slope + 8.0f, 16.0f) - 8.0f);
}

/* Replaces `noisy` by the part to remove, and returns the sum of the squared gains. For luma,
 * `luma` receives what is left. `pilot` is spoilt, and the first stage passes `noisy` for it. The
 * group's mean must have been set to 0, so that nothing is removed from it. */
GPUBOX_INLINE GpuboxLane gpubox_group_shrink(const GpuboxShrinkage *how, int count, int piloted,
                                             int is_chroma, float slope, GpuboxLane variance,
                                             GpuboxLane luma_variance, GpuboxLane *noisy,
                                             GpuboxLane *pilot, GpuboxLane *luma)
{
    GPUBOX_UNROLL
    for (int k = 0; k < count; k++) {
        if (is_chroma)
            noisy[k] -= slope * luma[k];
        if (is_chroma && piloted)
            pilot[k] -= slope * luma[k];
    }
    const GpuboxLane precision = gpubox_lane_inverse(variance);
    const GpuboxLane context = (gpubox_group_dot(pilot, pilot, count) - pilot[0] * pilot[0]) *
                               (precision * (how->group / (float)count));
    const GpuboxLane of_own = precision * how->own,
                     of_luma = gpubox_lane_inverse(luma_variance) * how->luma;
    GpuboxLane kept = {0};
    GPUBOX_UNROLL
    for (int k = 0; k < count; k++) {
        GpuboxLane t = pilot[k] * pilot[k] * of_own + context;
        if (is_chroma)
            t += luma[k] * luma[k] * of_luma;
        t = gpubox_lane_at_most(k == 0 ? t * how->first : t, GPUBOX_MAX_EVIDENCE);
        const GpuboxLane share =
            gpubox_lane_inverse(1.0f + t * (how->linear + t * (how->square + t * how->cube)));
        const GpuboxLane removed = noisy[k] * share;
        if (!is_chroma)
            luma[k] = noisy[k] - removed;
        noisy[k] = removed;
        kept += (1.0f - share) * (1.0f - share);
    }
    return kept;
}
