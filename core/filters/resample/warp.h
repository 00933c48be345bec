/* Turning and warping a picture, and the parameters that go with that. */
#pragma once

#include "filters/point/light.h"
#include "filters/resample/matrix.h"

extern const GpuboxParam gpubox_param_warp_filter, gpubox_param_background, gpubox_param_warp_edge;

/* Makes a picture of `size` from the current plane. `matrix` takes its places to the source's, with
 * (0, 0) at the corner of each. The step has those three parameters and `light`. With
 * `stays_inside`, nothing of the background shows. */
gboolean gpubox_warp_add(GpuboxPlan *plan, const GpuboxStep *step, GpuboxMatrix matrix,
                         const int32_t size[GPUBOX_AXES], gboolean stays_inside, GError **error);

/* Warps the current plane by the GpuboxMap in plane `found`, which hardly shrinks it. `fill` is the
 * pixel that lies outside, or NULL for the nearest one. */
void gpubox_warp_add_found(GpuboxPlan *plan, int found, const float *fill);
