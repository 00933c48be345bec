/* Bloom. A thread owns one pixel. */
#include "kernels/common/floats.cuh"
#include "kernels/lens/bloom.h"

namespace
{

template <int CHANNELS>
GPUBOX_DEVICE void bloom(const GpuboxBloomArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips * GPUBOX_BLOOM_THREADS + threadIdx.x);
    const int y = (int)(blockIdx.x / a.strips);
    auto pixel = FloatPixel<CHANNELS>::load(a.source, a.target.x + x, a.target.y + y);
    gpubox_bloom_pixel(&a.bloom, pixel.v, CHANNELS);
    pixel.store(a.target, x, y);
}

} // namespace

KERNELS_BY_CHANNELS(bloom, GpuboxBloomArgs, GPUBOX_BLOOM_THREADS, 4)
