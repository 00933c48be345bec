/* The survey behind hough-circles. Input k is the ridges, with directions, of the picture halved k
 * times. */
#pragma once

#include "op_circles.h"
#include "surveys/accumulator.h"
#include "surveys/edges.h"
#include "surveys/records.h"

typedef struct {
    GpuboxListing listing;
    double min_radius, max_radius, min_score;
    double min_distance; /* negative: circles of like size must not hold each other's centres */
    GpuboxEdgeSearch search;
    /* Set by gpubox_circles_claim(): */
    int levels;
    GpuboxDirectionVector vectors[GPUBOX_RIDGE_DIRECTIONS];
    uint32_t capacity; /* of `peaks` */
    size_t edges, directions, votes, peaks, circles;
} GpuboxCircleSurvey;

void gpubox_circles_claim(GpuboxCircleSurvey *settings, GpuboxSurveyPass *pass,
                          const GpuboxPlane *plane);
gboolean gpubox_circles_survey(GpuboxSurvey *survey, const void *settings, GError **error);

/* The size of the accumulator for a picture, or for a level. */
GpuboxCounts gpubox_circles_votes(void *cells, int32_t width, int32_t height);
