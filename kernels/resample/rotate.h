/* Rotate: turns a whole plane about its centre, with Catmull-Rom interpolation, by the angle that
 * the side plane holds. Positions are fixed-point, so they are exact in a plane of any size. */
#pragma once

#include "kernels/common/pixel.h"

enum { GPUBOX_TURN_BITS = 36 };

/* Target (x, y), from the centre, reads the source at (x cosine - y sine, x sine + y cosine). With
 * a sine of 0 it is a copy. */
typedef struct {
    int64_t cosine, sine;
} GpuboxTurn;

typedef struct {
    float limit; /* saturate to 0..limit, unless 0 */
} GpuboxRotate;

GPUBOX_INLINE void gpubox_cubic_weights(int64_t position, float weights[4])
{
    const float t = (float)(int32_t)(position >> (GPUBOX_TURN_BITS - 16) & 0xffff) * (1.0f / 65536);
    weights[0] = ((1.0f - 0.5f * t) * t - 0.5f) * t;
    weights[1] = 0.0f; /* the second sample is what the others differ from */
    weights[2] = ((2.0f - 1.5f * t) * t + 0.5f) * t;
    weights[3] = (0.5f * t - 0.5f) * t * t;
}

/* Through differences, so that a flat picture stays flat. */
GPUBOX_INLINE float gpubox_cubic(const float weights[4], const float s[4])
{
    return s[1] +
           (weights[0] * (s[0] - s[1]) + weights[2] * (s[2] - s[1]) + weights[3] * (s[3] - s[1]));
}

/* Where a pixel of the target comes from. */
typedef struct {
    int32_t left, top; /* of its 4 by 4 samples */
    float across[4], down[4];
} GpuboxTurnPlace;

GPUBOX_INLINE GpuboxTurnPlace gpubox_turn_place(const GpuboxSource *source, GpuboxTurn turn,
                                                int32_t x, int32_t y)
{
    /* Twice the coordinates, since the centre may lie between pixels. */
    const int64_t width = source->x.size - 1, height = source->y.size - 1;
    const int64_t dx = 2 * (int64_t)x - width, dy = 2 * (int64_t)y - height;
    const int64_t u = (dx * turn.cosine - dy * turn.sine + (width << GPUBOX_TURN_BITS)) >> 1;
    const int64_t v = (dx * turn.sine + dy * turn.cosine + (height << GPUBOX_TURN_BITS)) >> 1;
    GpuboxTurnPlace place;
    place.left = (int32_t)(u >> GPUBOX_TURN_BITS) - 1;
    place.top = (int32_t)(v >> GPUBOX_TURN_BITS) - 1;
    gpubox_cubic_weights(u, place.across);
    gpubox_cubic_weights(v, place.down);
    return place;
}

/* Whether the samples need neither the edge nor weighting. */
GPUBOX_INLINE int gpubox_turn_is_plain(const GpuboxSource *source, const GpuboxTurnPlace *place)
{
    return source->weighting.opaque == 0.0f && place->left >= 0 && place->top >= 0 &&
           place->left + 4 <= source->x.size && place->top + 4 <= source->y.size;
}

/* Cuts off overshoot at 0 and `limit`, unless that is 0. */
GPUBOX_INLINE float gpubox_turn_limit(float value, float limit)
{
    const float above_zero = value < 0.0f ? 0.0f : value;
    return limit == 0.0f ? value : above_zero > limit ? limit : above_zero;
}

/* One channel of a plain place. `type` is the source's. */
GPUBOX_INLINE float gpubox_turn_plain(const GpuboxSource *source, int32_t type,
                                      const GpuboxTurnPlace *place, float limit, int32_t channel)
{
    const uint8_t *row = source->pixels + place->top * source->stride;
    const int64_t step = source->channels, first = place->left * step + channel;
    float lines[4];
    for (int j = 0; j < 4; j++, row += source->stride) {
        float samples[4];
        for (int i = 0; i < 4; i++)
            samples[i] = gpubox_sample_load(row, type, first + i * step);
        lines[j] = gpubox_cubic(place->across, samples);
    }
    return gpubox_turn_limit(gpubox_cubic(place->down, lines), limit);
}

/* A whole pixel of any place. Alpha is limited whatever `limit` is. */
GPUBOX_INLINE void gpubox_turn_pixel(const GpuboxSource *source, int32_t type,
                                     const GpuboxTurnPlace *place, float limit, float *pixel)
{
    int32_t columns[4], rows[4];
    for (int i = 0; i < 4; i++) {
        columns[i] = gpubox_edge_map(place->left + i, source->x.size, source->x.edge);
        rows[i] = gpubox_edge_map(place->top + i, source->y.size, source->y.edge);
    }

    const int32_t channels = source->channels;
    const GpuboxWeighting weighting = source->weighting;
    float weights[4][4] = {{0}}, inverse = 1.0f;
    for (int c = channels - 1; c >= 0; c--) {
        const int is_alpha = weighting.opaque != 0.0f && c == channels - 1;
        float lines[4];
        for (int j = 0; j < 4; j++) {
            float samples[4];
            for (int i = 0; i < 4; i++) {
                samples[i] = (rows[j] | columns[i]) < 0
                                 ? source->fill[c]
                                 : gpubox_sample_load(source->pixels + rows[j] * source->stride,
                                                      type, columns[i] * channels + c);
                if (is_alpha)
                    weights[j][i] = gpubox_weight(samples[i], weighting);
                else if (weighting.opaque != 0.0f)
                    samples[i] *= weights[j][i];
            }
            lines[j] = gpubox_cubic(place->across, samples);
        }
        const float value = gpubox_cubic(place->down, lines) * inverse;
        if (is_alpha)
            inverse = value > 0.0f ? gpubox_inverse_weight(value, weighting) : 0.0f;
        pixel[c] = gpubox_turn_limit(value, is_alpha ? weighting.opaque : limit);
    }
}

enum { GPUBOX_ROTATE_WIDTH = 32, GPUBOX_ROTATE_HEIGHT = 8 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    const GpuboxTurn *turn;
    float limit;
    int32_t strips;
} GpuboxRotateArgs;
