/* Changing a plane's size, with a curve that widens as it shrinks so that nothing aliases. */
#pragma once

#include "plan/plan.h"

typedef enum {
    GPUBOX_RESIZE_AUTO, /* for the filter's parameter only */
    GPUBOX_RESIZE_LANCZOS,
    GPUBOX_RESIZE_MITCHELL,
    GPUBOX_RESIZE_CATROM,
    GPUBOX_RESIZE_TRIANGLE,
    GPUBOX_RESIZE_BOX,
    GPUBOX_RESIZE_NEAREST,
    GPUBOX_RESIZE_AREA,
    GPUBOX_RESIZE_HERMITE,
    GPUBOX_RESIZE_SPLINE,
    GPUBOX_RESIZE_GAUSSIAN,
    GPUBOX_RESIZE_LANCZOS2,
    GPUBOX_RESIZE_ROBIDOUX,
    GPUBOX_RESIZE_GENTLE, /* likewise */
} GpuboxResizeFilter;

/* Resizes the current plane to `size`. Overshoot is cut off after each direction, so their order
 * shows beside hard edges. */
void gpubox_resize_add(GpuboxPlan *plan, const int32_t size[GPUBOX_AXES], GpuboxResizeFilter filter,
                       gboolean across_first);

/* Repeats each pixel `factor` times in both directions, as far as `size` reaches. */
void gpubox_repeat_add(GpuboxPlan *plan, const int32_t size[GPUBOX_AXES], int32_t factor);
