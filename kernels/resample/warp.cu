/* Rotation and perspective.
 *
 * A block owns a tile of 32x32 pixels, eight to a thread. Shared memory holds, as weighted floats,
 * the upright rectangle round the tile's slanted source, so a pixel is converted once and not
 * sixteen times. What does not fit there is read from the plane. */
#include "kernels/common/patch.cuh"
#include "kernels/resample/warp.h"

namespace
{

constexpr int SIDE = GPUBOX_WARP_SIDE, THREADS = GPUBOX_WARP_THREADS, WARPS = THREADS / WARP;
constexpr int WIDEST = 49; /* a tile at 45 degrees */

/* tap(i, j) gives the pixel in column i and row j of the 4 by 4. */
template <int CHANNELS, class Tap>
GPUBOX_DEVICE FloatPixel<CHANNELS> mix_cubic(GpuboxWarpPlace place, Tap tap)
{
    float across[4] = {}, down[4] = {};
    FloatPixel<CHANNELS> columns[4], result;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        across[k] = gpubox_catrom_weight(k, place.across);
        down[k] = gpubox_catrom_weight(k, place.down);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const FloatPixel<CHANNELS> s[] = {tap(i, 0), tap(i, 1), tap(i, 2), tap(i, 3)};
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            columns[i].v[c] = gpubox_warp_mix(down, s[0].v[c], s[1].v[c], s[2].v[c], s[3].v[c]);
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        result.v[c] = gpubox_warp_mix(across, columns[0].v[c], columns[1].v[c], columns[2].v[c],
                                      columns[3].v[c]);
    return result;
}

template <int CHANNELS, class Tap>
GPUBOX_DEVICE FloatPixel<CHANNELS> mix_round(GpuboxWarpPlace place, Tap tap)
{
    FloatPixel<CHANNELS> anchor = tap(1, 1), sum = {};
    float total = 0.0f;
#pragma unroll 1
    for (int j = 0; j < 4; j++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float weight = gpubox_warp_round_weight((float)(i - 1) - place.across,
                                                          (float)(j - 1) - place.down);
            const FloatPixel<CHANNELS> pixel = tap(i, j);
            total += weight;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sum.v[c] = fmaf(weight, pixel.v[c] - anchor.v[c], sum.v[c]);
        }
    }
    const float inverse = gpubox_inverse(total);
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        anchor.v[c] = fmaf(sum.v[c], inverse, anchor.v[c]);
    return anchor;
}

template <int CHANNELS, class Tap>
GPUBOX_DEVICE FloatPixel<CHANNELS> mix(int filter, GpuboxWarpPlace place, Tap tap)
{
    return filter == GPUBOX_WARP_CUBIC ? mix_cubic<CHANNELS>(place, tap)
                                       : mix_round<CHANNELS>(place, tap);
}

/* Out of line, as it is rare and long. */
template <int CHANNELS>
__device__ __noinline__ FloatPixel<CHANNELS> mix_from_plane(const GpuboxWarpArgs &a,
                                                            GpuboxWarpPlace place)
{
    FloatPixel<CHANNELS> taps[16];
#pragma unroll 1
    for (int t = 0; t < 16; t++)
        taps[t] = FloatPixel<CHANNELS>::load(a.source, place.x - 1 + t % 4, place.y - 1 + t / 4);
    return mix<CHANNELS>(a.warp.filter, place, [&](int i, int j) { return taps[4 * j + i]; });
}

/* As gpubox_warp_box(), with a corner for each of four lanes. */
GPUBOX_DEVICE GpuboxWarpBox find_box(const GpuboxMap &map, GpuboxWarpBox target)
{
    const GpuboxWarpPlace place =
        gpubox_warp_place(&map, map.kind, target.x + (threadIdx.x & 1 ? target.width - 1 : 0),
                          target.y + (threadIdx.x & 2 ? target.height - 1 : 0));
    int left = place.x, right = place.x, top = place.y, bottom = place.y;
#pragma unroll
    for (int other = 1; other <= 2; other++) {
        left = min(left, __shfl_xor_sync(ALL_LANES, left, other));
        right = max(right, __shfl_xor_sync(ALL_LANES, right, other));
        top = min(top, __shfl_xor_sync(ALL_LANES, top, other));
        bottom = max(bottom, __shfl_xor_sync(ALL_LANES, bottom, other));
    }
    return {left - 1, top - 1, right - left + 4, bottom - top + 4};
}

