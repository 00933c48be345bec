/* What every kernel file starts with. The tests' stand-in driver compiles the same files as host
 * C++, and brings its own GPUBOX_KERNEL and intrinsics. */
#pragma once

#include "kernels/common/pixel.h"

/* Before Volta, a kernel copies its arguments if it takes their address. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define GPUBOX_IN_PLACE __grid_constant__
#else
#define GPUBOX_IN_PLACE
#endif

#ifndef GPUBOX_KERNEL
#define GPUBOX_KERNEL(name, Args, max_threads, min_blocks)                                         \
    extern "C" __global__ void __launch_bounds__(max_threads, min_blocks)                          \
        name(const GPUBOX_IN_PLACE Args a)
#endif

#define GPUBOX_DEVICE static __device__ __forceinline__

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

/* 2^23 as a float. Integers pass through its mantissa, since conversion instructions are slow. */
constexpr uint32_t MAGIC_BITS = 0x4b000000u;
constexpr float MAGIC = 8388608.0f;

/* A launch covers several slices with the grid's second dimension. */
template <class Plane>
GPUBOX_DEVICE auto pixels_of(const Plane &plane)
{
    return plane.pixels + (uint64_t)blockIdx.y * (uint32_t)plane.slice_stride;
}

/* The back end keeps strides below 4 GiB, which saves a 64-bit multiplication. */
template <class Plane>
GPUBOX_DEVICE auto row_at(const Plane &plane, int row)
{
    return pixels_of(plane) + (uint64_t)(uint32_t)row * (uint32_t)plane.stride;
}

GPUBOX_DEVICE bool is_aligned(const void *pointer, unsigned bytes)
{
    return ((uintptr_t)pointer & (bytes - 1)) == 0;
}

GPUBOX_DEVICE bool has_fill(const GpuboxSource &source)
{
    return source.x.edge == GPUBOX_EDGE_FILL || source.y.edge == GPUBOX_EDGE_FILL;
}

/* Starts a load that is still some way off on its trip to the L2 cache. Costs no register. */
GPUBOX_DEVICE void prefetch([[maybe_unused]] const void *address)
{
#ifdef __CUDACC__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

/* What is read for the LAST time is the first to leave the caches, which keeps the rows of a
 * sliding window there. */
template <bool LAST, class Word>
GPUBOX_DEVICE Word fetch(const Word *from)
{
    return LAST ? __ldcs(from) : __ldg(from);
}

/* Declares name_1 to name_5, which call name<CHANNELS>(a). */
#define KERNEL_FOR_CHANNELS(name, channels, Args, threads, min_blocks)                             \
    GPUBOX_KERNEL(name##_##channels, Args, threads, min_blocks)                                    \
    {                                                                                              \
        name<channels>(a);                                                                         \
    }

#define KERNELS_BY_CHANNELS(name, ...)                                                             \
    KERNEL_FOR_CHANNELS(name, 1, __VA_ARGS__)                                                      \
    KERNEL_FOR_CHANNELS(name, 2, __VA_ARGS__)                                                      \
    KERNEL_FOR_CHANNELS(name, 3, __VA_ARGS__)                                                      \
    KERNEL_FOR_CHANNELS(name, 4, __VA_ARGS__)                                                      \
    KERNEL_FOR_CHANNELS(name, 5, __VA_ARGS__)
