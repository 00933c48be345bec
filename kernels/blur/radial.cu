/* One pass of a zoom or spin blur.
 *
 * A block owns 16x16 pixels, one to a thread, and uses no shared memory: each copy of so compact a
 * tile comes from a patch that the L1 cache holds at any angle. */
#include "kernels/blur/radial.h"
#include "kernels/common/floats.cuh"

namespace
{

constexpr int SIDE = GPUBOX_RADIAL_SIDE;

/* Rows are aligned, so a pixel of 2 or 4 channels is one load. */
template <class T, int CHANNELS>
struct alignas(sizeof(T) * (4 % CHANNELS == 0 ? CHANNELS : 1)) Stored {
    T v[CHANNELS];
};

/* Where the buffer holds coordinates i and i + 1, or -1 for the fill. */
struct Pair {
    int first, second;

    __device__ __forceinline__ Pair(const GpuboxAxis &axis, int i)
        : first(i - axis.origin), second(first + 1)
    {
        if ((uint32_t)first >= (uint32_t)(min(axis.extent, axis.size - axis.origin) - 1)) {
            first = gpubox_axis_index(&axis, i);
            second = gpubox_axis_index(&axis, i + 1);
        }
    }
};

template <class T, int CHANNELS>
GPUBOX_DEVICE FloatPixel<CHANNELS> read(const GpuboxSource &source, int column, int row)
{
    const Stored<T, CHANNELS> stored =
        ((const Stored<T, CHANNELS> *)row_at(source, max(row, 0)))[max(column, 0)];
    FloatPixel<CHANNELS> pixel;
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        pixel.v[c] = (column | row) < 0 ? source.fill[c] : (float)stored.v[c];
    pixel.template weigh<false>(source.weighting);
    return pixel;
}

template <int CHANNELS>
GPUBOX_DEVICE FloatPixel<CHANNELS> mix(FloatPixel<CHANNELS> a, FloatPixel<CHANNELS> b, float t)
{
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        a.v[c] += t * (b.v[c] - a.v[c]);
    return a;
}

template <class T, int CHANNELS>
GPUBOX_DEVICE FloatPixel<CHANNELS> average(const GpuboxRadialArgs &a, int x, int y)
{
    FloatPixel<CHANNELS> first = {}, sum = {};
#pragma unroll 1
    for (int k = 0; k < a.radial.count; k++) {
        const GpuboxRadialPlace place = gpubox_radial_move(&a.radial, a.radial.copies[k], x, y);
        const Pair columns(a.source.x, place.left), rows(a.source.y, place.top);
        const auto along = [&](int row) {
            return mix(read<T, CHANNELS>(a.source, columns.first, row),
                       read<T, CHANNELS>(a.source, columns.second, row), place.across);
        };
        const FloatPixel<CHANNELS> value = mix(along(rows.first), along(rows.second), place.down);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            if (k == 0)
                first.v[c] = value.v[c];
            else
                sum.v[c] += value.v[c] - first.v[c];
        }
    }
    const float share = 1.0f / (float)a.radial.count;
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        first.v[c] += sum.v[c] * share;
    return first;
}

template <int CHANNELS>
GPUBOX_DEVICE void radial(const GpuboxRadialArgs &a)
{
    const int column = (int)(blockIdx.x % a.strips * SIDE + threadIdx.x % SIDE);
    const int row = (int)(blockIdx.x / a.strips * SIDE + threadIdx.x / SIDE);
    if (column >= a.target.width || row >= a.target.height)
        return;
    const int x = a.target.x + column, y = a.target.y + row;
    FloatPixel<CHANNELS> pixel = a.source.type == GPUBOX_U8 ? average<uint8_t, CHANNELS>(a, x, y)
                                 : a.source.type == GPUBOX_U16
                                     ? average<uint16_t, CHANNELS>(a, x, y)
                                     : average<float, CHANNELS>(a, x, y);
    pixel.store(a.target, column, row);
}

} // namespace

KERNELS_BY_CHANNELS(radial, GpuboxRadialArgs, SIDE *SIDE, 4)
