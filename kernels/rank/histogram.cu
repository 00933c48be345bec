/* Any rank in large windows, from histograms of the levels that quantize.cu left.
 *
 * A warp slides 32 neighbouring windows down a tile. Shared memory holds the first lane's
 * histogram, and for each other lane the difference from its left neighbour's, which a step changes
 * by just four samples. A scan across the warp gives each lane its own counts: first of 16 coarse
 * bins, then of the 16 levels in the one that holds its rank. If a level stands for a run of the
 * tile's sorted places, the lane then counts along that run. */
#include "kernels/rank/keys.cuh"

namespace
{

constexpr int BINS = 16;
static_assert(BINS * BINS == GPUBOX_LEVELS, "two levels");

/* How many of the window's samples in a bin come before the one that is sought, and after it. */
struct Standing {
    uint32_t before, after;
};

/* PACK counters share a word. A difference may borrow from its neighbour there, and the scan pays
 * it back. */
template <int PACK>
struct Histograms {
    static constexpr int BITS = 32 / PACK, GROUP = BINS / PACK, WORDS = (BINS + 1) * GROUP;
    using Counts = uint32_t[GROUP];

    uint32_t *first; /* the first lane's: the levels, and then the coarse bins */
    uint32_t *own;
    int lane, step;

    __device__ __forceinline__ Histograms() : lane(threadIdx.x)
    {
        __shared__ __align__(16) uint32_t whole[WORDS];
        __shared__ uint32_t differences[WORDS][WARP];
        for (int i = 0; i < WORDS; i++)
            differences[i][lane] = 0;
        for (int i = lane; i < WORDS; i += WARP)
            whole[i] = 0;
        first = whole;
        own = lane == 0 ? whole : &differences[0][lane];
        step = lane == 0 ? 1 : WARP;
        __syncwarp();
    }

    GPUBOX_DEVICE void count(uint32_t *words, int step, uint32_t bin, int sign)
    {
        atomicAdd(words + bin / PACK * step, (uint32_t)sign << bin % PACK * BITS);
    }

    /* What a row changes between the left neighbour's window and this lane's. */
    __device__ __forceinline__ void differ(uint32_t gained, uint32_t lost) const
    {
        count(own, step, gained, 1);
        count(own, step, lost, -1);
        count(own, step, GPUBOX_LEVELS + gained / BINS, 1);
        count(own, step, GPUBOX_LEVELS + lost / BINS, -1);
    }

    /* Adds a row of `across` levels to the windows, and may take one off. */
    template <bool LEAVES>
    __device__ __forceinline__ void slide(const uint8_t *entering, const uint8_t *leaving,
                                          int across) const
    {
        constexpr int AHEAD = 4;
        const int left = max(lane - 1, 0), right = lane > 0 ? left + across : 0;
        const uint32_t ends[] = {entering[right], entering[left], LEAVES ? leaving[left] : 0u,
                                 LEAVES ? leaving[right] : 0u};
#pragma unroll 1
        for (int start = lane; start < across; start += AHEAD * WARP) {
            uint32_t gained[AHEAD], lost[AHEAD];
#pragma unroll
            for (int k = 0; k < AHEAD; k++) {
                const int i = min(start + k * WARP, across - 1);
                gained[k] = entering[i];
                lost[k] = LEAVES ? leaving[i] : ~0u;
            }
#pragma unroll
            for (int k = 0; k < AHEAD; k++) {
                if (start + k * WARP >= across || gained[k] == lost[k])
                    continue;
                count(first, 1, gained[k], 1);
                if (LEAVES)
                    count(first, 1, lost[k], -1);
            }
        }
        /* The first lane's two ends are one sample, so they cancel. */
        differ(ends[0], ends[1]);
        if (LEAVES)
            differ(ends[2], ends[3]);
    }

