/* Deconvolution. A thread owns 16 rows of one sample. It blurs down its column in registers, and
 * shared memory holds those results for the blur along the rows.
 *
 * For a whole iteration a block marches down a strip instead, and does both blurs on each batch of
 * rows. The columns of u and e stay in registers, so e never reaches device memory. */
#include "kernels/common/op.cuh"
#include "kernels/denoise/lucy.h"
#include "kernels/denoise/softness.h"

namespace
{

constexpr int THREADS = GPUBOX_LUCY_THREADS, ROWS = GPUBOX_LUCY_ROWS;

/* Chooses among the types once, and not for each sample. */
template <int COUNT, class RowAt>
GPUBOX_DEVICE void load_samples(int type, RowAt row, int sample, float (&values)[COUNT])
{
    const auto load_as = [&](int known) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            values[i] = gpubox_sample_load(row(i), known, sample);
    };
    if (type == GPUBOX_F32)
        load_as(GPUBOX_F32);
    else if (type == GPUBOX_U16)
        load_as(GPUBOX_U16);
    else
        load_as(GPUBOX_U8);
}

/* The whole block must call this. No plane here has a fill. What is read for a channel that the
 * plane lacks goes unused. */
template <int COUNT>
GPUBOX_DEVICE void load_column(const GpuboxSource &source, int x, int channel, int y,
                               float (&values)[COUNT])
{
    const int sample =
        gpubox_axis_index(&source.x, x) * source.channels + min(channel, source.channels - 1);
    if (y >= source.y.origin &&
        y + COUNT <= min(source.y.origin + source.y.extent, source.y.size)) {
        load_samples(
            source.type, [&](int i) { return row_at(source, y - source.y.origin + i); }, sample,
            values);
        return;
    }
    __shared__ int rows[COUNT];
    __syncthreads();
    if (threadIdx.x < COUNT)
        rows[threadIdx.x] = gpubox_axis_index(&source.y, y + (int)threadIdx.x);
    __syncthreads();
    load_samples(
        source.type, [&](int i) { return row_at(source, rows[i]); }, sample, values);
}

template <int REACH, class At>
GPUBOX_DEVICE float blur(const float (&weights)[REACH + 1], At at)
{
    const float centre = at(0), twice = centre + centre;
    float sum = 0.0f;
#pragma unroll
    for (int j = REACH; j > 0; j--)
        sum = fmaf(weights[j], (at(j) + at(-j)) - twice, sum);
    return centre + sum;
}

/* A thread's sample, and whether it is one of the target's. */
struct Place {
    int column, channel, top;
    bool is_output;

    __device__ __forceinline__ Place(const GpuboxLucyArgs &a)
    {
        const int channels = a.target.channels, width = a.strip_width;
        const int own = (int)threadIdx.x / channels - a.lucy.reach;
        column = (int)(blockIdx.x % a.strips) * width + own;
        channel = (int)threadIdx.x % channels;
        top = (int)(blockIdx.x / a.strips) * ROWS;
        is_output = own >= 0 && own < width && column < a.target.width;
    }

    template <int COUNT>
    __device__ __forceinline__ void load(const GpuboxLucyArgs &a, const GpuboxSource &source,
                                         float (&values)[COUNT]) const
    {
        load_column(source, a.target.x + column, channel, a.target.y + top - (COUNT - ROWS) / 2,
                    values);
    }

    __device__ __forceinline__ void store(const GpuboxTarget &target, int type, int i,
                                          float value) const
    {
        if (top + i < target.height)
            gpubox_sample_store(row_at(target, top + i), type, column * target.channels + channel,
                                value);
    }
};

