/* How soft a picture is, and how noisy, from a grid of sites.
 *
 * The steps between pixels across a blurred edge follow a bell curve. Under a second bell, the
 * window, their variance is 1 / (1 / the edge's + 1 / the window's), wherever the edge lies within
 * its pixel. That is a smooth sum over 70 pixels, which noise and JPEG's blocks hardly move. */
#pragma once

#include "kernels/common/op.h"

enum {
    /* Edges add their weight to a counter for their width, and 1 to the last. */
    GPUBOX_SOFTNESS_WIDTHS = GPUBOX_OP_COUNTERS - 1,
    GPUBOX_SOFTNESS_PER_PIXEL = 40, /* counters for each pixel of width */
    GPUBOX_SOFTNESS_HEAVIEST = 1 << 11,
    GPUBOX_SOFTNESS_REACH = 6, /* steps on either side of an edge */
    GPUBOX_SOFTNESS_SPAN = 2 * GPUBOX_SOFTNESS_REACH + 2,
    /* Patches add 1 to a counter for their noise's variance, in quarter octaves up to 1. */
    GPUBOX_SOFTNESS_OCTAVES = GPUBOX_OP_COUNTERS / 4,
    GPUBOX_SOFTNESS_CELLS = 6, /* along a patch's side */
};

typedef struct {
    GpuboxOpHead head; /* an item is a site */
    GpuboxSource source;
    int32_t colours, spacing, columns;
    int32_t cell;   /* the side of the squares whose noise is counted; 0 to count edges */
    float faintest; /* of the edges that count */
    float opaque;   /* 0 without alpha */
    float scale;    /* from a sample to a share of the data's range */
} GpuboxSoftnessArgs;

/* One colour, or with -1 their mean. It is NaN where the pixel is mostly transparent. */
GPUBOX_INLINE float gpubox_softness_at(const GpuboxSoftnessArgs *a, int32_t x, int32_t y,
                                       int colour)
{
    const uint8_t *row = a->source.pixels + y * a->source.stride;
    const int64_t first = (int64_t)x * a->source.channels;
    const int count = colour < 0 ? a->colours : 1;
    float sum = 0.0f;
    for (int c = 0; c < count; c++)
        sum += gpubox_sample_load(row, a->source.type, first + (colour < 0 ? c : colour));
    const int shows = a->opaque == 0.0f ||
                      gpubox_sample_load(row, a->source.type, first + a->colours) > a->opaque / 2;
    return shows ? sum * a->scale / (float)count : gpubox_from_bits(GPUBOX_NAN_BITS);
}

/* The pixel that lies `along` a line from (x, y), across or down the picture, and `aside` it. */
GPUBOX_INLINE float gpubox_softness_on(const GpuboxSoftnessArgs *a, int32_t x, int32_t y, int down,
                                       int along, int aside)
{
    return gpubox_softness_at(a, x + (down ? aside : along), y + (down ? along : aside), -1);
}

/* 1 or -1 if the line rises or falls most steeply just after (x, y), and otherwise 0. */
GPUBOX_INLINE float gpubox_softness_sign(const GpuboxSoftnessArgs *a, int32_t x, int32_t y,
                                         int down)
{
    float rises[3];
    for (int i = 0; i < 3; i++) {
        const int shift = i == 2 ? -1 : i;
        rises[i] = gpubox_softness_on(a, x, y, down, shift + 2, 0) -
                   gpubox_softness_on(a, x, y, down, shift - 1, 0);
        if (!(fabsf(rises[0]) > a->faintest))
            return 0.0f;
    }
    const float sign = rises[0] > 0.0f ? 1.0f : -1.0f;
    return sign * rises[0] >= sign * rises[1] && sign * rises[0] > sign * rises[2] ? sign : 0.0f;
}

typedef struct {
    float height, centre, variance;
} GpuboxBell;

/* The bell that the steps between `levels` follow, under a window of this variance. `fall` is the
 * window's height one pixel from its middle, exp(-0.5 / window). */
GPUBOX_INLINE GpuboxBell gpubox_softness_fit(const float *levels, float window, float fall)
{
    const float *middle = levels + GPUBOX_SOFTNESS_REACH;
    float height = middle[1] - middle[0], centre = 0.0f, square = 0.0f, weight = 1.0f, ratio = fall;
    for (int i = 1; i <= GPUBOX_SOFTNESS_REACH; i++) {
        weight *= ratio;
        ratio *= fall * fall;
        const float before = middle[1 - i] - middle[-i], after = middle[i + 1] - middle[i];
        height += weight * (after + before);
        centre += weight * (after - before) * (float)i;
        square += weight * (after + before) * (float)(i * i);
    }
    centre /= height;
    const float seen = gpubox_saturate(square / height - centre * centre, 0.95f * window);
    const GpuboxBell bell = {height, centre, seen * window / (window - seen)};
    return bell;
}

/* A step keeps its height, and is alike on both sides even with a camera's halos. */
GPUBOX_INLINE int gpubox_softness_is_step(const float *levels, float height)
{
    const float *middle = levels + GPUBOX_SOFTNESS_REACH;
    int is_step = 1;
    for (int i = 3; i <= GPUBOX_SOFTNESS_REACH; i++) {
        const float before = middle[-1] - middle[-i], after = middle[i + 1] - middle[2];
        is_step &=
            middle[i + 1] - middle[-i] > 0.75f * height && fabsf(before - after) < 0.2f * height;
    }
    return is_step;
}

