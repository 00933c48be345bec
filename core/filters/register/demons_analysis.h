/* Demons: aligns the second half of a stack to the first, draws the output, and reports. */
#pragma once

#include "filters/hough/records.h"
#include "filters/register/multiscale.h"

/* The ops are complete but for their heads, and for what lies on the back end. */
typedef struct {
    GpuboxAlignPlan align;
    GpuboxDemonsGray gray;
    GpuboxDemonsResample resample;
    GpuboxDemonsDraw draw; /* an inverse range of 0 is automatic */
    int32_t output_type, output_channels;
    GpuboxTextFormat format;
} GpuboxDemonsAnalysis;

gboolean gpubox_demons_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error);
