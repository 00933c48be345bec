/* Any rank in large windows, by walking a tile's sorted order.
 *
 * A block radix-sorts one channel of a tile, halo included. That gives a list of places in order of
 * value, and a picture of each place's position in that list; both are too large for shared memory,
 * which holds only the sort's counters. A warp then slides a window down a column. It keeps a pivot
 * in the list and the count of the window's samples before it, which one row in and one row out
 * update, and walks the pivot to where the count passes the rank. The answer moves little from one
 * pixel to the next, so walks are short, at any depth. */
#include "keys.cuh"

namespace
{

constexpr int THREADS = GPUBOX_WALK_THREADS, WARPS = THREADS / WARP;
constexpr int GROUP = GPUBOX_WALK_GROUP, PER_LANE = GROUP / WARP;
constexpr int DIGITS = 256;
static_assert(PER_LANE == 4, "a lane loads its places at once");
static_assert(THREADS >= DIGITS, "a thread totals each digit");

struct Tile {
    int left, top, width, height, channel;
    int x, y, pitch, count; /* of the tile with its halo */
};

GPUBOX_DEVICE int warp_sum(int value)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    for (int distance = 1; distance < WARP; distance *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
#endif
}

/* Turns each warp's count of each digit into where its first such pair goes. */
GPUBOX_DEVICE void place_digits(int (&starts)[WARPS][DIGITS])
{
    __shared__ int totals[DIGITS / WARP];
    const int digit = threadIdx.x, lane = threadIdx.x % WARP;
    int before = 0;
    if (digit < DIGITS) {
        int own = 0;
        for (int warp = 0; warp < WARPS; warp++)
            own += starts[warp][digit];
        before = own;
        for (int distance = 1; distance < WARP; distance *= 2) {
            const int other = __shfl_up_sync(ALL_LANES, before, distance);
            before += lane >= distance ? other : 0;
        }
        if (lane == WARP - 1)
            totals[digit / WARP] = before;
        before -= own;
    }
    __syncthreads();
    if (digit < DIGITS) {
        for (int i = 0; i < digit / WARP; i++)
            before += totals[i];
        for (int warp = 0; warp < WARPS; warp++) {
            const int count = starts[warp][digit];
            starts[warp][digit] = before;
            before += count;
        }
    }
    __syncthreads();
}

/* One stable pass over (key, place) pairs. The last writes the list of places to `to`, and the
 * picture of positions `capacity` words further on. */
GPUBOX_DEVICE void sort_digit(const Tile &tile, const uint2 *from, uint2 *to, int shift, bool last,
                              int capacity)
{
    __shared__ int starts[WARPS][DIGITS];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int share = (tile.count + THREADS - 1) / THREADS * WARP;
    const int begin = warp * share, end = min(begin + share, tile.count);
    int *own = starts[warp];

    for (int digit = lane; digit < DIGITS; digit += WARP)
        own[digit] = 0;
    __syncwarp();
#pragma unroll 4
    for (int i = begin + lane; i < end; i += WARP)
        atomicAdd(&own[from[i].x >> shift & 0xff], 1);
    __syncthreads();
    place_digits(starts);

    uint2 next = from[min(begin + lane, tile.count - 1)];
    for (int i = begin + lane; i - lane < end; i += WARP) {
        const uint2 pair = next;
        next = from[min(i + WARP, tile.count - 1)];
        const uint32_t digit = pair.x >> shift & 0xff;
        uint32_t peers = __ballot_sync(ALL_LANES, i < end);
#pragma unroll
        for (int bit = 0; bit < 8; bit++) {
            const uint32_t set = __ballot_sync(ALL_LANES, digit & 1 << bit);
            peers &= digit & 1 << bit ? set : ~set;
        }
        const int position = own[digit] + __popc(peers & ((1u << lane) - 1));
        __syncwarp();
        if (peers >> lane == 1)
            own[digit] = position + 1;
        __syncwarp();
        if (i < end && last) {
            ((uint32_t *)to)[position] = pair.y;
            ((uint32_t *)to)[capacity + (pair.y >> 16) * tile.pitch + (pair.y & 0xffff)] = position;
        } else if (i < end) {
            to[position] = pair;
        }
    }
    if (last && threadIdx.x < GROUP)
        ((uint32_t *)to)[tile.count + threadIdx.x] = GPUBOX_PLACE_NOWHERE;
    __syncthreads();
}

/* Returns the list of places. */
GPUBOX_DEVICE const uint32_t *sort_tile(const GpuboxRankArgs &a, const Tile &tile)
{
    uint2 *from = (uint2 *)a.scratch + (size_t)blockIdx.x * 2 * a.capacity, *to = from + a.capacity;
    KeySurvey survey = {key_of_pixel(a.source, tile.x, tile.y, tile.channel)};
    for (int x = threadIdx.x % WARP; x < tile.pitch; x += WARP) {
        const int column = gpubox_axis_index(&a.source.x, tile.x + x);
#pragma unroll 4
        for (int y = threadIdx.x / WARP; y < tile.height + 2 * a.rank.radius_y; y += WARPS) {
            const uint32_t key =
                key_at(a.source, column, gpubox_axis_index(&a.source.y, tile.y + y), tile.channel);
            survey.see(key);
            from[y * tile.pitch + x] = make_uint2(key, x | y << 16);
        }
    }
    /* A flat tile takes one pass too, as that is what makes the list. */
    const uint32_t deciding = max(survey.deciding(a.source.type), 1u);
    for (int shift = 0;; shift += 8) {
        if ((deciding >> shift & 0xff) == 0)
            continue;
        const bool last = deciding >> shift <= 0xff;
        sort_digit(tile, from, to, shift, last, a.capacity);
        if (last)
            return (const uint32_t *)to;
        uint2 *spent = from;
        from = to;
        to = spent;
    }
}

/* A lane's four of the sorted places at the pivot. */
struct Group {
    uint32_t places[PER_LANE];

