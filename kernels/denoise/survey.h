/* The survey, from which the noise is measured. At each site of a grid that depends only on the
 * picture's size, it describes one patch of each scale by its mean and its energy in bands of
 * frequency. A site is a column of the target, GPUBOX_SURVEY_ROWS high. */
#pragma once

#include "kernels/denoise/noise.h"

enum { GPUBOX_BANDS = 7 };

/* A patch's rows of the target. Each has a sample for each channel. */
enum {
    GPUBOX_SURVEY_MEAN,
    GPUBOX_SURVEY_REPEATS, /* the share of pixels that equal their left neighbour; -1: no patch */
    GPUBOX_SURVEY_ENERGY,  /* the mean square of the coefficients in each band */
    GPUBOX_SURVEY_FEATURES = GPUBOX_SURVEY_ENERGY + GPUBOX_BANDS,
    GPUBOX_SURVEY_ROWS = GPUBOX_SURVEY_FEATURES * GPUBOX_NOISE_SCALES,
};

typedef struct {
    GpuboxOpponent space;
    int32_t spacing[2]; /* of the sites, along x and y */
} GpuboxSurvey;

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxSurvey survey;
} GpuboxSurveyArgs;

enum { GPUBOX_SURVEY_THREADS = 64 };

/* Bands are rings about the DC coefficient, which is in none. */
GPUBOX_INLINE int gpubox_band_of(int u, int v)
{
    const int square = u * u + v * v;
    return (square > 1) + (square > 5) + (square > 13) + (square > 26) + (square > 41) +
           (square > 61);
}

GPUBOX_INLINE int gpubox_band_size(int band)
{
    return band == 0 ? 2 : band == 1 ? 5 : band == 2 ? 7 : band < 5 ? 13 : band == 5 ? 15 : 8;
}

/* The patches, counted across and then down, that have a row in the target. */
GPUBOX_INLINE int32_t gpubox_survey_count(const GpuboxTarget *target)
{
    return target->width * ((target->y + target->height - 1) / GPUBOX_SURVEY_FEATURES -
                            target->y / GPUBOX_SURVEY_FEATURES + 1);
}

/* Whether a scale has a patch at this site: one that fits, and overlaps the last by at most half.
 */
GPUBOX_INLINE int gpubox_survey_takes(int32_t site, int32_t spacing, int32_t side, int32_t size)
{
    return site * spacing + side <= size && site % ((side / 2 + spacing - 1) / spacing) == 0;
}

/* Fills in the means of squares of `step` pixels, in opponent colours. Fails if a pixel is missing.
 */
GPUBOX_INLINE int gpubox_survey_load(const GpuboxSurveyArgs *a, int32_t left, int32_t top, int step,
                                     float patch[][GPUBOX_PATCH_AREA])
{
    const GpuboxOpponent *space = &a->survey.space;
    for (int i = 0; i < GPUBOX_PATCH_AREA; i++) {
        float sums[GPUBOX_PASS_CHANNELS] = {0}, colour[GPUBOX_PASS_CHANNELS];
        for (int dy = 0; dy < step; dy++) {
            for (int dx = 0; dx < step; dx++) {
                if (gpubox_opponent_load(space, &a->source, left + i % GPUBOX_PATCH * step + dx,
                                         top + i / GPUBOX_PATCH * step + dy, colour) == 0.0f)
                    return 0;
                for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
                    sums[c] += colour[c];
            }
        }
        for (int c = 0; c < space->colours; c++)
            patch[c][i] = gpubox_opponent_mix(space->to_opponent[c], sums) / (float)(step * step);
    }
    return 1;
}

/* Spoils the patch. */
GPUBOX_INLINE void gpubox_survey_describe(float *patch, float *features)
{
    for (int i = 0; i < GPUBOX_PATCH_AREA; i++) {
        if (i % GPUBOX_PATCH > 0 && patch[i] == patch[i - 1])
            features[GPUBOX_SURVEY_REPEATS] += 1.0f;
    }
    features[GPUBOX_SURVEY_REPEATS] /= (float)(GPUBOX_PATCH_AREA - GPUBOX_PATCH);
    for (int i = 0; i < GPUBOX_PATCH_AREA; i += GPUBOX_PATCH)
        gpubox_dct(&patch[i]);
    for (int u = 0; u < GPUBOX_PATCH; u++) {
        float column[GPUBOX_PATCH];
        for (int v = 0; v < GPUBOX_PATCH; v++)
            column[v] = patch[v * GPUBOX_PATCH + u];
        gpubox_dct(column);
        if (u == 0)
            features[GPUBOX_SURVEY_MEAN] = column[0] / (float)GPUBOX_PATCH;
        for (int v = u == 0; v < GPUBOX_PATCH; v++)
            features[GPUBOX_SURVEY_ENERGY + gpubox_band_of(u, v)] += column[v] * column[v];
    }
    for (int band = 0; band < GPUBOX_BANDS; band++)
        features[GPUBOX_SURVEY_ENERGY + band] /= (float)gpubox_band_size(band);
}

GPUBOX_INLINE void gpubox_survey_patch(const GpuboxSurveyArgs *a, int32_t index)
{
    const GpuboxTarget *target = &a->target;
    const int32_t *spacing = a->survey.spacing;
    const int32_t column = index % target->width, site_x = target->x + column;
    const int32_t slot = target->y / GPUBOX_SURVEY_FEATURES + index / target->width;
    const int32_t site_y = slot / GPUBOX_NOISE_SCALES, step = 1 << slot % GPUBOX_NOISE_SCALES;
    float patch[GPUBOX_PASS_CHANNELS][GPUBOX_PATCH_AREA];
    const int found =
        gpubox_survey_takes(site_x, spacing[0], GPUBOX_PATCH * step, a->source.x.size) &&
        gpubox_survey_takes(site_y, spacing[1], GPUBOX_PATCH * step, a->source.y.size) &&
        gpubox_survey_load(a, site_x * spacing[0], site_y * spacing[1], step, patch);

    for (int c = 0; c < target->channels; c++) {
        float features[GPUBOX_SURVEY_FEATURES] = {0};
        if (found)
            gpubox_survey_describe(patch[c], features);
        else
            features[GPUBOX_SURVEY_REPEATS] = -1.0f;
        for (int i = 0; i < GPUBOX_SURVEY_FEATURES; i++) {
            const int32_t row = slot * GPUBOX_SURVEY_FEATURES + i - target->y;
            if (row >= 0 && row < target->height)
                ((float *)(target->pixels + row * target->stride))[column * target->channels + c] =
                    features[i];
        }
    }
}
