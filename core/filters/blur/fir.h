/* Short convolutions, and the interpolation that undoes their decimation. */
#pragma once

#include "filters/point/light.h"
#include "kernels/blur/upsample.h"

/* Adds a convolution, with a GPUBOX_EDGE_ value for each axis. Without a fill, weighting or
 * decimation, the plane may also have 6, 8 or 12 channels. */
GpuboxPlane *gpubox_fir_add(GpuboxPlan *plan, const GpuboxStep *step,
                            const GpuboxFir fir[GPUBOX_AXES], const int32_t edge[GPUBOX_AXES]);

/* As gpubox_compare_add(), to sharpen. A blur that is one convolution does it in the same pass. */
void gpubox_sharpen_add(GpuboxPlan *plan, int original, GpuboxCompare compare);

/* A convolution with the weights half[|i|], of any scale, for i from -radius to radius. */
GpuboxFir gpubox_fir_symmetric(const double *half, int32_t radius);

/* Turns `count` weights of any scale into the count - 1 weights of differences about `centre`. */
void gpubox_weights_by_parts(const double *weights, int count, int centre, float *by_parts);

/* One axis of the way to a plane with a `step`th of the pixels, and back, both through
 * GPUBOX_FIR_LOBES * step weights. Updates `size` to the coarse plane's. That has a margin out to
 * where a clamped or filled picture no longer changes, and `beyond` coarse pixels more for one that
 * repeats, so it can always be clamped. */
void gpubox_level_design(int32_t step, const double *weights, double beyond, int32_t *size,
                         GpuboxFir *down, GpuboxUpsample *up);

/* Adds an interpolation, and returns its target, whose size is yet to be set. */
GpuboxPlane *gpubox_upsample_add(GpuboxPlan *plan, const GpuboxUpsample up[GPUBOX_AXES]);
