/* Block means. A block makes a strip of one output row: its threads sum four columns each, and then
 * the columns of one or two output pixels. A block of pixels that is wider than all those columns
 * takes several rounds. At factor 2 a thread needs no other's columns, and makes several rows. */
#include "kernels/common/pixels.cuh"
#include "kernels/resample/shrink.h"

namespace
{

constexpr int THREADS = GPUBOX_SHRINK_THREADS, COLUMNS = GPUBOX_SHRINK_COLUMNS;
constexpr int PIXELS = COLUMNS / THREADS;
/* The most output pixels of a row for one thread. */
constexpr int OUTPUTS = PIXELS / 2;

template <class T, class Integer, int CHANNELS>
struct Integers {
    using Word = T;
    using Sum = Integer;
    static constexpr int SUMS = CHANNELS, ALPHA = CHANNELS - 1;

    template <class Run>
    GPUBOX_DEVICE void add(Sum *sums, const Run &run, int i, const GpuboxShrinkArgs &a)
    {
        const uint32_t weight =
            run.get_or_one(i * CHANNELS + ALPHA, a.source.weighting.opaque != 0.0f);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[c] += (Sum)run.get(i * CHANNELS + c) * (c == ALPHA ? 1 : weight);
    }

    GPUBOX_DEVICE void join(Sum &sum, Sum other)
    {
        sum += other;
    }

    /* The mean in the target's type, or a float's bits. */
    GPUBOX_DEVICE uint32_t mean(const GpuboxShrinkArgs &a, const Sum *totals, int c, int area,
                                bool as_float)
    {
        const Sum weight = totals[ALPHA] > 1 ? totals[ALPHA] : 1;
        const Sum count = c != ALPHA && a.source.weighting.opaque != 0.0f ? weight : area;
        if (as_float)
            return __float_as_uint((float)totals[c] / (float)count);
        const float inverse = gpubox_rough_inverse((float)count);
        return sizeof(Sum) == 4 ? gpubox_mean32(totals[c], count, inverse)
                                : gpubox_mean64(totals[c], count, inverse);
    }
};

template <int CHANNELS>
struct Floats {
    using Word = uint32_t;
    using Sum = GpuboxSum;
    static constexpr int SUMS = CHANNELS + 1, ALPHA = CHANNELS - 1, WEIGHTS = CHANNELS;

    template <class Run>
    GPUBOX_DEVICE void add(Sum *sums, const Run &run, int i, const GpuboxShrinkArgs &a)
    {
        const float alpha = __uint_as_float(run.words[i * CHANNELS + ALPHA]),
                    share = a.shrink.share;
        const GpuboxWeighting weighting = a.source.weighting;
        const float weight = weighting.opaque == 0.0f ? 1.0f : gpubox_weight(alpha, weighting);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[c] = gpubox_sum_add(sums[c], c == ALPHA ? share : weight * share,
                                     __uint_as_float(run.words[i * CHANNELS + c]));
        sums[WEIGHTS] = gpubox_sum_add(sums[WEIGHTS], weight, share);
    }

    GPUBOX_DEVICE void join(Sum &sum, Sum other)
    {
        sum = gpubox_sum_join(sum, other);
    }

