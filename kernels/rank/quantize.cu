/* Turns one channel of a tile, halo included, into a picture of 256 levels in the order of its
 * values, for histogram.cu.
 *
 * Where one byte decides the keys' order, that is the level. Otherwise the block radix-sorts the
 * tile into a list of places, and each level is an equal run of that list. The pictures and lists
 * are too large for shared memory, which holds only a chunk of the list. */
#include "kernels/rank/keys.cuh"

namespace
{

constexpr int THREADS = GPUBOX_QUANTIZE_THREADS, WARPS = THREADS / WARP;
constexpr int DIGITS = 256;
static_assert(THREADS >= DIGITS, "a thread totals each digit");

/* Keys or pairs that a thread holds at a time. */
constexpr int HELD = 6, CHUNK = THREADS * HELD;

struct Shared {
    union {
        uint2 pairs[CHUNK];
        uint64_t firsts[GPUBOX_LEVELS]; /* each level's first key and place */
    };
    int totals[4][DIGITS]; /* of each byte of the keys */
    int starts[WARPS][DIGITS];
    int moves[DIGITS]; /* from a digit's place in the chunk to its place in the list */
    int warp_totals[DIGITS / WARP];
};

/* For the first DIGITS threads: the sum of `own` over those before. Holds a barrier, and needs
 * another before the next call. */
GPUBOX_DEVICE int sum_before(Shared &shared, int own)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int sum = own;
    if (threadIdx.x < DIGITS) {
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2)
            sum += __shfl_up_sync(ALL_LANES, sum, distance) * (lane >= distance);
        if (lane == WARP - 1)
            shared.warp_totals[warp] = sum;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < DIGITS / WARP - 1 && threadIdx.x < DIGITS; i++)
        sum += shared.warp_totals[i] * (i < warp);
    return sum - own;
}

/* Counts each lane's digit in `counts`, in the lanes' order, and returns what it found there. */
GPUBOX_DEVICE int take_turn(int *counts, uint32_t digit, bool present)
{
    const int lane = threadIdx.x % WARP;
    uint32_t peers = __ballot_sync(ALL_LANES, present);
#pragma unroll
    for (int bit = 0; bit < 8; bit++) {
        const uint32_t set = __ballot_sync(ALL_LANES, digit & 1 << bit);
        peers &= digit & 1 << bit ? set : ~set;
    }
    const int turn = counts[digit] + __popc(peers & ((1u << lane) - 1));
    __syncwarp();
    if (peers >> lane == 1)
        counts[digit] = turn + 1;
    __syncwarp();
    return turn;
}

/* Turns each warp's count of each digit into where its first such pair goes in the chunk. `next`
 * is where this thread's digit goes on in the list. */
GPUBOX_DEVICE void place_digits(Shared &shared, int &next)
{
    const int digit = threadIdx.x;
    int total = 0;
#pragma unroll
    for (int i = 0; i < WARPS && digit < DIGITS; i++)
        total += shared.starts[i][digit];
    int start = sum_before(shared, total);
    if (digit >= DIGITS)
        return;
    shared.moves[digit] = next - start;
    next += total;
#pragma unroll
    for (int i = 0; i < WARPS; i++) {
        const int taken = shared.starts[i][digit];
        shared.starts[i][digit] = start;
        start += taken;
    }
}

/* One stable pass over `count` (key, place) pairs, of which the last keeps only the places. Each
 * chunk is put in order in shared memory first, so that its stores fill whole sectors. */
GPUBOX_DEVICE void sort_digit(Shared &shared, const uint2 *from, uint2 *to, int count, int shift,
                              bool last)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int *own = shared.starts[warp];
    int next = sum_before(shared, shared.totals[shift / 8][threadIdx.x % DIGITS]);
    for (int done = 0; done < count; done += CHUNK) {
        const int first = done + warp * WARP * HELD + lane;
        uint2 pairs[HELD];
        int turns[HELD];
#pragma unroll
        for (int k = 0; k < HELD; k++)
            pairs[k] = from[min(first + k * WARP, count - 1)];
        for (int digit = lane; digit < DIGITS; digit += WARP)
            own[digit] = 0;
        __syncwarp();
#pragma unroll
        for (int k = 0; k < HELD; k++) {
            if (first - lane + k * WARP < count)
                turns[k] = take_turn(own, pairs[k].x >> shift & 0xff, first + k * WARP < count);
        }
        __syncthreads();
        place_digits(shared, next);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < HELD; k++) {
            if (first + k * WARP < count)
                shared.pairs[own[pairs[k].x >> shift & 0xff] + turns[k]] = pairs[k];
        }
        __syncthreads();
#pragma unroll
        for (int i = threadIdx.x; i < CHUNK; i += THREADS) {
            if (done + i >= count)
                break;
            const uint2 pair = shared.pairs[i];
            const int position = i + shared.moves[pair.x >> shift & 0xff];
            if (last)
                ((uint32_t *)to)[position] = pair.y;
            else
                to[position] = pair;
        }
    }
    __syncthreads();
}

