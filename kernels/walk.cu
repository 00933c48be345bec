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

/* The group of sorted places at the pivot. */
struct Pivot {
    const uint32_t *list; /* from this lane's first place on */
    uint32_t position, places[PER_LANE];

    __device__ __forceinline__ void move_to(uint32_t to)
    {
        position = to;
#pragma unroll
        for (int j = 0; j < PER_LANE; j++)
            places[j] = list[position + j * WARP];
    }

    /* How many of them lie in the window, and which. */
    __device__ __forceinline__ int test(GpuboxWindowTest window, uint32_t (&hits)[PER_LANE]) const
    {
        int count = 0;
#pragma unroll
        for (int j = 0; j < PER_LANE; j++) {
            const uint32_t guards = (places[j] + window.low) & (window.high - places[j]);
            hits[j] = __ballot_sync(ALL_LANES, (~guards & GPUBOX_PLACE_GUARDS) == 0);
            count += __popc(hits[j]);
        }
        return count;
    }

    /* Walks until the group holds the window's sample number `skip`, counted from the pivot, which
     * it keeps true. One lane then writes that sample's place. */
    __device__ __forceinline__ void find(GpuboxWindowTest window, int &skip, uint32_t *found)
    {
        uint32_t hits[PER_LANE];
        int count = test(window, hits);
        while (skip < 0 || skip >= count) {
            const bool back = skip < 0;
            skip -= back ? 0 : count;
            move_to(back ? position - GROUP : position + GROUP);
            count = test(window, hits);
            skip += back ? count : 0;
        }
        const uint32_t bit = 1u << threadIdx.x % WARP;
        uint32_t chosen = hits[0], place = places[0];
        int rest = skip;
#pragma unroll
        for (int j = 1; j < PER_LANE; j++) {
            const int passed = __popc(chosen);
            if (rest >= passed) {
                rest -= passed;
                chosen = hits[j];
                place = places[j];
            }
        }
        if (chosen & bit && __popc(chosen & (bit - 1)) == rest)
            *found = place;
    }
};

GPUBOX_DEVICE void walk_tile(const GpuboxRankArgs &a, const Tile &tile, const uint32_t *list)
{
    /* Places wait here until a warp has one for each lane, which then fetch their values at once.
     */
    __shared__ uint32_t found[WARPS][WARP];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int across = 2 * a.rank.radius_x + 1, down = 2 * a.rank.radius_y + 1;
    const uint32_t *positions = list + a.capacity;
    Pivot pivot = {list + lane, 0, {}};
    uint32_t start = tile.count / 2 / GROUP * GROUP;

    for (int x = warp; x < tile.width; x += WARPS) {
        pivot.move_to(start);
        int before = 0;
        for (int i = lane; i < across; i += WARP) {
#pragma unroll 4
            for (int y = 0; y < down; y++)
                before += positions[y * tile.pitch + x + i] < start;
        }
        int skip = a.rank.rank - warp_sum(before);

        for (int y = 0; y < tile.height; y++) {
            if (y > 0) {
                const uint32_t *leaving = positions + (y - 1) * tile.pitch + x;
                const uint32_t *entering = leaving + down * tile.pitch;
                int change = 0;
                for (int i = lane; i < across; i += 2 * WARP) {
                    const int other = min(i + WARP, across - 1);
                    const int second =
                        (leaving[other] < pivot.position) - (entering[other] < pivot.position);
                    change += (leaving[i] < pivot.position) - (entering[i] < pivot.position) +
                              (i + WARP < across ? second : 0);
                }
                skip += warp_sum(change);
            }
            pivot.find(gpubox_window_test(&a.rank, x, y), skip, &found[warp][y % WARP]);
            start = y == 0 ? pivot.position : start;

            if (y % WARP < WARP - 1 && y < tile.height - 1)
                continue;
            __syncwarp();
            if (lane <= y % WARP) {
                const uint32_t place = found[warp][lane];
                const uint32_t key = key_of_pixel(a.source, tile.x + (int)(place & 0xffff),
                                                  tile.y + (int)(place >> 16), tile.channel);
                gpubox_key_store(row_at(a.target, tile.top + y / WARP * WARP + lane), a.target.type,
                                 (tile.left + x) * a.target.channels + tile.channel, key);
            }
            __syncwarp();
        }
    }
}

} // namespace

GPUBOX_KERNEL(walk, GpuboxRankArgs, GPUBOX_WALK_THREADS, 3)
{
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
        walk_tile(a, tile, sort_tile(a, tile));
        __syncthreads();
    }
}