    GPUBOX_DEVICE uint32_t mean(const GpuboxShrinkArgs &a, const Sum *totals, int c, int area,
                                bool as_float)
    {
        const Sum count = c == ALPHA ? Sum{(float)area * a.shrink.share, 0.0f} : totals[WEIGHTS];
        const float mean = gpubox_sum_divide(totals[c], count);
        return as_float ? __float_as_uint(gpubox_canonical(mean))
                        : gpubox_quantise(mean, a.target.type);
    }
};

/* Stores the first `count` of N pixels from x on. */
template <class T, class Kind, int CHANNELS, int N>
GPUBOX_DEVICE void store_as(const GpuboxShrinkArgs &a, int x, int y, int count,
                            const typename Kind::Sum (*totals)[Kind::SUMS], int area)
{
    constexpr uint32_t BYTES = sizeof(T) * N * CHANNELS, RUN_ALIGN = BYTES & (0 - BYTES);
    uint32_t means[N * CHANNELS];
#pragma unroll
    for (int i = 0; i < N * CHANNELS; i++)
        means[i] = Kind::mean(a, totals[i / CHANNELS], i % CHANNELS, area, sizeof(T) == 4);
    T *to = (T *)row_at(a.target, y) + x * CHANNELS;
    if (count >= N && is_aligned(to, RUN_ALIGN)) {
        store_pixel(to, means);
        return;
    }
#pragma unroll
    for (int i = 0; i < N * CHANNELS; i++) {
        if (i / CHANNELS < count)
            to[i] = (T)means[i];
    }
}

template <class Kind, int CHANNELS, int N>
GPUBOX_DEVICE void store(const GpuboxShrinkArgs &a, int x, int y, int count,
                         const typename Kind::Sum (*totals)[Kind::SUMS], int area)
{
    using Word = typename Kind::Word;
    if (a.target.type == GPUBOX_F32)
        store_as<uint32_t, Kind, CHANNELS, N>(a, x, y, count, totals, area);
    else if (sizeof(Word) == 1 || (sizeof(Word) == 4 && a.target.type == GPUBOX_U8))
        store_as<uint8_t, Kind, CHANNELS, N>(a, x, y, count, totals, area);
    else
        store_as<uint16_t, Kind, CHANNELS, N>(a, x, y, count, totals, area);
}

/* A partial block of integers reads its pixels twice through the clamped edge, which leaves its
 * mean exact. Floats would round differently, and leave the repeats out. */
template <class Kind, int CHANNELS>
GPUBOX_DEVICE void shrink_halve(const GpuboxShrinkArgs &a)
{
    constexpr int N = GPUBOX_HALVE_PIXELS(sizeof(typename Kind::Word));
    const int x = (int)(blockIdx.x % a.strips) * a.strip_width + (int)threadIdx.x * N;
    const int top = (int)(blockIdx.x / a.strips) * a.block_rows;
    const int bottom = min(top + a.block_rows, a.target.height);
    if (x >= a.target.width)
        return;
    const PixelReader<typename Kind::Word, CHANNELS, 2 * N> reader(a.source, 2 * (a.target.x + x));
#pragma unroll 1
    for (int y = top; y < bottom; y++) {
        const int row = 2 * (a.target.y + y);
        const auto upper = reader.read(a.source, row), lower = reader.read(a.source, row + 1);
        if (y + 1 < bottom)
            reader.expect(a.source, row + 2 + (int)threadIdx.x % 2);
        constexpr bool ROUNDS = sizeof(typename Kind::Word) == 4;
        const int rows = ROUNDS && row + 1 == a.source.y.size ? 1 : 2;
        const int columns = ROUNDS && 2 * (a.target.x + x) + 1 == a.source.x.size ? 1 : 2;
        typename Kind::Sum totals[N][Kind::SUMS] = {};
#pragma unroll
        for (int i = 0; i < 2 * N; i++) {
            typename Kind::Sum sums[Kind::SUMS] = {};
            Kind::add(sums, upper, i, a);
            if (rows == 2)
                Kind::add(sums, lower, i, a);
#pragma unroll
            for (int c = 0; c < Kind::SUMS && i % 2 < columns; c++)
                Kind::join(totals[i / 2][c], sums[c]);
        }
        store<Kind, CHANNELS, N>(a, x, y, a.target.width - x, totals, rows * columns);
    }
}

template <class Kind, int CHANNELS>
GPUBOX_DEVICE void shrink(const GpuboxShrinkArgs &a)
{
    using Sum = typename Kind::Sum;
    struct alignas(16) Line {
        Sum v[PIXELS];
    };
    __shared__ Line columns[Kind::SUMS][THREADS];

    const GpuboxSource &source = a.source;
    const int thread = threadIdx.x, factor = a.shrink.factor;
    const int left = (int)(blockIdx.x % a.strips) * a.strip_width, y = (int)(blockIdx.x / a.strips);
    const int width = min(a.strip_width, a.target.width - left);
    const int top = (a.target.y + y) * factor, rows = min(factor, source.y.size - top);
    const int begin = (a.target.x + left) * factor,
              end = min(begin + width * factor, source.x.size);

    Sum totals[OUTPUTS][Kind::SUMS] = {};
    for (int first = begin; first < end; first += COLUMNS) {
        Sum sums[PIXELS][Kind::SUMS] = {};
        if (first + thread * PIXELS < end) {
            const PixelReader<typename Kind::Word, CHANNELS, PIXELS> reader(
                source, first + thread * PIXELS);
            auto next = reader.read(source, top);
#pragma unroll 1
            for (int row = 1; row <= rows; row++) {
                const auto run = next;
                if (row < rows)
                    next = reader.read(source, top + row);
#pragma unroll
                for (int i = 0; i < PIXELS; i++)
                    Kind::add(sums[i], run, i, a);
            }
        }
        if (first > begin)
            __syncthreads();
#pragma unroll
        for (int c = 0; c < Kind::SUMS; c++) {
            Line line;
#pragma unroll
            for (int i = 0; i < PIXELS; i++)
                line.v[i] = sums[i][c];
            columns[c][thread] = line;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < OUTPUTS; k++) {
            const int own = begin + (k * THREADS + thread) * factor - first;
#pragma unroll 2
            for (int x = max(own, 0); x < min(own + factor, min(end - first, COLUMNS)); x++) {
#pragma unroll
                for (int c = 0; c < Kind::SUMS; c++)
                    Kind::join(totals[k][c], columns[c][x / PIXELS].v[x % PIXELS]);
            }
        }
    }
#pragma unroll
    for (int k = 0; k < OUTPUTS; k++) {
        const int x = k * THREADS + thread;
        if (x < width)
            store<Kind, CHANNELS, 1>(a, left + x, y, 1, &totals[k],
                                     rows * min(factor, end - begin - x * factor));
    }
}

/* Small sums leave registers for more blocks, whose loads overlap. */
template <class Kind>
constexpr int MIN_BLOCKS = sizeof(typename Kind::Sum) * Kind::SUMS <= 16 ? 8 : 4;

} // namespace

