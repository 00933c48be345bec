/* What filters that look at a pixel's neighbours share: edges, light and alpha. */
#pragma once

#include "plan/plan.h"

extern const GpuboxParam gpubox_param_edge, gpubox_param_light;

/* The step's `edge`, as a GPUBOX_EDGE_ value. */
int32_t gpubox_window_edge(const GpuboxStep *step);

/* A pass with the step's fill pixel. */
GpuboxPass gpubox_window_pass(const GpuboxPlan *plan, const GpuboxStep *step, GpuboxPassKind kind);

/* How this picture's colours are weighted; not at all when it has no alpha. */
GpuboxWeighting gpubox_window_weighting(const GpuboxPlan *plan);

/* Whether the step's `light` differs from what the samples hold. */
gboolean gpubox_window_decodes(const GpuboxPlan *plan, const GpuboxStep *step);

/* Adds a pass into or out of linear light, if the step needs one. */
void gpubox_window_add_light(GpuboxPlan *plan, const GpuboxStep *step, int32_t curve);

/* Brackets the float passes of an averaging filter, so that they see colours weighted by alpha, and
 * decoded if `linear`. The work joins the first and the last pass where it can, and otherwise takes
 * passes of its own. Give the first call's result to the second. */
int gpubox_average_begin(GpuboxPlan *plan, gboolean linear);
void gpubox_average_end(GpuboxPlan *plan, gboolean linear, int first);

/* Adds a pass that compares plane `original` with the current one, which is an average of it. */
void gpubox_window_add_compare(GpuboxPlan *plan, int original, GpuboxCompare compare);

/* Adds a convolution, with a GPUBOX_EDGE_ value for each axis. */
GpuboxPlane *gpubox_window_add_fir(GpuboxPlan *plan, const GpuboxStep *step,
                                   const GpuboxFir fir[GPUBOX_AXES],
                                   const int32_t edge[GPUBOX_AXES]);

/* A convolution with the weights half[|i|], of any scale, for i from -radius to radius. */
GpuboxFir gpubox_fir_symmetric(const double *half, int32_t radius);

/* Turns `count` weights of any scale into the count - 1 weights of differences about `centre`. */
void gpubox_weights_by_parts(const double *weights, int count, int centre, float *by_parts);
