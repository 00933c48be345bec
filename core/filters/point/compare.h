#pragma once

#include "kernels/point/compare.h"
#include "plan/plan.h"

/* Adds a pass that compares plane `original` with the current one, which is an average of it. */
void gpubox_compare_add(GpuboxPlan *plan, int original, GpuboxCompare compare);

/* The pass that makes that average, if it is only one and of this type; or NULL. Such a pass may
 * compare as it stores. */
GpuboxPass *gpubox_compare_find_average(GpuboxPlan *plan, int original,
                                        const GpuboxPassClass *type);
