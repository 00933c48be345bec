/* The streak of a motion blur.
 *
 * A block owns a tile of 32x32 pixels, four to a thread. Shared memory holds, as weighted floats,
 * the pixels that one piece of the streak reads for that tile. A tap then costs one load from there
 * and two operations a channel. */
#include "kernels/blur/streak.h"
#include "kernels/common/floats.cuh"

namespace
{

constexpr int SIDE = GPUBOX_STREAK_SIDE, THREADS = GPUBOX_STREAK_THREADS;
constexpr int WARPS = THREADS / WARP, OWN = SIDE / WARPS;
constexpr int PITCH = SIDE + GPUBOX_STREAK_PIECE - 1;

template <int CHANNELS>
GPUBOX_DEVICE void streak(const GpuboxStreakArgs &a)
{
    using Pixel = FloatPixel<CHANNELS>;
    __shared__ Pixel tile[PITCH * PITCH];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int left = (int)(blockIdx.x % a.strips) * SIDE, top = (int)(blockIdx.x / a.strips) * SIDE;
    const int x = a.target.x + left, y = a.target.y + top;

    Pixel anchors[OWN], sums[OWN] = {};
#pragma unroll
    for (int i = 0; i < OWN; i++)
        anchors[i] = Pixel::load(a.source, x + lane + a.streak.anchor.dx,
                                 y + warp + i * WARPS + a.streak.anchor.dy);

    for (int p = 0; p < a.streak.piece_count; p++) {
        const GpuboxStreakPiece piece = a.streak.pieces[p];
        __syncthreads();
        for (int i = threadIdx.x; i < (SIDE + piece.height - 1) * PITCH; i += THREADS) {
            if (i % PITCH < SIDE + piece.width - 1)
                tile[i] =
                    Pixel::load(a.source, x + piece.left + i % PITCH, y + piece.top + i / PITCH);
        }
        __syncthreads();

        const int own = (warp - piece.top) * PITCH + lane - piece.left;
#pragma unroll 2
        for (int t = piece.begin; t < piece.end; t++) {
            const GpuboxTap tap = a.streak.taps[t];
            const Pixel *at = &tile[own + tap.dy * PITCH + tap.dx];
#pragma unroll
            for (int i = 0; i < OWN; i++) {
                const Pixel pixel = at[i * WARPS * PITCH];
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[i].v[c] = fmaf(tap.weight, pixel.v[c] - anchors[i].v[c], sums[i].v[c]);
            }
        }
    }

#pragma unroll
    for (int i = 0; i < OWN; i++) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            anchors[i].v[c] += sums[i].v[c];
        anchors[i].store(a.target, left + lane, top + warp + i * WARPS);
    }
}

} // namespace

KERNELS_BY_CHANNELS(streak, GpuboxStreakArgs, GPUBOX_STREAK_THREADS, 3)