template <int CHANNELS>
GPUBOX_DEVICE void warp(const GpuboxWarpArgs &a)
{
    using Pixel = FloatPixel<CHANNELS>;
    /* With a pitch of whole BANKS, lanes in different rows meet no more than those in one row. */
    constexpr int BANKS = CHANNELS == 4 ? WARP / 4 : WARP;
    constexpr int CAPACITY = WIDEST * (CHANNELS < 4 ? 2 * BANKS : WIDEST);
    __shared__ Pixel tile[CAPACITY];
    const int left = (int)(blockIdx.x % a.strips) * SIDE, top = (int)(blockIdx.x / a.strips) * SIDE;
    const int width = min(SIDE, a.target.width - left), height = min(SIDE, a.target.height - top);
    const int lane = threadIdx.x % WARP, x = a.target.x + left + lane, y = a.target.y + top;
    const GpuboxMap map = a.found ? *a.found : a.warp.map;

    if (gpubox_warp_copies(&map, a.warp.filter)) {
        for (int row = threadIdx.x / WARP; row < height && lane < width; row += WARPS) {
            const GpuboxWarpPlace place = gpubox_warp_place(&map, map.kind, x, y + row);
            Pixel::fetch(a.source, gpubox_axis_index(&a.source.x, place.x + (place.across >= 0.5f)),
                         gpubox_axis_index(&a.source.y, place.y + (place.down >= 0.5f)))
                .store(a.target, left + lane, top + row);
        }
        return;
    }

    GpuboxWarpBox box = find_box(map, {a.target.x + left, y, width, height});
    if ((int64_t)box.width * box.height > CAPACITY)
        box.width = box.height = 0;
    const int padded = (box.width + BANKS - 1) & -BANKS;
    const int pitch = padded * box.height <= CAPACITY ? padded : box.width;
    Patch{box.x, box.y, box.width, box.height}.load<CHANNELS, THREADS, 7>(
        a.source, [&](int column, int row, Pixel pixel) { tile[row * pitch + column] = pixel; });
    __syncthreads();

    /* The usual case, in which every place is in the box. */
    if (map.kind == GPUBOX_MAP_AFFINE && a.warp.filter == GPUBOX_WARP_CUBIC && box.width > 0 &&
        width == SIDE && height == SIDE) {
#pragma unroll 4
        for (int i = 0; i < SIDE / WARPS; i++) {
            const int row = (int)threadIdx.x / WARP + i * WARPS;
            const GpuboxWarpPlace place = gpubox_warp_place(&map, GPUBOX_MAP_AFFINE, x, y + row);
            const Pixel *corner = &tile[(place.y - 1 - box.y) * pitch + place.x - 1 - box.x];
            Pixel pixel =
                mix_cubic<CHANNELS>(place, [&](int u, int v) { return corner[v * pitch + u]; });
            pixel.finish(a.warp.finish, a.target.type);
            pixel.store(a.target, left + lane, top + row);
        }
        return;
    }

    for (int row = threadIdx.x / WARP; row < height && lane < width; row += WARPS) {
        const GpuboxWarpPlace place = gpubox_warp_place(&map, map.kind, x, y + row);
        Pixel pixel;
        if (gpubox_warp_box_holds(box, place)) {
            const Pixel *corner = &tile[(place.y - 1 - box.y) * pitch + place.x - 1 - box.x];
            pixel = mix<CHANNELS>(a.warp.filter, place,
                                  [&](int i, int j) { return corner[j * pitch + i]; });
        } else {
            pixel = mix_from_plane<CHANNELS>(a, place);
        }
        pixel.finish(a.warp.finish, a.target.type);
        pixel.store(a.target, left + lane, top + row);
    }
}

} // namespace

KERNELS_BY_CHANNELS(warp, GpuboxWarpArgs, GPUBOX_WARP_THREADS, 5)
