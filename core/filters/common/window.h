/* What filters that look at a pixel's neighbours share: edges and alpha. */
#pragma once

#include "plan/plan.h"

extern const GpuboxParam gpubox_param_edge;

/* The step's `edge`, as a GPUBOX_EDGE_ value. */
int32_t gpubox_window_edge(const GpuboxStep *step);

/* A pass with the step's fill pixel. */
GpuboxPass gpubox_window_pass(const GpuboxPlan *plan, const GpuboxStep *step,
                              const GpuboxPassClass *type);

/* How this picture's colours are weighted; not at all when it has no alpha. */
GpuboxWeighting gpubox_window_weighting(const GpuboxPlan *plan);
