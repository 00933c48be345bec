/* Conversions and other work on single pixels. A thread owns one quad in each of a few rows. */
#include "kernels/common/quad.cuh"
#include "kernels/point/point.h"

namespace
{

constexpr int ROWS = GPUBOX_POINT_ROWS;

/* The alpha of the pixel that each of a thread's samples belongs to. */
GPUBOX_DEVICE void find_alphas(const GpuboxSource &source, const QuadReader &reader,
                               const RowOffset *rows, const Quad (&quads)[ROWS],
                               Quad (&alphas)[ROWS])
{
    const int channels = source.channels;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const int alpha = 4 % channels ? (reader.index[k] / channels + 1) * channels - 1 : -1;
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            if (alpha >= 0)
                alphas[i].v[k] = gpubox_sample_load(source.pixels + rows[i], source.type, alpha);
            else
                alphas[i].v[k] = channels == 4 ? quads[i].v[3] : quads[i].v[k | 1];
        }
    }
}

/* Replaces sample k of every row by step(sample, alpha). */
template <class Step>
GPUBOX_DEVICE void apply(Quad (&quads)[ROWS], const Quad (&alphas)[ROWS], int k, Step step)
{
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        quads[i].v[k] = step(quads[i].v[k], alphas[i].v[k]);
}

} // namespace

GPUBOX_KERNEL(point, GpuboxPointArgs, GPUBOX_POINT_THREADS, 6)
{
    const GpuboxPoint &op = a.point;
    const int channels = a.source.channels;
    const int sample = 4 * (int)(blockIdx.x % a.strips * GPUBOX_POINT_THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * ROWS;
    const QuadWriter writer(a.target, sample, a.target.width * channels);
    if (writer.count <= 0)
        return;
    const QuadReader reader(a.source, a.target.x, sample);
    RowOffset rows[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        rows[i] = row_offset(a.source, a.target.y + top + i);
    Quad quads[ROWS], alphas[ROWS] = {};
    reader.read(a.source, rows, quads);
    if (op.unweigh.opaque != 0.0f || op.weigh.opaque != 0.0f)
        find_alphas(a.source, reader, rows, quads, alphas);

    const int first_channel = sample % channels;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        if (op.colours < channels &&
            (first_channel + k == op.colours || first_channel + k == op.colours + channels))
            continue;
        if (op.unweigh.opaque != 0.0f)
            apply(quads, alphas, k, [&](float v, float alpha) {
                return v * gpubox_inverse_weight(alpha, op.unweigh);
            });
        if (op.curve == GPUBOX_CURVE_DECODE)
            apply(quads, alphas, k,
                  [&](float v, float) { return gpubox_point_curve(&op, GPUBOX_CURVE_DECODE, v); });
        if (op.curve == GPUBOX_CURVE_ENCODE)
            apply(quads, alphas, k,
                  [&](float v, float) { return gpubox_point_curve(&op, GPUBOX_CURVE_ENCODE, v); });
        if (op.offset != 0.0f)
            apply(quads, alphas, k, [&](float v, float) { return v + op.offset; });
        if (op.limit != 0.0f)
            apply(quads, alphas, k, [&](float v, float) { return gpubox_saturate(v, op.limit); });
        if (op.weigh.opaque != 0.0f)
            apply(quads, alphas, k,
                  [&](float v, float alpha) { return v * gpubox_weight(alpha, op.weigh); });
    }
    writer.write(a.target, top, quads, 0, a.target.height - top);
}
