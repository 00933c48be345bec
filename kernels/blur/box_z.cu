/* The sums across slices of an exact mean. A thread owns a pixel of each row, and slides its sums
 * down. The row that leaves a window entered it a moment ago, so it comes from the L2 cache. */
#include "kernels/blur/box_z.h"
#include "kernels/common/floats.cuh"
#include "kernels/common/pixels.cuh"

namespace
{

template <class Word, int CHANNELS>
struct Column {
    static constexpr int BYTES = CHANNELS * sizeof(Word);
    /* Rows whose loads are in flight together. */
    static constexpr int AHEAD = BYTES <= 8 ? 8 : BYTES <= 16 ? 4 : 2;

    struct alignas(BYTES % 16 == 0 ? 16 : sizeof(Word)) Row {
        Word v[CHANNELS];
    };

    const GpuboxBoxZArgs &a;
    const uint8_t *top;

    template <bool LAST>
    GPUBOX_DEVICE Row load(const uint8_t *from)
    {
        if constexpr (sizeof(Word) == 4 && CHANNELS == 4) {
            const uint4 words = fetch<LAST>((const uint4 *)from);
            return {{words.x, words.y, words.z, words.w}};
        }
        return *(const Row *)from;
    }

    /* The N rows from y on. */
    template <bool LAST = false, int N>
    __device__ __forceinline__ void read(int y, Row (&rows)[N]) const
    {
        const GpuboxAxis &axis = a.source.y;
        const uint32_t stride = (uint32_t)a.source.stride;
        const int first = y - axis.origin;
        if (first >= 0 && first + N <= axis.extent && y + N <= axis.size) {
            const uint8_t *from = top + (uint64_t)(uint32_t)first * stride;
#pragma unroll
            for (int i = 0; i < N; i++, from += stride)
                rows[i] = load<LAST>(from);
            return;
        }
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int index = gpubox_axis_index(&axis, y + i);
            rows[i] = *(const Row *)(top + (uint64_t)(uint32_t)max(index, 0) * stride);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                rows[i].v[c] = index < 0 ? (Word)a.box.fill[c] : rows[i].v[c];
        }
    }

    /* Adds `count` rows from y on. */
    __device__ __forceinline__ void add(int y, int count, uint64_t *sums) const
    {
        const GpuboxAxis &axis = a.source.y;
        if (count > 2 * axis.size) {
            for (auto repeats = gpubox_repeats_first(&axis, y, y + count); repeats.times;
                 repeats = gpubox_repeats_next(repeats, &axis)) {
                Row row[1];
                read(repeats.at, row);
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] += (uint64_t)row[0].v[c] * repeats.times;
            }
            return;
        }
#pragma unroll 1
        for (int done = 0; done < count; done += AHEAD) {
            Row rows[AHEAD];
            read(y + done, rows);
#pragma unroll
            for (int i = 0; i < AHEAD; i++) {
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] += done + i < count ? rows[i].v[c] : 0;
            }
        }
    }

    template <class T>
    __device__ __forceinline__ void store(uint8_t *to, const uint64_t *sums) const
    {
        uint64_t weight = a.box.count;
        float inverse_weight = a.inverse_count;
        if (CHANNELS > 1 && a.box.weighted) {
            weight = sums[CHANNELS - 1] > 1 ? sums[CHANNELS - 1] : 1;
            inverse_weight = gpubox_rough_inverse((float)(int64_t)weight);
        }
        uint32_t means[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            const uint64_t count = c < CHANNELS - 1 ? weight : a.box.count;
            const float inverse = c < CHANNELS - 1 ? inverse_weight : a.inverse_count;
            if constexpr (sizeof(T) == sizeof(float))
                gpubox_box_z_store(to, GPUBOX_F32, c, sums[c], count, inverse);
            else
                means[c] = gpubox_mean64(sums[c], count, inverse);
        }
        if constexpr (sizeof(T) < sizeof(float))
            store_pixel((T *)to, means);
    }

    template <class T>
    __device__ __forceinline__ void slide(int x, int begin, int end, uint64_t *sums) const
    {
        uint8_t *to = row_at(a.target, begin) + x * CHANNELS * sizeof(T);
#pragma unroll 1
        for (int y = begin; y < end; y += AHEAD) {
            Row entering[AHEAD], leaving[AHEAD];
            read(a.target.y + y + a.box.radius, entering);
            read<true>(a.target.y + y - a.box.radius, leaving);
#pragma unroll
            for (int i = 0; i < AHEAD; i++, to += a.target.stride) {
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] += entering[i].v[c];
                if (y + i < end)
                    store<T>(to, sums);
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[c] -= leaving[i].v[c];
            }
        }
    }
};

template <class Word, int CHANNELS>
GPUBOX_DEVICE void box_z(const GpuboxBoxZArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips * GPUBOX_BOX_Z_THREADS + threadIdx.x);
    if (x >= a.target.width)
        return;
    const int begin = (int)(blockIdx.x / a.strips) * a.block_rows;
    const int end = min(begin + a.block_rows, a.target.height);
    const size_t pixel = CHANNELS * sizeof(Word);
    using Sums = Column<Word, CHANNELS>;
    const Sums column = {a, pixels_of(a.source) +
                                gpubox_axis_index(&a.source.x, a.target.x + x) * pixel};

    uint64_t sums[CHANNELS] = {};
    column.add(a.target.y + begin - a.box.radius, 2 * a.box.radius, sums);
    if (a.target.type == GPUBOX_U8)
        column.template slide<uint8_t>(x, begin, end, sums);
    else if (a.target.type == GPUBOX_U16)
        column.template slide<uint16_t>(x, begin, end, sums);
    else
        column.template slide<float>(x, begin, end, sums);
}

template <int CHANNELS>
GPUBOX_DEVICE void box_z_32(const GpuboxBoxZArgs &a)
{
    box_z<uint32_t, CHANNELS>(a);
}

template <int CHANNELS>
GPUBOX_DEVICE void box_z_64(const GpuboxBoxZArgs &a)
{
    box_z<uint64_t, CHANNELS>(a);
}

} // namespace

KERNELS_BY_CHANNELS(box_z_32, GpuboxBoxZArgs, GPUBOX_BOX_Z_THREADS, 16)
KERNELS_BY_CHANNELS(box_z_64, GpuboxBoxZArgs, GPUBOX_BOX_Z_THREADS, 16)
