/* Paint: turns what an analysis found into a picture.
 *
 * The source is the analysis's data, which gives each pixel a coverage from 0 to 1. That much of
 * the ink is laid over the paper, or over the side plane's picture. */
#pragma once

#include "kernels/common/mask.h"
#include "kernels/common/pixel.h"

enum {
    GPUBOX_PAINT_MASK,    /* the words of a mask */
    GPUBOX_PAINT_COUNTS,  /* a count for each 2^shift by 2^shift pixels, and then the largest */
    GPUBOX_PAINT_STROKES, /* a GpuboxStrokes */
};

enum {
    GPUBOX_PAINT_ALONE,
    GPUBOX_PAINT_KEEPS_ALPHA, /* on paper, with the side plane's alpha */
    GPUBOX_PAINT_OVER,        /* on the side plane */
};

/* The points at `radius` from a segment: a line when that is 0, a circle when its length is. */
typedef struct {
    float x, y, unit_x, unit_y, length, radius;
} GpuboxStroke;

/* The strokes follow. */
typedef struct {
    uint32_t count;
} GpuboxStrokes;

typedef struct {
    int32_t data, base;
    int32_t pitch, shift; /* the data's words in a row; see COUNTS */
    uint32_t largest_at;
    float reach;    /* the distance from a stroke at which its coverage ends */
    int32_t haloed; /* strokes get a rim of paper, to show on a picture without colour */
    int32_t colours;
    float ink[GPUBOX_PASS_CHANNELS], paper[GPUBOX_PASS_CHANNELS]; /* opaque */
} GpuboxPaint;

/* Strokes are sorted out for cells of this size. */
enum { GPUBOX_PAINT_WIDTH = 64, GPUBOX_PAINT_HEIGHT = 32, GPUBOX_PAINT_THREADS = 256 };

/* Further than any stroke reaches. */
#define GPUBOX_PAINT_FAR 1e6f

GPUBOX_INLINE float gpubox_unit_clamp(float value)
{
    value = value > 0.0f ? value : 0.0f;
    return value < 1.0f ? value : 1.0f;
}

GPUBOX_INLINE float gpubox_stroke_distance(GpuboxStroke stroke, float x, float y)
{
    const float dx = x - stroke.x, dy = y - stroke.y;
    const float along = dx * stroke.unit_x + dy * stroke.unit_y;
    const float across = dx * stroke.unit_y - dy * stroke.unit_x;
    const float past = along - stroke.length > 0.0f ? along - stroke.length : 0.0f;
    const float beyond = along < 0.0f ? along : past;
    return fabsf(sqrtf(beyond * beyond + across * across) - stroke.radius);
}

/* Whether the stroke or its rim may show in the cell whose corner is (x, y). */
GPUBOX_INLINE int gpubox_stroke_is_near(const GpuboxPaint *paint, GpuboxStroke stroke, int32_t x,
                                        int32_t y)
{
    const float half_width = 0.5f * GPUBOX_PAINT_WIDTH, half_height = 0.5f * GPUBOX_PAINT_HEIGHT;
    return gpubox_stroke_distance(stroke, (float)x + half_width, (float)y + half_height) <
           half_width + half_height + paint->reach;
}

GPUBOX_INLINE float gpubox_paint_count(const GpuboxPaint *paint, const uint32_t *counts, int32_t x,
                                       int32_t y)
{
    const uint32_t largest = counts[paint->largest_at];
    return (float)counts[(y >> paint->shift) * paint->pitch + (x >> paint->shift)] /
           (float)(largest ? largest : 1);
}

GPUBOX_INLINE float gpubox_mix(float from, float to, float share)
{
    return share == 0.0f ? from : share == 1.0f ? to : from + (to - from) * share;
}

/* Lays `coverage` of an opaque colour over a pixel. */
GPUBOX_INLINE void gpubox_paint_over(const GpuboxPaint *paint, int32_t channels, float *pixel,
                                     const float *colour, float coverage)
{
    if (coverage == 0.0f)
        return;
    float share = coverage;
    for (int c = GPUBOX_PASS_CHANNELS - 1; c >= 0; c--) {
        if (c >= channels)
            continue;
        pixel[c] = gpubox_mix(pixel[c], colour[c], share);
        /* Alpha goes first, and says how much of what shows is the new colour. */
        if (c == paint->colours)
            share = gpubox_unit_clamp(coverage * colour[c] / pixel[c]);
    }
}

/* For GPUBOX_PAINT_OVER, given the distance to the nearest stroke. */
GPUBOX_INLINE void gpubox_paint_stroke(const GpuboxPaint *paint, int32_t channels, float *pixel,
                                       float distance)
{
    if (paint->haloed)
        gpubox_paint_over(paint, channels, pixel, paint->paper,
                          gpubox_unit_clamp(paint->reach + 1.0f - distance));
    gpubox_paint_over(paint, channels, pixel, paint->ink,
                      gpubox_unit_clamp(paint->reach - distance));
}

typedef struct {
    const void *data;
    GpuboxSource side;
    GpuboxTarget target;
    GpuboxPaint paint;
    int32_t strips;
} GpuboxPaintArgs;
