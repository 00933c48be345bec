/* The analysis behind hough-circles. Input k is the ridges, with directions, of the picture halved
 * k times. */
#pragma once

#include "filters/edges/hysteresis.h"
#include "filters/hough/accumulator.h"
#include "filters/hough/records.h"
#include "kernels/hough/circles.h"

typedef struct {
    GpuboxListing listing;
    double min_radius, max_radius, min_score;
    double usual_radius; /* smaller circles count only where there are no others */
    double min_distance; /* negative: circles of like size must not hold each other's centres */
    GpuboxEdgeSearch search;
    /* Set by gpubox_circles_claim(): */
    int levels;
    GpuboxDirectionVector vectors[GPUBOX_RIDGE_DIRECTIONS];
    uint32_t capacity; /* of `peaks` */
    size_t edges, directions, votes, peaks, circles;
} GpuboxCircleAnalysis;

void gpubox_circles_claim(GpuboxCircleAnalysis *settings, GpuboxAnalysisPass *pass,
                          const GpuboxPlane *plane);
gboolean gpubox_circles_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error);

/* The size of the accumulator for a picture, or for a level. */
GpuboxCounts gpubox_circles_votes(void *cells, int32_t width, int32_t height);
