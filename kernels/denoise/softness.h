/* How soft a picture is, and how noisy, from a grid of short lines across and down it.
 *
 * The steps between pixels across a blurred edge follow a bell curve. For any three in a row, the
 * outer two's product over the middle one's square is exp(-1 / variance), wherever the edge lies
 * within its pixel. That ratio is counted for each strong edge that crosses a line squarely. */
#pragma once

#include "kernels/common/op.h"

enum {
    GPUBOX_SOFTNESS_RATIOS = 64, /* the first counters: equal parts of 0 to 1 */
    /* The others count squared residues of noise, in half octaves up to that of the range. */
    GPUBOX_SOFTNESS_RESIDUES = GPUBOX_OP_COUNTERS - GPUBOX_SOFTNESS_RATIOS,
    GPUBOX_SOFTNESS_REACH = 4,
};

typedef struct {
    GpuboxOpHead head; /* an item is a site */
    GpuboxSource source;
    int32_t colours, spacing, columns;
    float opaque; /* 0 without alpha */
    float scale;  /* from a sample to a share of the data's range */
} GpuboxSoftnessArgs;

/* One colour, or with -1 their mean. It is NaN where the pixel is mostly transparent. */
GPUBOX_INLINE float gpubox_softness_at(const GpuboxSoftnessArgs *a, int32_t x, int32_t y,
                                       int colour)
{
    const uint8_t *row = a->source.pixels + y * a->source.stride;
    const int64_t first = (int64_t)x * a->source.channels;
    float sum = 0.0f;
    for (int c = 0; c < a->colours; c++)
        sum += gpubox_sample_load(row, a->source.type, first + (colour < 0 ? c : colour));
    const int shows = a->opaque == 0.0f ||
                      gpubox_sample_load(row, a->source.type, first + a->colours) > a->opaque / 2;
    return shows ? sum * a->scale / (float)a->colours : gpubox_from_bits(GPUBOX_NAN_BITS);
}

/* The bin of the ratio for an edge just after (x, y) in the direction (dx, dy), or -1 for none. */
GPUBOX_INLINE int gpubox_softness_ratio(const GpuboxSoftnessArgs *a, int32_t x, int32_t y, int dx,
                                        int dy)
{
    const float contrast = gpubox_softness_at(a, x + 4 * dx, y + 4 * dy, -1) -
                           gpubox_softness_at(a, x - 3 * dx, y - 3 * dy, -1);
    if (!(fabsf(contrast) > 0.12f))
        return -1;
    float levels[4] = {0}, slant = 0.0f;
    for (int i = 0; i < 4; i++) {
        for (int side = -1; side <= 1; side++) {
            const float value = gpubox_softness_at(a, x + (i - 1) * dx + side * dy,
                                                   y + (i - 1) * dy + side * dx, -1);
            levels[i] += value / contrast;
            slant += i == 1 || i == 2 ? (float)side * value / contrast : 0.0f;
        }
    }
    const float before = levels[1] - levels[0], middle = levels[2] - levels[1],
                after = levels[3] - levels[2];
    if (!(middle > 0.0f && middle > before && middle >= after && fabsf(slant) < 0.4f * middle))
        return -1;
    const float ratio = before > 0.0f && after > 0.0f ? before * after / (middle * middle) : 0.0f;
    return (int)gpubox_saturate(ratio * GPUBOX_SOFTNESS_RATIOS, GPUBOX_SOFTNESS_RATIOS - 1);
}

/* Second differences both ways, which leave little of a soft picture but its noise, times 6. */
GPUBOX_INLINE float gpubox_softness_residue(const GpuboxSoftnessArgs *a, int32_t x, int32_t y,
                                            int colour)
{
    float sum = 0.0f;
    for (int i = 0; i < 9; i++)
        sum += (i % 3 == 1 ? -2.0f : 1.0f) * (i / 3 == 1 ? -2.0f : 1.0f) *
               gpubox_softness_at(a, x + i % 3 - 1, y + i / 3 - 1, colour);
    return sum;
}

GPUBOX_COUNTING_OP_ITEM(softness, GpuboxSoftnessArgs)
{
    const int32_t x = GPUBOX_SOFTNESS_REACH + (int32_t)(item % a->columns) * a->spacing;
    const int32_t y = GPUBOX_SOFTNESS_REACH + (int32_t)(item / a->columns) * a->spacing;
    for (int down = 0; down < 2; down++) {
        const int bin = gpubox_softness_ratio(a, x, y, !down, down);
        if (bin >= 0)
            gpubox_local_add(local + bin, 1);
    }
    /* Where a picture is burnt out or drawn, it says nothing of the noise elsewhere. */
    const float residue = gpubox_softness_residue(a, x, y, (int)(item % a->colours));
    const float square = residue * residue;
    if (square > 0x1p-32f && square < 1.0f)
        gpubox_local_add(
            local + GPUBOX_SOFTNESS_RATIOS + (gpubox_to_bits(square) >> 22) - 2 * (127 - 32), 1);
}
