/* Convolution with a long table. A thread owns a pixel, and its neighbours' loads serve it from the
 * caches. */
#include "kernels/blur/fir_long.h"
#include "kernels/common/floats.cuh"

namespace
{

template <int CHANNELS, class Read>
GPUBOX_DEVICE FloatPixel<CHANNELS> sum_taps(const GpuboxFirLong &convolve, Read read)
{
    FloatPixel<CHANNELS> centre = read(0), sums = {};
#pragma unroll 4
    for (int j = convolve.radius; j > 0; j--) {
        const FloatPixel<CHANNELS> after = read(j), before = read(-j);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums.v[c] = fmaf(convolve.weights[j],
                             (after.v[c] - centre.v[c]) + (before.v[c] - centre.v[c]), sums.v[c]);
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        centre.v[c] += sums.v[c];
    return centre;
}

template <int CHANNELS>
GPUBOX_DEVICE void fir_long(const GpuboxFirLongArgs &a)
{
    using Floats = FloatPixel<CHANNELS>;
    const GpuboxSource &source = a.source;
    const int column = (int)(blockIdx.x % a.strips * GPUBOX_FIR_LONG_THREADS + threadIdx.x);
    const int row = (int)(blockIdx.x / a.strips);
    if (column >= a.target.width)
        return;
    const int x = a.target.x + column, y = a.target.y + row, radius = a.fir.radius;
    const bool vertical = a.fir.vertical;
    const GpuboxAxis &along = vertical ? source.y : source.x;
    const int at = vertical ? y : x;

    Floats pixel;
    if (at - radius >= along.origin && at + radius < min(along.size, along.origin + along.extent)) {
        const uint8_t *centre = row_at(source, gpubox_axis_index(&source.y, y)) +
                                gpubox_axis_index(&source.x, x) * sizeof(Floats);
        const int64_t step = vertical ? source.stride : (int64_t)sizeof(Floats);
        pixel =
            sum_taps<CHANNELS>(a.fir, [&](int j) { return *(const Floats *)(centre + j * step); });
    } else {
        pixel = sum_taps<CHANNELS>(a.fir, [&](int j) {
            return Floats::load(source, vertical ? x : x + j, vertical ? y + j : y);
        });
    }
    pixel.store(a.target, column, row);
}

} // namespace

KERNELS_BY_CHANNELS(fir_long, GpuboxFirLongArgs, GPUBOX_FIR_LONG_THREADS, 4)
