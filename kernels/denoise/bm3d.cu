/* A stage of BM3D, in four kernels that meet in the scratch.
 *
 * `gather` and `average` own a pixel for each thread, and `match` a reference patch, whose pixels
 * and best matches stay in registers.
 *
 * In `filter`, a block of 64 threads owns a group, and goes through its channels. Shared memory
 * holds one channel of the group between the three directions of its transform: a thread takes
 * columns, then rows, and then one frequency of all the patches, which it shrinks in registers. */
#include "kernels/common/device.cuh"
#include "kernels/denoise/shrinkage.h"

namespace
{

constexpr int PATCH = GPUBOX_PATCH, AREA = GPUBOX_PATCH_AREA, THREADS = GPUBOX_BM3D_THREADS;
/* Odd rows keep both columns and rows clear of bank conflicts. */
constexpr int ROW = PATCH + 1, SLOT = PATCH * ROW;

/* Eight pixels of the guide, from any byte on. */
GPUBOX_DEVICE uint2 load_guide(const uint8_t *guide, int at)
{
    const uint32_t *words = (const uint32_t *)guide + at / 4u;
    const uint32_t middle = __ldg(words + 1);
    return make_uint2(__funnelshift_r(__ldg(words), middle, 8 * at),
                      __funnelshift_r(middle, __ldg(words + 2), 8 * at));
}

GPUBOX_DEVICE uint32_t add_squares(uint32_t a, uint32_t b, uint32_t sum)
{
    const uint32_t differences = __vabsdiffu4(a, b);
    return __dp4a(differences, differences, sum);
}

template <int GROUP>
GPUBOX_DEVICE void match(const GpuboxBm3dArgs &a)
{
    const int index = blockIdx.x * THREADS + threadIdx.x, radius = a.stage.radius;
    if (index >= a.x.count * a.y.count || a.noise->clean)
        return;
    const int x = gpubox_bm3d_reference(&a.stage, &a.x, index % a.x.count),
              y = gpubox_bm3d_reference(&a.stage, &a.y, index / a.x.count);
    uint2 own[PATCH], other[PATCH];
    int best[GROUP];
#pragma unroll
    for (int i = 0; i < PATCH; i++)
        own[i] = load_guide(a.guide, (y + i) * a.pitch + x);
#pragma unroll
    for (int k = 1; k < GROUP; k++)
        best[k] = GPUBOX_BM3D_NO_MATCH;
    best[0] = radius << GPUBOX_BM3D_WINDOW_BITS | radius;

    const int top = max(y - radius, 0), bottom = min(y + radius, a.y.length - PATCH);
    for (int u = max(x - radius, 0); u <= min(x + radius, a.x.length - PATCH); u++) {
#pragma unroll
        for (int i = 1; i < PATCH; i++)
            other[i] = load_guide(a.guide, (top + i - 1) * a.pitch + u);
#pragma unroll 4
        for (int v = top; v <= bottom; v++) {
            uint32_t left = 0, right = 0;
#pragma unroll
            for (int i = 0; i < PATCH; i++) {
                other[i] = i + 1 < PATCH ? other[(i + 1) % PATCH]
                                         : load_guide(a.guide, (v + i) * a.pitch + u);
                left = add_squares(own[i].x, other[i].x, left);
                right = add_squares(own[i].y, other[i].y, right);
            }
            const int place = (v - y + radius) << GPUBOX_BM3D_WINDOW_BITS | (u - x + radius);
            int key = min((int)(left + right), (int)GPUBOX_BM3D_MAX_DISTANCE)
                          << GPUBOX_BM3D_PLACE_BITS |
                      place;
            if (key >= best[GROUP - 1] || place == best[0])
                continue;
#pragma unroll
            for (int k = GROUP - 1; k > 1; k--)
                best[k] = min(max(best[k - 1], key), best[k]);
            best[1] = min(key, best[1]);
        }
    }
#pragma unroll
    for (int k = 0; k < GROUP; k += 2)
        ((uint32_t *)a.matches)[(index * GROUP + k) / 2] =
            __byte_perm(best[k], best[k + 1], 0x5410);
}

template <int GROUP>
struct Group {
    static constexpr int TURNS = GROUP / PATCH;
    float *cube, *partial;
    int lane, slot;     /* this thread's column or row, and its patch in each turn */
    int corners[TURNS]; /* of those patches */

