/* Point: one pixel to one pixel.
 *
 * In order: divide colour by alpha; apply the curve; add the offset; saturate; multiply colour by
 * alpha. Alpha passes unchanged. The source and the target have no weighting of their own. */
#pragma once

#include "kernels/common/curve.h"

enum { GPUBOX_CURVE_NONE, GPUBOX_CURVE_DECODE, GPUBOX_CURVE_ENCODE };

typedef struct {
    int32_t colours;
    GpuboxWeighting unweigh, weigh;
    int32_t curve;
    float black, span; /* the curve sees (value - black) / span; for ink the span is negative */
    float offset;
    float limit; /* saturate to 0..limit, unless 0 */
} GpuboxPoint;

GPUBOX_INLINE float gpubox_point_curve(const GpuboxPoint *point, int32_t curve, float value)
{
    const float unit = (value - point->black) / point->span;
    return fmaf(curve == GPUBOX_CURVE_DECODE ? gpubox_srgb_decode(unit) : gpubox_srgb_encode(unit),
                point->span, point->black);
}

enum { GPUBOX_POINT_THREADS = 128, GPUBOX_POINT_ROWS = 4 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxPoint point;
    int32_t strips;
} GpuboxPointArgs;
