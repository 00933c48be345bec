/* The sums across slices of an exact mean. A thread owns a pixel of each row, and slides its sums
 * down. The row that leaves a window entered it a moment ago, so it comes from the L2 cache. */
#include "floats.cuh"
#include "total.h"

namespace
{

template <class Word, int CHANNELS>
struct Column {
    /* Rows whose loads are in flight together. */
    static constexpr int AHEAD = CHANNELS * sizeof(Word) <= 8 ? 8 : 2;

    const GpuboxTotalArgs &a;
    const uint8_t *top;

    /* The N rows from y on. */
    template <int N>
    __device__ __forceinline__ void read(int y, Word (&rows)[N][CHANNELS]) const
    {
        const GpuboxAxis &axis = a.source.y;
        const uint32_t stride = (uint32_t)a.source.stride;
        const int first = y - axis.origin;
        if (first >= 0 && first + N <= axis.extent && y + N <= axis.size) {
            const uint8_t *from = top + (uint64_t)(uint32_t)first * stride;
#pragma unroll
            for (int i = 0; i < N; i++, from += stride) {
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    rows[i][c] = ((const Word *)from)[c];
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int index = gpubox_axis_index(&axis, y + i);
            const Word *from = (const Word *)(top + (uint64_t)(uint32_t)max(index, 0) * stride);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                rows[i][c] = index < 0 ? (Word)a.total.fill[c] : from[c];
        }
    }

    /* Adds `count` rows from y on. */
    __device__ __forceinline__ void add(int y, int count, uint64_t *sums) const
    {
        const GpuboxAxis &axis = a.source.y;
        if (count > 2 * axis.size) {
            for (auto repeats = gpubox_repeats_first(&axis, y, y + count); repeats.times;
                 repeats = gpubox_repeats_next(repeats, &axis)) {
                Word row[1][CHANNELS];
                read(repeats.at, row);
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] += (uint64_t)row[0][c] * repeats.times;
            }
            return;
        }
#pragma unroll 1
        for (int done = 0; done < count; done += AHEAD) {
            Word rows[AHEAD][CHANNELS];
            read(y + done, rows);
#pragma unroll
            for (int i = 0; i < AHEAD; i++) {
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] += done + i < count ? rows[i][c] : 0;
            }
        }
    }

    __device__ __forceinline__ void store(uint8_t *to, int type, const uint64_t *sums) const
    {
        uint64_t count = a.total.count;
        float inverse = a.inverse_count;
        gpubox_total_store(to, type, CHANNELS - 1, sums[CHANNELS - 1], count, inverse);
        if (CHANNELS > 1 && a.total.weighted) {
            count = sums[CHANNELS - 1] > 1 ? sums[CHANNELS - 1] : 1;
            inverse = gpubox_rough_inverse((float)(int64_t)count);
        }
#pragma unroll
        for (int c = 0; c < CHANNELS - 1; c++)
            gpubox_total_store(to, type, c, sums[c], count, inverse);
    }

    template <int TYPE>
    __device__ __forceinline__ void slide(int x, int begin, int end, uint64_t *sums) const
    {
        uint8_t *to = row_at(a.target, begin) + (x * CHANNELS << TYPE);
#pragma unroll 1
        for (int y = begin; y < end; y += AHEAD) {
            Word entering[AHEAD][CHANNELS], leaving[AHEAD][CHANNELS];
            read(a.target.y + y + a.total.radius, entering);
            read(a.target.y + y - a.total.radius, leaving);
#pragma unroll
            for (int i = 0; i < AHEAD; i++, to += a.target.stride) {
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] += entering[i][c];
                if (y + i < end)
                    store(to, TYPE, sums);
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] -= leaving[i][c];
            }
        }
    }
};

template <class Word, int CHANNELS>
GPUBOX_DEVICE void total(const GpuboxTotalArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips * GPUBOX_TOTAL_THREADS + threadIdx.x);
    if (x >= a.target.width)
        return;
    const int begin = (int)(blockIdx.x / a.strips) * a.block_rows;
    const int end = min(begin + a.block_rows, a.target.height);
    const size_t pixel = CHANNELS * sizeof(Word);
    using Sums = Column<Word, CHANNELS>;
    const Sums column = {a, pixels_of(a.source) +
                                gpubox_axis_index(&a.source.x, a.target.x + x) * pixel};

    uint64_t sums[CHANNELS] = {};
    column.add(a.target.y + begin - a.total.radius, 2 * a.total.radius, sums);
    if (a.target.type == GPUBOX_U8)
        column.template slide<GPUBOX_U8>(x, begin, end, sums);
    else if (a.target.type == GPUBOX_U16)
        column.template slide<GPUBOX_U16>(x, begin, end, sums);
    else
        column.template slide<GPUBOX_F32>(x, begin, end, sums);
}

template <int CHANNELS>
GPUBOX_DEVICE void total_32(const GpuboxTotalArgs &a)
{
    total<uint32_t, CHANNELS>(a);
}

template <int CHANNELS>
GPUBOX_DEVICE void total_64(const GpuboxTotalArgs &a)
{
    total<uint64_t, CHANNELS>(a);
}

} // namespace

KERNELS_BY_CHANNELS(total_32, GpuboxTotalArgs, GPUBOX_TOTAL_THREADS, 8)
KERNELS_BY_CHANNELS(total_64, GpuboxTotalArgs, GPUBOX_TOTAL_THREADS, 8)
