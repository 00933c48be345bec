/* One whole pixel as floats, for kernels whose arithmetic crosses channels. */
#pragma once

#include "kernels/common/device.cuh"

template <int CHANNELS>
struct alignas(CHANNELS == 4 ? 16 : 4) FloatPixel {
    float v[CHANNELS];

    template <bool INVERSE>
    __device__ __forceinline__ void weigh(GpuboxWeighting weighting)
    {
        if (weighting.opaque == 0.0f)
            return;
        const float factor = INVERSE ? gpubox_inverse_weight(v[CHANNELS - 1], weighting)
                                     : gpubox_weight(v[CHANNELS - 1], weighting);
#pragma unroll
        for (int c = 0; c < CHANNELS - 1; c++)
            v[c] *= factor;
    }

    /* Through the source's edges, with its weighting. */
    GPUBOX_DEVICE FloatPixel load(const GpuboxSource &source, int x, int y)
    {
        const int column = gpubox_axis_index(&source.x, x), row = gpubox_axis_index(&source.y, y);
        FloatPixel pixel;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.v[c] = (column | row) < 0 ? source.fill[c]
                                            : gpubox_sample_load(row_at(source, row), source.type,
                                                                 column * CHANNELS + c);
        pixel.template weigh<false>(source.weighting);
        return pixel;
    }

    /* At (x, y) from the target's corner if that is inside it, with its weighting. */
    __device__ __forceinline__ void store(const GpuboxTarget &target, int x, int y)
    {
        if (x >= target.width || y >= target.height)
            return;
        weigh<true>(target.weighting);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            gpubox_sample_store(row_at(target, y), target.type, x * CHANNELS + c, v[c]);
    }
};
