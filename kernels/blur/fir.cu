/* Separable convolution, with or without decimation, in one trip through device memory.
 *
 * A block marches down a strip of 512 samples. Each thread filters one column of quads in its
 * registers, as a chain of partial sums that every new row advances, so a sample is loaded and
 * converted once whatever the radius. Each batch of finished rows goes to shared memory with its
 * channels apart. There the threads regroup to filter runs along the rows, which then cost the same
 * for any channel count, and regroup once more to store whole quads. */
#include "kernels/blur/fir.h"
#include "kernels/common/quad.cuh"

namespace
{

constexpr int THREADS = GPUBOX_FIR_THREADS;
constexpr int BATCH = GPUBOX_FIR_BATCH;
constexpr int MAX_OFFSETS = 2 * GPUBOX_FIR_MAX_RADIUS + GPUBOX_FIR_MAX_ROWS + BATCH;
constexpr int RUN = GPUBOX_FIR_RUN;

/* Room for five channels of whole runs. Eight neighbouring threads read quads of eight rows, which
 * a pitch of 4 mod 32 words spreads over all the banks. */
constexpr int PITCH = 580;
static_assert(PITCH % 32 == 4 && PITCH >= 5 * ((4 * THREADS / 5 + RUN) / RUN * RUN), "see above");

struct Shared {
    /* A row's last run reads past its end, into samples that no stored output uses. */
    __align__(16) float columns[BATCH * PITCH + 2 * RUN];
    __align__(16) float finished[BATCH * PITCH];
    __align__(16) RowOffset offsets[MAX_OFFSETS];
    QuadReader centres[THREADS]; /* for sharpening, since the registers are full */
};

/* A column's filter. sums[s] is the output that started s steps ago. */
template <int STEP, int TAPS>
struct Column {
    static constexpr int SLOTS = (TAPS + 1) / STEP;
    Quad sums[SLOTS] = {};
    Quad previous = {};

    /* After the row with phase STEP - 1, sums[SLOTS - 1] is complete. */
    __device__ __forceinline__ void advance(const GpuboxFir &fir, const Quad &row, int phase)
    {
        if (TAPS == 0)
            sums[0] = row;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const float difference = row.v[k] - previous.v[k];
#pragma unroll
            for (int s = SLOTS - 1; s >= 0; s--) {
                const int tap = s * STEP + phase - 1;
                if (tap < 0)
                    continue;
                float sum = tap == 0 ? 0.0f : sums[phase == 0 ? s - 1 : s].v[k];
                if (tap == TAPS / 2)
                    sum += previous.v[k];
                sums[s].v[k] = fmaf(fir.weights[tap], difference, sum);
            }
        }
        previous = row;
    }
};

GPUBOX_DEVICE void load_four(float *to, const float *from)
{
    const Quad quad = *(const Quad *)from;
#pragma unroll
    for (int k = 0; k < 4; k++)
        to[k] = quad.v[k];
}

template <int N>
GPUBOX_DEVICE void store_run(float *out, const float (&sums)[N])
{
#pragma unroll
    for (int i = 0; i < N; i += 4)
        *(Quad *)(out + i) = {{sums[i], sums[i + 1], sums[i + 2], sums[i + 3]}};
}

/* The taps are unrolled so that the window stays in registers. They go outwards and the loop
 * leaves early, so that one copy of the code serves every radius. */
GPUBOX_DEVICE void convolve_run(const GpuboxFirArgs &a, const float *centre, float *out)
{
    constexpr int REACH = GPUBOX_FIR_MAX_RADIUS;
    float samples[RUN + 2 * REACH], differences[RUN + 2 * REACH], sums[RUN];
    float *s = samples + REACH, *d = differences + REACH;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        if (i % 4 == 0)
            load_four(s + i, centre + i);
        if (i > 0)
            d[i - 1] = s[i] - s[i - 1];
        sums[i] = s[i];
    }
#pragma unroll
    for (int j = 0; j < REACH; j++) {
        if (2 * j >= a.pass.x.taps)
            break;
        if (j % 4 == 0) {
            load_four(s + RUN + j, centre + RUN + j);
            load_four(s - j - 4, centre - j - 4);
        }
        d[RUN - 1 + j] = s[RUN + j] - s[RUN - 1 + j];
        d[-1 - j] = s[-j] - s[-1 - j];
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = fmaf(-a.outward[j], d[i - 1 - j], fmaf(a.outward[j], d[i + j], sums[i]));
    }
    store_run(out, sums);
}

