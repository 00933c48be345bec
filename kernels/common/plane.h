/* Planes: the pictures that passes read and write, as both C and CUDA see them. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define GPUBOX_INLINE static __host__ __device__ __forceinline__
#else
#define GPUBOX_INLINE static inline __attribute__((always_inline, unused))
#endif

enum { GPUBOX_PASS_CHANNELS = 5 };

/* In the order of GpuboxSample. A sample has 1 << type bytes. */
enum { GPUBOX_U8, GPUBOX_U16, GPUBOX_F32 };
/* Unsigned sums, for planes that a filter's own passes write and read. */
enum { GPUBOX_SUM32 = 2, GPUBOX_SUM64 };

enum { GPUBOX_EDGE_CLAMP, GPUBOX_EDGE_MIRROR, GPUBOX_EDGE_WRAP, GPUBOX_EDGE_FILL };

/* One direction of a plane, of which a buffer holds `extent` pixels from `origin` on. They may
 * run past the plane's end and go on at 0, which is how a tile gets its halo under edge=wrap. */
typedef struct {
    int32_t size, origin, extent, edge;
} GpuboxAxis;

/* Colour is multiplied by alpha / opaque on loading, or divided by it on storing. */
typedef struct {
    float opaque; /* 0: no weighting */
    float inverse;
} GpuboxWeighting;

typedef struct {
    const uint8_t *pixels;
    int64_t stride, slice_stride;
    GpuboxAxis x, y;
    int32_t type, channels;
    GpuboxWeighting weighting;
    float fill[GPUBOX_PASS_CHANNELS]; /* the pixel outside a GPUBOX_EDGE_FILL axis */
} GpuboxSource;

/* A rectangle of a plane. `pixels` is its corner, which is (x, y) in the plane. */
typedef struct {
    uint8_t *pixels;
    int64_t stride, slice_stride;
    int32_t x, y, width, height;
    int32_t type, channels;
    GpuboxWeighting weighting;
} GpuboxTarget;

/* The most that one integer sample, weighted or not, adds to a sum. */
GPUBOX_INLINE uint64_t gpubox_largest_term(const GpuboxSource *source)
{
    const uint64_t max = source->type == GPUBOX_U8 ? 255 : 65535;
    return source->weighting.opaque != 0.0f ? max * max : max;
}

GPUBOX_INLINE int32_t gpubox_modulo(int32_t i, int32_t period)
{
    const int32_t rest = i % period;
    return rest < 0 ? rest + period : rest;
}

/* The pixel of the plane that stands for coordinate i, or -1 for the fill. */
GPUBOX_INLINE int32_t gpubox_edge_map(int32_t i, int32_t size, int32_t edge)
{
    if ((uint32_t)i < (uint32_t)size)
        return i;
    if (edge == GPUBOX_EDGE_FILL)
        return -1;
    if (edge == GPUBOX_EDGE_CLAMP)
        return i < 0 ? 0 : size - 1;
    const int32_t period = edge == GPUBOX_EDGE_WRAP ? size : 2 * size;
    const int32_t phase = gpubox_modulo(i, period);
    return phase < size ? phase : period - 1 - phase;
}

/* After how many pixels the axis repeats; 0 if it does not. */
GPUBOX_INLINE int32_t gpubox_axis_period(const GpuboxAxis *axis)
{
    return axis->edge == GPUBOX_EDGE_WRAP     ? axis->size
           : axis->edge == GPUBOX_EDGE_MIRROR ? 2 * axis->size
                                              : 0;
}

/* Goes through a range of coordinates so that each pixel, or the fill, comes up at most twice. A
 * sum over a window far longer than the plane then costs no more than the plane. */
typedef struct {
    int32_t at, times; /* coordinate `at` counts this often; the range is done when that is 0 */
    int32_t end, stop, period;
} GpuboxRepeats;

GPUBOX_INLINE GpuboxRepeats gpubox_repeats_next(GpuboxRepeats r, const GpuboxAxis *axis)
{
    r.at += r.period && r.times ? 1 : r.times;
    if (r.at >= r.stop)
        r.times = 0;
    else if (r.period)
        r.times = (r.end - r.at - 1) / r.period + 1;
    else if (r.at < 0 || r.at >= axis->size)
        r.times = (r.at < 0 && r.end > 0 ? 0 : r.end) - r.at;
    else
        r.times = 1;
    return r;
}

GPUBOX_INLINE GpuboxRepeats gpubox_repeats_first(const GpuboxAxis *axis, int32_t begin, int32_t end)
{
    const int32_t period = gpubox_axis_period(axis);
    const GpuboxRepeats r = {begin, 0, end, period && begin + period < end ? begin + period : end,
                             period};
    return gpubox_repeats_next(r, axis);
}

/* Where the buffer holds coordinate i, or -1 for the fill. Blocks and vectors overshoot their
 * tile, so a pixel that the buffer lacks maps to 0: safe to read, and in no output's window. */
GPUBOX_INLINE int32_t gpubox_axis_index(const GpuboxAxis *axis, int32_t i)
{
    i = gpubox_edge_map(i, axis->size, axis->edge);
    if (i < 0)
        return -1;
    i -= axis->origin;
    if (i < 0)
        i += axis->size;
    return i < axis->extent ? i : 0;
}