    /* Moves a round window down, so that its middle row is `middle`. Each column gains a level and
     * loses one, and the lanes' windows differ only where the outline steps. */
    __device__ __forceinline__ void slide_round(const uint8_t *middle, int pitch,
                                                const GpuboxRankArgs &a) const
    {
        const int radius = a.rank.radius_x;
        const auto half = [&](int u) { return (int)a.outline.half_heights[abs(u - radius)]; };
        const auto gained = [&](int x, int h) { return (uint32_t)middle[h * pitch + x]; };
        const auto lost = [&](int x, int h) { return (uint32_t)middle[(-h - 1) * pitch + x]; };
        for (int u = lane; u <= 2 * radius; u += WARP) {
            count(first, 1, gained(u, half(u)), 1);
            count(first, 1, lost(u, half(u)), -1);
        }
        if (lane == 0)
            return;
        const int left = lane - 1, right = lane + 2 * radius, rim = half(0);
        differ(lost(left, rim), gained(left, rim));
        differ(gained(right, rim), lost(right, rim));
        for (int u = 1; u <= 2 * radius; u++) {
            const int own_half = half(u - 1), other = half(u);
            if (own_half != other) {
                differ(gained(left + u, own_half), gained(left + u, other));
                differ(lost(left + u, other), lost(left + u, own_half));
            }
        }
    }

    /* Neighbouring samples mostly share a coarse bin, so atomics on the first lane's would queue.
     * They are summed from its levels instead. */
    __device__ __forceinline__ void sum_first() const
    {
        constexpr int SHARE = GPUBOX_LEVELS / PACK / WARP;
        uint32_t sum = 0;
        __syncwarp();
#pragma unroll
        for (int i = 0; i < SHARE; i += 4) {
            const uint4 words = *(const uint4 *)(first + lane * SHARE + i);
            sum += words.x + words.y + words.z + words.w;
        }
        sum += __shfl_xor_sync(ALL_LANES, sum, 1);
        if (PACK == 2) {
            sum = (sum & 0xffff) + (sum >> 16);
            sum += __shfl_down_sync(ALL_LANES, sum, 2) << 16;
        }
        if (lane % (2 * PACK) == 0)
            first[BINS * GROUP + lane / (2 * PACK)] = sum;
        __syncwarp();
    }

    /* This lane's counts in a group of 16 bins, which must be the same for all lanes. */
    __device__ __forceinline__ void gather(int group, Counts &counts) const
    {
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            counts[i] = own[(group * GROUP + i) * step];
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
#pragma unroll
            for (int i = 0; i < GROUP; i++)
                counts[i] += __shfl_up_sync(ALL_LANES, counts[i], distance) * (lane >= distance);
        }
    }

    /* Narrows the standing from all 16 bins to the one that it returns. */
    GPUBOX_DEVICE int search(const Counts &counts, Standing &standing)
    {
        int bin = 0;
        uint32_t rest = standing.before, first_negative = 0;
#pragma unroll
        for (int i = 0; i < BINS; i++) {
            rest -= counts[i / PACK] >> i % PACK * BITS & (~0u >> (32 - BITS));
            standing.before = min(standing.before, rest);
            first_negative = max(first_negative, rest);
            bin += 1 - (int)(rest >> 31);
        }
        standing.after = ~first_negative;
        return bin;
    }

    __device__ __forceinline__ uint32_t find(Standing &standing) const
    {
        sum_first();
        Counts counts;
        gather(BINS, counts);
        const int coarse = search(counts, standing);
        for (uint32_t waiting = ALL_LANES; waiting != 0;) {
            const int group = __shfl_sync(ALL_LANES, coarse, __ffs(waiting) - 1);
            Counts fine;
            gather(group, fine);
#pragma unroll
            for (int i = 0; i < GROUP; i++)
                counts[i] = group == coarse ? fine[i] : counts[i];
            waiting &= ~__ballot_sync(ALL_LANES, group == coarse);
        }
        return coarse * BINS + search(counts, standing);
    }
};

