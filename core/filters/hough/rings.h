/* What a circle's neighbours say about it. Both functions work on the host, in one level's pixels.
 */
#pragma once

#include "base/base.h"
#include "kernels/hough/circles.h"

typedef struct {
    GpuboxCircle *circles;
    size_t count;
    double touching[2]; /* the least and the greatest radius of those that others hide; or 0 */
} GpuboxCircleList;

/* Gives a circle whose score is too low another, over the part of it that the frame and the circles
 * that touch it leave in sight. Drops those that still fall short. */
gboolean gpubox_rings_excuse(GpuboxCircleList *list, const GpuboxMask *edges, float min_score,
                             GError **error);

/* Rings that lie close together blur into each other in the level that would find them. This looks
 * for them about the best circles' centres, and drops the circles that cut across them. The edges
 * and ridges of `args` are in host memory, and the list has the best first. */
gboolean gpubox_rings_add(GpuboxCircleList *list, const GpuboxCirclesArgs *args, double min_radius,
                          double max_radius, GError **error);
