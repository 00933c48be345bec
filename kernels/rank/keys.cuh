/* Reading one channel of a tile as keys, for the rank kernels. */
#pragma once

#include "kernels/common/device.cuh"
#include "kernels/rank/rank.h"

/* `column` and `row` come from gpubox_axis_index(). */
GPUBOX_DEVICE uint32_t key_at(const GpuboxSource &source, int column, int row, int channel)
{
    if ((column | row) < 0)
        return source.type == GPUBOX_F32 ? gpubox_float_key(source.fill[channel])
                                         : (uint32_t)source.fill[channel];
    return gpubox_key_load(row_at(source, row), source.type, column * source.channels + channel);
}

GPUBOX_DEVICE uint32_t key_of_pixel(const GpuboxSource &source, int x, int y, int channel)
{
    return key_at(source, gpubox_axis_index(&source.x, x), gpubox_axis_index(&source.y, y),
                  channel);
}

/* A launch's task number `slot`, for large windows. */
struct RankTile {
    int channel, left, top, width, height;
    int x, y, pitch, rows; /* with its halo */
    GpuboxQuantizer *quantizer;

    __device__ __forceinline__ RankTile(const GpuboxRankArgs &a, int slot)
    {
        const int task = a.first_task + slot, tile = task / a.source.channels;
        channel = task % a.source.channels;
        left = tile % a.strips * a.tile_width;
        top = tile / a.strips * a.tile_height;
        width = min(a.tile_width, a.target.width - left);
        height = min(a.tile_height, a.target.height - top);
        x = a.target.x + left - a.rank.radius_x;
        y = a.target.y + top - a.rank.radius_y;
        pitch = width + 2 * a.rank.radius_x;
        rows = height + 2 * a.rank.radius_y;
        quantizer = (GpuboxQuantizer *)(a.scratch + slot * gpubox_rank_task_bytes(&a));
    }

    __device__ __forceinline__ uint32_t key_of_place(const GpuboxRankArgs &a, uint32_t place) const
    {
        return key_of_pixel(a.source, x + (int)(place & 0xffff), y + (int)(place >> 16), channel);
    }

    __device__ __forceinline__ uint2 *pairs(const GpuboxRankArgs &a, int array) const
    {
        return (uint2 *)(quantizer + 1) + (size_t)array * a.capacity;
    }

    /* They follow the sorted places, if the type has any. */
    __device__ __forceinline__ uint8_t *levels(const GpuboxRankArgs &a, int array) const
    {
        return (uint8_t *)((uint32_t *)pairs(a, array) +
                           (a.source.type == GPUBOX_U8 ? 0 : a.capacity));
    }
};

/* Finds which bits of a tile's keys decide their order. */
struct KeyBits {
    uint32_t first, varying = 0, unlike = 0;

    __device__ __forceinline__ void see(uint32_t key)
    {
        varying |= key ^ first;
        unlike |= key ^ key >> 8;
    }

    /* For the whole block. Its barriers also publish what the block wrote before. */
    __device__ __forceinline__ uint32_t deciding(int type)
    {
        __shared__ uint32_t all[2];
        if (threadIdx.x < 2)
            all[threadIdx.x] = 0;
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
            varying |= __shfl_xor_sync(ALL_LANES, varying, distance);
            unlike |= __shfl_xor_sync(ALL_LANES, unlike, distance);
        }
        __syncthreads();
        if (threadIdx.x % WARP == 0) {
            atomicOr(&all[0], varying);
            atomicOr(&all[1], unlike);
        }
        __syncthreads();
        varying = all[0];
        unlike = all[1];
        return gpubox_key_deciding(type, varying, unlike);
    }
};
