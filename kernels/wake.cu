/* Does nothing. It goes before the first kernel that is timed: see start_clock() in launch.c. */
#include "device.cuh"

GPUBOX_KERNEL(wake, int, 1, 1)
{
    (void)a;
}
