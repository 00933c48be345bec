/* The mean over an aperture, in three kernels. `split` decodes the pixels into the scratch, with
 * their channels apart and the edges applied; `sweep` sums; and `join` encodes and stores.
 *
 * In `sweep` a warp owns 512 pixels of one row and channel, 16 to a thread, and all sums stay in
 * registers. The columns' sums stand still, and the outputs' sums move past them by a pixel for
 * each column, so only one value a thread crosses lanes. There is no shared memory: a block's warps
 * own neighbouring rows, and find most of their loads in the L1 cache. */
#include "kernels/lens/aperture.h"
#include "kernels/point/point.cuh"

namespace
{

constexpr int RUN = GPUBOX_APERTURE_RUN, ROWS = GPUBOX_APERTURE_ROWS;
constexpr int COPY_THREADS = GPUBOX_APERTURE_COPY_THREADS, COPY_ROWS = GPUBOX_APERTURE_COPY_ROWS;

GPUBOX_DEVICE float *sample_at(const GpuboxRuns &plane, int channel, int x, int y)
{
    return plane.samples + (uint64_t)(uint32_t)(channel * plane.rows + y) * (plane.runs * RUN) +
           (uint32_t)((x / 4 % 4 * plane.runs + x / RUN) * 4 + x % 4);
}

template <int CHANNELS>
GPUBOX_DEVICE void split(const GpuboxApertureArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips * COPY_THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * COPY_ROWS;
    if (x >= a.inputs.runs * RUN)
        return;
    FloatPixel<CHANNELS> pixels[COPY_ROWS];
#pragma unroll
    for (int i = 0; i < COPY_ROWS; i++)
        pixels[i] = FloatPixel<CHANNELS>::load(a.source, a.target.x - a.margin + x,
                                               a.target.y - a.aperture.reach + top + i);
#pragma unroll
    for (int i = 0; i < COPY_ROWS; i++) {
        apply_point<GPUBOX_CURVE_DECODE>(pixels[i], a.aperture.before);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            *sample_at(a.inputs, c, x, top + i) = pixels[i].v[c];
    }
}

template <int CHANNELS>
GPUBOX_DEVICE void join(const GpuboxApertureArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips * COPY_THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * COPY_ROWS;
    if (x >= a.target.width)
        return;
    FloatPixel<CHANNELS> pixels[COPY_ROWS];
#pragma unroll
    for (int i = 0; i < COPY_ROWS * CHANNELS; i++)
        pixels[i / CHANNELS].v[i % CHANNELS] = __ldcs(
            sample_at(a.means, i % CHANNELS, x, min(top + i / CHANNELS, a.target.height - 1)));
#pragma unroll
    for (int i = 0; i < COPY_ROWS; i++) {
        apply_point<GPUBOX_CURVE_ENCODE>(pixels[i], a.aperture.after);
        pixels[i].store(a.target, x, top + i);
    }
}

struct Run {
    float v[RUN];

    GPUBOX_DEVICE Run load(const float4 *from, int runs)
    {
        Run run;
#pragma unroll
        for (int i = 0; i < RUN; i += 4) {
            const float4 four = __ldg(from + i / 4 * runs);
            run.v[i] = four.x, run.v[i + 1] = four.y, run.v[i + 2] = four.z, run.v[i + 3] = four.w;
        }
        return run;
    }

    __device__ __forceinline__ void add(const Run &other)
    {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            v[i] += other.v[i];
    }

    __device__ __forceinline__ void move_right_and_add(const Run &column)
    {
        const float entering = __shfl_up_sync(ALL_LANES, v[RUN - 1], 1);
#pragma unroll
        for (int i = RUN - 1; i > 0; i--)
            v[i] = v[i - 1] + column.v[i];
        v[0] = entering + column.v[0];
    }

    __device__ __forceinline__ void add_and_move_left(const Run &column)
    {
        const float entering = __shfl_down_sync(ALL_LANES, v[0] + column.v[0], 1);
#pragma unroll
        for (int i = 0; i < RUN - 1; i++)
            v[i] = v[i + 1] + column.v[i + 1];
        v[RUN - 1] = entering;
    }
};

/* A tap as two words, which one load brings. */
GPUBOX_DEVICE GpuboxSweepTap tap_at(const GpuboxSweepTap *tap)
{
    const uint2 words = __ldg((const uint2 *)tap);
    return {__uint_as_float(words.x), (uint8_t)words.y, 0, (int16_t)(words.y >> 16)};
}

/* Sums the shape's columns, one after the other. */
struct Columns {
    const GpuboxSweepTap *taps;
    const float4 *centre;
    int runs;
    GpuboxSweepTap next = tap_at(taps);
    Run inner = {}, row = {};

