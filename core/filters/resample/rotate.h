#pragma once

#include "filters/common/window.h"
#include "kernels/resample/rotate.h"

/* Turns the current plane by the GpuboxTurn in plane `turn`. `fill` is the pixel that lies outside,
 * or NULL for the nearest one. */
void gpubox_rotate_add(GpuboxPlan *plan, int turn, const float *fill);
