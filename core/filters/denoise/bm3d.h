#pragma once

#include "kernels/denoise/bm3d.h"
#include "plan/plan.h"

/* Adds a stage that filters plane `noisy`, and returns its correction. `noise` is the plane of the
 * model, and `first_stage` that stage's correction if this one is piloted. */
int gpubox_bm3d_add(GpuboxPlan *plan, GpuboxBm3d stage, int noisy, int noise, int first_stage);
