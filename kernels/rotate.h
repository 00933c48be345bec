/* Rotate: turns a whole plane about its centre, with Catmull-Rom interpolation, by the angle that
 * the side plane holds. Positions are fixed-point, so they are exact in a plane of any size. */
#pragma once

#include "pixel.h"

enum { GPUBOX_TURN_BITS = 36 };

/* Target (x, y), from the centre, reads the source at (x cosine - y sine, x sine + y cosine). With
 * a sine of 0 it is a copy. */
typedef struct {
    int64_t cosine, sine;
} GpuboxTurn;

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

/* Stores the target's pixel (x, y), counted from its corner. `type` is the source's. Overshoot is
 * cut off at 0 and `limit` unless that is 0, and alpha's always is. */
GPUBOX_INLINE void gpubox_rotate_pixel(const GpuboxSource *source, int32_t type,
                                       const GpuboxTarget *target, GpuboxTurn turn, float limit,
                                       int32_t x, int32_t y)
{
    const int32_t channels = source->channels;
    uint8_t *to = target->pixels + y * target->stride;
    if (turn.sine == 0) {
        const uint8_t *from = source->pixels + (target->y + y) * source->stride;
        for (int c = 0; c < channels; c++)
            gpubox_sample_store(to, target->type, x * channels + c,
                                gpubox_sample_load(from, type, (target->x + x) * channels + c));
        return;
    }

    /* Twice the coordinates, since the centre may lie between pixels. */
    const int64_t width = source->x.size - 1, height = source->y.size - 1;
    const int64_t dx = 2 * (int64_t)(target->x + x) - width,
                  dy = 2 * (int64_t)(target->y + y) - height;
    const int64_t u = (dx * turn.cosine - dy * turn.sine + (width << GPUBOX_TURN_BITS)) >> 1;
    const int64_t v = (dx * turn.sine + dy * turn.cosine + (height << GPUBOX_TURN_BITS)) >> 1;
    float across[4], down[4];
    gpubox_cubic_weights(u, across);
    gpubox_cubic_weights(v, down);
    int32_t columns[4], rows[4];
    for (int i = 0; i < 4; i++) {
        columns[i] = gpubox_edge_map((int32_t)(u >> GPUBOX_TURN_BITS) - 1 + i, source->x.size,
                                     source->x.edge);
        rows[i] = gpubox_edge_map((int32_t)(v >> GPUBOX_TURN_BITS) - 1 + i, source->y.size,
                                  source->y.edge);
    }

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
            lines[j] = gpubox_cubic(across, samples);
        }
        float value = gpubox_cubic(down, lines) * inverse;
        if (is_alpha)
            inverse = value > 0.0f ? gpubox_inverse_weight(value, weighting) : 0.0f;
        const float most = is_alpha ? weighting.opaque : limit;
        if (most != 0.0f)
            value = value < 0.0f ? 0.0f : value > most ? most : value;
        gpubox_sample_store(to, target->type, x * channels + c, value);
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
