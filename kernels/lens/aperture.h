/* The aperture pass: the mean over a convex shape, in which each pixel counts by the share of it
 * that the shape covers. The time grows with the shape's outline, and not with its area.
 *
 * A sweep goes through the shape's columns from one side to the middle. Each column holds the rows
 * of the one before it and a few more, so its sum takes only a few taps beyond the last one's.
 * Nothing is ever subtracted: a bright light leaves no error beside it, and what is black or
 * transparent stays exactly so. For each channel, with s[dy] for the sample dy rows down:
 *
 *     inner = column = row = 0, at the start of a sweep; then for each tap, as its flags say:
 *     LOAD:   row = s[dy], or with PAIR s[dy] + s[-dy]
 *     always: column = fmaf(weight, row, column)
 *     KEEP:   inner += row
 *     LEFT:   left += column, for the output that lies `distance` pixels to the right
 *     RIGHT:  right += column, for the one as far to the left
 *     after LEFT or RIGHT: column = inner
 *
 * A shape that is its own mirror image needs one sweep for both sides. The result is
 * gpubox_aperture_mean(). `before` is applied to each pixel that is read, and `after` to the
 * result.
 */
#pragma once

#include "kernels/point/point.h"

enum { GPUBOX_APERTURE_MAX_REACH = 64, GPUBOX_APERTURE_SWEEPS = 2 };

enum {
    GPUBOX_TAP_LOAD = 1,
    GPUBOX_TAP_PAIR = 2,
    GPUBOX_TAP_KEEP = 4,
    GPUBOX_TAP_LEFT = 8,
    GPUBOX_TAP_RIGHT = 16,
    GPUBOX_TAP_ENDS_COLUMN = GPUBOX_TAP_LEFT | GPUBOX_TAP_RIGHT,
};

typedef struct __attribute__((aligned(8))) {
    float weight;
    uint8_t flags, distance;
    int16_t dy;
} GpuboxSweepTap;

typedef struct {
    int32_t reach;
    const GpuboxSweepTap *taps;           /* and a spare one, which a GPU reads ahead */
    int32_t ends[GPUBOX_APERTURE_SWEEPS]; /* of the sweeps, in the taps */
    float inverse_area;
    float rounding; /* the sums' greatest relative error */
    GpuboxPoint before, after;
} GpuboxAperture;

/* A mean that only rounding tells from the centre is the centre, so flat areas stay as they are. */
GPUBOX_INLINE float gpubox_aperture_mean(float sum, float centre, float inverse_area,
                                         float rounding)
{
    const float mean = sum * inverse_area;
    return fabsf(mean - centre) < rounding * fabsf(centre) ? centre : mean;
}

enum {
    GPUBOX_APERTURE_RUN = 16, /* pixels of a row that a thread sums */
    GPUBOX_APERTURE_STRIP = 32 * GPUBOX_APERTURE_RUN,
    GPUBOX_APERTURE_ROWS = 8, /* of a block that sums, one to a warp */
    GPUBOX_APERTURE_COPY_THREADS = 256,
    GPUBOX_APERTURE_COPY_ROWS = 4,
};

/* Floats in the scratch, a channel after the other. A row holds the first four pixels of all its
 * runs, then the second four, and so on; thus a warp's loads are adjacent. */
typedef struct {
    float *samples;
    int32_t runs, rows;
} GpuboxRuns;

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxAperture aperture;
    GpuboxRuns inputs, means;
    int32_t margin; /* pixels at each end of a strip that only serve the others: half runs */
    int32_t strips; /* of the launch in hand */
} GpuboxApertureArgs;
