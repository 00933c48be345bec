/* What a filter may know about the pixels while it adds its passes.
 *
 * A job is first planned with the answers that are safe for any picture. If a filter has asked one
 * of these questions, each run looks at the input on the host, and plans again if the answer is
 * another. Unlike an analysis, this keeps no plane whole, so the picture is still tiled. The
 * answers must not change the output's format. */
#pragma once

#include "plan/plan.h"

/* The range that the data fills: a sixteenth of gpubox_plan_range() for 12 bits in a 16-bit
 * picture, and all of it for any picture with 8-bit levels. */
float gpubox_plan_data_range(GpuboxPlan *plan);

/* The value of white in that data. It differs only for a narrow band of values far from 0. */
float gpubox_plan_data_white(GpuboxPlan *plan);

/* A parameter in levels, as a difference between samples. A given value is in levels of the whole
 * range. One that is left out is the default in levels of the data's range, so the parameter must
 * be `automatic`. */
double gpubox_step_levels(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxParam *param);

/* For a filter whose result fills the whole range, whatever its input did. */
void gpubox_plan_repaint(GpuboxPlan *plan);

/* Whether no pixel of the current plane is wholly transparent. FALSE if that is not known, so the
 * answer may save work but must not change the result. */
gboolean gpubox_plan_is_all_visible(GpuboxPlan *plan);

/* Whether the current plane is in black and white alone. */
gboolean gpubox_plan_has_two_levels(GpuboxPlan *plan);
/* For a filter that has just made it so. This repaints too. */
void gpubox_plan_mark_two_levels(GpuboxPlan *plan);
