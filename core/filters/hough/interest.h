/* The region of interest: the part of a picture in which its mask lets lines and circles be found.
 */
#pragma once

#include "filters/edges/hysteresis.h"

/* In host memory. All zero stands for the whole picture. */
typedef struct {
    GpuboxMask inside;
    double erased_share; /* of the pixels: those outside */
} GpuboxInterest;

/* From the analysis's mask, if it has one. */
gboolean gpubox_interest_read(GpuboxAnalysis *analysis, GpuboxInterest *interest, GError **error);
void gpubox_interest_clear(GpuboxInterest *interest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuboxInterest, gpubox_interest_clear)

/* For a point of a plane of this size, which an earlier filter may have changed. */
gboolean gpubox_interest_holds(const GpuboxInterest *interest, double x, double y, int32_t width,
                               int32_t height);

/* Clears the pixels of a mask on the back end that lie outside. */
gboolean gpubox_interest_confine(GpuboxAnalysis *analysis, const GpuboxInterest *interest,
                                 GpuboxMask edges, GError **error);

/* gpubox_edges_find(), but what lies outside neither is an edge nor sets the thresholds. It erases
 * those ridges. */
gboolean gpubox_interest_find_edges(GpuboxAnalysis *analysis, const GpuboxInterest *interest,
                                    GpuboxEdgeSearch search, const GpuboxSource *ridges,
                                    GpuboxMask edges, GError **error);
