/* Fits one motion of the whole picture to matches of its points. */
#pragma once

#include "filters/resample/matrix.h"

typedef enum {
    GPUBOX_MOTION_AUTO,
    GPUBOX_MOTION_SHIFT,
    GPUBOX_MOTION_RIGID,
    GPUBOX_MOTION_SIMILAR,
    GPUBOX_MOTION_AFFINE,
    GPUBOX_MOTION_PERSPECTIVE,
} GpuboxMotionModel;

typedef struct {
    double from[2], to[2]; /* in the reference, and in the moving picture */
    /* What a miss counts for along x, along both and along y. Along an edge it counts for nothing.
     */
    double sureness[3];
    double weight; /* set by a fit: 0 for an outlier */
} GpuboxMatch;

typedef struct {
    GpuboxMotionModel model;
    GpuboxMatrix matrix;
    double scatter; /* the typical miss of an inlier, in pixels */
    int inliers;
} GpuboxMotion;

/* Starts from `start`, which is within a few times `tolerance` of the truth. Matches that miss by
 * more than that count for little. GPUBOX_MOTION_AUTO takes the simplest model that does as well as
 * any. */
GpuboxMotion gpubox_motion_fit(GpuboxMotionModel model, GpuboxMatrix start, GpuboxMatch *matches,
                               int count, double tolerance);

/* From the pixel centres of a picture that is halved `level` times to those of the whole. */
GpuboxMatrix gpubox_motion_from_level(int level);

enum { GPUBOX_MAX_MATCHES = 1024 };
