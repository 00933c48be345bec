/* The passes of a zoom or spin blur. */
#pragma once

#include "filters/point/light.h"

/* The pixel at p from the centre becomes the mean of those at p * exp(t * (growth + i * turn)), for
 * t from `start` to `start` + 1. */
typedef struct {
    double centre[GPUBOX_AXES]; /* pixels' centres are whole numbers */
    double growth, turn, start;
} GpuboxSweep;

/* Blurs the current plane, with the step's edge and light, and with colour weighted by alpha. Fails
 * if a pixel's path would be too long. */
gboolean gpubox_radial_add(GpuboxPlan *plan, const GpuboxStep *step, GpuboxSweep sweep,
                           GError **error);
