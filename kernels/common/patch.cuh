/* A block's load of a rectangle of pixels, such as a tile and its halo. */
#pragma once

#include "kernels/common/floats.cuh"

struct Patch {
    int x, y, width, height; /* at most 2^15 pixels in all */

    GPUBOX_DEVICE bool is_held(const GpuboxAxis &axis, int first, int count)
    {
        return first >= axis.origin && first + count <= min(axis.origin + axis.extent, axis.size);
    }

    /* Whether the source's buffer holds it in one piece, so that no edge matters. */
    __device__ __forceinline__ bool is_plain(const GpuboxSource &source) const
    {
        return is_held(source.x, x, width) && is_held(source.y, y, height);
    }

    /* Calls put(column, row, pixel) for each of its pixels, with the source's edges and weighting.
     */
    template <int CHANNELS, int THREADS, int AHEAD = 4, class Put>
    __device__ __forceinline__ void load(const GpuboxSource &source, Put put) const
    {
        if (!is_plain(source)) {
#pragma unroll 1
            for (int i = threadIdx.x; i < width * height; i += THREADS)
                put(i % width, i / width,
                    FloatPixel<CHANNELS>::load(source, x + i % width, y + i / width));
        } else if (source.type == GPUBOX_U8) {
            load_plain<CHANNELS, THREADS, AHEAD, GPUBOX_U8>(source, put);
        } else if (source.type == GPUBOX_U16) {
            load_plain<CHANNELS, THREADS, AHEAD, GPUBOX_U16>(source, put);
        } else {
            load_plain<CHANNELS, THREADS, AHEAD, GPUBOX_F32>(source, put);
        }
    }

  private:
    template <int CHANNELS, int THREADS, int AHEAD, int TYPE, class Put>
    __device__ __forceinline__ void load_plain(const GpuboxSource &source, Put put) const
    {
        using Pixel = FloatPixel<CHANNELS>;
        const uint8_t *corner = row_at(source, y - source.y.origin) +
                                ((uint32_t)(x - source.x.origin) * CHANNELS << TYPE);
        const uint32_t inverse = 0x7fffffffu / (uint32_t)max(width, 1) + 1;
        const int count = width * height;
        /* Each thread has AHEAD loads under way at once. */
        for (int first = threadIdx.x; first < count; first += AHEAD * THREADS) {
            Pixel pixels[AHEAD];
            int rows[AHEAD], columns[AHEAD];
#pragma unroll
            for (int k = 0; k < AHEAD; k++) {
                const int i = min(first + k * THREADS, count - 1);
                rows[k] = (int)__umulhi(2 * i, inverse);
                columns[k] = i - rows[k] * width;
                pixels[k] =
                    Pixel::read(corner + (uint64_t)(uint32_t)rows[k] * (uint32_t)source.stride,
                                TYPE, columns[k]);
            }
#pragma unroll
            for (int k = 0; k < AHEAD; k++) {
                pixels[k].template weigh<false>(source.weighting);
                if (first + k * THREADS < count)
                    put(columns[k], rows[k], pixels[k]);
            }
        }
    }
};
