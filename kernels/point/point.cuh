/* A point pass on a pixel in registers, for kernels that do it as they load or store. */
#pragma once

#include "kernels/common/floats.cuh"
#include "kernels/point/point.h"

/* Only the weighting and the curve. */
template <int CURVE, int CHANNELS>
GPUBOX_DEVICE void apply_point(FloatPixel<CHANNELS> &pixel, const GpuboxPoint &point)
{
    pixel.template weigh<true>(point.unweigh);
    if (point.curve == CURVE) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            if (c < CHANNELS - 1 || point.colours == CHANNELS)
                pixel.v[c] = gpubox_point_curve(&point, CURVE, pixel.v[c]);
        }
    }
    pixel.template weigh<false>(point.weigh);
}
