/* Votes for lines. A block owns one angle, one part of its range of rho, and one slice of the
 * points. It counts in shared memory, where atomics are cheap, and then adds the cells that got
 * votes to the accumulator. */
#include "kernels/common/op.cuh"
#include "kernels/hough/vote.h"

template <bool JITTER>
GPUBOX_DEVICE void vote(const GpuboxVoteArgs &a)
{
    __shared__ uint32_t cells[GPUBOX_VOTE_CELLS];
    /* Neighbouring blocks read the same slice, which the caches then hold. */
    const uint32_t block = a.head.first_block + blockIdx.x;
    const uint32_t rows = (uint32_t)a.head.items, row = block % rows;
    const uint32_t part = block / rows % a.parts, slice = block / rows / a.parts;
    const GpuboxAngle angle = a.angles[row];
    const int32_t skipped = (int32_t)part * GPUBOX_VOTE_CELLS;
    if (skipped >= angle.count)
        return;
    const int32_t first = angle.first + skipped;
    const uint32_t count = min(angle.count - skipped, (int32_t)GPUBOX_VOTE_CELLS);
    for (uint32_t i = threadIdx.x; i < count; i += GPUBOX_VOTE_THREADS)
        cells[i] = 0;
    __syncthreads();

    const auto cast = [&](uint32_t point) {
        const uint32_t cell =
            gpubox_vote_cell(point, a.shift, JITTER, angle.cosine, angle.sine) - first;
        if (cell < count)
            atomicAdd(cells + cell, 1u);
    };
    const uint32_t quads = a.point_count / 4, mine = slice * GPUBOX_VOTE_THREADS + threadIdx.x;
#pragma unroll 2
    for (uint32_t i = mine; i < quads; i += a.slices * GPUBOX_VOTE_THREADS) {
        const uint4 points = __ldg((const uint4 *)a.points + i);
        cast(points.x), cast(points.y), cast(points.z), cast(points.w);
    }
    if (mine < a.point_count % 4)
        cast(a.points[4 * quads + mine]);
    __syncthreads();

    uint32_t *total = a.votes.cells + ((int32_t)row * a.votes.width + a.origin + first);
    for (uint32_t i = threadIdx.x; i < count; i += GPUBOX_VOTE_THREADS) {
        if (cells[i])
            atomicAdd(total + i, cells[i]);
    }
}

GPUBOX_KERNEL(vote_exact, GpuboxVoteArgs, GPUBOX_VOTE_THREADS, 2)
{
    vote<false>(a);
}

GPUBOX_KERNEL(vote_jittered, GpuboxVoteArgs, GPUBOX_VOTE_THREADS, 2)
{
    vote<true>(a);
}

GPUBOX_OP_KERNEL(compact)
GPUBOX_OP_KERNEL(peaks)
GPUBOX_OP_KERNEL(show)
