/* The exact box mean of integers, at a cost that does not depend on the radius.
 *
 * A block marches down a strip of up to 2,048 pixels. Each thread keeps the column sums of a few
 * pixels in registers, adding the row that enters the window and taking off the one that leaves.
 * For every row the block scans those sums into shared memory, where a window is the difference
 * of two entries. The scan may wrap around, since only the difference has to fit.
 *
 * A block starts by summing a whole window of rows. For tall windows a first launch sums groups
 * of rows once for all blocks. Windows too wide for a strip are finished by box_rows. */
#include "kernels/blur/box.h"
#include "kernels/common/pixels.cuh"

namespace
{

constexpr int THREADS = GPUBOX_BOX_THREADS;
/* How far ahead rows are prefetched. The first window does little but load, so it needs this. */
constexpr int LOOK_AHEAD = 2;

/* One pixel's sums, aligned so that shared memory moves them in as few accesses as it can. */
template <class Sum, int CHANNELS>
struct alignas(CHANNELS * sizeof(Sum) % 16 == 0 ? 16
               : CHANNELS % 2 == 0              ? 8
                                                : sizeof(Sum)) Sums {
    Sum v[CHANNELS];

    __device__ __forceinline__ void operator+=(const Sums &other)
    {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            v[c] += other.v[c];
    }

    __device__ __forceinline__ void operator-=(const Sums &other)
    {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            v[c] -= other.v[c];
    }
};

/* The sum of `own` over the threads before this one. Holds a barrier, and needs another before
 * the next call. */
template <class Sum, int CHANNELS>
GPUBOX_DEVICE Sums<Sum, CHANNELS> scan_block(const Sums<Sum, CHANNELS> &own,
                                             Sums<Sum, CHANNELS> *warp_totals)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    Sums<Sum, CHANNELS> sums = own;
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums.v[c] += __shfl_up_sync(ALL_LANES, sums.v[c], distance) * (lane >= distance);
    }
    if (lane == WARP - 1)
        warp_totals[warp] = sums;
    __syncthreads();
/* Every thread loads all the totals at once, since waiting for each in turn stalls the block. */
#pragma unroll
    for (int i = 0; i < THREADS / WARP - 1; i++) {
        if (i == THREADS / WARP / 2 - 1 && warp <= i)
            break;
        const Sums<Sum, CHANNELS> total = warp_totals[i];
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums.v[c] += total.v[c] * (i < warp);
    }
    sums -= own;
    return sums;
}

/* gpubox_mean32() in the low 16 bits of a float, which saves converting it. */
GPUBOX_DEVICE uint32_t rounded_mean(uint32_t sum, uint32_t count, float inverse)
{
    const uint32_t estimate = __float_as_uint(__fmaf_rz((float)sum, inverse, MAGIC));
    const uint32_t half = ((count - 1) >> 1) - MAGIC_BITS * count;
    return estimate + ((estimate * count + (half - sum)) >> 31);
}

/* The float after the one nearest to 1 / count. A product with it is too high by less than
 * 1.5 / 2^23 of itself: enough to round a tie up, and for small sums too little to reach one. */
GPUBOX_DEVICE float inverse_above(float count)
{
    return __uint_as_float(__float_as_uint(gpubox_inverse(count)) + 1);
}

/* sum + weights.low * bytes[2 * HALF] + weights.high * bytes[2 * HALF + 1], for signed weights. */
template <int HALF>
GPUBOX_DEVICE uint32_t dot_two(uint32_t weights, uint32_t bytes, uint32_t sum)
{
#ifdef __CUDACC__
    if (HALF == 0)
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    return sum;
#else
    return sum + (int16_t)weights * (bytes >> 16 * HALF & 0xff) +
           (int16_t)(weights >> 16) * (bytes >> (16 * HALF + 8) & 0xff);
#endif
}

GPUBOX_DEVICE uint32_t rounded_mean(uint64_t sum, uint64_t count, float inverse)
{
    return gpubox_mean64(sum, count, inverse);
}

GPUBOX_DEVICE bool is_weighted(const GpuboxBoxArgs &a)
{
    return a.source.weighting.opaque != 0.0f;
}

template <class T, int CHANNELS, class Sum>
struct Strip {
    static constexpr int PIXELS = GPUBOX_BOX_PIXELS * 4 / sizeof(Sum);
    static constexpr int ALPHA = CHANNELS - 1;
    using Run = Pixels<T, CHANNELS, PIXELS>;
    using Reader = PixelReader<T, CHANNELS, PIXELS>;
    using Pixel = Sums<Sum, CHANNELS>;

    Pixel columns[PIXELS] = {};

