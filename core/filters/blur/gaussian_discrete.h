/* The passes of ITK's discrete Gaussian. */
#pragma once

#include "filters/blur/fir.h"

enum { GPUBOX_MAX_DISCRETE_RADIUS = 4000 };

/* Where the kernel ends: see bessel.h. */
typedef struct {
    double max_error;
    int32_t max_radius;
} GpuboxDiscrete;

/* Blurs the current plane along x, y and z, with the step's edge and with colour weighted by alpha.
 */
void gpubox_discrete_add(GpuboxPlan *plan, const GpuboxStep *step,
                         const double sigma[GPUBOX_STACK_AXES], GpuboxDiscrete discrete,
                         gboolean linear);
