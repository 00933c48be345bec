/* The ops that make a mask of edges. */
#include "kernels/common/op.cuh"
#include "kernels/edges/hysteresis.h"

GPUBOX_OP_KERNEL(lit_pixels)
GPUBOX_OP_KERNEL(outline)
GPUBOX_OP_KERNEL(strengths)
GPUBOX_OP_KERNEL(classify)
GPUBOX_OP_KERNEL(seed)
GPUBOX_OP_KERNEL(link)
GPUBOX_OP_KERNEL(resolve)