    __device__ __forceinline__ void load(const uint4 *list, uint32_t pivot)
    {
        const uint4 loaded = list[pivot / PER_LANE];
        places[0] = loaded.x, places[1] = loaded.y, places[2] = loaded.z, places[3] = loaded.w;
    }

    __device__ __forceinline__ bool holds(GpuboxWindowTest window, int j) const
    {
        return (~((places[j] + window.low) & (window.high - places[j])) & GPUBOX_PLACE_GUARDS) == 0;
    }

    __device__ __forceinline__ int count(GpuboxWindowTest window) const
    {
        return holds(window, 0) + holds(window, 1) + holds(window, 2) + holds(window, 3);
    }

    /* The lane that has the window's sample number `skip` writes its place. */
    __device__ __forceinline__ void select(GpuboxWindowTest window, int own, int skip,
                                           uint32_t *found) const
    {
        const uint32_t earlier = (1u << threadIdx.x % WARP) - 1;
#pragma unroll
        for (int bit = 1; bit <= PER_LANE; bit *= 2)
            skip -= bit * __popc(__ballot_sync(ALL_LANES, own & bit) & earlier);
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) {
            if (holds(window, j) && skip-- == 0)
                *found = places[j];
        }
    }
};

/* Fetches the values at a warp's last `count` places, which are for the rows from y on. Out of
 * line, to keep its registers away from the walk. */
static __device__ __noinline__ void store_found(const GpuboxRankArgs &a, const Tile &tile,
                                                const uint32_t *found, int x, int y, int count)
{
    const int lane = threadIdx.x % WARP;
    if (lane >= count)
        return;
    const uint32_t key = key_of_pixel(a.source, tile.x + (int)(found[lane] & 0xffff),
                                      tile.y + (int)(found[lane] >> 16), tile.channel);
    gpubox_key_store(row_at(a.target, tile.top + y + lane), a.target.type,
                     (tile.left + x) * a.target.channels + tile.channel, key);
}

