/* The model of a picture's noise, and the colours in which `denoise` works.
 *
 * Colours are turned by a DCT across the channels, which for RGB is the opponent space: channel 0
 * is their mean, called luma, and the others are chroma. They are in levels, of which white has
 * 255.
 *
 * The variance of the noise in one coefficient of a patch's DCT is the product of two measured
 * things: a spectrum for each scale and channel, and a curve over brightness. */
#pragma once

#include "kernels/denoise/dct.h"

enum {
    GPUBOX_NOISE_SCALES = 3, /* the picture, halved none, one and two times */
    GPUBOX_NOISE_STEPS = 16, /* of the curve */
};

/* Larger samples, in levels, count as missing, like NaN. No sum of squares can then overflow. */
#define GPUBOX_NOISE_MAX_LEVEL 1e9f

typedef struct {
    int32_t colours;
    float opaque;   /* 0 without alpha */
    float per_unit; /* the levels in a sample of 1 */
    float to_opponent[GPUBOX_PASS_CHANNELS][GPUBOX_PASS_CHANNELS];
    float from_opponent[GPUBOX_PASS_CHANNELS][GPUBOX_PASS_CHANNELS];
} GpuboxOpponent;

typedef struct {
    float variance[GPUBOX_PATCH_AREA]; /* the same whichever way the patch is transposed */
    float quantum;                     /* the step in which estimates are summed as integers */
} GpuboxSpectrum;

typedef struct {
    int32_t clean;  /* there is no noise, and the rest is not set */
    int32_t linear; /* the samples are linear light */
    float darkest, per_level;
    float curve[GPUBOX_NOISE_STEPS + 1]; /* over gpubox_noise_tone() */
    float mean[GPUBOX_PASS_CHANNELS];    /* the picture's colour */
    GpuboxSpectrum spectra[GPUBOX_NOISE_SCALES][GPUBOX_PASS_CHANNELS];
} GpuboxNoise;

/* Where a luma lies between the picture's darkest and brightest, from 0 to 1, as the eye sees it.
 */
GPUBOX_INLINE float gpubox_noise_tone(const GpuboxNoise *noise, float luma)
{
    const float tone = gpubox_saturate((luma - noise->darkest) * noise->per_level, 1.0f);
    return noise->linear ? sqrtf(tone) : tone;
}

/* The factor on the spectra at this luma. */
GPUBOX_INLINE float gpubox_noise_factor(const GpuboxNoise *noise, float luma)
{
    const float at = gpubox_noise_tone(noise, luma) * (float)GPUBOX_NOISE_STEPS;
    const int step = at < (float)GPUBOX_NOISE_STEPS ? (int)at : GPUBOX_NOISE_STEPS - 1;
    return noise->curve[step] + (noise->curve[step + 1] - noise->curve[step]) * (at - (float)step);
}

GPUBOX_INLINE const uint8_t *gpubox_pixel_at(const GpuboxSource *source, int32_t x, int32_t y)
{
    return source->pixels + gpubox_axis_index(&source->y, y) * source->stride +
           ((int64_t)gpubox_axis_index(&source->x, x) * source->channels << source->type);
}

/* Loads a pixel's colours, and returns how much they count: its share of opaque, or 0 if they are
 * hidden or no numbers. */
GPUBOX_INLINE float gpubox_opponent_load(const GpuboxOpponent *space, const GpuboxSource *source,
                                         int32_t x, int32_t y, float *colour)
{
    const uint8_t *pixel = gpubox_pixel_at(source, x, y);
    float weight = 1.0f;
    if (space->opaque != 0.0f)
        weight = gpubox_saturate(
            gpubox_sample_load(pixel, source->type, space->colours) / space->opaque, 1.0f);
    GPUBOX_UNROLL
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        colour[c] = c < space->colours ? gpubox_sample_load(pixel, source->type, c) : 0.0f;
        if (!(fabsf(colour[c] * space->per_unit) <= GPUBOX_NOISE_MAX_LEVEL))
            weight = 0.0f;
    }
    return weight >= GPUBOX_MIN_WEIGHT ? weight : 0.0f;
}

/* One channel of either direction. Channels that the picture lacks hold 0. */
GPUBOX_INLINE float gpubox_opponent_mix(const float *row, const float *colour)
{
    float sum = row[0] * colour[0];
    GPUBOX_UNROLL
    for (int c = 1; c < GPUBOX_PASS_CHANNELS; c++)
        sum += row[c] * colour[c];
    return sum;
}
