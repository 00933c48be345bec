/* The survey behind hough-lines. */
#pragma once

#include "surveys/accumulator.h"
#include "surveys/edges.h"
#include "surveys/records.h"
#include "surveys/trace.h"

typedef enum { GPUBOX_EDGES_AUTO, GPUBOX_EDGES_GIVEN, GPUBOX_EDGES_FIND } GpuboxEdgesOrigin;

/* Its inputs are the picture, unless the edges are to be found, and then its ridges, unless they
 * are given. */
typedef struct {
    GpuboxListing listing;
    GpuboxEdgesOrigin origin;
    GpuboxFormat format;
    float range;
    GpuboxEdgeSearch search;
    GpuboxSweep sweep;
    gboolean refine;
    GpuboxTracing tracing;
    /* Set by gpubox_lines_claim(): */
    GpuboxAccumulator accumulator;
    size_t lit, edges, peaks;
} GpuboxLineSurvey;

gboolean gpubox_lines_claim(GpuboxLineSurvey *settings, GpuboxSurveyPass *pass,
                            const GpuboxPlane *plane, GError **error);
gboolean gpubox_lines_survey(GpuboxSurvey *survey, const void *settings, GError **error);
