/* The float mean along one axis, for windows too long for the FIR kernels.
 *
 * A thread owns one channel of one line, and the group of outputs on it that share a pivot. It
 * sweeps back from the pivot and then forward, so every sample is read twice at any radius. */
#include "device.cuh"

namespace
{

/* Steps of a sweep whose loads are in flight together. */
constexpr int AHEAD = 8;

struct Line {
    const GpuboxMeanArgs &a;
    const GpuboxAxis &along;
    const uint8_t *start; /* of the line's first pixel in the buffer */
    int64_t step;
    int channel;

    __device__ __forceinline__ float sample(int index, int c) const
    {
        return index < 0 ? a.source.fill[c]
                         : gpubox_sample_load(start + index * step, a.source.type, c);
    }

    __device__ __forceinline__ float at(int position) const
    {
        const int index = gpubox_axis_index(&along, position), alpha = a.source.channels - 1;
        float value = sample(index, channel);
        if (a.source.weighting.opaque != 0.0f && channel != alpha)
            value *= gpubox_weight(sample(index, alpha), a.source.weighting);
        return value;
    }
};

} // namespace

GPUBOX_KERNEL(mean_line, GpuboxMeanArgs, GPUBOX_MEAN_THREADS, 4)
{
    const GpuboxSource &source = a.source;
    const GpuboxTarget &target = a.target;
    const bool vertical = a.mean.vertical;
    const int channels = source.channels, radius = a.mean.radius, n = 2 * radius + 1;
    const int line_count = (vertical ? target.width : target.height) * channels;
    const int64_t thread = (int64_t)blockIdx.x * GPUBOX_MEAN_THREADS + threadIdx.x;
    if (thread >= (int64_t)line_count * a.groups)
        return;
    const int across = (int)(thread % line_count) / channels;
    const int channel = (int)(thread % line_count) % channels;
    const int group = (a.first_group + (int)(thread / line_count)) * n;

    const int64_t pixel = channels << source.type;
    const int index = vertical ? gpubox_axis_index(&source.x, target.x + across)
                               : gpubox_axis_index(&source.y, target.y + across);
    const Line line = {a, vertical ? source.y : source.x,
                       source.pixels + index * (vertical ? pixel : source.stride),
                       vertical ? source.stride : pixel, channel};

    const int origin = vertical ? target.y : target.x;
    const int begin = max(group, origin);
    const int end = min(group + n, origin + (vertical ? target.height : target.width));
    const int64_t row = target.stride / (int64_t)sizeof(float);
    const int64_t step = vertical ? row : channels;
    float *out = (float *)target.pixels + across * (vertical ? channels : row) + channel;

    const double pivot = line.at(group + radius);
    double sum = 0;
    for (int first = group + n - 1; first >= begin; first -= AHEAD) {
        float values[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; i++)
            values[i] = line.at(first - i - radius);
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            const int j = first - i;
            sum += values[i] - pivot;
            if (j >= begin && j < end)
                out[(j - origin) * step] = (float)(sum * a.inverse);
        }
    }
    sum = 0;
    for (int first = group; first < end; first += AHEAD) {
        float values[AHEAD], before[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            const int j = first + i;
            values[i] = line.at(j + radius + 1);
            before[i] = j >= begin && j < end ? out[(j - origin) * step] : 0.0f;
        }
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            const int j = first + i;
            if (j >= begin && j < end)
                out[(j - origin) * step] =
                    gpubox_canonical((float)((pivot + before[i]) + sum * a.inverse));
            sum += values[i] - pivot;
        }
    }
}
