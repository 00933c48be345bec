/* Bloom: gives burnt-out lights back the brightness that the camera cut off, and takes it away
 * again after a blur. The two directions undo each other, so what the blur leaves alone stays.
 *
 * Up to the knee nothing changes. From there a hyperbola rises to `gain` at white, and beyond white
 * light is multiplied by the gain. An RGB pixel goes by its brightest channel, and keeps its hue.
 */
#pragma once

#include "kernels/common/pixel.h"

/* As a share of white. In linear light this is level 188 of 255. */
#define GPUBOX_BLOOM_KNEE 0.5f

typedef struct {
    int32_t colours, joint, undoes;
    float black, inverse_span; /* light is (value - black) * inverse_span; ink's span is negative */
    float gain;
    float slope; /* (1 - knee) / (gain - knee) */
} GpuboxBloom;

GPUBOX_INLINE float gpubox_bloom_factor(const GpuboxBloom *bloom, float light)
{
    const float knee = GPUBOX_BLOOM_KNEE, t = (light - knee) * (1.0f / (1.0f - knee));
    const float divisor =
        bloom->undoes ? fmaf(t, 1.0f - bloom->slope, 1.0f) : fmaf(t, bloom->slope, 1.0f - t);
    const float curved = fmaf(t / divisor, 1.0f - knee, knee) / light;
    const float white = bloom->undoes ? bloom->gain : 1.0f;
    return light >= white ? (bloom->undoes ? 1.0f / bloom->gain : bloom->gain)
           : light > knee ? curved
                          : 1.0f;
}

GPUBOX_INLINE void gpubox_bloom_pixel(const GpuboxBloom *bloom, float *pixel, int channels)
{
    float factor = 1.0f;
    if (channels >= 3 && bloom->joint) {
        const float brighter = pixel[1] > pixel[0] ? pixel[1] : pixel[0];
        factor = gpubox_bloom_factor(bloom, (pixel[2] > brighter ? pixel[2] : brighter) *
                                                bloom->inverse_span);
    }
    for (int c = 0; c < channels; c++) {
        if (c >= bloom->colours)
            break;
        const float light = pixel[c] - bloom->black;
        if (!bloom->joint)
            factor = gpubox_bloom_factor(bloom, light * bloom->inverse_span);
        pixel[c] = fmaf(light, factor, bloom->black);
    }
}

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxBloom bloom;
    int32_t strips;
} GpuboxBloomArgs;

enum { GPUBOX_BLOOM_THREADS = 256 };
