/* The launches of the passes that find edges, and that show or use what was found. */
#pragma once

#include "cuda/launch.h"

GpuboxLaunchFunc gpubox_launch_sobel, gpubox_launch_ridge, gpubox_launch_paint,
    gpubox_launch_rotate;
