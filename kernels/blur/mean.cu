/* The float mean along one axis, for windows too long for the FIR kernels.
 *
 * A thread owns the group of pixels on one line that share a pivot. It sweeps back from the pivot
 * and then forward. Where a few groups fit in shared memory they are swept there, and the picture
 * is read once; otherwise it is read twice, and the target holds the first sweep's half. */
#include <type_traits>

#include "kernels/blur/mean.h"
#include "kernels/common/floats.cuh"

namespace
{

/* Steps of a sweep whose loads are in flight together. */
constexpr int AHEAD = 8;

template <int CHANNELS>
struct Line {
    const GpuboxSource &source;
    const GpuboxAxis &along;
    const uint8_t *start; /* of the line's first pixel in the buffer */
    int64_t step;

    /* Out of line, as it serves only the edges and integer sources. */
    __device__ __noinline__ static FloatPixel<CHANNELS> gather(const GpuboxSource &source,
                                                               const GpuboxAxis &along,
                                                               const uint8_t *start, int64_t step,
                                                               int position)
    {
        const int index = gpubox_axis_index(&along, position);
        FloatPixel<CHANNELS> pixel;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.v[c] = index < 0 ? source.fill[c]
                                   : gpubox_sample_load(start + index * step, source.type, c);
        return pixel;
    }

    /* The N pixels from `first` on, not yet weighted. */
    template <int N>
    __device__ __forceinline__ void fetch(int first, FloatPixel<CHANNELS> (&pixels)[N]) const
    {
        const int index = first - along.origin;
        if (source.type == GPUBOX_F32 && index >= 0 && index + N <= along.extent &&
            first + N <= along.size) {
#pragma unroll
            for (int i = 0; i < N; i++)
                pixels[i] = *(const FloatPixel<CHANNELS> *)(start + (index + i) * step);
        } else {
#pragma unroll
            for (int i = 0; i < N; i++)
                pixels[i] = gather(source, along, start, step, first + i);
        }
    }

