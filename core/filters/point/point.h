#pragma once

#include "kernels/point/point.h"
#include "plan/plan.h"

/* Adds a point pass. Its `colours` are filled in. With nothing else set, it only converts. */
GpuboxPlane *gpubox_point_add(GpuboxPlan *plan, GpuboxPoint point);

/* Once all passes are there: makes one of two neighbouring point passes, where that changes no bit.
 */
void gpubox_point_merge(GpuboxPlan *plan);
