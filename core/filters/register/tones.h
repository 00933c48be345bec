/* Matching one picture's brightness to another's, from samples of both. */
#pragma once

#include "kernels/register/demons_levels.h"
#include "plan/analysis.h"

typedef enum {
    GPUBOX_MATCH_NONE,
    GPUBOX_MATCH_LINEAR,
    GPUBOX_MATCH_HISTOGRAM,
    GPUBOX_MATCH_LOCAL,
} GpuboxMatch;

/* Finds the curve that gives the warped samples the fixed ones' mean and spread if the match is
 * linear, or else their histogram. Samples that either picture lacks do not count. */
gboolean gpubox_tones_fit(GpuboxMatch match, const GpuboxDemonsSample *samples, int count,
                          GpuboxToneCurve *curve, GError **error);