GPUBOX_OP void gpubox_softness_count_edge(const GpuboxSoftnessArgs *a, int32_t x, int32_t y,
                                          int down, uint32_t *local)
{
    const float sign = gpubox_softness_sign(a, x, y, down);
    if (sign == 0.0f)
        return;
    /* The mean of five lines, rising, and how they differ about the edge. */
    enum { REACH = GPUBOX_SOFTNESS_REACH, SPAN = GPUBOX_SOFTNESS_SPAN };
    float levels[SPAN] = {0}, sideways = 0.0f;
    for (int aside = -2; aside <= 2; aside++) {
        for (int i = 0; i < SPAN; i++) {
            const float value = 0.2f * sign * gpubox_softness_on(a, x, y, down, i - REACH, aside);
            levels[i] += value;
            if (i >= REACH - 1 && i <= REACH + 2)
                sideways += (float)aside * value;
        }
    }
    const float slope =
        sideways / (levels[REACH + 2] + levels[REACH + 3] - levels[REACH - 1] - levels[REACH - 2]);

    const GpuboxBell wide = gpubox_softness_fit(levels, 2.25f, 0.80074f);
    if (!(wide.height > a->faintest / 2 && fabsf(slope) < 0.4f && fabsf(wide.centre) < 1.0f &&
          wide.variance < 20.0f))
        return;

    /* A stroke's side or a ripple seems sharper than it is, so it has a say only where there are no
     * steps. A narrow window sees less of such neighbours, but too little of a wide edge. */
    const int is_step = gpubox_softness_is_step(levels, wide.height);
    const float narrow = gpubox_softness_fit(levels, 0.6f, 0.43460f).variance;
    const float along =
        (is_step && wide.variance > 1.2f) || wide.variance > narrow ? wide.variance : narrow;
    /* A slanting edge is wider along the line, and smeared by the mean. */
    const float variance = (along - 2.0f * slope * slope) / (1.0f + slope * slope);
    const float width = sqrtf(gpubox_saturate(variance, 100.0f)) * GPUBOX_SOFTNESS_PER_PIXEL;
    const float weight =
        gpubox_saturate(wide.height * wide.height, 1.0f) * (is_step ? 1.0f : 1.0f / 64);
    gpubox_local_add(local + (int)gpubox_saturate(width, GPUBOX_SOFTNESS_WIDTHS - 1),
                     (uint32_t)(weight * GPUBOX_SOFTNESS_HEAVIEST));
    gpubox_local_add(local + GPUBOX_SOFTNESS_WIDTHS, 1);
}

/* Second differences of the cells both ways leave little of a soft picture but its noise. This is
 * the variance of the white noise that would leave as much. */
GPUBOX_INLINE float gpubox_softness_noise(const GpuboxSoftnessArgs *a, int32_t x, int32_t y,
                                          int colour)
{
    enum { CELLS = GPUBOX_SOFTNESS_CELLS, INNER = CELLS - 2 };
    float above[2][INNER] = {{0}}, squares = 0.0f;
    for (int row = 0; row < CELLS; row++) {
        float sums[CELLS] = {0};
        for (int i = 0; i < a->cell * a->cell; i++) {
            for (int j = 0; j < CELLS; j++)
                sums[j] += gpubox_softness_at(a, x + j * a->cell + i % a->cell,
                                              y + row * a->cell + i / a->cell, colour);
        }
        for (int j = 0; j < INNER; j++) {
            const float bend = (sums[j] - sums[j + 1]) + (sums[j + 2] - sums[j + 1]);
            const float residue = (bend - above[0][j]) + (above[1][j] - above[0][j]);
            squares += row >= 2 ? residue * residue : 0.0f;
            above[1][j] = above[0][j];
            above[0][j] = bend;
        }
    }
    return squares / (float)(36 * INNER * INNER * a->cell * a->cell);
}

GPUBOX_COUNTING_OP_ITEM(softness, GpuboxSoftnessArgs)
{
    /* The sites are staggered, or an edge could run between two columns or rows of them. */
    const int32_t column = (int32_t)(item % a->columns), row = (int32_t)(item / a->columns);
    const int32_t x = column * a->spacing + row % a->spacing;
    const int32_t y = row * a->spacing + column % a->spacing;
    if (a->cell == 0) {
        for (int down = 0; down < 2; down++)
            gpubox_softness_count_edge(a, x + GPUBOX_SOFTNESS_REACH, y + GPUBOX_SOFTNESS_REACH,
                                       down, local);
        return;
    }
    /* Where a picture is burnt out or drawn, it says nothing of the noise elsewhere. */
    const float variance = gpubox_softness_noise(a, x, y, (int)(item % a->colours));
    if (variance > 0x1p-32f && variance < 1.0f)
        gpubox_local_add(
            local + (gpubox_to_bits(variance) >> 21) - 4 * (127 - GPUBOX_SOFTNESS_OCTAVES), 1);
}