    template <int N>
    __device__ __forceinline__ void read(int first, FloatPixel<CHANNELS> (&pixels)[N]) const
    {
        fetch(first, pixels);
#pragma unroll
        for (int i = 0; i < N; i++)
            pixels[i].template weigh<false>(source.weighting);
    }
};

/* The source of the target's column or row number `across`. */
template <int CHANNELS>
GPUBOX_DEVICE Line<CHANNELS> line_at(const GpuboxMeanArgs &a, int across)
{
    const GpuboxSource &source = a.source;
    const bool vertical = a.mean.vertical;
    const int64_t pixel = CHANNELS << source.type;
    const int index = vertical ? gpubox_axis_index(&source.x, a.target.x + across)
                               : gpubox_axis_index(&source.y, a.target.y + across);
    return {source, vertical ? source.y : source.x,
            pixels_of(source) + index * (vertical ? pixel : source.stride),
            vertical ? source.stride : pixel};
}

/* Calls batch(i, size) to cover `i` up to n, in the largest sizes that fit. */
template <int SIZE = 16, class Batch>
GPUBOX_DEVICE void in_batches(int n, Batch batch, int i = 0)
{
#pragma unroll 1
    for (; i + SIZE <= n; i += SIZE)
        batch(i, std::integral_constant<int, SIZE>());
    if constexpr (SIZE > 1)
        in_batches<SIZE / 4>(n, batch, i);
}

/* What a sweep's sum is after `count` samples. */
GPUBOX_DEVICE GpuboxSum skip_samples(const float *in, int count, int step, float pivot,
                                     float inverse)
{
    GpuboxSum sum = {};
    in_batches(count, [&](int done, auto size) {
#pragma unroll
        for (int k = 0; k < size.value; k++)
            sum = gpubox_sum_add(sum, in[(done + k) * step] - pivot, inverse);
    });
    return sum;
}

/* Outputs `begin` to `end` of one group of one channel, whose samples are `step` apart. `in` starts
 * with its first window. A batch loads before it stores, or each step would wait for the last. */
GPUBOX_DEVICE void sweep_samples(const float *in, float *out, int n, int begin, int end, int step,
                                 float inverse)
{
    const float pivot = in[(n - 1) * step];
    GpuboxSum sum = skip_samples(in + (n - 1) * step, n - end, -step, pivot, inverse);
    in_batches(end - begin, [&](int done, auto size) {
        float samples[size.value];
#pragma unroll
        for (int k = 0; k < size.value; k++)
            samples[k] = in[(end - 1 - done - k) * step];
#pragma unroll
        for (int k = 0; k < size.value; k++) {
            sum = gpubox_sum_add(sum, samples[k] - pivot, inverse);
            out[(end - 1 - done - k) * step] = gpubox_sum_value(sum);
        }
    });
    sum = skip_samples(in + n * step, begin, step, pivot, inverse);
    in_batches(end - begin, [&](int done, auto size) {
        float before[size.value], samples[size.value];
#pragma unroll
        for (int k = 0; k < size.value; k++) {
            before[k] = out[(begin + done + k) * step];
            samples[k] = in[(n + begin + done + k) * step];
        }
#pragma unroll
        for (int k = 0; k < size.value; k++) {
            out[(begin + done + k) * step] = (pivot + before[k]) + gpubox_sum_value(sum);
            sum = gpubox_sum_add(sum, samples[k] - pivot, inverse);
        }
    });
}

template <int CHANNELS>
GPUBOX_DEVICE void mean(const GpuboxMeanArgs &a)
{
    using Floats = FloatPixel<CHANNELS>;
    const GpuboxTarget &target = a.target;
    const bool vertical = a.mean.vertical;
    const int radius = a.mean.radius, n = 2 * radius + 1;
    const int lines = vertical ? target.width : target.height;
    const int64_t thread = (int64_t)blockIdx.x * GPUBOX_MEAN_THREADS + threadIdx.x;
    if (thread >= (int64_t)lines * a.groups)
        return;
    const int across = (int)(thread % lines);
    const int group = (a.first_group + (int)(thread / lines)) * n;

    const Line<CHANNELS> line = line_at<CHANNELS>(a, across);
    const int origin = vertical ? target.y : target.x;
    const int begin = max(group, origin);
    const int end = min(group + n, origin + (vertical ? target.height : target.width));
    const int64_t step = vertical ? target.stride : (int64_t)sizeof(Floats);
    uint8_t *out =
        pixels_of(target) + across * (vertical ? (int64_t)sizeof(Floats) : target.stride);

    Floats centre[1], in[AHEAD];
    line.read(group + radius, centre);
    const float *pivot = centre[0].v;
    GpuboxSum sums[CHANNELS] = {};
#pragma unroll 1
    for (int first = group + n - AHEAD; first + AHEAD > begin; first -= AHEAD) {
        line.read(first - radius, in);
#pragma unroll
        for (int i = AHEAD - 1; i >= 0; i--) {
            Floats before;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                sums[c] = gpubox_sum_add(sums[c], in[i].v[c] - pivot[c], a.inverse);
                before.v[c] = gpubox_sum_value(sums[c]);
            }
            if (first + i >= begin && first + i < end)
                *(Floats *)(out + (first + i - origin) * step) = before;
        }
    }

#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = {};
#pragma unroll 1
    for (int first = group; first < end; first += AHEAD) {
        Floats means[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; i++)
            means[i] =
                *(const Floats *)(out + (min(max(first + i, begin), end - 1) - origin) * step);
        line.read(first + radius + 1, in);
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                means[i].v[c] = (pivot[c] + means[i].v[c]) + gpubox_sum_value(sums[c]);
                sums[c] = gpubox_sum_add(sums[c], in[i].v[c] - pivot[c], a.inverse);
            }
            means[i].template weigh<true>(target.weighting);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                means[i].v[c] = gpubox_canonical(means[i].v[c]);
            if (first + i >= begin && first + i < end)
                *(Floats *)(out + (first + i - origin) * step) = means[i];
        }
    }
}

