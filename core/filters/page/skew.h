/* The analysis behind deskew. Its input is the ridges, and its target a GpuboxMap. */
#pragma once

#include "filters/edges/hysteresis.h"
#include "filters/hough/accumulator.h"
#include "filters/hough/records.h"
#include "kernels/resample/warp.h"

enum { GPUBOX_MAX_SKEW = 45 };

typedef struct {
    double min_angle, max_angle, min_confidence, aspect;
    GpuboxTextFormat format;
    GpuboxEdgeSearch search;
    /* Set by gpubox_skew_claim(): */
    GpuboxSweep coarse, fine;
    GpuboxAccumulator accumulator;
    size_t edges;
} GpuboxSkewAnalysis;

gboolean gpubox_skew_claim(GpuboxSkewAnalysis *settings, GpuboxAnalysisPass *pass,
                           const GpuboxPlane *plane, GError **error);
gboolean gpubox_skew_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error);
