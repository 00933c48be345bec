/* The pictures that Demons makes of its field. */
#pragma once

#include "kernels/common/alpha.h"
#include "kernels/edges/gradient.h"
#include "kernels/register/demons_levels.h"
#include "kernels/resample/cubic.h"

/* ---- The moving picture, warped. Beyond its frame its edge goes on, with alpha 0. ---- */

enum { GPUBOX_RESAMPLE_LINEAR, GPUBOX_RESAMPLE_CUBIC, GPUBOX_RESAMPLE_NEAREST };

typedef struct {
    GpuboxDemonsHead head;
    GpuboxSlices from, to;
    const float *field;
    int32_t method;
    GpuboxWeighting weighting;
    float limit; /* saturate to 0..limit, unless 0 */
} GpuboxDemonsResample;

/* The weight of the pixel `k` past the place's own. */
GPUBOX_INLINE float gpubox_resample_weight(int taps, int k, float t)
{
    if (taps == 2)
        return k == 0 ? 1.0f - t : t;
    return gpubox_catrom_weight(k + 1, t);
}

/* Weights apply to the differences from the nearest pixel, so a flat picture stays flat. A pixel
 * without weight is not read, so a zero field changes nothing, even beside a NaN. */
GPUBOX_INLINE void gpubox_resample_taps(const GpuboxDemonsResample *a, int axes, int taps,
                                        const GpuboxPlace *places, float *pixel)
{
    const int32_t *size = a->head.grid.size;
    const int channels = a->from.channels, type = a->from.type;
    const int has_alpha = a->weighting.opaque != 0.0f, first = 1 - taps / 2;
    float sums[GPUBOX_PASS_CHANNELS] = {0, 0, 0, 0, 0}, alpha = 0, own_alpha = 0;
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
        own_alpha = c == channels - 1 ? pixel[c] : own_alpha;
    for (int c = 0; c < GPUBOX_PASS_CHANNELS && has_alpha && !gpubox_is_visible(own_alpha); c++)
        pixel[c] = 0.0f;

    for (int line = 0; line < (axes == 3 ? taps * taps : taps); line++) {
        const int j = first + line % taps, k = first + line / taps;
        float line_weight = gpubox_resample_weight(taps, j, places[1].fraction);
        if (axes == 3)
            line_weight *= gpubox_resample_weight(taps, k, places[2].fraction);
        const uint8_t *row =
            gpubox_slices_row(&a->from, gpubox_clamp_index(places[1].pixel + j, size[1]),
                              axes == 3 ? gpubox_clamp_index(places[2].pixel + k, size[2]) : 0);
        for (int i = first; i < first + taps; i++) {
            float weight = line_weight * gpubox_resample_weight(taps, i, places[0].fraction);
            const int64_t at = (int64_t)gpubox_clamp_index(places[0].pixel + i, size[0]) * channels;
            if (has_alpha && weight != 0.0f) {
                const float tap_alpha = gpubox_sample_load(row, type, at + channels - 1);
                alpha += weight * (tap_alpha - own_alpha);
                weight *= gpubox_weight(tap_alpha, a->weighting);
            }
            for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
                if (c < channels - has_alpha && weight != 0.0f)
                    sums[c] += weight * (gpubox_sample_load(row, type, at + c) - pixel[c]);
            }
        }
    }
    alpha += own_alpha;
    const float cover = has_alpha ? gpubox_weight(alpha, a->weighting) : 1.0f;
    const float inverse = cover >= GPUBOX_MIN_WEIGHT ? 1.0f / cover : 0.0f;
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
        pixel[c] = c < channels - has_alpha ? pixel[c] + sums[c] * inverse : alpha;
}

