/* The compare pass: what to make of the difference between a pixel and its side plane's, which is
 * a float average of its surroundings. Alpha passes unchanged. Thresholds judge both as they look
 * on paper. */
#pragma once

#include "kernels/common/pixel.h"

enum {
    GPUBOX_COMPARE_SHARPEN,  /* adds `gain` times each difference that reaches `threshold` */
    GPUBOX_COMPARE_CHANNELS, /* each sample becomes light or dark, by the same figures */
    GPUBOX_COMPARE_PIXELS,   /* the whole pixel does */
};

typedef struct {
    int32_t mode, colours;
    float threshold;
    float gain, limit; /* sharpening saturates to 0..limit, unless that is 0 */
    /* What each channel's difference adds to brightness. Light is a brightness above `threshold`.
     */
    float shares[GPUBOX_PASS_CHANNELS];
    float light[GPUBOX_PASS_CHANNELS], dark[GPUBOX_PASS_CHANNELS];
    GpuboxWeighting paper; /* unless this is 0, `light` shows through what is transparent */
} GpuboxCompare;

GPUBOX_INLINE float gpubox_sharpen(const GpuboxCompare *op, float value, float average)
{
    const float difference = value - average;
    const float sharp =
        fabsf(difference) < op->threshold ? value : fmaf(op->gain, difference, value);
    return op->limit != 0.0f ? gpubox_saturate(sharp, op->limit) : sharp;
}

/* Exactly the sample itself where the pixel is opaque. */
GPUBOX_INLINE float gpubox_on_paper(const GpuboxCompare *op, int32_t channels, const float *pixel,
                                    int32_t channel)
{
    if (channels == 1 || op->paper.opaque == 0.0f)
        return pixel[channel];
    const float weight = gpubox_weight(pixel[channels - 1], op->paper);
    return fmaf(pixel[channel], weight, op->light[channel] * (1.0f - weight));
}

GPUBOX_INLINE float gpubox_brighter_by(const GpuboxCompare *op, int32_t channels,
                                       const float *pixel, const float *average, int32_t channel)
{
    return op->shares[channel] * (gpubox_on_paper(op, channels, pixel, channel) -
                                  gpubox_on_paper(op, channels, average, channel));
}

GPUBOX_INLINE void gpubox_compare(const GpuboxCompare *op, int32_t mode, int32_t channels,
                                  float *pixel, const float *average)
{
    float brightness = 0.0f;
    for (int c = 0; c < channels && mode == GPUBOX_COMPARE_PIXELS; c++) {
        if (c < op->colours)
            brightness += gpubox_brighter_by(op, channels, pixel, average, c);
    }
    for (int c = 0; c < channels; c++) {
        if (mode == GPUBOX_COMPARE_CHANNELS)
            brightness = gpubox_brighter_by(op, channels, pixel, average, c);
        const float level = brightness > op->threshold ? op->light[c] : op->dark[c];
        const float result =
            mode == GPUBOX_COMPARE_SHARPEN ? gpubox_sharpen(op, pixel[c], average[c]) : level;
        pixel[c] = c < op->colours ? result : pixel[c];
    }
}

enum { GPUBOX_COMPARE_THREADS = 256 };

typedef struct {
    GpuboxSource source, side;
    GpuboxTarget target;
    GpuboxCompare compare;
    int32_t strips;
} GpuboxCompareArgs;
