/* Contrast-limited adaptive histogram equalization, after Zuiderveld. The picture is divided evenly
 * into cells. Each cell's histogram of lightness is clipped and summed into a curve, and a pixel's
 * colours all move by what the four nearest curves do to its lightness. */
#pragma once

#include "kernels/common/alpha.h"
#include "kernels/common/op.h"

enum { GPUBOX_CLAHE_MAX_BINS = 256 };

typedef struct {
    int32_t size[2], cells[2];
    int32_t bins, colours, has_alpha;
    float shares[GPUBOX_PASS_CHANNELS]; /* of each colour, in bins */
    float bin_width;                    /* in samples */
    float clip;                         /* the most that a bin may hold, as a share of its cell */
    float limit;                        /* saturate to 0..limit, unless 0 */
} GpuboxClahe;

/* A curve's value at a bin, in bins, and its rise to the next. */
typedef struct __attribute__((aligned(8))) {
    float value, rise;
} GpuboxClaheKnot;

GPUBOX_INLINE float gpubox_clahe_lightness(const GpuboxClahe *clahe, int32_t channels,
                                           const float *pixel)
{
    float lightness = 0.0f;
    for (int c = 0; c < channels; c++)
        lightness = c < clahe->colours ? fmaf(clahe->shares[c], pixel[c], lightness) : lightness;
    return gpubox_saturate(lightness, (float)(clahe->bins - 1));
}

/* The bin that a pixel counts in, or -1 for none. */
GPUBOX_INLINE int32_t gpubox_clahe_bin(const GpuboxClahe *clahe, int32_t channels,
                                       const float *pixel)
{
    const int32_t bin = (int32_t)(gpubox_clahe_lightness(clahe, channels, pixel) + 0.5f);
    return clahe->has_alpha && !gpubox_is_visible(pixel[channels - 1]) ? -1 : bin;
}

/* ---- Counting ---- */

typedef struct {
    GpuboxOpHead head; /* an item is one of a cell's `bands` of rows */
    GpuboxSource source;
    GpuboxClahe clahe;
    int32_t bands;
    uint32_t *counts; /* for each cell, its bins */
    GpuboxClaheKnot *curves;
} GpuboxClaheAnalysisArgs;

typedef struct {
    int32_t cell, left, right, top, bottom;
} GpuboxClaheBand;

GPUBOX_INLINE GpuboxClaheBand gpubox_clahe_band(const GpuboxClaheAnalysisArgs *a, int64_t item)
{
    const int32_t across = a->clahe.cells[0];
    const int64_t column = item % across, row = item / across;
    const int64_t width = a->clahe.size[0], height = a->clahe.size[1];
    const int64_t rows = (int64_t)a->clahe.cells[1] * a->bands;
    const GpuboxClaheBand band = {
        (int32_t)(row / a->bands * across + column), (int32_t)(column * width / across),
        (int32_t)((column + 1) * width / across), (int32_t)(row * height / rows),
        (int32_t)((row + 1) * height / rows)};
    return band;
}

/* An item is a cell. What is clipped off is shared among all bins. An empty cell changes nothing.
 */
GPUBOX_OP_ITEM(clahe_curves, GpuboxClaheAnalysisArgs)
{
    const int32_t bins = a->clahe.bins;
    const uint32_t *counts = a->counts + (int64_t)item * bins;
    GpuboxClaheKnot *curve = a->curves + (int64_t)item * bins;
    uint64_t total = 0;
    for (int32_t i = 0; i < bins; i++)
        total += counts[i];
    const float whole = total ? (float)(int64_t)total : 1.0f;
    float kept = 0.0f;
    for (int32_t i = 0; i < bins; i++)
        kept += fminf((float)counts[i] / whole, a->clahe.clip);
    const float spread = (1.0f - kept) / (float)bins, top = (float)(bins - 1);
    float sum = 0.0f;
    for (int32_t i = 0; i < bins; i++) {
        sum += fminf((float)counts[i] / whole, a->clahe.clip) + spread;
        curve[i].value = total && i < bins - 1 ? sum * top : (float)i;
        curve[i].rise = 0.0f;
        if (i > 0)
            curve[i - 1].rise = curve[i].value - curve[i - 1].value;
    }
}

/* ---- Applying ---- */

/* A place between the centres of two cells, as offsets among the curves. */
typedef struct {
    int32_t first, second;
    float share;
} GpuboxClaheBetween;

GPUBOX_INLINE GpuboxClaheBetween gpubox_clahe_between(const GpuboxClahe *clahe, int axis,
                                                      int32_t at)
{
    const int32_t last = clahe->cells[axis] - 1, step = clahe->bins * (axis ? clahe->cells[0] : 1);
    const float scale = (float)clahe->cells[axis] / (float)clahe->size[axis];
    const float place = gpubox_saturate(fmaf((float)at + 0.5f, scale, -0.5f), (float)last);
    const int32_t cell = (int32_t)place;
    const GpuboxClaheBetween between = {cell * step, (cell + (cell < last)) * step,
                                        place - (float)cell};
    return between;
}

/* The knots of a pixel's four curves at its bin: upper left and right, then lower. */
GPUBOX_INLINE GpuboxClaheKnot gpubox_clahe_knot(const GpuboxClaheKnot *curves, GpuboxClaheBetween x,
                                                GpuboxClaheBetween y, int32_t bin, int corner)
{
    return curves[(corner & 2 ? y.second : y.first) + (corner & 1 ? x.second : x.first) + bin];
}

/* In bins. A value is fmaf(knot.rise, the lightness's fraction, knot.value). Each colour then
 * becomes fmaf(change, bin_width, colour), and saturates. */
GPUBOX_INLINE float gpubox_clahe_change(const float values[4], float lightness, float across,
                                        float down)
{
    const float upper = fmaf(across, values[1] - values[0], values[0]);
    const float lower = fmaf(across, values[3] - values[2], values[2]);
    return fmaf(down, lower - upper, upper) - lightness;
}

enum { GPUBOX_CLAHE_THREADS = 256, GPUBOX_CLAHE_ROWS = 8 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxClahe clahe;
    const GpuboxClaheKnot *curves;
    int32_t strips;
} GpuboxClaheArgs;
