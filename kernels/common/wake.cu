/* Does nothing. It goes before the first kernel that is timed: see core/cuda/launch.c. */
#include "kernels/common/device.cuh"

GPUBOX_KERNEL(wake, int, 1, 1)
{
    (void)a;
}
