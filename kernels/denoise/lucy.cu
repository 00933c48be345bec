/* Deconvolution. A thread owns 16 rows of one sample. It blurs down its column in registers, and
 * shared memory holds those results for the blur along the rows. */
#include "kernels/common/op.cuh"
#include "kernels/denoise/lucy.h"
#include "kernels/denoise/softness.h"

namespace
{

constexpr int THREADS = GPUBOX_LUCY_THREADS, ROWS = GPUBOX_LUCY_ROWS;

template <int TYPE, int COUNT>
GPUBOX_DEVICE void load_typed(const GpuboxSource &source, int sample, int y, float (&values)[COUNT])
{
    if (y >= source.y.origin &&
        y + COUNT <= min(source.y.origin + source.y.extent, source.y.size)) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            values[i] = gpubox_sample_load(row_at(source, y - source.y.origin + i), TYPE, sample);
        return;
    }
    __shared__ int rows[COUNT];
    __syncthreads();
    if (threadIdx.x < COUNT)
        rows[threadIdx.x] = gpubox_axis_index(&source.y, y + (int)threadIdx.x);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        values[i] = gpubox_sample_load(row_at(source, rows[i]), TYPE, sample);
}

/* The whole block must call this. No plane here has a fill. */
template <int COUNT>
GPUBOX_DEVICE void load_column(const GpuboxSource &source, int x, int channel, int y,
                               float (&values)[COUNT])
{
    const int sample = gpubox_axis_index(&source.x, x) * source.channels + channel;
    if (source.type == GPUBOX_F32)
        load_typed<GPUBOX_F32>(source, sample, y, values);
    else if (source.type == GPUBOX_U16)
        load_typed<GPUBOX_U16>(source, sample, y, values);
    else
        load_typed<GPUBOX_U8>(source, sample, y, values);
}

template <int REACH, class At>
GPUBOX_DEVICE float blur(const float (&weights)[REACH + 1], At at)
{
    const float centre = at(0), twice = centre + centre;
    float sum = 0.0f;
#pragma unroll
    for (int j = REACH; j > 0; j--)
        sum = fmaf(weights[j], (at(j) + at(-j)) - twice, sum);
    return centre + sum;
}

/* A thread's sample, and whether it is one of the target's. */
struct Place {
    int column, channel, top;
    bool is_output;

    __device__ __forceinline__ Place(const GpuboxLucyArgs &a)
    {
        const int channels = a.target.channels, width = THREADS / channels - 2 * a.lucy.reach;
        const int own = (int)threadIdx.x / channels - a.lucy.reach;
        column = (int)(blockIdx.x % a.strips) * width + own;
        channel = (int)threadIdx.x % channels;
        top = (int)(blockIdx.x / a.strips) * ROWS;
        is_output = own >= 0 && own < width && column < a.target.width;
    }

    template <int COUNT>
    __device__ __forceinline__ void load(const GpuboxLucyArgs &a, const GpuboxSource &source,
                                         float (&values)[COUNT]) const
    {
        load_column(source, a.target.x + column, channel, a.target.y + top - (COUNT - ROWS) / 2,
                    values);
    }

    __device__ __forceinline__ void store(const GpuboxTarget &target, int type, int i,
                                          float value) const
    {
        if (top + i < target.height)
            gpubox_sample_store(row_at(target, top + i), type, column * target.channels + channel,
                                value);
    }
};

template <int REACH>
GPUBOX_DEVICE void iterate(const GpuboxLucyArgs &a)
{
    __shared__ float columns[ROWS][THREADS];
    const GpuboxLucyTuning *tuning = (const GpuboxLucyTuning *)pixels_of(a.sides[1]);
    const Place place(a);
    float samples[ROWS + 2 * REACH], others[ROWS], weights[REACH + 1];
    place.load(a, a.source, samples);
    place.load(a, a.sides[0], others);
#pragma unroll
    for (int j = 0; j <= REACH; j++)
        weights[j] = tuning->weights[j];
    const float doubt = tuning->doubt;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        columns[i][threadIdx.x] =
            blur<REACH>(weights, [&](int j) { return samples[i + REACH + j]; });
    __syncthreads();
    if (!place.is_output)
        return;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float blurred = blur<REACH>(
            weights, [&](int j) { return columns[i][(int)threadIdx.x + j * a.target.channels]; });
        place.store(a.target, GPUBOX_F32, i,
                    a.lucy.mode == GPUBOX_LUCY_COMPARE
                        ? gpubox_lucy_compare(a.lucy.least, blurred, others[i])
                        : gpubox_lucy_update(doubt, blurred, others[i]));
    }
}

} // namespace

GPUBOX_KERNEL(other, GpuboxLucyArgs, THREADS, 3)
{
    const Place place(a);
    const int mode = a.lucy.mode;
    float source[ROWS], first[ROWS] = {}, second[ROWS] = {};
    place.load(a, a.source, source);
    if (mode != GPUBOX_LUCY_START)
        place.load(a, a.sides[0], first);
    if (mode == GPUBOX_LUCY_BOUND || mode == GPUBOX_LUCY_CLAMP)
        place.load(a, a.sides[1], second);
#pragma unroll
    for (int i = 0; i < ROWS && place.is_output; i++)
        place.store(
            a.target, a.target.type, i,
            gpubox_lucy_other(&a.lucy, mode, place.channel, source[i], first[i], second[i]));
}

#define ITERATE_KERNEL(reach)                                                                      \
    GPUBOX_KERNEL(iterate_##reach, GpuboxLucyArgs, THREADS, 3)                                     \
    {                                                                                              \
        iterate<reach>(a);                                                                         \
    }

ITERATE_KERNEL(0)
ITERATE_KERNEL(4)
ITERATE_KERNEL(8)
ITERATE_KERNEL(12)

GPUBOX_OP_KERNEL(softness)
