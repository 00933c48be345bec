/* The point pass's arithmetic, for passes that do it as they load or store. */
#pragma once

#include "cpu/rows.h"
#include "kernels/point/point.h"

GPUBOX_INLINE void point_apply_curve(GpuboxPoint point, int32_t curve, float *restrict row,
                                     int samples)
{
    for (int i = 0; i < samples; i++)
        row[i] = gpubox_point_curve(&point, curve, row[i]);
}

/* Treats every sample as a colour. */
static inline void point_apply(const GpuboxPoint *point, float *row, int samples)
{
    if (point->curve == GPUBOX_CURVE_DECODE)
        point_apply_curve(*point, GPUBOX_CURVE_DECODE, row, samples);
    else if (point->curve == GPUBOX_CURVE_ENCODE)
        point_apply_curve(*point, GPUBOX_CURVE_ENCODE, row, samples);
    for (int i = 0; point->offset != 0.0f && i < samples; i += LANES)
        floats_store(row + i, floats_load(row + i) + point->offset);
    for (int i = 0; point->limit != 0.0f && i < samples; i += LANES)
        floats_store(row + i, floats_saturate(floats_load(row + i), point->limit));
}
