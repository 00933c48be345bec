/* Rotation. A thread owns a pixel, and a block a patch that is compact enough for the L1 cache to
 * hold its source at any angle. */
#include "device.cuh"
#include "rotate.h"

GPUBOX_KERNEL(rotate, GpuboxRotateArgs, GPUBOX_ROTATE_WIDTH *GPUBOX_ROTATE_HEIGHT, 2)
{
    const int x =
        (int)(blockIdx.x % a.strips * GPUBOX_ROTATE_WIDTH + threadIdx.x % GPUBOX_ROTATE_WIDTH);
    const int y =
        (int)(blockIdx.x / a.strips * GPUBOX_ROTATE_HEIGHT + threadIdx.x / GPUBOX_ROTATE_WIDTH);
    if (x < a.target.width && y < a.target.height)
        gpubox_rotate_pixel(&a.source, a.source.type, &a.target, *a.turn, a.limit, x, y);
}
