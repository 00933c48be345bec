/* Gray pictures in host memory, for filters that judge a picture as a whole. Both back ends share
 * this code, so they agree. */
#pragma once

#include <math.h>

#include "base/base.h"

/* The threads that do such work, and what they ask whether to go on. */
typedef struct {
    int threads;
    gboolean (*go_on)(void *data, GError **error);
    void *data;
    GError **error;
} GpuboxCrew;

/* Calls `func` for the items from `first` up to `end`, in parts that cover 0 to `count`. `size` is
 * about the pixels that an item touches, and `scratch` the floats that a call may use. */
typedef void (*GpuboxCrewFunc)(const void *data, int32_t first, int32_t end, float *scratch);
gboolean gpubox_crew_run(const GpuboxCrew *crew, int32_t count, int64_t size, size_t scratch,
                         GpuboxCrewFunc func, const void *data);

typedef struct {
    int32_t width, height;
    float at[];
} GpuboxGray;

#define gpubox_gray_row(gray, y) ((gray)->at + (size_t)(y) * (gray)->width)

static inline int64_t gpubox_gray_pixels(const GpuboxGray *gray)
{
    return (int64_t)gray->width * gray->height;
}

/* Each function that returns a picture returns NULL if it fails, or if it is given NULL. The result
 * is freed with g_free(). */
GpuboxGray *gpubox_gray_new(const GpuboxCrew *crew, int32_t width, int32_t height);
/* That one is black. This leaves the first touch of its memory to the threads that fill it. */
GpuboxGray *gpubox_gray_new_unset(const GpuboxCrew *crew, int32_t width, int32_t height);

/* The brightness of `count` pixels, from 0 to 1, over white paper. What is no number is white. */
void gpubox_gray_convert(const GpuboxFormat *format, const void *pixels, int32_t count,
                         float *gray);

/* The means of squares of `factor` pixels. Those at the far sides may be smaller. */
GpuboxGray *gpubox_gray_shrink(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t factor);
/* A Gaussian, with the nearest pixel beyond the frame. */
GpuboxGray *gpubox_gray_blur(const GpuboxCrew *crew, const GpuboxGray *gray, double sigma);
/* The greatest value in a square. */
GpuboxGray *gpubox_gray_spread(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t radius);
/* That and then the least, which fills in dark things that are narrower than the square. */
GpuboxGray *gpubox_gray_close(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t radius);

/* The value that this share of the pixels lie below, from a sample of them. */
float gpubox_gray_quantile(const GpuboxGray *gray, double share);

/* Interpolates linearly, with the nearest pixel beyond the frame. */
static inline float gpubox_gray_sample(const GpuboxGray *gray, double x, double y)
{
    x = x > 0 ? MIN(x, gray->width - 1) : 0;
    y = y > 0 ? MIN(y, gray->height - 1) : 0;
    const int32_t left = (int32_t)x, top = (int32_t)y, right = MIN(left + 1, gray->width - 1);
    const float *above = gpubox_gray_row(gray, top),
                *below = gpubox_gray_row(gray, MIN(top + 1, gray->height - 1));
    const float across = (float)(x - left), down = (float)(y - top);
    const float upper = above[left] + (above[right] - above[left]) * across;
    return upper + (below[left] + (below[right] - below[left]) * across - upper) * down;
}

static inline gboolean gpubox_gray_holds(const GpuboxGray *gray, double x, double y)
{
    return x >= 0 && y >= 0 && x <= gray->width - 1 && y <= gray->height - 1;
}

/* Sorts the values, of which none is NaN, and returns the one that this share lie below. */
float gpubox_floats_quantile(float *values, size_t count, double share);