/* Shared memory holds the source of a few groups on a few neighbouring lines, and after it their
 * results; in both, the lines' pixels at one position lie side by side. */
template <int CHANNELS>
GPUBOX_DEVICE void mean_tile(const GpuboxMeanArgs &a)
{
    using Floats = FloatPixel<CHANNELS>;
    constexpr int THREADS = GPUBOX_MEAN_TILE_THREADS;
    __shared__ Floats tile[GPUBOX_MEAN_TILE_SAMPLES / CHANNELS];
    const GpuboxTarget &target = a.target;
    const bool vertical = a.mean.vertical;
    const int radius = a.mean.radius, n = 2 * radius + 1, lines = a.block_lines;
    const int breadth = vertical ? target.width : target.height;
    const int bundles = (breadth + lines - 1) / lines;
    const int skipped = (int)(blockIdx.x / bundles) * a.block_groups;
    const int groups = min(a.block_groups, a.groups - skipped),
              start = (a.first_group + skipped) * n;
    Floats *results = tile + (groups + 1) * n * lines;

    /* The number of lines divides that of the threads, so each stays on its line. */
    const int across = (int)(blockIdx.x % bundles) * lines + (int)threadIdx.x % lines;
    const int first = (int)threadIdx.x / lines, stride = THREADS / lines;
    const Line<CHANNELS> line = line_at<CHANNELS>(a, min(across, breadth - 1));
#pragma unroll 1
    for (int i = first; i < (groups + 1) * n; i += AHEAD * stride) {
        Floats in[AHEAD][1];
#pragma unroll
        for (int k = 0; k < AHEAD; k++) {
            if (i + k * stride < (groups + 1) * n)
                line.fetch(start - radius + i + k * stride, in[k]);
        }
#pragma unroll
        for (int k = 0; k < AHEAD; k++) {
            if (i + k * stride < (groups + 1) * n) {
                in[k][0].template weigh<false>(a.source.weighting);
                tile[(i - first) * lines + k * THREADS + threadIdx.x] = in[k][0];
            }
        }
    }
    __syncthreads();

    /* Long groups are too few for the block. Two warps then make half the outputs each, and only
     * add up the other half's samples. */
    const int lanes = lines * CHANNELS, sweeps = groups * lanes;
    const int padded = (sweeps + WARP - 1) / WARP * WARP;
    const int parts = 2 * padded <= THREADS ? 2 : 1;
    for (int task = threadIdx.x; task < parts * padded; task += THREADS) {
        const int part = task / padded, sweep = task % padded;
        const int offset = sweep / lanes * n * lanes + sweep % lanes;
        if (sweep < sweeps)
            sweep_samples((const float *)tile + offset, (float *)results + offset, n,
                          n * part / parts, n * (part + 1) / parts, lanes, a.inverse);
    }
    __syncthreads();

    const int origin = vertical ? target.y : target.x,
              length = vertical ? target.height : target.width;
    for (int i = first; i < groups * n && across < breadth; i += stride) {
        const int at = start + i - origin;
        if (at < 0 || at >= length)
            continue;
        Floats pixel = results[(i - first) * lines + threadIdx.x];
        pixel.template weigh<true>(target.weighting);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.v[c] = gpubox_canonical(pixel.v[c]);
        ((Floats *)row_at(target, vertical ? at : across))[vertical ? across : at] = pixel;
    }
}

} // namespace

KERNELS_BY_CHANNELS(mean_tile, GpuboxMeanArgs, GPUBOX_MEAN_TILE_THREADS, 4)
KERNELS_BY_CHANNELS(mean, GpuboxMeanArgs, GPUBOX_MEAN_THREADS, 3)
