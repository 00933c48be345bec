/* Rotation. A thread owns a pixel, and a block a patch that is compact enough for the L1 cache to
 * hold its source at any angle. */
#include "kernels/common/device.cuh"
#include "kernels/resample/rotate.h"

GPUBOX_KERNEL(rotate, GpuboxRotateArgs, GPUBOX_ROTATE_WIDTH *GPUBOX_ROTATE_HEIGHT, 2)
{
    const int x =
        (int)(blockIdx.x % a.strips * GPUBOX_ROTATE_WIDTH + threadIdx.x % GPUBOX_ROTATE_WIDTH);
    const int y =
        (int)(blockIdx.x / a.strips * GPUBOX_ROTATE_HEIGHT + threadIdx.x / GPUBOX_ROTATE_WIDTH);
    if (x >= a.target.width || y >= a.target.height)
        return;
    const GpuboxSource &source = a.source;
    const GpuboxTurn turn = *a.turn;
    const auto store = [&](int c, float value) {
        gpubox_sample_store(row_at(a.target, y), a.target.type, x * source.channels + c, value);
    };
    if (turn.sine == 0) {
        for (int c = 0; c < source.channels; c++)
            store(c, gpubox_sample_load(row_at(source, a.target.y + y), source.type,
                                        (a.target.x + x) * source.channels + c));
        return;
    }

    const GpuboxTurnPlace place = gpubox_turn_place(&source, turn, a.target.x + x, a.target.y + y);
    if (gpubox_turn_is_plain(&source, &place)) {
        for (int c = 0; c < source.channels; c++)
            store(c, gpubox_turn_plain(&source, source.type, &place, a.limit, c));
        return;
    }
    float pixel[GPUBOX_PASS_CHANNELS];
    gpubox_turn_pixel(&source, source.type, &place, a.limit, pixel);
    for (int c = 0; c < source.channels; c++)
        store(c, pixel[c]);
}