GPUBOX_DEVICE void walk_tile(const GpuboxRankArgs &a, const Tile &tile, const uint32_t *places)
{
    /* Places wait here until a warp has one for each lane. */
    __shared__ uint32_t found[WARPS][WARP];
    /* The shuffle tells the compiler that a warp's lanes stay together. */
    const int lane = threadIdx.x % WARP, warp = __shfl_sync(ALL_LANES, (int)threadIdx.x / WARP, 0);
    const int across = 2 * a.rank.radius_x + 1, down = 2 * a.rank.radius_y + 1, pitch = tile.pitch;
    const int whole = across / WARP;
    const bool in_rest = lane < across % WARP;
    const uint4 *list = (const uint4 *)places + lane;
    uint32_t start = tile.count / 2 / GROUP * GROUP;

    for (int x = warp; x < tile.width; x += WARPS) {
        const uint32_t *row = places + a.capacity + x + lane;
        uint32_t pivot = start;
        int own = 0;
#pragma unroll 1
        for (int i = 0; i + lane < across; i += WARP) {
#pragma unroll 4
            for (int y = 0; y < down; y++)
                own += row[y * pitch + i] < pivot;
        }
        /* The answer is the window's sample number `skip`, counted from the pivot. */
        int skip = a.rank.rank - warp_sum(own);
        GpuboxWindowTest window = gpubox_window_test(&a.rank, x, 0);
        Group group;
        group.load(list, pivot);

#pragma unroll 1
        for (int y = 0, height = tile.height;; y++) {
            int count = warp_sum(own = group.count(window));
            if (skip < 0) {
                do {
                    group.load(list, pivot -= GROUP);
                } while ((skip += warp_sum(own = group.count(window))) < 0);
            } else {
                for (; skip >= count; count = warp_sum(own = group.count(window))) {
                    skip -= count;
                    group.load(list, pivot += GROUP);
                }
            }
            group.select(window, own, skip, &found[warp][y & (WARP - 1)]);
            start = y == 0 ? pivot : start;

            if ((y & (WARP - 1)) == WARP - 1 || y == height - 1) {
                __syncwarp();
                store_found(a, tile, found[warp], x, y & -WARP, (y & (WARP - 1)) + 1);
                __syncwarp();
                if (y == height - 1)
                    break;
            }

            const uint32_t *leaving = row, *entering = row + down * pitch;
            own = in_rest ? (leaving[whole * WARP] < pivot) - (entering[whole * WARP] < pivot) : 0;
#pragma unroll 1
            for (int i = 0; i < whole; i += 4, leaving += 4 * WARP, entering += 4 * WARP) {
#pragma unroll
                for (int j = 0; j < 4; j++)
                    own += i + j < whole
                               ? (leaving[j * WARP] < pivot) - (entering[j * WARP] < pivot)
                               : 0;
            }
            skip += warp_sum(own);
            row += pitch;
            window.low -= 1 << 16;
            window.high += 1 << 16;
        }
    }
}

} // namespace

/* A walk waits on every load, so it wants all the warps that fit. Turing has room for 32. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define WALK_BLOCKS 2
#else
#define WALK_BLOCKS 3
#endif

GPUBOX_KERNEL(walk, GpuboxRankArgs, GPUBOX_WALK_THREADS, WALK_BLOCKS)
{
    __shared__ Tile shared_tile;
    for (int task = blockIdx.x; task < a.tasks; task += gridDim.x) {
        Tile tile;
        tile.channel = task % a.source.channels;
        tile.left = task / a.source.channels % a.strips * a.tile_width;
        tile.top = task / a.source.channels / a.strips * a.tile_height;
        tile.width = min(a.tile_width, a.target.width - tile.left);
        tile.height = min(a.tile_height, a.target.height - tile.top);
        tile.x = a.target.x + tile.left - a.rank.radius_x;
        tile.y = a.target.y + tile.top - a.rank.radius_y;
        tile.pitch = tile.width + 2 * a.rank.radius_x;
        tile.count = tile.pitch * (tile.height + 2 * a.rank.radius_y);
        if (threadIdx.x == 0)
            shared_tile = tile;
        walk_tile(a, shared_tile, sort_tile(a, tile));
        __syncthreads();
    }
}
