/* Adaptive equalization. To count, a block owns a band of one cell, and each warp has a histogram
 * in shared memory. To apply, a thread owns eight rows of one column. */
#include "kernels/common/op.cuh"
#include "kernels/common/patch.cuh"
#include "kernels/point/clahe.h"

namespace
{

constexpr int THREADS = GPUBOX_CLAHE_THREADS, WARPS = THREADS / WARP;
static_assert(THREADS == GPUBOX_CLAHE_MAX_BINS, "a thread owns a bin");

template <int CHANNELS>
GPUBOX_DEVICE void clahe_count(const GpuboxClaheAnalysisArgs &a)
{
    constexpr int MOST_PIXELS = 1 << 15;
    __shared__ uint32_t counts[WARPS][GPUBOX_CLAHE_MAX_BINS];
    for (int w = 0; w < WARPS; w++)
        counts[w][threadIdx.x] = 0;
    __syncthreads();

    const GpuboxClaheBand band = gpubox_clahe_band(&a, a.head.first_block + blockIdx.x);
    for (int x = band.left; x < band.right; x += MOST_PIXELS) {
        const int width = min(band.right - x, MOST_PIXELS), rows = MOST_PIXELS / width;
        for (int y = band.top; y < band.bottom; y += rows)
            Patch{x, y, width, min(band.bottom - y, rows)}.load<CHANNELS, THREADS>(
                a.source, [&](int, int, FloatPixel<CHANNELS> pixel) {
                    const int bin = gpubox_clahe_bin(&a.clahe, CHANNELS, pixel.v);
                    if (bin >= 0)
                        atomicAdd(&counts[threadIdx.x / WARP][bin], 1u);
                });
    }
    __syncthreads();

    uint32_t sum = 0;
    for (int w = 0; w < WARPS; w++)
        sum += counts[w][threadIdx.x];
    if (sum)
        atomicAdd(a.counts + (int64_t)band.cell * a.clahe.bins + threadIdx.x, sum);
}

template <int CHANNELS>
GPUBOX_DEVICE void clahe(const GpuboxClaheArgs &a)
{
    using Pixel = FloatPixel<CHANNELS>;
    const int x = (int)(blockIdx.x % a.strips * THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * GPUBOX_CLAHE_ROWS;
    if (x >= a.target.width)
        return;
    const GpuboxClaheBetween across = gpubox_clahe_between(&a.clahe, 0, a.target.x + x);
    Pixel pixels[GPUBOX_CLAHE_ROWS];
#pragma unroll
    for (int i = 0; i < GPUBOX_CLAHE_ROWS; i++)
        pixels[i] = Pixel::read(row_at(a.source, a.target.y + min(top + i, a.target.height - 1)),
                                a.source.type, a.target.x + x);
#pragma unroll
    for (int i = 0; i < GPUBOX_CLAHE_ROWS; i++) {
        const GpuboxClaheBetween down = gpubox_clahe_between(&a.clahe, 1, a.target.y + top + i);
        const float lightness = gpubox_clahe_lightness(&a.clahe, CHANNELS, pixels[i].v);
        const int bin = (int)lightness;
        float values[4];
#pragma unroll
        for (int corner = 0; corner < 4; corner++) {
            const GpuboxClaheKnot knot = gpubox_clahe_knot(a.curves, across, down, bin, corner);
            values[corner] = fmaf(knot.rise, lightness - (float)bin, knot.value);
        }
        const float change = gpubox_clahe_change(values, lightness, across.share, down.share);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            if (c < a.clahe.colours)
                pixels[i].v[c] = fmaf(change, a.clahe.bin_width, pixels[i].v[c]);
        }
        pixels[i].finish({{}, a.clahe.limit}, a.target.type);
        pixels[i].store(a.target, x, top + i);
    }
}

} // namespace

KERNELS_BY_CHANNELS(clahe_count, GpuboxClaheAnalysisArgs, GPUBOX_CLAHE_THREADS, 4)
GPUBOX_OP_KERNEL(clahe_curves)
KERNELS_BY_CHANNELS(clahe, GpuboxClaheArgs, GPUBOX_CLAHE_THREADS, 3)