    template <bool INVERSE>
    __device__ __forceinline__ void transform_rows() const
    {
        __syncthreads();
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            float *row = cube + (turn * PATCH + slot) * SLOT + lane * ROW, v[PATCH];
#pragma unroll
            for (int i = 0; i < PATCH; i++)
                v[i] = row[i];
            INVERSE ? gpubox_inverse_dct(v) : gpubox_dct(v);
#pragma unroll
            for (int i = 0; i < PATCH; i++)
                row[i] = v[i];
        }
        __syncthreads();
    }

    /* Gives this thread the frequency `slot` across and `lane` down, without the group's mean. */
    __device__ __forceinline__ void transform(const float *plane, int pitch,
                                              float (&through)[GROUP]) const
    {
        __syncthreads();
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            float v[PATCH];
#pragma unroll
            for (int i = 0; i < PATCH; i++)
                v[i] = __ldg(plane + (corners[turn] + lane + i * pitch));
            gpubox_dct(v);
#pragma unroll
            for (int i = 0; i < PATCH; i++)
                cube[(turn * PATCH + slot) * SLOT + i * ROW + lane] = v[i];
        }
        transform_rows<false>();
#pragma unroll
        for (int k = 0; k < GROUP; k++)
            through[k] = cube[k * SLOT + lane * ROW + slot];
        gpubox_haar(through, GROUP);
        if (threadIdx.x == 0)
            through[0] = 0.0f;
    }

    __device__ __forceinline__ void aggregate(const GpuboxBm3dArgs &a, int channel, int weight,
                                              float scale, float (&through)[GROUP]) const
    {
        gpubox_inverse_haar(through, GROUP);
#pragma unroll
        for (int k = 0; k < GROUP; k++)
            cube[k * SLOT + lane * ROW + slot] = through[k];
        transform_rows<true>();
        scale *= (float)gpubox_bm3d_window(lane);
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            const int corner = channel * a.area + corners[turn];
            float v[PATCH];
#pragma unroll
            for (int i = 0; i < PATCH; i++)
                v[i] = cube[(turn * PATCH + slot) * SLOT + i * ROW + lane];
            gpubox_inverse_dct(v);
#pragma unroll
            for (int i = 0; i < PATCH; i++) {
                const float term = v[i] * (scale * (float)gpubox_bm3d_window(i));
                atomicAdd(a.removed + (corner + lane + i * a.pitch),
                          __float_as_uint(term + GPUBOX_BM3D_ROUNDER) - GPUBOX_BM3D_ROUNDER_BITS);
            }
            if (lane == 0)
                atomicAdd(a.weights + corner, (uint32_t)weight);
        }
    }

    /* Over the block, in the CPU's order: across, and then down. */
    __device__ __forceinline__ float sum(float value) const
    {
        partial[threadIdx.x] = value;
        __syncthreads();
        if (slot == 0) {
#pragma unroll
            for (int u = 1; u < PATCH; u++)
                value += partial[u * PATCH + lane];
            partial[AREA + lane] = value;
        }
        __syncthreads();
        value = partial[AREA];
#pragma unroll
        for (int v = 1; v < PATCH; v++)
            value += partial[AREA + v];
        return value;
    }
};