    /* Adds the next tap to the column, and returns its flags. */
    __device__ __forceinline__ int take(const Run &before, Run &column)
    {
        const GpuboxSweepTap tap = next;
        next = tap_at(++taps);
        if (tap.flags & GPUBOX_TAP_LOAD) {
            const int down = tap.dy * (RUN / 4) * runs;
            row = Run::load(centre + down, runs);
            if (tap.flags & GPUBOX_TAP_PAIR)
                row.add(Run::load(centre - down, runs));
        }
#pragma unroll
        for (int i = 0; i < RUN; i++)
            column.v[i] = fmaf(tap.weight, row.v[i], before.v[i]);
        return tap.flags;
    }

    __device__ __forceinline__ Run sum_next()
    {
        Run column;
        for (int flags = take(inner, column);; flags = take(column, column)) {
            if (flags & GPUBOX_TAP_KEEP)
                inner.add(row);
            if (flags & GPUBOX_TAP_ENDS_COLUMN)
                return column;
        }
    }
};

/* With the outputs fixed, each sum moves in the registers that it has. */
template <int OUTPUTS>
GPUBOX_DEVICE void sweep(Columns &columns, int count, Run &left, Run &right)
{
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        const Run column = columns.sum_next();
        if (OUTPUTS & GPUBOX_TAP_LEFT)
            left.move_right_and_add(column);
        if (OUTPUTS & GPUBOX_TAP_RIGHT)
            right.add_and_move_left(column);
    }
}

} // namespace

KERNELS_BY_CHANNELS(split, GpuboxApertureArgs, GPUBOX_APERTURE_COPY_THREADS, 4)
KERNELS_BY_CHANNELS(join, GpuboxApertureArgs, GPUBOX_APERTURE_COPY_THREADS, 4)

GPUBOX_KERNEL(sweeps, GpuboxApertureArgs, 32 * GPUBOX_APERTURE_ROWS, 2)
{
    const GpuboxAperture &aperture = a.aperture;
    const int lane = threadIdx.x % WARP, bands = (a.target.height + ROWS - 1) / ROWS;
    const int y = (int)(blockIdx.x % bands * ROWS + threadIdx.x / WARP);
    const int strip = (int)(blockIdx.x / bands % a.strips),
              channel = (int)(blockIdx.x / bands / a.strips);
    if (y >= a.target.height)
        return;
    const int run = strip * (WARP - 2 * a.margin / RUN) + lane;
    const auto *centre = (const float4 *)sample_at(
        a.inputs, channel, min(run, a.inputs.runs - 1) * RUN, y + aperture.reach);

    Run left = {}, right = {};
    Columns columns = {aperture.taps, centre, a.inputs.runs};
    const bool is_mirrored = aperture.ends[0] == aperture.ends[1];
    if (is_mirrored)
        sweep<GPUBOX_TAP_LEFT | GPUBOX_TAP_RIGHT>(columns, aperture.reach, left, right);
    sweep<GPUBOX_TAP_LEFT>(columns, is_mirrored ? 1 : aperture.reach + 1, left, right);
    columns.inner = columns.row = {};
    sweep<GPUBOX_TAP_RIGHT>(columns, is_mirrored ? 0 : aperture.reach, left, right);
    Run means = Run::load(centre, a.inputs.runs);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        means.v[i] = gpubox_aperture_mean(left.v[i] + right.v[i], means.v[i], aperture.inverse_area,
                                          aperture.rounding);
#pragma unroll
    for (int i = 0; i < RUN; i += 4) {
        const int place = lane * RUN + i, x = run * RUN + i - a.margin;
        if (place >= a.margin && place < WARP * RUN - a.margin && x < a.target.width)
            *(float4 *)sample_at(a.means, channel, x, y) =
                make_float4(means.v[i], means.v[i + 1], means.v[i + 2], means.v[i + 3]);
    }
}
