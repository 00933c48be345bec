/* The analysis behind hough-lines. */
#pragma once

#include "filters/edges/hysteresis.h"
#include "filters/hough/accumulator.h"
#include "filters/hough/records.h"
#include "filters/hough/trace.h"

typedef enum { GPUBOX_EDGES_AUTO, GPUBOX_EDGES_GIVEN, GPUBOX_EDGES_FIND } GpuboxEdgesOrigin;

/* Its inputs are the picture, unless the edges are to be found, and then its ridges, unless they
 * are given. */
typedef struct {
    GpuboxListing listing;
    GpuboxEdgesOrigin origin;
    GpuboxFormat format;
    gboolean heeds_alpha; /* a transparent pixel is no given edge */
    float range;
    GpuboxEdgeSearch search;
    GpuboxSweep sweep;
    double span; /* of the angles that are wanted, from the sweep's first */
    gboolean refine;
    GpuboxTracing tracing;
    /* Set by gpubox_lines_claim(): */
    GpuboxAccumulator accumulator;
    size_t lit, edges, peaks;
} GpuboxLineAnalysis;

gboolean gpubox_lines_claim(GpuboxLineAnalysis *settings, GpuboxAnalysisPass *pass,
                            const GpuboxPlane *plane, GError **error);
gboolean gpubox_lines_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error);
