/* The pass of a motion blur. */
#pragma once

#include "filters/point/light.h"
#include "kernels/blur/streak.h"

/* Adds a weighted mean of the current plane, with the step's edge. `taps` holds GpuboxTap, in their
 * order along a line, at most two to an offset, and with weights of any scale. Belongs between
 * gpubox_average_begin() and _end(). */
void gpubox_streak_add(GpuboxPlan *plan, const GpuboxStep *step, const GArray *taps);
