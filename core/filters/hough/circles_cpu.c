/* The ops that find circles. */
#include "cpu/pass.h"
#include "kernels/hough/circles.h"

GPUBOX_CPU_OP(centres);
GPUBOX_CPU_OP(search);
GPUBOX_CPU_OP(refit);
