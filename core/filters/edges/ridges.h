/* The passes from a picture to its ridges, for the filters that are built on Canny's edges. */
#pragma once

#include "filters/blur/gaussian_sampled.h"
#include "filters/edges/hysteresis.h"
#include "kernels/edges/gradient.h"

/* Notes that the filter needs all channels at once. Fails if the picture is too large for masks and
 * lists of points. */
gboolean gpubox_ridges_begin(GpuboxPlan *plan, const GpuboxStep *step, GError **error);

/* Each of these reads the current plane, and returns the plane that it adds. */

/* Smooths, and finds the ridges; the current plane stays. `step` gives the edge, or is NULL for a
 * clamped one. `is_weighted` says that colour is multiplied by alpha already. */
typedef struct {
    const GpuboxStep *step;
    double sigma;
    gboolean is_weighted;
    gboolean has_directions;
    GpuboxRidge thresholds; /* its scale and `opaque` are filled in */
} GpuboxRidgeRequest;

int gpubox_ridges_add(GpuboxPlan *plan, GpuboxRidgeRequest request);

/* Halves the picture, weighted by alpha, and leaves the result current. It must not be CMYK. If the
 * source has been smoothed by `before` of its pixels, the result is by `after` of its own. */
int gpubox_ridges_add_half(GpuboxPlan *plan, gboolean is_weighted, double before, double after);

/* A search with automatic thresholds, for ridges that were smoothed by `sigma`. */
GpuboxEdgeSearch gpubox_ridges_search(double sigma, double share);