GPUBOX_DEMONS_POINT(resample, GpuboxDemonsResample)
{
    const GpuboxGrid *grid = &a->head.grid;
    float shift[3], pixel[GPUBOX_PASS_CHANNELS] = {0, 0, 0, 0, 0};
    GpuboxPlace places[3];
    int32_t nearest[3] = {0, 0, 0}, between = 0, inside = 1;
    gpubox_field_load(a->field, grid, axes, p.index, shift);
    for (int axis = 0; axis < axes; axis++) {
        places[axis] = gpubox_place(p.at[axis], shift[axis], grid->size[axis]);
        nearest[axis] = places[axis].pixel + (places[axis].fraction >= 0.5f);
        between |= places[axis].fraction > 0.0f;
        inside &= places[axis].inside;
    }
    const int channels = a->from.channels;
    const uint8_t *row = gpubox_slices_row(&a->from, nearest[1], nearest[2]);
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        if (c < channels)
            pixel[c] = gpubox_sample_load(row, a->from.type, (int64_t)nearest[0] * channels + c);
    }
    if (between && a->method == GPUBOX_RESAMPLE_LINEAR)
        gpubox_resample_taps(a, axes, 2, places, pixel);
    else if (between && a->method == GPUBOX_RESAMPLE_CUBIC)
        gpubox_resample_taps(a, axes, 4, places, pixel);

    uint8_t *out = gpubox_slices_row(&a->to, p.at[1], p.at[2]);
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        if (!inside && a->weighting.opaque != 0.0f && c == channels - 1)
            pixel[c] = 0.0f;
        if (c < channels)
            gpubox_sample_store(out, a->to.type, (int64_t)p.at[0] * channels + c,
                                a->limit != 0.0f ? gpubox_saturate(pixel[c], a->limit) : pixel[c]);
    }
}

/* ---- Drawings, which are opaque ---- */

typedef enum {
    GPUBOX_DEMONS_SHOW_WARPED,
    GPUBOX_DEMONS_SHOW_FIELD,
    GPUBOX_DEMONS_SHOW_DIFFERENCE,
    GPUBOX_DEMONS_SHOW_GRID,
} GpuboxDemonsShow;

typedef struct {
    GpuboxDemonsHead head;
    GpuboxSlices to;
    const float *fixed, *moving, *field;
    GpuboxDemonsShow show;
    float black[GPUBOX_PASS_CHANNELS], white[GPUBOX_PASS_CHANNELS];
    float inverse_range; /* of the field's colours */
    int32_t spacing;     /* of the grid's lines */
} GpuboxDemonsDraw;

/* Hue is the direction in the slice, from red at the right through yellow-green downwards.
 * Saturation is the length in it, and darkness the shift across slices. */
GPUBOX_INLINE float gpubox_field_colour(const float *shift, float inverse_range, int channel)
{
    const float length = sqrtf(shift[0] * shift[0] + shift[1] * shift[1]);
    const float away = fabsf(gpubox_turns(shift[0], shift[1]) * 6.0f - 2.0f * (float)channel);
    const float lack = gpubox_saturate((away < 3.0f ? away : 6.0f - away) - 1.0f, 1.0f);
    return (1.0f - lack * gpubox_saturate(length * inverse_range, 1.0f)) *
           (1.0f - 0.75f * gpubox_saturate(fabsf(shift[2]) * inverse_range, 1.0f));
}

/* 0 on a line of the moving picture's grid, and 1 from a pixel away on. */
GPUBOX_INLINE float gpubox_grid_shade(int32_t at, float shift, int32_t spacing)
{
    int32_t whole = (int32_t)shift;
    whole -= shift < (float)whole;
    const float past = (float)gpubox_modulo(at + whole, spacing) + (shift - (float)whole);
    const float left = (float)spacing - past;
    return gpubox_saturate(past < left ? past : left, 1.0f);
}

GPUBOX_DEMONS_POINT(draw, GpuboxDemonsDraw)
{
    float shift[3] = {0, 0, 0}, shade = 0;
    gpubox_field_load(a->field, &a->head.grid, axes, p.index, shift);
    if (a->show == GPUBOX_DEMONS_SHOW_DIFFERENCE) {
        const float warped = gpubox_warped(a->moving, &a->head.grid, axes, p.at, shift);
        shade = gpubox_saturate(fabsf(a->fixed[p.index] - warped) / 255.0f, 1.0f);
    } else if (a->show == GPUBOX_DEMONS_SHOW_GRID) {
        shade = gpubox_grid_shade(p.at[0], shift[0], a->spacing) *
                gpubox_grid_shade(p.at[1], shift[1], a->spacing);
    }
    uint8_t *out = gpubox_slices_row(&a->to, p.at[1], p.at[2]);
    for (int c = 0; c < a->to.channels; c++) {
        if (a->show == GPUBOX_DEMONS_SHOW_FIELD)
            shade = gpubox_field_colour(shift, a->inverse_range, c);
        gpubox_sample_store(out, a->to.type, (int64_t)p.at[0] * a->to.channels + c,
                            a->black[c] + shade * (a->white[c] - a->black[c]));
    }
}
