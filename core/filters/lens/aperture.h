/* The mean over a lens's aperture. */
#pragma once

#include "filters/point/light.h"
#include "kernels/lens/aperture.h"

typedef struct {
    double radius;   /* to the rim, or to the corners */
    int32_t blades;  /* fewer than 3 make a disc */
    double rotation; /* clockwise, in radians, from a corner at the top */
} GpuboxApertureShape;

/* The sweeps for a radius up to GPUBOX_APERTURE_MAX_REACH. The plan keeps the taps. */
GpuboxAperture gpubox_aperture_design(GpuboxPlan *plan, const GpuboxApertureShape *shape);

/* Averages the current plane. `pass` brings the fill pixel, and `edge` is a GPUBOX_EDGE_ value. */
void gpubox_aperture_add(GpuboxPlan *plan, GpuboxPass pass, const GpuboxAperture *aperture,
                         int32_t edge);
