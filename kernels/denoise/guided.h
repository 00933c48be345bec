/* The guided filter (He, Sun and Tang, 2010), with each channel as its own guide.
 *
 * A window with mean m and variance v moves a sample towards m by g = epsilon / (v + epsilon) of
 * the way. A sample lies in many windows, and takes the mean of their g and of their g * m.
 *
 * The moments pass finds m and v, with alpha for weights: down each column of the window, and then
 * along the row of those results. It sums differences from the first visible sample, and never
 * squares of the samples themselves, so faint detail on a bright float loses nothing.
 *
 * Wide windows are made of cells, which are squares of pixels with their exact moments. The pass
 * that applies the result then interpolates between cells: along the row, and then down. */
#pragma once

#include "kernels/common/pixel.h"

enum {
    GPUBOX_GUIDED_MAX_REACH = 8, /* of a window, in pixels or cells */
    GPUBOX_GUIDED_MAX_STEP = 128,
};

/* A cell's plane has the colours' means, then their variances, and then the weight. A window's has
 * g and g * m for each colour in turn, in as many channels as a convolution can take. */
GPUBOX_INLINE int32_t gpubox_guided_window_channels(int32_t colours)
{
    return colours == 5 ? 12 : 2 * colours;
}

typedef struct {
    int32_t colours;
    int32_t step;         /* above 1, it makes cells of this side; otherwise windows */
    int32_t first, count; /* output j reads `count` inputs from j * step + first, on both axes */
    float rim;            /* the weight of the first and the last of them */
    int32_t reads_cells;
    GpuboxWeighting weighting;
    float epsilon;
} GpuboxMoments;

GPUBOX_INLINE float gpubox_moments_tap(const GpuboxMoments *moments, int32_t tap)
{
    return tap == 0 || tap == moments->count - 1 ? moments->rim : 1.0f;
}

/* A pixel's weight. The mean of one that has none is 0, whatever its colour. */
GPUBOX_INLINE float gpubox_moments_weight(float alpha, GpuboxWeighting weighting)
{
    return alpha > 0.0f ? gpubox_weight(alpha, weighting) : 0.0f;
}

/* One channel's sums, from zeros. The total of the weights is kept beside them. */
typedef struct {
    float pivot, first, second;
} GpuboxMomentSums;

/* `total` is without this weight. A cell then adds fmaf(weight, variance, second). */
GPUBOX_INLINE void gpubox_moments_add(GpuboxMomentSums *sums, float total, float weight, float mean)
{
    sums->pivot = total > 0.0f ? sums->pivot : mean;
    const float difference = mean - sums->pivot, weighted = weight * difference;
    sums->first += weighted;
    sums->second = fmaf(weighted, difference, sums->second);
}

GPUBOX_INLINE float gpubox_moments_inverse(float total)
{
    return total > GPUBOX_MIN_WEIGHT ? 1.0f / total : 0.0f;
}

GPUBOX_INLINE void gpubox_moments_finish(GpuboxMomentSums sums, float inverse, float *mean,
                                         float *variance)
{
    const float offset = sums.first * inverse,
                spread = fmaf(-offset, offset, sums.second * inverse);
    *mean = sums.pivot + offset;
    *variance = spread > 0.0f ? spread : 0.0f;
}

/* g. A window that is all transparent moves nothing. */
GPUBOX_INLINE float gpubox_guided_pull(float total, float variance, float epsilon)
{
    return total > 0.0f ? epsilon / (variance + epsilon) : 0.0f;
}

/* The pass that applies the windows' means, which are its side, to the picture. */
typedef struct {
    int32_t colours, step;
    int32_t margin; /* cells before the picture's first */
    float inverse_period;
} GpuboxGuided;

/* The cell whose centre is the last before pixel i's, and how far it is from there to the next. */
GPUBOX_INLINE int32_t gpubox_guided_cell(const GpuboxGuided *guided, int32_t i, float *fraction)
{
    const uint32_t halves = 2 * i + 1 + guided->step, period = 2 * guided->step;
    *fraction = (float)(halves % period) * guided->inverse_period;
    return (int32_t)(halves / period) - 1 + guided->margin;
}

GPUBOX_INLINE float gpubox_guided_mix(float from, float to, float fraction)
{
    return fmaf(fraction, to - from, from);
}

GPUBOX_INLINE float gpubox_guided_sample(float sample, float pull, float pulled_mean)
{
    return sample + fmaf(-pull, sample, pulled_mean);
}

enum {
    GPUBOX_GUIDED_THREADS = 256,
    GPUBOX_GUIDED_COLUMNS = 64, /* that a block of windows reads */
    GPUBOX_GUIDED_ROWS = 16,    /* that it writes */
    GPUBOX_GUIDED_APPLY_ROWS = 4,
};

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxMoments moments;
    int32_t strips, strip_width;
} GpuboxMomentsArgs;

typedef struct {
    GpuboxSource source, means;
    GpuboxTarget target;
    GpuboxGuided guided;
    int32_t strips;
} GpuboxGuidedArgs;
