/* Conversions between inks and lights, and to two levels. A thread owns a pixel, and nothing is in
 * shared memory. */
#include "kernels/common/device.cuh"
#include "kernels/point/recolour.h"

GPUBOX_DEVICE void load_pixel(const GpuboxSource &source, int x, int y, float *pixel)
{
    const uint8_t *row = row_at(source, gpubox_axis_index(&source.y, y));
    const int first = gpubox_axis_index(&source.x, x) * source.channels;
#pragma unroll
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
        pixel[c] = c < source.channels ? gpubox_sample_load(row, source.type, first + c) : 0.0f;
}

GPUBOX_KERNEL(recolour, GpuboxRecolourArgs, GPUBOX_RECOLOUR_THREADS, 4)
{
    const int x = (int)(blockIdx.x % a.strips * GPUBOX_RECOLOUR_THREADS + threadIdx.x);
    const int y = (int)(blockIdx.x / a.strips);
    if (x >= a.target.width)
        return;
    float from[GPUBOX_PASS_CHANNELS], side[GPUBOX_PASS_CHANNELS] = {},
                                      to[GPUBOX_PASS_CHANNELS] = {};
    load_pixel(a.source, a.target.x + x, a.target.y + y, from);
    if (a.recolour.has_side)
        load_pixel(a.side, a.target.x + x, a.target.y + y, side);
    gpubox_recolour(&a.recolour, from, side, to);
#pragma unroll
    for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
        if (c < a.target.channels)
            gpubox_sample_store(row_at(a.target, y), a.target.type, x * a.target.channels + c,
                                to[c]);
    }
}
