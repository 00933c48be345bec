/* The passes that paint what an analysis found. */
#pragma once

#include "kernels/edges/paint.h"
#include "plan/plan.h"

/* `alpha`, for filters whose result is a picture of edges. */
extern const GpuboxParam gpubox_param_edges_alpha;
gboolean gpubox_paint_keeps_alpha(const GpuboxPlan *plan, const GpuboxStep *step);

/* Paints white on black, until the caller changes that. */
GpuboxPaint gpubox_paint_new(const GpuboxPlan *plan, int32_t data, int32_t base);
/* Paints plane `data`, at the current picture's size, and makes that the current picture. */
GpuboxPlane *gpubox_paint_add(GpuboxPlan *plan, int data, GpuboxPaint paint);

/* Paints a mask white on black, opaque or with the current picture's alpha. */
void gpubox_paint_add_mask(GpuboxPlan *plan, int data, gboolean keeps_alpha);
/* Whether the current picture is such a mask. */
gboolean gpubox_paint_is_mask(const GpuboxPlan *plan);
/* Paints a mask black on white, with the current picture's alpha. */
void gpubox_paint_add_ink(GpuboxPlan *plan, int data);
