/* The medians of 3x3 and 5x5.
 *
 * A block stages a tile of keys in shared memory, as 32-bit words. A thread then walks down one
 * column of words, whatever channels they hold: a sample's neighbours are a fixed number of bytes
 * away. Integers are compared two at a time; a byte takes the upper half of a 16-bit lane, where
 * whatever lies below it cannot change which byte wins. */
#include "kernels/common/quad.cuh"
#include "kernels/rank/rank.h"

using Lanes = uint32_t;

GPUBOX_DEVICE Lanes lanes_min(Lanes a, Lanes b, int type)
{
    return type == GPUBOX_F32 ? min(a, b) : __vminu2(a, b);
}

GPUBOX_DEVICE Lanes lanes_max(Lanes a, Lanes b, int type)
{
    return type == GPUBOX_F32 ? max(a, b) : __vmaxu2(a, b);
}

#define NETWORK_INLINE GPUBOX_DEVICE
#include "kernels/rank/network.h"

namespace
{

constexpr int THREADS = GPUBOX_NETWORK_THREADS, ROWS = GPUBOX_NETWORK_ROWS;

/* Loads the word that starts `sample` samples after the target's left edge, in N rows. */
template <int TYPE, int N>
GPUBOX_DEVICE void stage(const GpuboxRankArgs &a, int sample, const RowOffset *rows,
                         uint32_t *column)
{
    constexpr int SAMPLES = 4 >> TYPE;
    const GpuboxSource &source = a.source;
    /* Counted from a few pixels back, so that the halo's samples are not negative. */
    const QuadReader reader(source, a.target.x - 4 * a.halo, sample + 4 * a.halo * source.channels);
    bool packed = reader.index[0] >= 0 && reader.index[0] % SAMPLES == 0 && !has_fill(source);
#pragma unroll
    for (int k = 1; k < SAMPLES; k++)
        packed &= reader.index[k] == reader.index[0] + k;

    if (packed) {
        const uint8_t *from = source.pixels + reader.offset(source);
        uint32_t words[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            words[i] = __ldg((const uint32_t *)(from + rows[i]));
#pragma unroll
        for (int i = 0; i < N; i++)
            column[i * THREADS] =
                TYPE == GPUBOX_F32 ? gpubox_float_key(__uint_as_float(words[i])) : words[i];
        return;
    }
    uint32_t fill[SAMPLES];
#pragma unroll
    for (int k = 0; k < SAMPLES; k++) {
        const float value = reader.fill(source, k);
        fill[k] = TYPE == GPUBOX_F32 ? gpubox_float_key(value) : (uint32_t)value;
    }
#pragma unroll 4
    for (int i = 0; i < N; i++) {
        uint32_t word = 0;
#pragma unroll
        for (int k = 0; k < SAMPLES; k++) {
            const uint32_t key = gpubox_key_load(source.pixels + (rows[i] & ~FILL_ROW), TYPE,
                                                 max(reader.index[k], 0));
            word |= (reader.index[k] < 0 || rows[i] == FILL_ROW ? fill[k] : key)
                    << (32 / SAMPLES * k);
        }
        column[i * THREADS] = word;
    }
}

template <int TYPE, int RADIUS>
GPUBOX_DEVICE void median(const GpuboxRankArgs &a)
{
    constexpr int SAMPLES = 4 >> TYPE, SIDE = 2 * RADIUS + 1, STAGED = ROWS + 2 * RADIUS;
    constexpr int HALVES = TYPE == GPUBOX_U8 ? 2 : 1;
    /* An aligned neighbour still reads the word after it, and ignores it. */
    __shared__ uint32_t tile[STAGED * THREADS + 1];
    __shared__ __align__(16) RowOffset rows[STAGED];

    const int thread = threadIdx.x, top = (int)(blockIdx.x / a.strips) * ROWS;
    const int sample =
        ((int)(blockIdx.x % a.strips) * (THREADS - 2 * a.halo) + thread - a.halo) * SAMPLES;
    if (thread < STAGED)
        rows[thread] = row_offset(a.source, a.target.y + top - RADIUS + thread);
    __syncthreads();
    stage<TYPE, STAGED>(a, sample, rows, &tile[thread]);
    __syncthreads();

    const int count = a.target.width * a.target.channels - sample;
    if (thread < a.halo || thread >= THREADS - a.halo || count <= 0)
        return;
    const uint32_t *words[SIDE];
    unsigned shifts[SIDE];
#pragma unroll
    for (int j = 0; j < SIDE; j++) {
        const int byte = 4 * thread + (j - RADIUS) * a.target.channels * (1 << TYPE);
        words[j] = &tile[byte / 4];
        shifts[j] = byte % 4 * 0x1111;
    }
    uint8_t *to = row_at(a.target, top) + ((uint32_t)sample << TYPE);
    const bool packed = count >= SAMPLES && is_aligned(to, 4);
    const int height = min(ROWS, a.target.height - top);

    /* Unrolled by the period with which the state's registers take turns. */
    Network states[HALVES] = {};
#pragma unroll 3
    for (int i = 0; i < height + 2 * RADIUS; i++) {
        Lanes medians[HALVES];
#pragma unroll
        for (int half = 0; half < HALVES; half++) {
            Lanes row[SIDE];
#pragma unroll
            for (int j = 0; j < SIDE; j++) {
                const uint32_t *at = words[j] + i * THREADS;
                const unsigned bytes = half == 0 ? 0x3210 : 0x2200;
                if (TYPE == GPUBOX_F32 || j == RADIUS)
                    row[j] = __byte_perm(at[0], 0, bytes);
                else
                    row[j] = __byte_perm(at[0], at[1], bytes + shifts[j]);
            }
            medians[half] = network_push(&states[half], RADIUS, row, TYPE);
        }
        if (i < 2 * RADIUS)
            continue;
        const uint32_t word = TYPE == GPUBOX_F32 ? gpubox_key_bits(medians[0])
                              : TYPE == GPUBOX_U8
                                  ? __byte_perm(medians[0], medians[HALVES - 1], 0x3715)
                                  : medians[0];
        if (packed) {
            *(uint32_t *)to = word;
        } else {
#pragma unroll 1
            for (int k = 0; k < min(count, SAMPLES) << TYPE; k++)
                to[k] = (uint8_t)(word >> 8 * k);
        }
        to += a.target.stride;
    }
}

} // namespace

#define NETWORK_KERNEL(bits, type, radius)                                                         \
    GPUBOX_KERNEL(network_##bits##_##radius, GpuboxRankArgs, GPUBOX_NETWORK_THREADS, 4)            \
    {                                                                                              \
        median<type, radius>(a);                                                                   \
    }

NETWORK_KERNEL(8, GPUBOX_U8, 1)
NETWORK_KERNEL(8, GPUBOX_U8, 2)
NETWORK_KERNEL(16, GPUBOX_U16, 1)
NETWORK_KERNEL(16, GPUBOX_U16, 2)
NETWORK_KERNEL(32, GPUBOX_F32, 1)
NETWORK_KERNEL(32, GPUBOX_F32, 2)