#define KERNEL(function, bits, channels, min_blocks, ...)                                          \
    GPUBOX_KERNEL(function##_##bits##_##channels, GpuboxShrinkArgs, GPUBOX_SHRINK_THREADS,         \
                  min_blocks)                                                                      \
    {                                                                                              \
        function<__VA_ARGS__, channels>(a);                                                        \
    }

#define SHRINK(bits, channels, ...)                                                                \
    KERNEL(shrink, bits, channels, (MIN_BLOCKS<__VA_ARGS__>), __VA_ARGS__)

#define BOTH(bits, channels, ...)                                                                  \
    SHRINK(bits, channels, __VA_ARGS__)                                                            \
    KERNEL(shrink_halve, bits, channels, 8, __VA_ARGS__)

/* By the bits of a sample and of a sum. */
#define SHRINK_KERNELS(channels)                                                                   \
    BOTH(8_32, channels, Integers<uint8_t, uint32_t, channels>)                                    \
    SHRINK(8_64, channels, Integers<uint8_t, uint64_t, channels>)                                  \
    BOTH(16_32, channels, Integers<uint16_t, uint32_t, channels>)                                  \
    BOTH(16_64, channels, Integers<uint16_t, uint64_t, channels>)                                  \
    BOTH(32_64, channels, Floats<channels>)

SHRINK_KERNELS(1)
SHRINK_KERNELS(2)
SHRINK_KERNELS(3)
SHRINK_KERNELS(4)
SHRINK_KERNELS(5)