template <int GROUP, bool PILOTED>
GPUBOX_DEVICE void filter(const GpuboxBm3dArgs &a)
{
    __shared__ float cube[GROUP * SLOT], partial[AREA + PATCH];
    if (a.noise->clean)
        return;
    Group<GROUP> group = {cube, partial, (int)threadIdx.x % PATCH, (int)threadIdx.x / PATCH, {}};
    const int x = gpubox_bm3d_reference(&a.stage, &a.x, blockIdx.x % a.x.count),
              y = gpubox_bm3d_reference(&a.stage, &a.y, blockIdx.x / a.x.count);
#pragma unroll
    for (int turn = 0; turn < group.TURNS; turn++) {
        const int key = a.matches[blockIdx.x * GROUP + turn * PATCH + group.slot];
        group.corners[turn] =
            gpubox_bm3d_match_y(&a.stage, y, key) * a.pitch + gpubox_bm3d_match_x(&a.stage, x, key);
    }
    const float brightness = group.sum(a.noisy[(y + group.slot) * a.pitch + x + group.lane]);
    const float factor = gpubox_noise_factor(a.noise, brightness / AREA);
    const GpuboxSpectrum *spectra = a.noise->spectra[a.stage.scale];
    const float luma_variance = factor * spectra[0].variance[threadIdx.x];

    float luma[GROUP] = {}, squares = 0.0f;
    for (int c = 0; c < a.target.channels; c++) {
        float noisy[GROUP], own_pilot[GROUP], kept;
        float *pilot = PILOTED ? own_pilot : noisy;
        if (PILOTED)
            group.transform(a.pilot + c * a.area, a.pitch, own_pilot);
        group.transform(a.noisy + c * a.area, a.pitch, noisy);
        if (c == 0) {
            kept = gpubox_group_shrink(&a.stage.shrinkage[0], GROUP, PILOTED, false, 0.0f,
                                       luma_variance, luma_variance, noisy, pilot, luma);
            squares = group.sum(gpubox_group_dot(luma, luma, GROUP));
        } else {
            const float slope = gpubox_group_slope(&a.stage.shrinkage[1],
                                                   group.sum(gpubox_group_dot(pilot, luma, GROUP)),
                                                   squares, factor * spectra[0].variance[1]);
            kept = gpubox_group_shrink(&a.stage.shrinkage[1], GROUP, PILOTED, true, slope,
                                       factor * spectra[c].variance[threadIdx.x], luma_variance,
                                       noisy, pilot, luma);
        }
        const int weight = gpubox_bm3d_weight(group.sum(kept));
        group.aggregate(a, c, weight, gpubox_bm3d_scale(&spectra[c], weight), noisy);
    }
}

} // namespace

/* Takes the channels apart, and clears the sums. */
GPUBOX_KERNEL(gather, GpuboxBm3dArgs, THREADS, 8)
{
    const int at = blockIdx.x * THREADS + threadIdx.x;
    if (at >= a.area || a.noise->clean)
        return;
    const int x = a.x.start + min(at % a.pitch, a.x.length - 1), y = a.y.start + at / a.pitch;
    const float *noisy = (const float *)gpubox_pixel_at(&a.source, x, y);
    for (int c = 0; c < a.target.channels; c++) {
        float value = a.noisy[c * a.area + at] = noisy[c];
        if (a.stage.piloted) {
            value += ((const float *)gpubox_pixel_at(&a.first_stage, x, y))[c];
            a.pilot[c * a.area + at] = value;
        }
        if (c == 0)
            a.guide[at] = gpubox_bm3d_guide(a.noise, value);
        a.removed[c * a.area + at] = a.weights[c * a.area + at] = 0;
    }
}

GPUBOX_KERNEL(average, GpuboxBm3dArgs, THREADS, 8)
{
    const int index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= a.target.width * a.target.height)
        return;
    const int column = index % a.target.width, row = index / a.target.width;
    const int x = a.target.x + column - a.x.start, y = a.target.y + row - a.y.start;
    float *to = (float *)row_at(a.target, row) + column * a.target.channels;
    for (int c = 0; c < a.target.channels; c++) {
        if (a.noise->clean) {
            to[c] = 0.0f;
            continue;
        }
        const int at = c * a.area + y * a.pitch + x;
        uint32_t weights = 0;
#pragma unroll
        for (int j = 0; j < PATCH; j++) {
#pragma unroll
            for (int i = 0; i < PATCH; i++) {
                if (i <= x && j <= y)
                    weights += gpubox_bm3d_window(i) * gpubox_bm3d_window(j) *
                               __ldg(a.weights + (at - j * a.pitch) - i);
            }
        }
        to[c] = gpubox_bm3d_correction(&a.noise->spectra[a.stage.scale][c], a.removed[at], weights);
    }
}

#define MATCH_KERNEL(group)                                                                        \
    GPUBOX_KERNEL(match_##group, GpuboxBm3dArgs, THREADS, 4)                                       \
    {                                                                                              \
        match<group>(a);                                                                           \
    }

#define FILTER_KERNEL(group, piloted, blocks)                                                      \
    GPUBOX_KERNEL(filter_##group##_##piloted, GpuboxBm3dArgs, GPUBOX_BM3D_GROUP_THREADS, blocks)   \
    {                                                                                              \
        filter<group, piloted>(a);                                                                 \
    }

MATCH_KERNEL(8)
MATCH_KERNEL(16)
MATCH_KERNEL(32)
FILTER_KERNEL(8, 0, 16)
FILTER_KERNEL(8, 1, 16)
FILTER_KERNEL(16, 0, 12)
FILTER_KERNEL(16, 1, 10)
FILTER_KERNEL(32, 1, 6)
