/* The ops that make a mask of edges. */
#include "cpu/pass.h"
#include "kernels/edges/hysteresis.h"

GPUBOX_CPU_OP(lit_pixels);
GPUBOX_CPU_OP(outline);
GPUBOX_CPU_OP(strengths);
GPUBOX_CPU_OP(classify);
GPUBOX_CPU_OP(seed);
GPUBOX_CPU_OP(link);
GPUBOX_CPU_OP(resolve);