template <int REACH>
GPUBOX_DEVICE void half_step(const GpuboxLucyArgs &a)
{
    __shared__ float columns[ROWS][THREADS];
    const GpuboxLucyTuning *tuning = (const GpuboxLucyTuning *)pixels_of(a.sides[1]);
    const Place place(a);
    float samples[ROWS + 2 * REACH], others[ROWS], weights[REACH + 1];
    place.load(a, a.source, samples);
    place.load(a, a.sides[0], others);
#pragma unroll
    for (int j = 0; j <= REACH; j++)
        weights[j] = tuning->weights[j];
    const float doubt = tuning->doubt;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        columns[i][threadIdx.x] =
            blur<REACH>(weights, [&](int j) { return samples[i + REACH + j]; });
    __syncthreads();
    if (!place.is_output)
        return;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float blurred = blur<REACH>(
            weights, [&](int j) { return columns[i][(int)threadIdx.x + j * a.target.channels]; });
        place.store(a.target, GPUBOX_F32, i,
                    a.lucy.mode == GPUBOX_LUCY_COMPARE
                        ? gpubox_lucy_compare(a.lucy.least, blurred, others[i])
                        : gpubox_lucy_update(doubt, blurred, others[i]));
    }
}

constexpr int MARCH_THREADS = GPUBOX_LUCY_MARCH_THREADS, BATCH = GPUBOX_LUCY_BATCH;
constexpr int MARCH_ROWS = GPUBOX_LUCY_MARCH_ROWS + 4 * GPUBOX_LUCY_MAX_ITERATED + 2 * BATCH;
constexpr int MARGIN = GPUBOX_LUCY_MAX_ITERATED * GPUBOX_PASS_CHANNELS;

struct March {
    /* The rows of u and of f in the sources' buffers, from the block's first on. */
    __align__(16) uint32_t rows[2][MARCH_ROWS];
    /* Threads in the halo read past their rows, for results that no output uses. */
    float lines[2][MARGIN + BATCH * MARCH_THREADS + MARGIN];
};

GPUBOX_DEVICE void load_batch(int type, const uint8_t *column, int64_t stride, const uint32_t *rows,
                              float (&values)[BATCH])
{
    load_samples(
        type, [&](int i) { return column + (uint64_t)rows[i] * (uint32_t)stride; }, 0, values);
}

/* A thread's column of a plane: the last 2 * RADIUS rows, and then a batch. */
template <int RADIUS>
struct Window {
    float v[2 * RADIUS + BATCH] = {};

    /* Takes in a batch, and gives the blur of the rows that lie RADIUS above it. Holds a barrier.
     */
    template <int CHANNELS>
    __device__ __forceinline__ void advance(const float (&weights)[RADIUS + 1], float *line,
                                            float (&batch)[BATCH])
    {
#pragma unroll
        for (int i = 0; i < 2 * RADIUS + BATCH; i++)
            v[i] = i < 2 * RADIUS ? v[i + BATCH] : batch[i - 2 * RADIUS];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            line[i * MARCH_THREADS] = batch[i] =
                blur<RADIUS>(weights, [&](int j) { return v[i + RADIUS + j]; });
        __syncthreads();
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            batch[i] = blur<RADIUS>(weights, [&](int j) {
                return j ? line[i * MARCH_THREADS + j * CHANNELS] : batch[i];
            });
    }
};

/* Beyond the frame, e comes from the mirrored u and f. That is e's own mirror image to the bit,
 * since the blur adds each pair of samples first. */
