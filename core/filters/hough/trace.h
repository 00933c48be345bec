/* From an accumulator's peaks to lines: each is fitted to the edges, and duplicates are merged. */
#pragma once

#include "filters/hough/strip.h"
#include "plan/analysis.h"

typedef struct {
    GpuboxLine line;
    GpuboxSupport support;
    double reach,
        bend;      /* lines that run nearer are the same; the second is for those that meet it */
    uint32_t rank; /* breaks ties */
} GpuboxTrace;

typedef struct {
    double turn, slack; /* how far a peak may be from its line, in radians and in pixels */
    int32_t threshold;  /* the fewest votes; with 0, lines must stand out from their surroundings */
    double widest;      /* stroke */
    double min_distance;   /* or NaN to tell lines apart by their strokes */
    const GpuboxMask *ink; /* as a strip's */
    gboolean segments;
    double min_length, max_gap;
    double erased_share; /* of the picture, in which no line is looked for */
} GpuboxTracing;

/* The fewest votes that a line can have and be reported. */
int32_t gpubox_tracing_least(const GpuboxTracing *tracing, int32_t width, int32_t height);

/* `edges` is in host memory. Spoils the candidates, and returns an array of GpuboxTrace with the
 * most votes first. */
GArray *gpubox_trace_lines(GpuboxAnalysis *analysis, const GpuboxTracing *tracing,
                           const GpuboxMask *edges, GpuboxTrace *candidates, size_t count,
                           GError **error);
