/* The recolour pass: one whole pixel to another, which may have other channels. Alpha passes
 * unchanged. Inks and lights are related as ImageMagick relates them without a profile:
 * red = (1 - cyan) (1 - black). */
#pragma once

#include "kernels/common/pixel.h"

enum {
    GPUBOX_RECOLOUR_FROM_INK, /* CMYK to RGB */
    /* RGB to CMYK. Black takes all the gray; or, with a side plane, the share that it has there. */
    GPUBOX_RECOLOUR_TO_INK,
    GPUBOX_RECOLOUR_TWO_LEVELS, /* each colour becomes the nearer end of the range */
    GPUBOX_RECOLOUR_PICK,       /* each channel is picked from the source's, or is the range */
};

typedef struct {
    int32_t mode, colours; /* those of the source */
    int32_t has_side;
    float range;
    int32_t picks[GPUBOX_PASS_CHANNELS]; /* -1 for the range */
} GpuboxRecolour;

GPUBOX_INLINE float gpubox_greatest_of_three(const float *values)
{
    const float two = values[0] > values[1] ? values[0] : values[1];
    return two > values[2] ? two : values[2];
}

GPUBOX_INLINE void gpubox_ink_to_light(const float *inks, float range, float *lights)
{
    const float left = (range - inks[3]) / range;
    for (int c = 0; c < 3; c++)
        lights[c] = (range - inks[c]) * left;
}

/* How much of a pixel's gray is printed with black, and not with the other three. */
GPUBOX_INLINE float gpubox_black_share(const float *inks, float range)
{
    float lights[3];
    gpubox_ink_to_light(inks, range, lights);
    const float gray = range - gpubox_greatest_of_three(lights);
    return gray > 0.0f ? gpubox_saturate(inks[3] / gray, 1.0f) : 1.0f;
}

/* All three have room for GPUBOX_PASS_CHANNELS samples. */
GPUBOX_INLINE void gpubox_recolour(const GpuboxRecolour *op, const float *from, const float *side,
                                   float *to)
{
    const float range = op->range;
    if (op->mode == GPUBOX_RECOLOUR_FROM_INK) {
        gpubox_ink_to_light(from, range, to);
        to[3] = from[4];
    } else if (op->mode == GPUBOX_RECOLOUR_TO_INK) {
        const float share = op->has_side ? gpubox_black_share(side, range) : 1.0f;
        const float top = gpubox_greatest_of_three(from);
        const float left = top + (1.0f - share) * (range - top);
        for (int c = 0; c < 3; c++)
            to[c] = left != 0.0f ? (left - from[c]) / left * range : 0.0f;
        to[3] = range - left;
        to[4] = from[3];
    } else if (op->mode == GPUBOX_RECOLOUR_PICK) {
        for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
            to[c] = range;
            for (int k = 0; k < GPUBOX_PASS_CHANNELS; k++)
                to[c] = op->picks[c] == k ? from[k] : to[c];
        }
    } else {
        for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
            to[c] = c >= op->colours ? from[c] : from[c] + from[c] >= range ? range : 0.0f;
    }
}

enum { GPUBOX_RECOLOUR_THREADS = 256 };

typedef struct {
    GpuboxSource source, side;
    GpuboxTarget target;
    GpuboxRecolour recolour;
    int32_t strips;
} GpuboxRecolourArgs;
