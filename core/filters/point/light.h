/* Linear light, and the weighting by alpha that goes with an average. */
#pragma once

#include "filters/common/window.h"
#include "kernels/point/point.h"

extern const GpuboxParam gpubox_param_light;
extern const GpuboxParam gpubox_param_light_linear; /* the same, with the other default */

/* Whether the step's `light` differs from what the samples hold. */
gboolean gpubox_light_decodes(const GpuboxPlan *plan, const GpuboxStep *step);

/* `point` for this picture's colours, and with the curve if `linear`. */
GpuboxPoint gpubox_light_point(const GpuboxPlan *plan, gboolean linear, int32_t curve,
                               GpuboxPoint point);

/* Adds a pass into or out of linear light, if the step needs one. */
void gpubox_light_add(GpuboxPlan *plan, const GpuboxStep *step, int32_t curve);

/* Brackets the float passes of an averaging filter, so that they see colours weighted by alpha, and
 * decoded if `linear`. The work joins the first and the last pass where it can, and otherwise takes
 * passes of its own. Give the first call's result to the second. */
int gpubox_average_begin(GpuboxPlan *plan, gboolean linear);
void gpubox_average_end(GpuboxPlan *plan, gboolean linear, int first);
