/* The ops that find circles. */
#include "kernels/common/op.cuh"
#include "kernels/hough/circles.h"

GPUBOX_OP_KERNEL(centres)
GPUBOX_OP_KERNEL(search)
GPUBOX_OP_KERNEL(refit)