/* The place with this standing in the list from `run` up to `end`, sought from the nearer side. */
template <class Holds>
GPUBOX_DEVICE uint32_t find_place(const uint32_t *run, const uint32_t *end, Holds holds,
                                  Standing standing)
{
    constexpr int BATCH = GPUBOX_LEVEL_BATCH;
    uint32_t places[BATCH], found = 0;
    const bool backwards = standing.after < standing.before;
    int skip = 0, rest = (int)min(standing.before, standing.after);
    for (run = backwards ? end - BATCH : run; rest >= 0; run += backwards ? -BATCH : BATCH) {
        skip = rest;
#pragma unroll
        for (int i = 0; i < BATCH; i += 4) {
            const uint4 loaded = __ldg((const uint4 *)(run + i));
            places[i] = loaded.x, places[i + 1] = loaded.y, places[i + 2] = loaded.z,
            places[i + 3] = loaded.w;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            rest -= holds(places[i]);
    }
    skip = backwards ? ~rest : skip;
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        found = holds(places[i]) && skip-- == 0 ? places[i] : found;
    return found;
}

template <int PACK, bool ROUND>
GPUBOX_DEVICE void rank_by_histograms(const GpuboxRankArgs &a)
{
    const int columns = (a.tile_width + WARP - 1) / WARP;
    const int bands = (a.tile_height + a.block_rows - 1) / a.block_rows;
    const int slot = blockIdx.x / (columns * bands), part = blockIdx.x % (columns * bands);
    const RankTile tile(a, slot);
    const int left = part % columns * WARP, x = left + threadIdx.x;
    const int begin = part / columns * a.block_rows, end = min(begin + a.block_rows, tile.height);
    if (left >= tile.width || begin >= end)
        return;

    const GpuboxQuantizer quantizer = *tile.quantizer;
    const auto store = [&](int y, uint32_t key) {
        gpubox_key_store(row_at(a.target, tile.top + y), a.target.type,
                         (tile.left + x) * a.target.channels + tile.channel, key);
    };
    if (quantizer.is_flat) {
        for (int y = begin; y < end && x < tile.width; y++)
            store(y, quantizer.base);
        return;
    }

    const uint32_t *places = (const uint32_t *)tile.pairs(a, quantizer.array);
    const int across = gpubox_rank_across(&a.rank), down = gpubox_rank_down(&a.rank);
    const uint8_t *row = tile.levels(a, quantizer.array) + begin * tile.pitch + left;
    const int listed = ((tile.pitch * tile.rows - 1) | (GPUBOX_LEVEL_BATCH - 1)) + 1;
    const Histograms<PACK> histograms;
    for (int i = 0; i < down; i++, row += tile.pitch) {
        const int inset =
            ROUND ? a.rank.radius_x - a.outline.half_widths[abs(i - a.rank.radius_y)] : 0;
        histograms.template slide<false>(row + inset, nullptr, across - 2 * inset);
    }

    for (int y = begin;; row += tile.pitch) {
        Standing standing = {(uint32_t)a.rank.rank, 0};
        const uint32_t level = histograms.find(standing);
        if (x < tile.width && quantizer.run == 0) {
            store(y, quantizer.base | level * quantizer.scale);
        } else if (x < tile.width) {
            const int start = (int)level * quantizer.run;
            const GpuboxWindowTest window = gpubox_window_test(&a.rank, x, y);
            const auto holds = [&](uint32_t place) {
                return (~((place + window.low) & (window.high - place)) & GPUBOX_PLACE_GUARDS) ==
                           0 &&
                       (!ROUND ||
                        gpubox_outline_holds(&a.outline, &a.rank, (int)(place & 0xffff) - x,
                                             (int)(place >> 16) - y));
            };
            const uint32_t place = find_place(
                places + start, places + min(start + quantizer.run, listed), holds, standing);
            store(y, tile.key_of_place(a, place));
        }
        if (++y == end)
            break;
        __syncwarp();
        if (ROUND)
            histograms.slide_round(row - a.rank.radius_y * tile.pitch, tile.pitch, a);
        else
            histograms.template slide<true>(row, row - down * tile.pitch, across);
    }
}

} // namespace

#define HISTOGRAM_KERNEL(name, pack, round)                                                        \
    GPUBOX_KERNEL(name, GpuboxRankArgs, WARP, 6 * pack)                                            \
    {                                                                                              \
        rank_by_histograms<pack, round>(a);                                                        \
    }

HISTOGRAM_KERNEL(histogram_16, 2, false)
HISTOGRAM_KERNEL(histogram_32, 1, false)
HISTOGRAM_KERNEL(histogram_round_16, 2, true)
HISTOGRAM_KERNEL(histogram_round_32, 1, true)