template <int STEP>
GPUBOX_DEVICE void decimate_run(const GpuboxFir &fir, const float *in, float *out)
{
    constexpr int N = RUN / 2, TAPS = GPUBOX_FIR_LOBES * STEP - 1;
    constexpr int SAMPLES = (N - 1) * STEP + TAPS + 1;
    float s[SAMPLES + 3], sums[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        sums[i] = in[i * STEP + TAPS / 2];
#pragma unroll
    for (int k = 0; k < SAMPLES; k++) {
        if (k % 4 == 0)
            load_four(s + k, in + k);
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int tap = k - 1 - i * STEP;
            if (tap >= 0 && tap < TAPS)
                sums[i] = fmaf(fir.weights[tap], s[k] - s[k - 1], sums[i]);
        }
    }
    store_run(out, sums);
}

GPUBOX_DEVICE void filter_rows(const GpuboxFirArgs &a, Shared &shared, int width)
{
    const int channels = a.source.channels, length = a.pass.x.step == 1 ? RUN : RUN / 2;
#pragma unroll 1
    for (int task = threadIdx.x / BATCH;; task += blockDim.x / BATCH) {
        const int run = task * a.channel_inverse >> 16, x = run * length;
        if (x >= width)
            break;
        const int line =
            (int)(threadIdx.x % BATCH) * PITCH + (task - run * channels) * a.channel_pitch;
        const float *in = &shared.columns[line + x * a.pass.x.step];
        float *out = &shared.finished[line + x];
        if (a.pass.x.step == 1)
            convolve_run(a, in + a.lead + a.pass.x.taps / 2, out);
        else if (a.pass.x.step == 2)
            decimate_run<2>(a.pass.x, in, out);
        else
            decimate_run<4>(a.pass.x, in, out);
    }
}

/* A block's rectangle of the target, and a thread's column of quads in it. */
template <int STEP, int TAPS>
struct Block {
    /* Rows that come before the first output's last step, padded to whole batches. */
    static constexpr int EARLY = TAPS + 1 - STEP;
    static constexpr int WARM_UP = (EARLY + BATCH - 1) / BATCH * BATCH;

    int left, top, width, height;
    int rows; /* of the source, after the warm-up */
    QuadReader reader;
    QuadWriter writer;

    /* Fills `offsets`, which need a barrier before they are read. */
    __device__ __forceinline__ Block(const GpuboxFirArgs &a, RowOffset *offsets)
        : left((int)(blockIdx.x % a.strips) * a.strip_width),
          top((int)(blockIdx.x / a.strips) * a.block_rows),
          width(min(a.strip_width, a.target.width - left)),
          height(min(a.block_rows, a.target.height - top)),
          rows((height + BATCH - 1) / BATCH * BATCH * STEP),
          reader(a.source, (a.target.x + left) * a.pass.x.step + a.pass.x.first - a.lead,
                 4 * (int)threadIdx.x),
          writer(a.target, left * a.source.channels + 4 * (int)threadIdx.x,
                 (left + width) * a.source.channels)
    {
        const int first_row = (a.target.y + top) * STEP + a.pass.y.first;
        for (int i = threadIdx.x; i < WARM_UP + rows + BATCH; i += blockDim.x)
            offsets[i] =
                row_offset(a.source, first_row + max(min(i - WARM_UP, rows - 1) + EARLY, 0));
    }

    __device__ __forceinline__ void read(const GpuboxFirArgs &a, const RowOffset *offsets, int row,
                                         Quad (&quads)[BATCH]) const
    {
        reader.read(a.source, &offsets[WARM_UP + row], quads);
        /* Eight neighbouring threads cover a cache line or less, so each takes a row. */
        prefetch(a.source.pixels + reader.offset(a.source) +
                 offsets[WARM_UP + row + BATCH + (int)threadIdx.x % BATCH]);
    }
};

/* Alpha is a sample's last channel, and rows of 3 or 5 channels come here without it. */
GPUBOX_DEVICE void sharpen(const GpuboxFirArgs &a, const GpuboxCompare &op, Quad &quad, Quad blur)
{
    Quad blurred[] = {blur};
    const int channels = a.source.channels;
    const bool has_alpha = a.pass.compare.colours < channels;
    weigh_quads<true>(blurred, channels, a.pass.unweigh);
#pragma unroll
    for (int k = 0; k < 4; k++) {
        if (k % 2 == 0 || !has_alpha || (k == 1 && channels == 4))
            quad.v[k] = gpubox_sharpen(&op, quad.v[k], blurred[0].v[k]);
    }
}

