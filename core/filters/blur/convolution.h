/* The passes of a correlation with a grid of weights, by the quickest way that the grid allows. */
#pragma once

#include "filters/common/kernel.h"
#include "filters/point/light.h"

typedef struct {
    double bias; /* in the plane's units */
    /* Otherwise alpha is summed like the colours, which are then divided by it. */
    gboolean keeps_alpha;
} GpuboxConvolution;

/* Makes weights of a grid as it was typed, and returns their sum. Cells that are no part of it
 * become 0. It is normalized only if its sum is not 0. */
double gpubox_grid_prepare(GpuboxKernelGrid *grid, gboolean normalizes, double gain);

/* Whether the weights sum to 1, and none is negative. */
gboolean gpubox_grid_is_mean(const GpuboxKernelGrid *grid);

/* Adds the passes, with the step's edge. The result saturates as the picture's type does. */
gboolean gpubox_convolution_add(GpuboxPlan *plan, const GpuboxStep *step,
                                const GpuboxKernelGrid *grid, GpuboxConvolution how,
                                GError **error);

/* The mean of a rectangle, whose sides may be even. */
gboolean gpubox_window_mean_add(GpuboxPlan *plan, const GpuboxStep *step,
                                const int32_t sides[GPUBOX_AXES], GError **error);