template <class Visit>
GPUBOX_DEVICE void for_each_key(const GpuboxSource &source, const RankTile &tile, Visit visit)
{
    for (int x = threadIdx.x % WARP; x < tile.pitch; x += WARP) {
        const int column = gpubox_axis_index(&source.x, tile.x + x);
        for (int top = threadIdx.x / WARP; top < tile.rows; top += HELD * WARPS) {
            uint32_t keys[HELD];
#pragma unroll
            for (int k = 0; k < HELD; k++) {
                const int y = tile.y + min(top + k * WARPS, tile.rows - 1);
                keys[k] = key_at(source, column, gpubox_axis_index(&source.y, y), tile.channel);
            }
#pragma unroll
            for (int k = 0; k < HELD; k++) {
                if (top + k * WARPS < tile.rows)
                    visit(x, top + k * WARPS, keys[k]);
            }
        }
    }
}

GPUBOX_DEVICE GpuboxQuantizer sort_tile(const GpuboxRankArgs &a, const RankTile &tile,
                                        uint32_t deciding)
{
    __shared__ Shared shared;
    const int count = tile.pitch * tile.rows;
    GpuboxQuantizer quantizer = {};
    quantizer.run = ((count - 1) / (GPUBOX_LEVELS * GPUBOX_LEVEL_BATCH) + 1) * GPUBOX_LEVEL_BATCH;
    for (int i = threadIdx.x; i < 4 * DIGITS; i += THREADS)
        shared.totals[i / DIGITS][i % DIGITS] = 0;
    __syncthreads();
    for_each_key(a.source, tile, [&](int x, int y, uint32_t key) {
        tile.pairs(a, 0)[y * tile.pitch + x] = make_uint2(key, x | y << 16);
#pragma unroll
        for (int byte = 0; byte < 4; byte++) {
            if (deciding >> 8 * byte & 0xff)
                atomicAdd(&shared.totals[byte][key >> 8 * byte & 0xff], 1);
        }
    });
    __syncthreads();

    for (int shift = 0; shift < 32; shift += 8) {
        if ((deciding >> shift & 0xff) == 0)
            continue;
        sort_digit(shared, tile.pairs(a, quantizer.array), tile.pairs(a, !quantizer.array), count,
                   shift, deciding >> shift <= 0xff);
        quantizer.array ^= 1;
    }

    /* The list is in the order of key and then place, so a search finds each pixel's level. */
    uint32_t *places = (uint32_t *)tile.pairs(a, quantizer.array);
    if (threadIdx.x < GPUBOX_LEVEL_BATCH)
        places[count + threadIdx.x] = GPUBOX_PLACE_NOWHERE;
    if (threadIdx.x < GPUBOX_LEVELS) {
        const int position = (int)threadIdx.x * quantizer.run;
        const uint32_t place = places[min(position, count - 1)];
        shared.firsts[threadIdx.x] =
            position < count ? (uint64_t)tile.key_of_place(a, place) << 32 | place : UINT64_MAX;
    }
    __syncthreads();
    for_each_key(a.source, tile, [&](int x, int y, uint32_t key) {
        const uint64_t own = (uint64_t)key << 32 | (uint32_t)(x | y << 16);
        int level = 0;
#pragma unroll
        for (int step = GPUBOX_LEVELS / 2; step > 0; step /= 2)
            level += shared.firsts[level + step] <= own ? step : 0;
        tile.levels(a, quantizer.array)[y * tile.pitch + x] = (uint8_t)level;
    });
    return quantizer;
}

/* Whether a few of a deep tile's keys show already that each byte has to be sorted. */
GPUBOX_DEVICE bool is_plainly_deep(const GpuboxSource &source, const RankTile &tile, KeyBits seen)
{
    if (source.type == GPUBOX_U8)
        return false;
    seen.see(key_of_pixel(source, tile.x + (int)threadIdx.x % tile.pitch,
                          tile.y + (int)threadIdx.x * tile.rows / THREADS, tile.channel));
    const uint32_t deciding = seen.deciding(source.type);
    __syncthreads();
    bool all = true;
    for (int byte = 0; byte < 1 << source.type; byte++)
        all &= (deciding >> 8 * byte & 0xff) != 0;
    return all;
}

} // namespace

GPUBOX_KERNEL(quantize, GpuboxRankArgs, GPUBOX_QUANTIZE_THREADS, 2)
{
    const RankTile tile(a, blockIdx.x);
    /* The top byte is the likeliest to decide, so it is stored while the keys are looked at. */
    const int shift = (8 << a.source.type) - 8;
    uint8_t *levels = tile.levels(a, 0);
    KeyBits seen = {key_of_pixel(a.source, tile.x, tile.y, tile.channel)};
    uint32_t deciding = ~0u >> (24 - shift);
    if (!is_plainly_deep(a.source, tile, seen)) {
        for_each_key(a.source, tile, [&](int x, int y, uint32_t key) {
            seen.see(key);
            levels[y * tile.pitch + x] = (uint8_t)(key >> shift);
        });
        deciding = seen.deciding(a.source.type);
    }

    GpuboxQuantizer quantizer = {};
    if (deciding == 0) {
        quantizer.is_flat = 1;
        quantizer.base = seen.first;
    } else if (deciding >> shift << shift == deciding) {
        const bool doubled = deciding != seen.varying;
        quantizer.base = doubled ? 0 : seen.first & ~(0xffu << shift);
        quantizer.scale = doubled ? 0x101 : 1u << shift;
    } else {
        quantizer = sort_tile(a, tile, deciding);
    }
    if (threadIdx.x == 0)
        *tile.quantizer = quantizer;
}
