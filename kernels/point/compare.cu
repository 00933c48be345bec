/* Unsharp masking and local thresholds. A thread owns a pixel. */
#include "kernels/common/floats.cuh"
#include "kernels/point/compare.h"

template <int CHANNELS>
GPUBOX_DEVICE void compare(const GpuboxCompareArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips * GPUBOX_COMPARE_THREADS + threadIdx.x),
              y = blockIdx.x / a.strips;
    auto pixel = FloatPixel<CHANNELS>::load(a.source, a.target.x + x, a.target.y + y);
    const auto average = FloatPixel<CHANNELS>::load(a.side, a.target.x + x, a.target.y + y);
    gpubox_compare(&a.compare, a.compare.mode, CHANNELS, pixel.v, average.v);
    pixel.store(a.target, x, y);
}

KERNELS_BY_CHANNELS(compare, GpuboxCompareArgs, GPUBOX_COMPARE_THREADS, 4)
