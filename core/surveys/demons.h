/* Demons: aligns the second half of a stack to the first, draws the output, and reports. */
#pragma once

#include "surveys/align.h"
#include "surveys/records.h"

/* The tasks are complete but for their heads, and for what lies on the back end. */
typedef struct {
    GpuboxAlignPlan align;
    GpuboxDemonsGray gray;
    GpuboxDemonsResample resample;
    GpuboxDemonsDraw draw; /* an inverse range of 0 is automatic */
    int32_t output_type, output_channels;
    GpuboxTextFormat format;
} GpuboxDemonsSurvey;

gboolean gpubox_demons_survey(GpuboxSurvey *survey, const void *settings, GError **error);
