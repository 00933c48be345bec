/* Conversions and other work on single pixels. A thread owns one sample, so that a warp's loads
 * and stores are adjacent for any channel count, and a few rows, so that several are in flight. */
#include "device.cuh"

GPUBOX_KERNEL(point, GpuboxPointArgs, GPUBOX_POINT_THREADS, 4)
{
    const GpuboxPoint &op = a.point;
    const int channels = a.source.channels;
    const int sample = (int)(blockIdx.x % a.strips * GPUBOX_POINT_THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * GPUBOX_POINT_ROWS;
    if (sample >= a.target.width * channels)
        return;
    const int channel = sample % channels;
    const int pixel = gpubox_axis_index(&a.source.x, a.target.x + sample / channels) * channels;
    const bool weighted = op.unweigh.opaque != 0.0f || op.weigh.opaque != 0.0f;

    float values[GPUBOX_POINT_ROWS], alphas[GPUBOX_POINT_ROWS];
#pragma unroll
    for (int i = 0; i < GPUBOX_POINT_ROWS; i++) {
        const int y = a.target.y + min(top + i, a.target.height - 1);
        const uint8_t *row = row_at(a.source, gpubox_axis_index(&a.source.y, y));
        values[i] = gpubox_sample_load(row, a.source.type, pixel + channel);
        alphas[i] = weighted ? gpubox_sample_load(row, a.source.type, pixel + op.colours) : 0.0f;
    }
#pragma unroll
    for (int i = 0; i < GPUBOX_POINT_ROWS; i++) {
        float value = values[i];
        if (channel < op.colours) {
            if (op.unweigh.opaque != 0.0f)
                value *= gpubox_inverse_weight(alphas[i], op.unweigh);
            if (op.curve != GPUBOX_CURVE_NONE)
                value = gpubox_point_curve(&op, op.curve, value);
            if (op.offset != 0.0f)
                value += op.offset;
            if (op.limit != 0.0f)
                value = gpubox_saturate(value, op.limit);
            if (op.weigh.opaque != 0.0f)
                value *= gpubox_weight(alphas[i], op.weigh);
        }
        if (top + i < a.target.height)
            gpubox_sample_store(row_at(a.target, top + i), a.target.type, sample, value);
    }
}
