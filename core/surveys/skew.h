/* The survey behind deskew. Its input is the ridges, and its target a GpuboxTurn. */
#pragma once

#include "surveys/accumulator.h"
#include "surveys/edges.h"
#include "surveys/records.h"

enum { GPUBOX_MAX_SKEW = 45 };

typedef struct {
    double min_angle, max_angle, min_confidence;
    GpuboxTextFormat format;
    GpuboxEdgeSearch search;
    /* Set by gpubox_skew_claim(): */
    GpuboxSweep coarse, fine;
    GpuboxAccumulator accumulator;
    size_t edges;
} GpuboxSkewSurvey;

gboolean gpubox_skew_claim(GpuboxSkewSurvey *settings, GpuboxSurveyPass *pass,
                           const GpuboxPlane *plane, GError **error);
gboolean gpubox_skew_survey(GpuboxSurvey *survey, const void *settings, GError **error);
