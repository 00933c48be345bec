#pragma once

#include "kernels/point/compare.h"
#include "plan/plan.h"

/* Adds a pass that compares plane `original` with the current one, which is an average of it. */
void gpubox_compare_add(GpuboxPlan *plan, int original, GpuboxCompare compare);