    /* Adds a row to the columns, and takes one off. */
    __device__ __forceinline__ void slide(const GpuboxBoxArgs &a, const Run &in, const Run &out)
    {
        if constexpr (sizeof(T) == 1 && CHANNELS == 4 && sizeof(Sum) == 4) {
            /* With the two rows' bytes side by side, a channel takes one instruction. */
            constexpr uint32_t ONE_LESS_ONE = 0xffff0001u;
#pragma unroll
            for (int i = 0; i < PIXELS; i++) {
                const uint32_t first = __byte_perm(in.words[i], out.words[i], 0x5140);
                const uint32_t second = __byte_perm(in.words[i], out.words[i], 0x7362);
                const uint32_t alphas = __byte_perm(second, 1, is_weighted(a) ? 0x5352 : 0x5454);
                const uint32_t weights = (alphas ^ 0xffff0000u) + 0x10000u;
                Sum *sums = columns[i].v;
                sums[0] = dot_two<0>(weights, first, sums[0]);
                sums[1] = dot_two<1>(weights, first, sums[1]);
                sums[2] = dot_two<0>(weights, second, sums[2]);
                sums[3] = dot_two<1>(ONE_LESS_ONE, second, sums[3]);
            }
        } else {
#pragma unroll
            for (int i = 0; i < PIXELS; i++) {
                const Sum gained = in.get_or_one(i * CHANNELS + ALPHA, is_weighted(a));
                const Sum lost = out.get_or_one(i * CHANNELS + ALPHA, is_weighted(a));
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    columns[i].v[c] += in.get(i * CHANNELS + c) * (c == ALPHA ? 1 : gained) -
                                       out.get(i * CHANNELS + c) * (c == ALPHA ? 1 : lost);
            }
        }
    }

    /* Where this thread's sums of a group of rows are; they lie blockDim.x apart. */
    GPUBOX_DEVICE Pixel *group_at(const GpuboxBoxArgs &a, int group)
    {
        const size_t block = blockIdx.x + (size_t)group * a.strips;
        return (Pixel *)a.groups + block * PIXELS * blockDim.x + threadIdx.x;
    }

    /* What channel c of a window is divided by. */
    GPUBOX_DEVICE Sum count_of(const GpuboxBoxArgs &a, const Pixel &window, int c)
    {
        const Sum weight = window.v[ALPHA] > 1 ? window.v[ALPHA] : 1;
        return c != ALPHA && is_weighted(a) ? weight : (Sum)a.area;
    }

    GPUBOX_DEVICE Pixel window_at(const GpuboxBoxArgs &a, const Pixel *prefix, int i)
    {
        Pixel window = prefix[a.ahead[i]];
        window -= prefix[a.behind[i]];
        return window;
    }

    GPUBOX_DEVICE float float_mean(const GpuboxBoxArgs &a, const Pixel &window, int c)
    {
        const float count = (float)count_of(a, window, c);
        return gpubox_divide((float)window.v[c], count,
                             c == ALPHA ? a.inverse_area : gpubox_inverse(count));
    }

