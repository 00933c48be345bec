/* The float mean along one axis, for windows too long for the FIR kernels.
 *
 * A thread owns the group of pixels on one line that share a pivot. It sweeps back from the pivot
 * and then forward, so every pixel is read twice at any radius. */
#include "floats.cuh"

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

    /* The N pixels from `first` on. */
    template <int N>
    __device__ __forceinline__ void read(int first, FloatPixel<CHANNELS> (&pixels)[N]) const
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
#pragma unroll
        for (int i = 0; i < N; i++)
            pixels[i].template weigh<false>(source.weighting);
    }
};

template <int CHANNELS>
GPUBOX_DEVICE void mean(const GpuboxMeanArgs &a)
{
    using Floats = FloatPixel<CHANNELS>;
    const GpuboxSource &source = a.source;
    const GpuboxTarget &target = a.target;
    const bool vertical = a.mean.vertical;
    const int radius = a.mean.radius, n = 2 * radius + 1;
    const int lines = vertical ? target.width : target.height;
    const int64_t thread = (int64_t)blockIdx.x * GPUBOX_MEAN_THREADS + threadIdx.x;
    if (thread >= (int64_t)lines * a.groups)
        return;
    const int across = (int)(thread % lines);
    const int group = (a.first_group + (int)(thread / lines)) * n;

    const int64_t pixel = CHANNELS << source.type;
    const int index = vertical ? gpubox_axis_index(&source.x, target.x + across)
                               : gpubox_axis_index(&source.y, target.y + across);
    const Line<CHANNELS> line = {source, vertical ? source.y : source.x,
                                 pixels_of(source) + index * (vertical ? pixel : source.stride),
                                 vertical ? source.stride : pixel};

    const int origin = vertical ? target.y : target.x;
    const int begin = max(group, origin);
    const int end = min(group + n, origin + (vertical ? target.height : target.width));
    const int64_t step = vertical ? target.stride : (int64_t)sizeof(Floats);
    uint8_t *out =
        pixels_of(target) + across * (vertical ? (int64_t)sizeof(Floats) : target.stride);

    Floats centre[1], in[AHEAD];
    line.read(group + radius, centre);
    double pivot[CHANNELS], sums[CHANNELS];
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
        pivot[c] = centre[0].v[c];
        sums[c] = 0;
    }
#pragma unroll 1
    for (int first = group + n - AHEAD; first + AHEAD > begin; first -= AHEAD) {
        line.read(first - radius, in);
#pragma unroll
        for (int i = AHEAD - 1; i >= 0; i--) {
            Floats before;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                sums[c] += in[i].v[c] - pivot[c];
                before.v[c] = (float)(sums[c] * a.inverse);
            }
            if (first + i >= begin && first + i < end)
                *(Floats *)(out + (first + i - origin) * step) = before;
        }
    }

#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = 0;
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
                means[i].v[c] = (float)((pivot[c] + means[i].v[c]) + sums[c] * a.inverse);
                sums[c] += in[i].v[c] - pivot[c];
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

} // namespace

KERNELS_BY_CHANNELS(mean, GpuboxMeanArgs, GPUBOX_MEAN_THREADS, 3)
