/* The passes round the filtering in `denoise`. A thread owns a pixel, and a block a piece of a row.
 * Nothing is shared: together they are a few percent of the filter's time. */
#include "kernels/common/device.cuh"
#include "kernels/denoise/pyramid.h"

#define KERNEL(name)                                                                               \
    GPUBOX_KERNEL(name, GpuboxPyramidArgs, GPUBOX_PYRAMID_THREADS, 4)                              \
    {                                                                                              \
        const unsigned strips = (a.target.width - 1) / GPUBOX_PYRAMID_THREADS + 1;                 \
        const int x = blockIdx.x % strips * GPUBOX_PYRAMID_THREADS + threadIdx.x,                  \
                  y = blockIdx.x / strips;                                                         \
        if (x < a.target.width)                                                                    \
            gpubox_pyramid_##name(&a, a.target.x + x, a.target.y + y,                              \
                                  gpubox_pyramid_target(&a.target, x, y));                         \
    }

GPUBOX_PYRAMID_STEPS(KERNEL)
