/* The ops that find circles. */
#include "cpu/pass.h"
#include "kernels/hough/circles.h"

/* A thread owns the rows of cells that begin among its words, and so needs no atomics. It looks at
 * all edges that reach them. */
static void run_centres(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    const GpuboxCirclesArgs args = *(const GpuboxCirclesArgs *)head;
    const GpuboxMask *mask = &args.edges.mask;
    const int32_t top = (int32_t)gpubox_ceil_div(begin, 2L * mask->pitch);
    const int32_t bottom = (int32_t)gpubox_ceil_div(end, 2L * mask->pitch);
    const int32_t reach = args.max_radius + 2, stop = MIN(2 * bottom + reach, mask->height);
    for (int32_t y = MAX(2 * top - reach, 0); top < bottom && y < stop; y++) {
        for (int32_t word = 0; word < mask->pitch; word++)
            gpubox_centres_vote(&args, word, y, top, bottom - top, TRUE);
    }
}

const GpuboxCpuOp GPUBOX_PER_ISA(centres) = {run_centres};
GPUBOX_CPU_OP(search);
GPUBOX_CPU_OP(refit);