    template <bool SMALL>
    GPUBOX_DEVICE Run divide(const GpuboxBoxArgs &a, const Pixel *prefix)
    {
        const float inverse_area =
            SMALL ? __uint_as_float(__float_as_uint(a.inverse_area) + 1) : a.inverse_area;
        Run run;
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            const Pixel window = window_at(a, prefix, i);
            const float weight = (float)count_of(a, window, 0);
            const float inverse_weight =
                SMALL ? inverse_above(weight) : gpubox_rough_inverse(weight);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                const float inverse = c == ALPHA ? inverse_area : inverse_weight;
                run.put(i * CHANNELS + c,
                        SMALL ? __float_as_uint(fmaf((float)window.v[c], inverse, MAGIC))
                              : rounded_mean(window.v[c], count_of(a, window, c), inverse));
            }
        }
        return run;
    }

    /* Stores floats or sums, 16 bytes at a time where it can. */
    template <class Word, class Convert>
    GPUBOX_DEVICE void store_as(const GpuboxBoxArgs &a, const Pixel *prefix, int x, int y,
                                int count, Convert convert)
    {
        constexpr int GROUP = 16 / sizeof(Word);
        Word *to = (Word *)row_at(a.target, y) + x * CHANNELS;
        const bool packed = count >= PIXELS && is_aligned(to, 16);
        Sums<Word, GROUP> group;
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            const Pixel window = window_at(a, prefix, i);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                const int k = i * CHANNELS + c;
                group.v[k % GROUP] = convert(window, c);
                if (!packed && i < count)
                    to[k] = group.v[k % GROUP];
                if (packed && k % GROUP == GROUP - 1)
                    ((Sums<Word, GROUP> *)to)[k / GROUP] = group;
            }
        }
    }

    GPUBOX_DEVICE void store_words(const GpuboxBoxArgs &a, const Pixel *prefix, int x, int y,
                                   int count)
    {
        if (a.box.keeps_sums)
            store_as<Sum>(a, prefix, x, y, count,
                          [](const Pixel &window, int c) { return window.v[c]; });
        else
            store_as<float>(a, prefix, x, y, count,
                            [&](const Pixel &window, int c) { return float_mean(a, window, c); });
    }

    GPUBOX_DEVICE Run judge(const GpuboxBoxArgs &a, const Pixel *prefix, const Run &own)
    {
        const GpuboxCompare *op = &a.box.compare;
        const int mode = op->mode == GPUBOX_COMPARE_PIXELS ? op->mode : GPUBOX_COMPARE_CHANNELS;
        Run run;
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            const Pixel window = window_at(a, prefix, i);
            float pixel[CHANNELS], means[CHANNELS];
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                pixel[c] = __uint_as_float(own.get(i * CHANNELS + c) | MAGIC_BITS) - MAGIC;
                means[c] = float_mean(a, window, c);
            }
            gpubox_compare(op, mode, CHANNELS, pixel, means);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                run.put(i * CHANNELS + c, __float_as_uint(pixel[c] + MAGIC));
        }
        return run;
    }

    /* Stores the thread's first `count` pixels. */
    GPUBOX_DEVICE void store(const GpuboxBoxArgs &a, const Reader &reader, const Pixel *prefix,
                             int x, int y, int count)
    {
        if (a.target.type >= GPUBOX_F32) {
            store_words(a, prefix, x, y, count);
            return;
        }

        Run run;
        if (sizeof(Sum) == 4 && a.box.judges)
            run = judge(a, prefix, reader.read(a.source, a.target.y + y));
        else if (sizeof(Sum) == 4 && a.has_small_sums)
            run = divide<true>(a, prefix);
        else
            run = divide<false>(a, prefix);
        T *to = (T *)row_at(a.target, y) + x * CHANNELS;
        if (count >= PIXELS && is_aligned(to, Run::ALIGN)) {
            run.store(to);
            return;
        }
#pragma unroll
        for (int i = 0; i < Run::SAMPLES; i++) {
            if (i / CHANNELS < count)
                to[i] = (T)run.get(i);
        }
    }

    __device__ __forceinline__ void march(const GpuboxBoxArgs &a)
    {
        /* Pixel i of thread t is at [i * THREADS + t], which keeps a warp off each other's banks.
         */
        __shared__ Pixel prefix[PIXELS * THREADS];
        __shared__ Pixel warp_totals[THREADS / WARP];

        const int left = (int)(blockIdx.x % a.strips) * a.strip_width;
        const int top = (int)(blockIdx.x / a.strips) * a.block_rows;
        const int x = left - a.lead + (int)threadIdx.x * PIXELS;
        const int count = x < left ? 0 : min(left + a.strip_width, a.target.width) - x;
        const Reader reader(a.source, a.target.x + x);

        /* The first window, less its last row. */
        int leaving = a.target.y + top - a.box.radius_y, entering = leaving;
        const bool grouping = a.mode == GPUBOX_BOX_GROUPS;
        const int end = leaving + (grouping ? a.block_rows : 2 * a.box.radius_y);
        if (a.groups && !grouping) {
            for (int group = 0; entering + a.block_rows <= end; group++, entering += a.block_rows) {
#pragma unroll
                for (int i = 0; i < PIXELS; i++)
                    columns[i] += Pixel(group_at(a, group)[i * blockDim.x]);
            }
        }
        for (int i = 1; i <= LOOK_AHEAD; i++)
            reader.expect(a.source, entering + i);

        /* Grouping ends where the outputs would begin. */
        const int bottom = grouping ? top : min(top + a.block_rows, a.target.height);
        Run next = reader.read(a.source, entering), old = {};
#pragma unroll 1
        for (int y = top - (end - entering); y < bottom; y++) {
            slide(a, next, old);
            /* Both loads have the scan to hide behind. */
            next = reader.read(a.source, ++entering);
            if (y + LOOK_AHEAD + 1 < bottom)
                reader.expect(a.source, entering + LOOK_AHEAD);
            if (y < top)
                continue;
            old = reader.template read<true>(a.source, leaving++);

            if (sizeof(Sum) == 8 && a.mode == GPUBOX_BOX_COLUMNS) {
                Pixel *to = (Pixel *)a.columns + (size_t)y * a.target.width + x;
#pragma unroll
                for (int i = 0; i < PIXELS; i++) {
                    if (i < count)
                        to[i] = columns[i];
                }
            } else {
                Pixel total = {};
#pragma unroll
                for (int i = 0; i < PIXELS; i++)
                    total += columns[i];
                total = scan_block(total, warp_totals);
#pragma unroll
                for (int i = 0; i < PIXELS; i++) {
                    total += columns[i];
                    prefix[i * THREADS + threadIdx.x] = total;
                }
                __syncthreads();
                if (count > 0)
                    store(a, reader, &prefix[threadIdx.x], x, y, count);
            }
        }
#pragma unroll
        for (int i = 0; i < PIXELS && grouping; i++)
            group_at(a, 0)[i * blockDim.x] = columns[i];
    }
};

