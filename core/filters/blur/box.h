/* The passes of a box mean, for the filters that are built on one. */
#pragma once

#include "filters/blur/fir.h"
#include "kernels/blur/box.h"
#include "kernels/blur/box_z.h"
#include "kernels/blur/mean.h"

extern const GpuboxPassClass gpubox_box_pass, gpubox_box_z_pass, gpubox_mean_pass;

enum { GPUBOX_MAX_BOX_RADIUS = 10000 };

/* Averages the current plane, with the step's edge and with colour weighted by alpha. At least one
 * radius is above 0. */
void gpubox_box_add(GpuboxPlan *plan, const GpuboxStep *step,
                    const int32_t radii[GPUBOX_STACK_AXES], gboolean linear);

/* As gpubox_compare_add(), for a threshold. On a GPU, an exact box does it in the same pass. */
void gpubox_judge_add(GpuboxPlan *plan, int original, GpuboxCompare compare);