template <int STEP, int TAPS>
GPUBOX_DEVICE void fir(const GpuboxFirArgs &a)
{
    __shared__ Shared shared;
    const Block<STEP, TAPS> block(a, shared.offsets);
    const int thread = threadIdx.x, channels = a.source.channels;
    if (STEP == 1 && a.pass.sharpens)
        shared.centres[thread] = QuadReader(a.source, a.target.x + block.left, 4 * thread);
    int places[4];
#pragma unroll
    for (int k = 0; k < 4; k++)
        places[k] = (4 * thread + k) % channels * a.channel_pitch + (4 * thread + k) / channels;
    __syncthreads();

    Column<STEP, TAPS> column;
#pragma unroll 1
    for (int row = -block.WARM_UP; row < block.rows; row += BATCH) {
        Quad quads[BATCH];
        block.read(a, shared.offsets, row, quads);

        const int slot = STEP == 1 ? 0 : (row / STEP) & (BATCH - 1);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            column.advance(a.pass.y, quads[i], i % STEP);
#pragma unroll
            for (int k = 0; k < 4 && i % STEP == STEP - 1; k++)
                shared.columns[(slot + i / STEP) * PITCH + places[k]] =
                    column.sums[column.SLOTS - 1].v[k];
        }
        if (row < 0 || slot + BATCH / STEP < BATCH)
            continue;

        __syncthreads();
        filter_rows(a, shared, block.width);
        __syncthreads();

        if (block.writer.count > 0) {
            const int y = row / STEP - slot;
            const auto finished = [&](int i) {
                const float *line = &shared.finished[i * PITCH];
                return Quad{{line[places[0]], line[places[1]], line[places[2]], line[places[3]]}};
            };
            if (STEP == 1 && a.pass.sharpens) {
                const QuadReader centres = shared.centres[thread];
                centres.fetch(a.source, &shared.offsets[block.WARM_UP + y - TAPS / 2], quads);
                const auto sharpen_all = [&](const GpuboxCompare &op) {
#pragma unroll
                    for (int i = 0; i < BATCH; i++)
                        sharpen(a, op, quads[i], finished(i));
                };
                GpuboxCompare plain = {};
                plain.gain = a.pass.compare.gain;
                if (a.pass.compare.threshold == 0.0f &&
                    gpubox_limit_before_store(a.pass.compare.limit, a.target.type) == 0.0f)
                    sharpen_all(plain);
                else
                    sharpen_all(a.pass.compare);
            } else {
#pragma unroll
                for (int i = 0; i < BATCH; i++)
                    quads[i] = finished(i);
            }
            block.writer.write(a.target, block.top + y, quads, 0, block.height - y);
        }
    }
}

/* Without a filter along the rows, as across a volume's slices, a quad never leaves its thread. */
template <int TAPS>
GPUBOX_DEVICE void fir_down(const GpuboxFirArgs &a)
{
    __shared__ __align__(16) RowOffset offsets[MAX_OFFSETS];
    const Block<1, TAPS> block(a, offsets);
    __syncthreads();
    if (block.writer.count <= 0)
        return;

    Column<1, TAPS> column;
#pragma unroll 1
    for (int row = -block.WARM_UP; row < block.rows; row += BATCH) {
        Quad quads[BATCH];
        block.read(a, offsets, row, quads);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            column.advance(a.pass.y, quads[i], 0);
            quads[i] = column.sums[column.SLOTS - 1];
        }
        if (row >= 0)
            block.writer.write(a.target, block.top + row, quads, 0, block.height - row);
    }
}

} // namespace

/* The fewest blocks on a multiprocessor, which is what the column's registers leave room for. */
#define FIR_KERNEL(step, taps, min_blocks)                                                         \
    GPUBOX_KERNEL(fir_##step##_##taps, GpuboxFirArgs, GPUBOX_FIR_THREADS, min_blocks)              \
    {                                                                                              \
        fir<step, taps>(a);                                                                        \
    }

#define FIR_KERNELS(taps, min_blocks)                                                              \
    FIR_KERNEL(1, taps, min_blocks)                                                                \
    GPUBOX_KERNEL(fir_down_##taps, GpuboxFirArgs, GPUBOX_FIR_THREADS, min_blocks)                  \
    {                                                                                              \
        fir_down<taps>(a);                                                                         \
    }

FIR_KERNELS(0, 4)
FIR_KERNELS(2, 4)
FIR_KERNELS(4, 4)
FIR_KERNELS(6, 4)
FIR_KERNELS(8, 4)
FIR_KERNELS(10, 4)
FIR_KERNELS(12, 3)
FIR_KERNELS(14, 3)
FIR_KERNELS(16, 3)
FIR_KERNELS(20, 3)
FIR_KERNELS(24, 3)
FIR_KERNELS(28, 2)
FIR_KERNELS(32, 2)
FIR_KERNEL(2, 15, 4)
FIR_KERNEL(4, 31, 4)
