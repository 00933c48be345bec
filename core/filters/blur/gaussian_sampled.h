/* The passes of a Gaussian blur, for the filters that are built on one. */
#pragma once

#include "filters/blur/fir.h"

enum { GPUBOX_MAX_SIGMA = 2500 };

typedef enum {
    GPUBOX_BLUR_FULL,   /* within 5e-5 of the range */
    GPUBOX_BLUR_VOLUME, /* the same, when a third axis adds its error */
    GPUBOX_BLUR_8_BIT,  /* within half a level at 8 bits, with fewer taps */
} GpuboxBlurAccuracy;

/* Whether such a blur would change anything. */
gboolean gpubox_blur_has_effect(const double sigma[GPUBOX_AXES], GpuboxBlurAccuracy accuracy);

/* Blurs the current plane, with the step's edge. Belongs between gpubox_average_begin() and _end().
 */
void gpubox_blur_add(GpuboxPlan *plan, const GpuboxStep *step, const double sigma[GPUBOX_AXES],
                     GpuboxBlurAccuracy accuracy);
