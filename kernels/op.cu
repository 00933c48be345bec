/* The ops that are written once for both back ends. A thread owns one item. Shared memory holds the
 * block's counters, in the ops that count. */
#include "device.cuh"
#include "op_circles.h"
#include "op_edges.h"
#include "op_hough.h"

static_assert(GPUBOX_TALLY == GPUBOX_OP_THREADS, "a thread owns a counter");

template <GpuboxOp OP, class Item>
GPUBOX_DEVICE void run_items(const GpuboxOpHead &head, Item run_item)
{
    constexpr bool COUNTS = OP == GPUBOX_OP_LEVELS || OP == GPUBOX_OP_HISTOGRAM;
    __shared__ uint32_t local[GPUBOX_TALLY];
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
            atomicAdd(head.tally + threadIdx.x, local[threadIdx.x]);
    }
}

#define X(NAME, name, Args, grain)                                                                 \
    GPUBOX_KERNEL(op_##name, Args, GPUBOX_OP_THREADS, 4)                                           \
    {                                                                                              \
        run_items<GPUBOX_OP_##NAME>(                                                               \
            a.head, [&](uint32_t item, uint32_t *local) { gpubox_op_##name(&a, item, local); });   \
    }
GPUBOX_OPS(X)
