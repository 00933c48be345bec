/* Interpolation from a coarse plane.
 *
 * A thread owns one column of output quads and walks down it with the last eight coarse rows, each
 * already interpolated along x, in registers. The coarse plane is small and neighbouring threads
 * read the same samples, so the L1 cache does the job that shared memory would. */
#include "kernels/blur/upsample.h"
#include "kernels/common/quad.cuh"

namespace
{

constexpr int LOBES = GPUBOX_FIR_LOBES;
constexpr int CENTRE = LOBES / 2 - 1;

/* Interpolates one quad along a coarse row. With 4 channels a quad is a pixel, and loads as one. */
template <int CHANNELS>
struct RowReader {
    static constexpr int PARTS = CHANNELS == 4 ? 1 : 4;
    uint32_t index[PARTS];
    float weights[PARTS][LOBES - 1];

    __device__ __forceinline__ RowReader(const GpuboxUpsampleArgs &a, int sample)
    {
#pragma unroll
        for (int k = 0; k < PARTS; k++) {
            const int inside = min(sample + k, a.target.width * CHANNELS - 1);
            const int x = a.target.x + inside / CHANNELS;
            index[k] = gpubox_axis_index(&a.source.x, x / a.x.step + a.x.first) * CHANNELS +
                       inside % CHANNELS;
#pragma unroll
            for (int t = 0; t < LOBES - 1; t++)
                weights[k][t] = a.x.weights[x % a.x.step][t];
        }
    }

    __device__ __forceinline__ Quad load(const float *row, int tap) const
    {
        Quad quad;
        if constexpr (CHANNELS == 4) {
            const float4 values = __ldg((const float4 *)(row + index[0]) + tap);
            quad = {{values.x, values.y, values.z, values.w}};
        } else {
#pragma unroll
            for (int k = 0; k < 4; k++)
                quad.v[k] = __ldg(row + index[k] + tap * CHANNELS);
        }
        return quad;
    }

    __device__ __forceinline__ Quad read(const GpuboxUpsampleArgs &a, int y) const
    {
        const float *row = (const float *)row_at(a.source, y);
        if (a.x.step == 1)
            return load(row, 0);
        Quad s[LOBES];
#pragma unroll
        for (int t = 0; t < LOBES; t++)
            s[t] = load(row, t);
        Quad sum = s[CENTRE];
#pragma unroll
        for (int t = 0; t < LOBES - 1; t++) {
#pragma unroll
            for (int k = 0; k < 4; k++)
                sum.v[k] = fmaf(weights[k % PARTS][t], s[t + 1].v[k] - s[t].v[k], sum.v[k]);
        }
        return sum;
    }
};

/* Writes the target's rows from `top` to `bottom`. */
template <int STEP, int CHANNELS>
GPUBOX_DEVICE void upsample_column(const GpuboxUpsampleArgs &a, const RowReader<CHANNELS> &reader,
                                   const QuadWriter &writer, int top, int bottom)
{
    constexpr int EARLY = STEP == 1 ? 0 : LOBES - 1;
    const int cell = (a.target.y + top) / STEP;
    int from = gpubox_axis_index(&a.source.y, cell + a.y.first);
    Quad s[LOBES] = {};
#pragma unroll 1
    for (int y = (cell - EARLY) * STEP - a.target.y; y < bottom; y += STEP) {
#pragma unroll
        for (int t = 0; t < LOBES - 1; t++)
            s[t] = s[t + 1];
        s[LOBES - 1] = reader.read(a, from++);
        if (y + STEP <= top)
            continue;

        Quad out[STEP];
#pragma unroll
        for (int phase = 0; phase < STEP; phase++) {
            out[phase] = s[STEP == 1 ? LOBES - 1 : CENTRE];
#pragma unroll
            for (int t = 0; t < EARLY; t++) {
#pragma unroll
                for (int k = 0; k < 4; k++)
                    out[phase].v[k] =
                        fmaf(a.y.weights[phase][t], s[t + 1].v[k] - s[t].v[k], out[phase].v[k]);
            }
        }
        writer.write(a.target, y, out, top - y, bottom - y);
    }
}

template <int CHANNELS>
GPUBOX_DEVICE void upsample(const GpuboxUpsampleArgs &a)
{
    const int sample = 4 * (int)(blockIdx.x % a.strips * GPUBOX_UPSAMPLE_THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * a.block_rows;
    const int bottom = min(top + a.block_rows, a.target.height);
    const QuadWriter writer(a.target, sample, a.target.width * CHANNELS);
    if (writer.count <= 0)
        return;
    const RowReader<CHANNELS> reader(a, sample);
    if (a.y.step == 4)
        upsample_column<4>(a, reader, writer, top, bottom);
    else if (a.y.step == 2)
        upsample_column<2>(a, reader, writer, top, bottom);
    else
        upsample_column<1>(a, reader, writer, top, bottom);
}

} // namespace

KERNELS_BY_CHANNELS(upsample, GpuboxUpsampleArgs, GPUBOX_UPSAMPLE_THREADS, 4)
