/* Resize: weighted sums down the columns, and then along the rows, of one plane.
 *
 * A sum takes its taps in order, from 0, with fused multiply-adds. After each direction colour is
 * divided by alpha and cut off at the limit, as ImageMagick does.
 *
 * Pictures of integers hold only finite numbers and are rounded in the end, so their sums may take
 * further taps of weight 0, and neighbouring outputs can share their loads. Pictures of floats are
 * summed `carefully`: without such taps, so that a NaN spreads no further than the filter reaches,
 * and as differences from the pixel under the centre, so that a flat picture stays exactly flat. */
#pragma once

#include "kernels/resample/weights.h"

enum {
    GPUBOX_WEIGHT_BOX,
    GPUBOX_WEIGHT_AREA,
    GPUBOX_WEIGHT_TRIANGLE,
    GPUBOX_WEIGHT_CUBIC,
    GPUBOX_WEIGHT_LANCZOS,
    GPUBOX_WEIGHT_BELL,
};

/* `from` source pixels become `to` of the target's. Positions count in steps of 1 / (2 to) of a
 * source pixel, which makes them whole numbers. */
typedef struct {
    int32_t from, to;
    int64_t begin, end; /* of target pixel 0's taps, before rounding down */
    int32_t most_taps;
    int32_t curve;
    float lobes;
    GpuboxCubic cubic;
} GpuboxResizeAxis;

typedef struct {
    GpuboxResizeAxis x, y;
    GpuboxWeighting weighting;
    int32_t carefully;
    float limit; /* unless `carefully` */
} GpuboxResize;

typedef struct {
    int32_t first, count;
    int32_t centre; /* the source pixel under the target's centre */
    int32_t unused; /* makes the taps one load */
} GpuboxTaps;

/* The source has `size` pixels, and taps outside it are left out. */
GPUBOX_INLINE GpuboxTaps gpubox_resize_taps(const GpuboxResizeAxis *axis, int32_t size, int32_t at)
{
    const int64_t start = 2 * (int64_t)at * axis->from, unit = 2 * (int64_t)axis->to;
    const int64_t begin = start + axis->begin, end = (start + axis->end) / unit;
    const int32_t first = begin > 0 ? (int32_t)(begin / unit) : 0;
    const GpuboxTaps taps = {first, (end < size ? (int32_t)end : size) - first,
                             (int32_t)((start + axis->from) / unit), 0};
    return taps;
}

/* At most this many source pixels lie under the taps of `count` neighbouring target pixels. */
GPUBOX_INLINE int32_t gpubox_resize_span(const GpuboxResizeAxis *axis, int32_t count)
{
    return (int32_t)(((int64_t)(count - 1) * axis->from + axis->to - 1) / axis->to) +
           axis->most_taps;
}

/* `distance` counts in source pixels when enlarging, and in target pixels when shrinking. */
GPUBOX_INLINE float gpubox_resize_weight(const GpuboxResizeAxis *axis, int32_t curve,
                                         double distance)
{
    const float t = (float)distance;
    if (curve == GPUBOX_WEIGHT_AREA) {
        const double narrower =
            axis->from < axis->to ? (double)axis->from / axis->to : (double)axis->to / axis->from;
        const double overlap = 0.5 + 0.5 * narrower - distance;
        return (float)(overlap < narrower ? overlap : narrower);
    }
    return curve == GPUBOX_WEIGHT_BOX        ? 1.0f
           : curve == GPUBOX_WEIGHT_TRIANGLE ? 1.0f - t
           : curve == GPUBOX_WEIGHT_CUBIC    ? gpubox_cubic_weight(&axis->cubic, t)
           : curve == GPUBOX_WEIGHT_LANCZOS  ? gpubox_sinc(t) * gpubox_sinc(t / axis->lobes)
                                             : gpubox_bell(t);
}

GPUBOX_INLINE void gpubox_resize_sample_curve(GpuboxResizeAxis axis, int32_t curve, int32_t at,
                                              GpuboxTaps taps, float *weights, int32_t step)
{
    const double scale = 0.5 / (axis.from > axis.to ? axis.from : axis.to);
    const double first =
        (double)((2 * (int64_t)taps.first + 1) * axis.to - (2 * (int64_t)at + 1) * axis.from);
    for (int32_t i = 0; i < taps.count; i++)
        weights[(int64_t)i * step] =
            gpubox_resize_weight(&axis, curve, fabs(first + 2.0 * axis.to * i) * scale);
}

/* Writes the weights of target pixel `at`, `step` floats apart. They add up to 1, except that a
 * careful sum has no use for the centre's, which is 0 then. */
GPUBOX_INLINE void gpubox_resize_weights(const GpuboxResizeAxis *axis, int32_t carefully,
                                         int32_t at, GpuboxTaps taps, float *weights, int32_t step)
{
    /* The usual curves get loops of their own. */
    if (axis->curve == GPUBOX_WEIGHT_LANCZOS)
        gpubox_resize_sample_curve(*axis, GPUBOX_WEIGHT_LANCZOS, at, taps, weights, step);
    else if (axis->curve == GPUBOX_WEIGHT_CUBIC)
        gpubox_resize_sample_curve(*axis, GPUBOX_WEIGHT_CUBIC, at, taps, weights, step);
    else
        gpubox_resize_sample_curve(*axis, axis->curve, at, taps, weights, step);

    double sum = 0;
    for (int32_t i = 0; i < taps.count; i++)
        sum += weights[(int64_t)i * step];
    const double inverse = 1 / sum;
    for (int32_t i = 0; i < taps.count; i++)
        weights[(int64_t)i * step] = (float)(weights[(int64_t)i * step] * inverse);
    if (carefully)
        weights[(int64_t)(taps.centre - taps.first) * step] = 0.0f;
}

enum {
    GPUBOX_RESIZE_THREADS = 256,
    GPUBOX_RESIZE_ROWS = 8, /* of the target, for a block */
    GPUBOX_RESIZE_ROWS_PER_THREAD = 4,
    GPUBOX_RESIZE_CHUNK = 4 * GPUBOX_RESIZE_THREADS, /* samples across the source, at a time */
    GPUBOX_RESIZE_TABLE_THREADS = 32,
};

/* The source pixels in a chunk. Whole fours keep the next chunk's loads aligned. */
GPUBOX_INLINE int32_t gpubox_resize_chunk_pixels(int32_t channels)
{
    return GPUBOX_RESIZE_CHUNK / channels / 4 * 4;
}

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxResize resize;
    /* Tables for the target's rectangle, in the scratch. Rows count on to whole blocks. */
    GpuboxTaps *column_taps, *row_taps;
    float *column_weights; /* [tap][column] */
    float *row_weights;    /* [band][source row, from the band's first][row of the band] */
    int32_t band_span;     /* source rows for each band there */
    int32_t strip_width, strips;
    int32_t stacked_shift; /* 2 to this power neighbouring threads take rows of one column */
} GpuboxResizeArgs;
