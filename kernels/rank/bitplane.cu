/* Any rank in windows up to 31x31, by bit planes.
 *
 * A block owns one channel of a tile, and keeps each bit of its keys as a picture of bits in shared
 * memory. A thread holds a word for each row of its window, with a bit for each sample that could
 * still be the answer. From the top bit down, it counts the candidates that have a 0 there, which
 * settles that bit of the answer, and drops the candidates that disagree. The work goes with the
 * window's height, and no thread ever takes a different path from its neighbours. */
#include "kernels/rank/keys.cuh"

namespace
{

constexpr int WIDTH = GPUBOX_BITPLANE_WIDTH, HEIGHT = GPUBOX_BITPLANE_HEIGHT;
constexpr int WARPS = GPUBOX_BITPLANE_THREADS / WARP;
static_assert(WIDTH == WARP, "a lane owns a column");

/* ROWS is at least the window's height; rows beyond that have no candidates. */
template <int ROWS>
GPUBOX_DEVICE void select(const GpuboxRankArgs &a)
{
    /* An odd pitch keeps the lanes, which each write a plane, on different banks. */
    __shared__ uint2 planes[32][HEIGHT + ROWS];
    const GpuboxSource &source = a.source;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int channel = blockIdx.x % source.channels, tile = blockIdx.x / source.channels;
    const int left = tile % a.strips * WIDTH, top = tile / a.strips * HEIGHT;
    const int height = min(HEIGHT, a.target.height - top);
    const int x = a.target.x + left - a.rank.radius_x, y = a.target.y + top - a.rank.radius_y;
    const int last = min(WIDTH, a.target.width - left) + 2 * a.rank.radius_x - 1;
    const int near = gpubox_axis_index(&source.x, x + min(lane, last));
    const int far = gpubox_axis_index(&source.x, x + min(lane + WARP, last));

    KeyBits seen = {key_of_pixel(source, x, y, channel)};
#pragma unroll 2
    for (int i = warp; i < height + ROWS - 1; i += WARPS) {
        const int row = gpubox_axis_index(&source.y, y + min(i, height + 2 * a.rank.radius_y - 1));
        const uint32_t low = key_at(source, near, row, channel),
                       high = key_at(source, far, row, channel);
        seen.see(low);
        seen.see(high);
        uint2 own = {};
        for (int byte = 0; byte < 8 << source.type; byte += 8) {
#pragma unroll
            for (int bit = 0; bit < 8; bit++) {
                const uint2 words = make_uint2(__ballot_sync(ALL_LANES, low >> byte & 1 << bit),
                                               __ballot_sync(ALL_LANES, high >> byte & 1 << bit));
                own = lane - byte == bit ? words : own;
            }
        }
        planes[lane][i] = own;
    }
    const uint32_t deciding = seen.deciding(source.type);
    if (left + lane >= a.target.width)
        return;

#pragma unroll 1
    for (int row = warp; row < height; row += WARPS) {
        uint32_t candidates[ROWS];
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            candidates[i] = a.row_masks[i];
        uint32_t key = seen.first & ~seen.varying;
        int rank = a.rank.rank;
#pragma unroll 1
        for (uint32_t open = deciding; open != 0;) {
            const int bit = 31 - __clz((int)open);
            open ^= 1u << bit;
            uint32_t ones[ROWS];
            int zeros = 0;
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                const uint2 words = planes[bit][row + i];
                ones[i] = __funnelshift_r(words.x, words.y, lane);
                zeros += __popc(candidates[i] & ~ones[i]);
            }
            const uint32_t flip = rank < zeros ? ~0u : 0;
            rank -= zeros & (int)~flip;
            key |= 1u << bit & ~flip;
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                candidates[i] &= ones[i] ^ flip;
        }
        if (deciding != seen.varying)
            key |= key >> 8;
        gpubox_key_store(row_at(a.target, top + row), source.type,
                         (left + lane) * source.channels + channel, key);
    }
}

} // namespace

#define BITPLANE_KERNEL(rows)                                                                      \
    GPUBOX_KERNEL(bitplane_##rows, GpuboxRankArgs, GPUBOX_BITPLANE_THREADS, 2)                     \
    {                                                                                              \
        select<rows>(a);                                                                           \
    }

BITPLANE_KERNEL(3)
BITPLANE_KERNEL(7)
BITPLANE_KERNEL(11)
BITPLANE_KERNEL(15)
BITPLANE_KERNEL(19)
BITPLANE_KERNEL(23)
BITPLANE_KERNEL(27)
BITPLANE_KERNEL(31)
