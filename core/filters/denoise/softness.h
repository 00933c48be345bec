/* The analysis behind deconvolve: it measures the blur and the noise. */
#pragma once

#include "kernels/denoise/lucy.h"
#include "plan/plan.h"

/* No measured blur is wider. */
#define GPUBOX_MOST_MEASURED_SIGMA 2.4

typedef struct {
    double sigma; /* NaN to measure it */
    double sigma_z, damping;
} GpuboxLucyRequest;

/* The radius of the weights for a blur. */
int32_t gpubox_lucy_radius(double sigma);

/* Measures the current plane, and returns the plane that holds its GpuboxLucyTuning. */
int gpubox_softness_add(GpuboxPlan *plan, GpuboxLucyRequest request);
