/* Separable convolution, with or without decimation, in one trip through device memory.
 *
 * A block marches down a strip of 512 samples. Each thread filters one column of quads in its
 * registers, as a chain of partial sums that every new row advances, so a sample is loaded and
 * converted once whatever the radius. Each batch of finished rows goes to shared memory, where the
 * threads regroup to filter runs along the rows, and regroup once more to store whole quads. */
#include "quad.cuh"

namespace
{

constexpr int THREADS = GPUBOX_FIR_THREADS;
constexpr int BATCH = GPUBOX_FIR_BATCH;
constexpr int MAX_TAPS = 2 * GPUBOX_FIR_MAX_RADIUS;

/* Along rows, a warp takes 8 rows x 4 runs. A pitch of 4 mod 32 words spreads the rows over the
 * banks, and run lengths of 1 mod 4 pixels spread the runs between them for any channel count. */
constexpr int RUN = 17;
constexpr int PITCH = 32 * RUN + 4;
static_assert(PITCH % 32 == 4 && PITCH >= 4 * THREADS, "see above");

struct Shared {
    /* A row's last run reads past its end, into samples that no stored output uses. */
    __align__(16) float columns[BATCH * PITCH + RUN * GPUBOX_PASS_CHANNELS];
    __align__(16) float finished[BATCH * PITCH];
    __align__(16) int rows[GPUBOX_FIR_MAX_ROWS + MAX_TAPS];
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

/* N outputs of one channel. The taps are unrolled so that the window stays in registers, and
 * the loop leaves early, so that one copy of the code serves every radius. */
template <int STEP, int N>
GPUBOX_DEVICE void filter_run(const GpuboxFir &fir, const float *in, float *out, int channels)
{
    constexpr int TAPS = STEP == 1 ? MAX_TAPS : GPUBOX_FIR_LOBES * STEP - 1;
    constexpr int AHEAD = (N - 1) * STEP;
    const float *centre = in + fir.taps / 2 * channels;
    float sums[N] = {};
    float differences[AHEAD + TAPS];
    float last = *in;
#pragma unroll
    for (int i = 0; i < AHEAD; i++) {
        in += channels;
        differences[i] = *in - last;
        last = *in;
    }
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++) {
        if (STEP == 1 && tap % 2 == 0 && tap > 0 && tap >= fir.taps)
            break;
        in += channels;
        differences[AHEAD + tap] = *in - last;
        last = *in;
#pragma unroll
        for (int i = 0; i < N; i++)
            sums[i] = fmaf(fir.weights[tap], differences[i * STEP + tap], sums[i]);
    }
#pragma unroll
    for (int i = 0; i < N; i++)
        sums[i] += centre[i * STEP * channels];
#pragma unroll
    for (int i = 0; i < N; i++)
        out[i * channels] = sums[i];
}

template <int STEP, int N>
GPUBOX_DEVICE void filter_rows(const GpuboxFirArgs &a, Shared &shared, int width)
{
    const int channels = a.source.channels;
    const int tasks = (width + N - 1) / N * channels;
    const int row = (int)(threadIdx.x % BATCH) * PITCH;
#pragma unroll 1
    for (int task = threadIdx.x / BATCH; task < tasks; task += THREADS / BATCH) {
        const int run = task * a.channel_inverse >> 16, channel = task - run * channels;
        filter_run<STEP, N>(a.x,
                            &shared.columns[row + (a.lead + run * N * STEP) * channels + channel],
                            &shared.finished[row + run * N * channels + channel], channels);
    }
}

GPUBOX_DEVICE void copy_rows(const GpuboxFirArgs &a, Shared &shared, int width)
{
    const int channels = a.source.channels;
    for (int row = 0; row < BATCH * PITCH; row += PITCH) {
        for (int i = threadIdx.x; i < width * channels; i += THREADS)
            shared.finished[row + i] = shared.columns[row + a.lead * channels + i];
    }
}

template <int STEP, int TAPS>
GPUBOX_DEVICE void fir(const GpuboxFirArgs &a)
{
    __shared__ Shared shared;
    /* Rows that come before the first output's last step, padded to whole batches. */
    constexpr int EARLY = TAPS + 1 - STEP;
    constexpr int WARM_UP = (EARLY + BATCH - 1) / BATCH * BATCH;

    const int thread = threadIdx.x, channels = a.source.channels;
    const int left = (int)(blockIdx.x % a.strips) * a.strip_width;
    const int top = (int)(blockIdx.x / a.strips) * a.block_rows;
    const int width = min(a.strip_width, a.target.width - left);
    const int height = min(a.block_rows, a.target.height - top);
    const int rows = (height + BATCH - 1) / BATCH * BATCH * STEP;

    const int first_row = (a.target.y + top) * STEP + a.y.first;
    for (int i = thread; i < WARM_UP + rows; i += THREADS)
        shared.rows[i] = gpubox_axis_index(&a.source.y, first_row + max(i - (WARM_UP - EARLY), 0));
    const QuadReader reader(a.source, (a.target.x + left) * a.x.step + a.x.first - a.lead,
                            4 * thread);
    const QuadWriter writer(a.target, left * channels + 4 * thread, (left + width) * channels);
    __syncthreads();

    Column<STEP, TAPS> column;
#pragma unroll 1
    for (int row = -WARM_UP; row < rows; row += BATCH) {
        Quad quads[BATCH];
        reader.read(a.source, &shared.rows[WARM_UP + row], quads);
        const int slot = (row / STEP) & (BATCH - 1);
        Quad *out = (Quad *)&shared.columns[slot * PITCH] + thread;
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            column.advance(a.y, quads[i], i % STEP);
            if (i % STEP == STEP - 1)
                out[i / STEP * (PITCH / 4)] = column.sums[column.SLOTS - 1];
        }
        if (row < 0 || slot + BATCH / STEP < BATCH)
            continue;

        __syncthreads();
        if (a.x.taps == 0)
            copy_rows(a, shared, width);
        else if (a.x.step == 1)
            filter_rows<1, RUN>(a, shared, width);
        else if (a.x.step == 2)
            filter_rows<2, 9>(a, shared, width);
        else
            filter_rows<4, 7>(a, shared, width);
        __syncthreads();

        if (writer.count > 0) {
            const int y = row / STEP - slot;
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                quads[i] = ((const Quad *)&shared.finished[i * PITCH])[thread];
            writer.write(a.target, top + y, quads, 0, height - y);
        }
    }
}

} // namespace

/* The fewest blocks on a multiprocessor, which is what the column's registers leave room for. */
#define FIR_KERNEL(step, taps, min_blocks)                                                         \
    GPUBOX_KERNEL(fir_##step##_##taps, GpuboxFirArgs, GPUBOX_FIR_THREADS, min_blocks)              \
    {                                                                                              \
        fir<step, taps>(a);                                                                        \
    }

FIR_KERNEL(1, 0, 5)
FIR_KERNEL(1, 2, 5)
FIR_KERNEL(1, 4, 5)
FIR_KERNEL(1, 6, 5)
FIR_KERNEL(1, 8, 4)
FIR_KERNEL(1, 10, 4)
FIR_KERNEL(1, 12, 4)
FIR_KERNEL(1, 14, 4)
FIR_KERNEL(1, 16, 3)
FIR_KERNEL(1, 20, 3)
FIR_KERNEL(1, 24, 3)
FIR_KERNEL(1, 28, 2)
FIR_KERNEL(1, 32, 2)
FIR_KERNEL(2, 15, 4)
FIR_KERNEL(4, 31, 4)