template <int RADIUS, int CHANNELS>
GPUBOX_DEVICE void march(const GpuboxLucyArgs &a, March &shared)
{
    const GpuboxLucyTuning *tuning = (const GpuboxLucyTuning *)pixels_of(a.sides[1]);
    const GpuboxSource &u = a.source, &f = a.sides[0];
    const int own = (int)threadIdx.x / CHANNELS - 2 * a.lucy.reach,
              channel = threadIdx.x % CHANNELS;
    const int x = (int)(blockIdx.x % a.strips) * a.strip_width + own;
    const int top = (int)(blockIdx.x / a.strips) * a.block_rows;
    const int height = min(a.block_rows, a.target.height - top);
    const bool is_output = own >= 0 && own < a.strip_width && x < a.target.width;
    const auto column_of = [&](const GpuboxSource &plane) {
        const int sample = gpubox_axis_index(&plane.x, a.target.x + x) * CHANNELS + channel;
        return pixels_of(plane) + ((uint32_t)sample << plane.type);
    };
    const uint8_t *estimates = column_of(u), *picture = column_of(f);
    for (int i = threadIdx.x; i < height + 4 * RADIUS + 2 * BATCH; i += MARCH_THREADS) {
        shared.rows[0][i] = gpubox_axis_index(&u.y, a.target.y + top - 2 * RADIUS + i);
        shared.rows[1][i] = gpubox_axis_index(&f.y, a.target.y + top - 3 * RADIUS + i);
    }
    float weights[RADIUS + 1], next[BATCH];
#pragma unroll
    for (int j = 0; j <= RADIUS; j++)
        weights[j] = tuning->weights[j];
    const float doubt = tuning->doubt;
    __syncthreads();

    Window<RADIUS> of_u, of_e;
    load_batch(GPUBOX_F32, estimates, u.stride, shared.rows[0], next);
#pragma unroll 1
    for (int done = 0; done < height + 4 * RADIUS; done += BATCH) {
        float batch[BATCH], seen[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            batch[i] = next[i];
        load_batch(GPUBOX_F32, estimates, u.stride, &shared.rows[0][done + BATCH], next);
        load_batch(f.type, picture, f.stride, &shared.rows[1][done], seen);

        of_u.template advance<CHANNELS>(weights, &shared.lines[0][MARGIN + threadIdx.x], batch);
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            batch[i] = gpubox_lucy_compare(a.lucy.least, batch[i], seen[i]);
        of_e.template advance<CHANNELS>(weights, &shared.lines[1][MARGIN + threadIdx.x], batch);

        const int y = done - 4 * RADIUS;
        if (!is_output || y < 0)
            continue;
        uint8_t *to = row_at(a.target, top + y) + (uint32_t)(x * CHANNELS + channel) * 4;
#pragma unroll
        for (int i = 0; i < BATCH; i++, to += a.target.stride) {
            const float value = gpubox_lucy_update(doubt, batch[i], of_u.v[i]);
            if (y + i < height)
                *(float *)to = value;
        }
    }
}

/* A measured blur is mostly far narrower than the pass allows for. */
template <int CHANNELS>
GPUBOX_DEVICE void iterate(const GpuboxLucyArgs &a)
{
    __shared__ March shared;
    const int radius = ((const GpuboxLucyTuning *)pixels_of(a.sides[1]))->radius;
    if (radius <= 4)
        march<4, CHANNELS>(a, shared);
    else
        march<GPUBOX_LUCY_MAX_ITERATED, CHANNELS>(a, shared);
}

} // namespace

KERNELS_BY_CHANNELS(iterate, GpuboxLucyArgs, MARCH_THREADS, 2)

GPUBOX_KERNEL(other, GpuboxLucyArgs, THREADS, 3)
{
    const Place place(a);
    const int mode = a.lucy.mode;
    float source[ROWS], first[ROWS] = {}, second[ROWS] = {};
    place.load(a, a.source, source);
    if (mode != GPUBOX_LUCY_START)
        place.load(a, a.sides[0], first);
    if (mode == GPUBOX_LUCY_BOUND || mode == GPUBOX_LUCY_CLAMP)
        place.load(a, a.sides[1], second);
#pragma unroll
    for (int i = 0; i < ROWS && place.is_output; i++)
        place.store(
            a.target, a.target.type, i,
            gpubox_lucy_other(&a.lucy, mode, place.channel, source[i], first[i], second[i]));
}

#define HALF_STEP_KERNEL(reach)                                                                    \
    GPUBOX_KERNEL(half_step_##reach, GpuboxLucyArgs, THREADS, 3)                                   \
    {                                                                                              \
        half_step<reach>(a);                                                                       \
    }

HALF_STEP_KERNEL(0)
HALF_STEP_KERNEL(4)
HALF_STEP_KERNEL(8)
HALF_STEP_KERNEL(12)

GPUBOX_OP_KERNEL(softness)
