/* The passes that take gradients. */
#include "kernels/common/device.cuh"
#include "kernels/edges/gradient.h"

/* A colour over white paper, or alpha as it is. `row` and `column` are in the source's buffer, or
 * -1 for the fill. `opaque` is 0 without paper. */
GPUBOX_DEVICE float load_sample(const GpuboxSource &source, int type, int row, int column,
                                int channel, float opaque)
{
    const int last = source.channels - 1;
    const auto load = [&](int c) {
        return (row | column) < 0 ? source.fill[c]
                                  : gpubox_sample_load(row_at(source, row), type,
                                                       (uint32_t)(column * source.channels + c));
    };
    const float value = load(channel);
    if ((opaque == 0.0f && source.weighting.opaque == 0.0f) || channel == last)
        return value;
    const float alpha = load(last);
    const float weight =
        source.weighting.opaque != 0.0f ? gpubox_weight(alpha, source.weighting) : 1.0f;
    return opaque != 0.0f ? gpubox_over_white(value * weight, alpha, opaque) : value * weight;
}

/* A thread owns one sample of a few rows, and keeps what it needs of the two rows above. */
GPUBOX_KERNEL(sobel, GpuboxSobelArgs, GPUBOX_SOBEL_THREADS, 4)
{
    const int channels = a.source.channels;
    const int sample = (int)(blockIdx.x % a.strips * GPUBOX_SOBEL_THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * GPUBOX_SOBEL_ROWS;
    if (sample >= a.target.width * channels)
        return;
    const int channel = sample % channels, x = a.target.x + sample / channels;
    const int columns[] = {gpubox_axis_index(&a.source.x, x - 1), gpubox_axis_index(&a.source.x, x),
                           gpubox_axis_index(&a.source.x, x + 1)};

    const float opaque = a.source.weighting.opaque;
    GpuboxSobelRow above = {}, middle = {};
    float alpha = 0.0f;
    for (int y = top - 1; y <= min(top + GPUBOX_SOBEL_ROWS, a.target.height); y++) {
        const int row = gpubox_axis_index(&a.source.y, a.target.y + y);
        float values[3];
#pragma unroll
        for (int i = 0; i < 3; i++)
            values[i] = load_sample(a.source, a.source.type, row, columns[i], channel,
                                    a.sobel.on_paper ? opaque : 0.0f);
        const GpuboxSobelRow below = gpubox_sobel_row(values[0], values[1], values[2]);
        if (y > top) {
            const float value =
                gpubox_sobel_value(a.sobel, a.sobel.output, gpubox_sobel_x(above, middle, below),
                                   gpubox_sobel_y(above, below));
            gpubox_sample_store(row_at(a.target, y - 1), a.target.type, sample,
                                channel < a.sobel.colours ? value : alpha);
        }
        above = middle, middle = below, alpha = a.sobel.keeps_alpha ? values[1] : opaque;
    }
}

/* A block owns a tile of the target, and works on it with a margin of one gradient and two
 * samples. Shared memory holds one channel of the samples at a time, and then the squared
 * magnitudes. A thread owns the gradients of a short column, in registers. */
namespace ridge
{
constexpr int COLUMNS = GPUBOX_RIDGE_WIDTH + 4, ROWS = GPUBOX_RIDGE_HEIGHT + 4;
constexpr int BANDS = GPUBOX_RIDGE_THREADS / COLUMNS, OWNED = (ROWS - 2) / BANDS;
constexpr int LOADS = (ROWS + BANDS - 1) / BANDS;
static_assert(BANDS * COLUMNS == GPUBOX_RIDGE_THREADS && BANDS * OWNED == ROWS - 2);

template <int TYPE>
GPUBOX_DEVICE void load_channel(const GpuboxRidgeArgs &a, const int *rows, int column, int channel,
                                float *to)
{
    float values[LOADS];
    if (a.source.weighting.opaque == 0.0f && !has_fill(a.source)) {
        const uint32_t sample = column * a.source.channels + channel;
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            values[i] = gpubox_sample_load(row_at(a.source, rows[i]), TYPE, sample);
        if (a.ridge.opaque != 0.0f) {
            const uint32_t alpha = (column + 1) * a.source.channels - 1;
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                values[i] = gpubox_over_white(
                    values[i], gpubox_sample_load(row_at(a.source, rows[i]), TYPE, alpha),
                    a.ridge.opaque);
        }
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            to[i * COLUMNS] = values[i] * a.ridge.scale;
    } else {
#pragma unroll 1
        for (int i = 0; i < LOADS; i++)
            to[i * COLUMNS] =
                load_sample(a.source, TYPE, rows[i], column, channel, a.ridge.opaque) *
                a.ridge.scale;
    }
}
} // namespace ridge

GPUBOX_KERNEL(ridges, GpuboxRidgeArgs, GPUBOX_RIDGE_THREADS, 4)
{
    using namespace ridge;
    /* One float before and after, for the first and last threads of a row to read. */
    __shared__ float samples[BANDS * LOADS * COLUMNS + 2], squares[(ROWS - 2) * COLUMNS];
    __shared__ int rows[BANDS * LOADS];
    const int lane = threadIdx.x % COLUMNS, band = threadIdx.x / COLUMNS;
    const int x = (int)(blockIdx.x % a.strips) * GPUBOX_RIDGE_WIDTH + lane - 2;
    const int top = (int)(blockIdx.x / a.strips) * GPUBOX_RIDGE_HEIGHT;
    const int column = gpubox_axis_index(&a.source.x, a.target.x + x);
    if (threadIdx.x < BANDS * LOADS)
        rows[threadIdx.x] = gpubox_axis_index(&a.source.y, a.target.y + top - 2 + (int)threadIdx.x);

    float square[OWNED] = {}, dx[OWNED] = {}, dy[OWNED] = {};
    const int colours = a.source.channels - (a.ridge.opaque != 0.0f);
    for (int channel = 0; channel < colours; channel++) {
        __syncthreads();
        float *to = samples + 1 + band * LOADS * COLUMNS + lane;
        if (a.source.type == GPUBOX_U8)
            load_channel<GPUBOX_U8>(a, rows + band * LOADS, column, channel, to);
        else if (a.source.type == GPUBOX_U16)
            load_channel<GPUBOX_U16>(a, rows + band * LOADS, column, channel, to);
        else
            load_channel<GPUBOX_F32>(a, rows + band * LOADS, column, channel, to);
        __syncthreads();

        const auto row = [&](int i) {
            const float *at = samples + 1 + (band * OWNED + i) * COLUMNS + lane;
            return gpubox_sobel_row(at[-1], at[0], at[1]);
        };
        GpuboxSobelRow above = row(0), middle = row(1);
#pragma unroll
        for (int i = 0; i < OWNED; i++) {
            const GpuboxSobelRow below = row(i + 2);
            const float gx = gpubox_sobel_x(above, middle, below),
                        gy = gpubox_sobel_y(above, below);
            const float candidate = gx * gx + gy * gy;
            if (candidate > square[i])
                square[i] = candidate, dx[i] = gx, dy[i] = gy;
            above = middle, middle = below;
        }
    }

    const int first = top - 1 + band * OWNED;
    float *mine = squares + band * OWNED * COLUMNS + lane;
    const bool column_inside = (uint32_t)(a.target.x + x) < (uint32_t)a.source.x.size;
#pragma unroll
    for (int i = 0; i < OWNED; i++) {
        const bool row_inside = (uint32_t)(a.target.y + first + i) < (uint32_t)a.source.y.size;
        mine[i * COLUMNS] = column_inside && row_inside ? square[i] : 0.0f;
    }
    __syncthreads();

    if (lane < 2 || lane >= COLUMNS - 2 || x >= a.target.width)
        return;
    const uint32_t height = min((int)GPUBOX_RIDGE_HEIGHT, a.target.height - top);
    uint8_t *to = pixels_of(a.target) + first * a.target.stride + x * a.target.channels;
#pragma unroll
    for (int i = 0; i < OWNED; i++, to += a.target.stride) {
        if ((uint32_t)(first + i - top) >= height)
            continue;
        const int sector = gpubox_ridge_sector(dx[i], dy[i]);
        /* One byte for each sector: how far its neighbours are. */
        const int step = __byte_perm(1 | COLUMNS << 8 | (COLUMNS + 1) << 16 | (COLUMNS - 1) << 24,
                                     0, 0x4440 + sector);
        const int strength = gpubox_ridge_strength(
            a.ridge, sector, square[i], mine[i * COLUMNS - step], mine[i * COLUMNS + step]);
        to[0] = (uint8_t)strength;
        if (a.target.channels == 2)
            to[1] = strength ? gpubox_ridge_direction(dx[i], dy[i]) : 0;
    }
}
