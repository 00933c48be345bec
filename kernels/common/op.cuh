/* The kernel of an op that is written once for both back ends. A thread owns one item. Shared
 * memory holds the block's counters, in the ops that count. */
#pragma once

#include "kernels/common/device.cuh"
#include "kernels/common/op.h"

static_assert(GPUBOX_OP_COUNTERS == GPUBOX_OP_THREADS, "a thread owns a counter");

template <bool COUNTS, class Item>
GPUBOX_DEVICE void run_items(const GpuboxOpHead &head, Item run_item)
{
    __shared__ uint32_t local[GPUBOX_OP_COUNTERS];
    if (COUNTS) {
        local[threadIdx.x] = 0;
        __syncthreads();
    }
    const uint32_t item = (head.first_block + blockIdx.x) * GPUBOX_OP_THREADS + threadIdx.x;
    if (item < head.items)
        run_item(item, local);
    if (COUNTS) {
        __syncthreads();
        if (local[threadIdx.x])
            atomicAdd(head.counters + threadIdx.x, local[threadIdx.x]);
    }
}

#define GPUBOX_OP_KERNEL(name)                                                                     \
    GPUBOX_KERNEL(op_##name, GpuboxOpArgs_##name, GPUBOX_OP_THREADS, 4)                            \
    {                                                                                              \
        run_items<GPUBOX_OP_COUNTS_##name>(                                                        \
            a.head, [&](uint32_t item, uint32_t *local) { gpubox_op_##name(&a, item, local); });   \
    }
