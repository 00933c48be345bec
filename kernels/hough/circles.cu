/* The ops that find circles. */
#include "kernels/common/op.cuh"
#include "kernels/hough/circles.h"

GPUBOX_OP_KERNEL(centres)

#define SPREAD_KERNEL(name)                                                                        \
    GPUBOX_KERNEL(op_##name, GpuboxCirclesArgs, GPUBOX_OP_THREADS, 4)                              \
    {                                                                                              \
        const uint32_t thread =                                                                    \
            (a.head.first_block + blockIdx.x) * GPUBOX_OP_THREADS + threadIdx.x;                   \
        if (thread % (1u << a.spread) == 0 && thread >> a.spread < a.head.items)                   \
            gpubox_op_##name(&a, thread >> a.spread, nullptr);                                     \
    }

SPREAD_KERNEL(search)
SPREAD_KERNEL(refit)
