/* Turns one channel of a tile, halo included, into a picture of 256 grades in the order of its
 * values, for tally.cu.
 *
 * Where one byte decides the keys' order, that is the grade. Otherwise the block radix-sorts the
 * tile into a list of places, and each grade is an equal run of that list. The pictures and lists
 * are too large for shared memory, which holds only the sort's counters. */
#include "keys.cuh"

namespace
{

constexpr int THREADS = GPUBOX_GRADE_THREADS, WARPS = THREADS / WARP;
constexpr int DIGITS = 256;
static_assert(THREADS >= DIGITS, "a thread totals each digit");

/* Pairs that a thread holds at a time. */
constexpr int HELD = 8;

struct Counters {
    int totals[4][DIGITS]; /* of each byte of the keys */
    int starts[WARPS][DIGITS];
    int warp_totals[DIGITS / WARP];
};

/* For the first DIGITS threads: the number of keys with a lower digit. Holds a barrier. */
GPUBOX_DEVICE int count_lower(Counters &counters, int shift)
{
    const int digit = threadIdx.x, lane = threadIdx.x % WARP;
    int before = 0;
    if (digit < DIGITS) {
        const int own = before = counters.totals[shift / 8][digit];
        for (int distance = 1; distance < WARP; distance *= 2)
            before += __shfl_up_sync(ALL_LANES, before, distance) * (lane >= distance);
        if (lane == WARP - 1)
            counters.warp_totals[digit / WARP] = before;
        before -= own;
    }
    __syncthreads();
    for (int i = 0; digit < DIGITS && i < digit / WARP; i++)
        before += counters.warp_totals[i];
    return before;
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

/* One stable pass over `count` (key, place) pairs, which hands each to `put` with its position.
 * The whole block takes one stretch of the list at a time. That leaves few sectors of memory half
 * written, so the L2 cache can complete them. */
template <class Put>
GPUBOX_DEVICE void sort_digit(Counters &counters, const uint2 *from, int count, int shift, Put put)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int *own = counters.starts[warp], next = count_lower(counters, shift);
    for (int done = 0; done < count; done += THREADS * HELD) {
        const int first = done + warp * WARP * HELD + lane;
        uint2 pairs[HELD];
        int turns[HELD];
#pragma unroll
        for (int k = 0; k < HELD; k++)
            pairs[k] = from[min(first + k * WARP, count - 1)];
        __syncwarp();
        for (int digit = lane; digit < DIGITS; digit += WARP)
            own[digit] = 0;
        __syncwarp();
#pragma unroll
        for (int k = 0; k < HELD; k++) {
            if (first - lane + k * WARP < count)
                turns[k] = take_turn(own, pairs[k].x >> shift & 0xff, first + k * WARP < count);
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < WARPS && threadIdx.x < DIGITS; i++) {
            const int taken = counters.starts[i][threadIdx.x];
            counters.starts[i][threadIdx.x] = next;
            next += taken;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < HELD; k++) {
            if (first + k * WARP < count)
                put(own[pairs[k].x >> shift & 0xff] + turns[k], pairs[k]);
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

GPUBOX_DEVICE GpuboxGrading sort_tile(const GpuboxRankArgs &a, const RankTile &tile,
                                      uint32_t deciding)
{
    __shared__ Counters counters;
    const int count = tile.pitch * tile.rows;
    GpuboxGrading grading = {};
    grading.run = ((count - 1) / (GPUBOX_GRADES * GPUBOX_GRADE_BATCH) + 1) * GPUBOX_GRADE_BATCH;
    for (int i = threadIdx.x; i < 4 * DIGITS; i += THREADS)
        counters.totals[i / DIGITS][i % DIGITS] = 0;
    __syncthreads();
    for_each_key(a.source, tile, [&](int x, int y, uint32_t key) {
        tile.pairs(a, 0)[y * tile.pitch + x] = make_uint2(key, x | y << 16);
#pragma unroll
        for (int byte = 0; byte < 4; byte++) {
            if (deciding >> 8 * byte & 0xff)
                atomicAdd(&counters.totals[byte][key >> 8 * byte & 0xff], 1);
        }
    });
    __syncthreads();

    for (int shift = 0; shift < 32; shift += 8) {
        if ((deciding >> shift & 0xff) == 0)
            continue;
        const uint2 *from = tile.pairs(a, grading.array);
        uint2 *to = tile.pairs(a, grading.array ^= 1);
        uint32_t *places = (uint32_t *)to;
        uint8_t *grades = (uint8_t *)(places + a.capacity);
        const bool last = deciding >> shift <= 0xff;
        sort_digit(counters, from, count, shift, [&](uint32_t position, uint2 pair) {
            if (last) {
                places[position] = pair.y;
                grades[(pair.y >> 16) * tile.pitch + (pair.y & 0xffff)] =
                    (uint8_t)(position / grading.run);
            } else {
                to[position] = pair;
            }
        });
        if (last && threadIdx.x < GPUBOX_GRADE_BATCH)
            places[count + threadIdx.x] = GPUBOX_PLACE_NOWHERE;
    }
    return grading;
}

} // namespace

GPUBOX_KERNEL(grade, GpuboxRankArgs, GPUBOX_GRADE_THREADS, 2)
{
    const RankTile tile(a, blockIdx.x);
    /* The top byte is the likeliest to decide, so it is stored while the keys are looked at. */
    const int shift = (8 << a.source.type) - 8;
    uint8_t *grades = (uint8_t *)((uint32_t *)tile.pairs(a, 0) + a.capacity);
    KeySurvey survey = {key_of_pixel(a.source, tile.x, tile.y, tile.channel)};
    for_each_key(a.source, tile, [&](int x, int y, uint32_t key) {
        survey.see(key);
        grades[y * tile.pitch + x] = (uint8_t)(key >> shift);
    });
    const uint32_t deciding = survey.deciding(a.source.type);

    GpuboxGrading grading = {};
    if (deciding == 0) {
        grading.is_flat = 1;
        grading.base = survey.first;
    } else if (deciding >> shift << shift == deciding) {
        const bool doubled = deciding != survey.varying;
        grading.base = doubled ? 0 : survey.first & ~(0xffu << shift);
        grading.scale = doubled ? 0x101 : 1u << shift;
    } else {
        grading = sort_tile(a, tile, deciding);
    }
    if (threadIdx.x == 0)
        *tile.grading = grading;
}
