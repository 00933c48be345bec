/* Adds the passes of kernels/denoise/pyramid.h. Each function returns its target plane. */
#pragma once

#include "kernels/denoise/pyramid.h"
#include "plan/plan.h"

/* The picture in opponent colours. `noise` is the plane of the model. */
int gpubox_pyramid_add_base(GpuboxPlan *plan, const GpuboxOpponent *space, int picture, int noise);
int gpubox_pyramid_add_half(GpuboxPlan *plan, int fine);
/* Adds `amount` of the corrections of `count` scales, the finest first, to the picture. */
int gpubox_pyramid_add_result(GpuboxPlan *plan, const GpuboxOpponent *space, int picture,
                              const int *corrections, int count, double amount);
