/* Bleeding colour into transparent pixels. A thread owns a pixel, and searches outwards from it
 * until nothing further off can be nearer, so a visible pixel costs one look. Nothing is in shared
 * memory: neighbouring threads read neighbouring pixels, which the L1 cache holds. */
#include "kernels/common/device.cuh"
#include "kernels/rank/bleed.h"

GPUBOX_KERNEL(bleed_across, GpuboxBleedArgs, GPUBOX_BLEED_THREADS, 4)
{
    const int column = (int)(blockIdx.x % a.strips * GPUBOX_BLEED_THREADS + threadIdx.x);
    const int row = (int)(blockIdx.x / a.strips);
    if (column >= a.target.width)
        return;
    const int x = a.target.x + column - a.bleed.margin, y = a.target.y + row - a.bleed.margin;
    const auto shows = [&](int dx) {
        return gpubox_is_visible(gpubox_bleed_load(&a.source, x + dx, y, a.source.channels - 1));
    };
    uint32_t note = GPUBOX_BLEED_NO_NOTE;
    for (int d = 0; d <= a.bleed.reach_x && note == GPUBOX_BLEED_NO_NOTE; d++)
        note = shows(-d) ? gpubox_bleed_note(d, 0) : shows(d) ? gpubox_bleed_note(d, 1) : note;
    ((uint16_t *)row_at(a.target, row))[column] = (uint16_t)note;
}

GPUBOX_KERNEL(bleed_down, GpuboxBleedArgs, GPUBOX_BLEED_THREADS, 4)
{
    const int column = (int)(blockIdx.x % a.strips * GPUBOX_BLEED_THREADS + threadIdx.x);
    const int row = (int)(blockIdx.x / a.strips);
    if (column >= a.target.width)
        return;
    const int x = a.target.x + column, y = a.target.y + row, last = a.source.channels - 1;
    uint8_t *to = row_at(a.target, row) + ((uint32_t)(column * a.source.channels) << a.source.type);
    const auto own = [&](int c) {
        return gpubox_bleed_load(&a.source, x - a.bleed.margin, y - a.bleed.margin, c);
    };
    const float alpha = own(last);
    gpubox_sample_store(to, a.source.type, last, alpha);
    if (gpubox_is_visible(alpha)) {
        for (int c = 0; c < last; c++)
            gpubox_sample_store(to, a.source.type, c, own(c));
        return;
    }

    const auto key_at = [&](int dy) {
        return gpubox_bleed_key((uint32_t)gpubox_bleed_load(&a.notes, x, y + dy, 0), dy);
    };
    uint32_t key = GPUBOX_BLEED_NO_KEY;
    for (int d = 0; a.bleed.has_notes && d <= a.bleed.reach_y && gpubox_bleed_may_beat(d, key); d++)
        key = min(key, min(key_at(-d), key_at(d)));
    gpubox_bleed_colour(&a.bleed, &a.source, &a.notes, x, y, key, to);
}
