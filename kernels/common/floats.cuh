/* One whole pixel as floats, for kernels whose arithmetic crosses channels. */
#pragma once

#include "kernels/common/finish.h"
#include "kernels/common/quad.cuh"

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

    __device__ __forceinline__ void finish(GpuboxFinish how, int target_type)
    {
        if (how.weighting.opaque != 0.0f) {
            v[CHANNELS - 1] = gpubox_at_least_zero(v[CHANNELS - 1]);
            weigh<true>(how.weighting);
            v[CHANNELS - 1] = gpubox_at_most(v[CHANNELS - 1], how.weighting.opaque);
        }
        const float limit = gpubox_limit_before_store(how.limit, target_type);
#pragma unroll
        for (int c = 0; c < CHANNELS && limit != 0.0f; c++)
            v[c] = gpubox_saturate(v[c], limit);
    }

    /* Four channels are one access, at every depth. */
    GPUBOX_DEVICE FloatPixel read(const uint8_t *row, int type, int column)
    {
        if constexpr (CHANNELS == 4) {
            if (type == GPUBOX_U8) {
                const uint32_t word = __ldg((const uint32_t *)row + column);
                return {{unpack(word, 0x7440), unpack(word, 0x7441), unpack(word, 0x7442),
                         unpack(word, 0x7443)}};
            }
            if (type == GPUBOX_U16) {
                const uint2 words = __ldg((const uint2 *)row + column);
                return {{unpack(words.x, 0x7410), unpack(words.x, 0x7432), unpack(words.y, 0x7410),
                         unpack(words.y, 0x7432)}};
            }
            const float4 values = __ldg((const float4 *)row + column);
            return {{values.x, values.y, values.z, values.w}};
        } else {
            FloatPixel pixel;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                pixel.v[c] = gpubox_sample_load(row, type, column * CHANNELS + c);
            return pixel;
        }
    }

    /* At places from gpubox_axis_index(), as it is stored. */
    GPUBOX_DEVICE FloatPixel fetch(const GpuboxSource &source, int column, int row)
    {
        FloatPixel pixel = read(row_at(source, max(row, 0)), source.type, max(column, 0));
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.v[c] = (column | row) < 0 ? source.fill[c] : pixel.v[c];
        return pixel;
    }

    /* The same, with the source's weighting. */
    GPUBOX_DEVICE FloatPixel load_at(const GpuboxSource &source, int column, int row)
    {
        FloatPixel pixel = fetch(source, column, row);
        pixel.template weigh<false>(source.weighting);
        return pixel;
    }

    /* Through the source's edges, with its weighting. */
    GPUBOX_DEVICE FloatPixel load(const GpuboxSource &source, int x, int y)
    {
        return load_at(source, gpubox_axis_index(&source.x, x), gpubox_axis_index(&source.y, y));
    }

    /* At (x, y) from the target's corner if that is inside it, with its weighting. */
    __device__ __forceinline__ void store(const GpuboxTarget &target, int x, int y)
    {
        if (x >= target.width || y >= target.height)
            return;
        weigh<true>(target.weighting);
        if constexpr (CHANNELS == 4) {
            uint8_t *row = row_at(target, y);
            if (target.type == GPUBOX_U8)
                ((uint32_t *)row)[x] =
                    __byte_perm(pack(v[0], v[1], GPUBOX_U8), pack(v[2], v[3], GPUBOX_U8), 0x6420);
            else if (target.type == GPUBOX_U16)
                ((uint2 *)row)[x] =
                    make_uint2(pack(v[0], v[1], GPUBOX_U16), pack(v[2], v[3], GPUBOX_U16));
            else
                ((float4 *)row)[x] = make_float4(gpubox_canonical(v[0]), gpubox_canonical(v[1]),
                                                 gpubox_canonical(v[2]), gpubox_canonical(v[3]));
        } else {
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                gpubox_sample_store(row_at(target, y), target.type, x * CHANNELS + c, v[c]);
        }
    }
};
