#pragma once

#include "filters/denoise/noise.h"
#include "plan/plan.h"

/* Adds the survey of the current plane and its analysis, which reports the level. Returns the
 * plane that holds the GpuboxNoise. */
int gpubox_survey_add(GpuboxPlan *plan, const GpuboxOpponent *space, GpuboxNoiseRequest request);
