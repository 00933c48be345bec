/* The size of a filter's result, and its limit. */
#pragma once

#include "plan/plan.h"

/* A GpuboxCheckFunc for a geometry that leaves some pixels. */
gboolean gpubox_size_check_text(const char *text, GError **error);

/* Turns the whole numbers in `wanted` into a size of at least 1 by 1, unless they pass the limit on
 * what a filter may make. `name` is the filter's. */
gboolean gpubox_size_accept(const GpuboxPlan *plan, const char *name,
                            const double wanted[GPUBOX_AXES], int32_t size[GPUBOX_AXES],
                            GError **error);

/* The same for what the geometry in `text` makes of the size `from`. */
gboolean gpubox_size_from_text(const GpuboxPlan *plan, const char *name, const char *text,
                               const int32_t from[GPUBOX_AXES], int32_t size[GPUBOX_AXES],
                               GError **error);
