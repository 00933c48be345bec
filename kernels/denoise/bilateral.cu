/* The bilateral filter, by brute force.
 *
 * A block owns a tile of 32x24 pixels, three to a thread. Shared memory holds, as floats, the
 * neighbours that one piece of the disc needs; up to radius 10 that is the whole disc. The time
 * goes into arithmetic: about twenty instructions for each neighbour. */
#include "kernels/common/floats.cuh"
#include "kernels/denoise/bilateral.h"

namespace
{

constexpr int WIDTH = GPUBOX_BILATERAL_WIDTH, HEIGHT = GPUBOX_BILATERAL_HEIGHT;
constexpr int PIECE = GPUBOX_BILATERAL_PIECE, THREADS = GPUBOX_BILATERAL_THREADS;
constexpr int WARPS = THREADS / WARP, OWN = HEIGHT / WARPS;
constexpr int PITCH = WIDTH + PIECE - 1;

template <int CHANNELS>
struct Mean {
    FloatPixel<CHANNELS> centre, sums;
    float total;

    __device__ __forceinline__ void add(const FloatPixel<CHANNELS> &neighbour, float far,
                                        float tone)
    {
        float d[CHANNELS], unlike = 0;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            d[c] = neighbour.v[c] - centre.v[c];
            unlike = c == 0 ? d[c] * d[c] : fmaf(d[c], d[c], unlike);
        }
        const float weight = gpubox_exp2(fmaf(unlike, tone, far));
        total += weight;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums.v[c] = fmaf(weight, d[c], sums.v[c]);
    }
};

/* Three channels are padded to four, which makes a neighbour one load. */
template <int CHANNELS>
struct alignas(CHANNELS == 5   ? 4
               : CHANNELS == 3 ? 16
                               : 4 * CHANNELS) Cell {
    FloatPixel<CHANNELS> pixel;
};

template <int CHANNELS>
GPUBOX_DEVICE void bilateral(const GpuboxBilateralArgs &a)
{
    using Pixel = FloatPixel<CHANNELS>;
    __shared__ Cell<CHANNELS> tile[(HEIGHT + PIECE - 1) * PITCH];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, radius = a.filter.radius;
    const int left = (int)(blockIdx.x % a.strips) * WIDTH,
              top = (int)(blockIdx.x / a.strips) * HEIGHT;
    const int x = a.target.x + left, y = a.target.y + top;

    Mean<CHANNELS> means[OWN] = {};
#pragma unroll
    for (int i = 0; i < OWN; i++)
        means[i].centre = Pixel::load(a.source, x + lane, y + warp + i * WARPS);

    for (int first_y = -radius; first_y <= radius; first_y += PIECE) {
        for (int first_x = -radius; first_x <= radius; first_x += PIECE) {
            const int rows = min(PIECE, radius - first_y + 1),
                      columns = min(PIECE, radius - first_x + 1);
            __syncthreads();
            for (int i = threadIdx.x; i < (HEIGHT + rows - 1) * PITCH; i += THREADS) {
                if (i % PITCH < WIDTH + columns - 1)
                    tile[i].pixel =
                        Pixel::load(a.source, x + first_x + i % PITCH, y + first_y + i / PITCH);
            }
            __syncthreads();

            for (int dy = first_y; dy < first_y + rows; dy++) {
                int32_t begin, end;
                gpubox_bilateral_span(&a.filter, first_x, dy, &begin, &end);
                const Cell<CHANNELS> *at =
                    &tile[(warp + dy - first_y) * PITCH + lane] + min(begin - first_x, PIECE);
                float along = (float)begin;
#pragma unroll 2
                for (int dx = begin; dx <= end; dx++, at++, along += 1.0f) {
                    const float far = fmaf(along, along, (float)(dy * dy)) * a.filter.space;
#pragma unroll
                    for (int i = 0; i < OWN; i++)
                        means[i].add(Cell<CHANNELS>(at[i * WARPS * PITCH]).pixel, far,
                                     a.filter.tone);
                }
            }
        }
    }

#pragma unroll
    for (int i = 0; i < OWN; i++) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            means[i].centre.v[c] += means[i].sums.v[c] / means[i].total;
        means[i].centre.store(a.target, left + lane, top + warp + i * WARPS);
    }
}

} // namespace

KERNELS_BY_CHANNELS(bilateral, GpuboxBilateralArgs, GPUBOX_BILATERAL_THREADS, 3)
