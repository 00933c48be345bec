/* Makes a .cu file valid host C++, and registers its kernels with the stand-in driver. */
#pragma once

#include "collectives.h"
#include "grid.h"
#include "intrinsics.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */
#define __host__
#define __device__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
/* NOLINTEND(bugprone-reserved-identifier) */

#ifndef STANDIN_MODULE
#define STANDIN_MODULE ""
#endif

constexpr int warpSize = standin::WARP_SIZE;

/* Two steps, so that a name which is itself a macro is expanded first. */
#define GPUBOX_KERNEL(name, Args, max_threads, min_blocks)                                         \
    STANDIN_KERNEL(name, Args, max_threads, min_blocks)

#define STANDIN_KERNEL(name, Args, max_threads, min_blocks)                                        \
    static_assert(sizeof(Args) <= 4096, "a kernel's arguments are limited to 4 KB");               \
    static void standin_body_##name(const Args &a);                                                \
    static const standin::Kernel standin_kernel_##name(                                            \
        STANDIN_MODULE, #name,                                                                     \
        [](const void *a) { standin_body_##name(*static_cast<const Args *>(a)); }, sizeof(Args),   \
        max_threads, min_blocks);                                                                  \
    static void standin_body_##name([[maybe_unused]] const Args &a)