using WidePixel = Sums<uint64_t, GPUBOX_PASS_CHANNELS>;

GPUBOX_DEVICE WidePixel column_sums_at(const GpuboxBoxArgs &a, int x, int y)
{
    const GpuboxSource &source = a.source;
    const int column = gpubox_axis_index(&source.x, x), alpha = source.channels - 1;
    WidePixel sums = {};
#pragma unroll
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        if (c > alpha)
            break;
        if (column >= 0) {
            sums.v[c] = a.columns[((size_t)y * source.x.extent + column) * source.channels + c];
        } else {
            const bool weighted = is_weighted(a) && c != alpha;
            sums.v[c] = (uint64_t)source.fill[c] * (weighted ? (uint64_t)source.fill[alpha] : 1) *
                        (2 * a.box.radius_y + 1);
        }
    }
    return sums;
}

GPUBOX_DEVICE void store_wide(const GpuboxBoxArgs &a, const WidePixel &window, int x, int y)
{
    const int alpha = a.source.channels - 1;
    uint64_t weight = 1;
#pragma unroll
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
        weight = c == alpha && window.v[c] > 0 ? window.v[c] : weight;
#pragma unroll
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        if (c > alpha)
            break;
        if (a.box.keeps_sums) {
            const int64_t i = (int64_t)x * (alpha + 1) + c;
            if (a.target.type == GPUBOX_SUM64)
                ((uint64_t *)row_at(a.target, y))[i] = window.v[c];
            else
                ((uint32_t *)row_at(a.target, y))[i] = (uint32_t)window.v[c];
            continue;
        }
        const bool weighted = is_weighted(a) && c != alpha;
        const uint64_t count = weighted ? weight : a.area;
        const float mean = a.target.type == GPUBOX_F32
                               ? (float)window.v[c] / (float)count
                               : (float)gpubox_mean64(window.v[c], count, 1.0f / (float)count);
        gpubox_sample_store(row_at(a.target, y), a.target.type, x * (alpha + 1) + c, mean);
    }
}

} // namespace

/* A block owns a row of column sums. From one window to the next, one column enters and one
 * leaves, so the windows are a scan of those differences. */
GPUBOX_KERNEL(box_rows, GpuboxBoxArgs, GPUBOX_BOX_THREADS, 2)
{
    __shared__ WidePixel warp_totals[THREADS / WARP];
    __shared__ WidePixel carried;
    const int thread = threadIdx.x, y = blockIdx.x, radius = a.box.radius_x;

    /* The window before the first, in shares. */
    WidePixel own = {};
    for (int i = thread; i <= 2 * radius; i += THREADS)
        own += column_sums_at(a, a.target.x - 1 - radius + i, y);

    for (int x = thread - THREADS; x - thread < a.target.width; x += THREADS) {
        if (x >= 0) {
            own = column_sums_at(a, a.target.x + x + radius, y);
            own -= column_sums_at(a, a.target.x + x - radius - 1, y);
            if (thread == 0)
                own += carried;
        }
        WidePixel window = scan_block(own, warp_totals);
        window += own;
        if (thread == THREADS - 1)
            carried = window;
        __syncthreads();
        if (x >= 0 && x < a.target.width)
            store_wide(a, window, x, y);
    }
}

#define BOX_KERNEL(bits, sum_bits, channels)                                                       \
    GPUBOX_KERNEL(box_##bits##_##sum_bits##_##channels, GpuboxBoxArgs, GPUBOX_BOX_THREADS,         \
                  (channels) == 1 ? 4 : 2)                                                         \
    {                                                                                              \
        Strip<uint##bits##_t, channels, uint##sum_bits##_t>().march(a);                            \
    }

#define BOX_KERNELS(channels)                                                                      \
    BOX_KERNEL(8, 32, channels)                                                                    \
    BOX_KERNEL(8, 64, channels)                                                                    \
    BOX_KERNEL(16, 32, channels)                                                                   \
    BOX_KERNEL(16, 64, channels)

BOX_KERNELS(1)
BOX_KERNELS(2)
BOX_KERNELS(3)
BOX_KERNELS(4)
BOX_KERNELS(5)
