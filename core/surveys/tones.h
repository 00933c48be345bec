/* Matching one picture's brightness to another's, from samples of both. */
#pragma once

#include "demons_levels.h"
#include "engine/internal.h"

typedef enum { GPUBOX_MATCH_NONE, GPUBOX_MATCH_LINEAR, GPUBOX_MATCH_HISTOGRAM } GpuboxMatch;

/* The curve that gives the warped samples the fixed ones' mean and spread, or their histogram.
 * Samples that either picture lacks do not count. */
GpuboxToneCurve gpubox_tones_fit(GpuboxMatch match, const GpuboxDemonsSample *samples, int count);
