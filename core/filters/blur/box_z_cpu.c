/* The sums across slices of an exact mean. A block slides a row of 64-bit sums down. */
#include "cpu/rows.h"
#include "kernels/blur/box_z.h"

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / work->target.channels,
                              1 + 4 * GPUBOX_SETTINGS(GpuboxBoxZ, work)->radius,
                              BLOCK_SAMPLES * sizeof(uint64_t)};
}

/* Adds row y to the sums so many times; -1 takes it off. The block does not wrap round the
 * plane, so its columns lie side by side in the source too. */
GPUBOX_INLINE void add_row(const GpuboxWork *work, int32_t y, uint64_t times,
                           uint64_t *restrict sums)
{
    const GpuboxSource *source = &work->source;
    const int channels = source->channels, samples = work->target.width * channels;
    const int32_t row = gpubox_axis_index(&source->y, y);
    const int64_t first = (int64_t)gpubox_axis_index(&source->x, work->target.x) * channels;
    const uint8_t *from = source->pixels + MAX(row, 0) * source->stride + (first << source->type);
    if (row < 0) {
        for (int i = 0; i < samples; i++)
            sums[i] += times * GPUBOX_SETTINGS(GpuboxBoxZ, work)->fill[i % channels];
    } else if (source->type == GPUBOX_SUM32) {
        for (int i = 0; i < samples; i++)
            sums[i] += times * ((const uint32_t *)from)[i];
    } else {
        for (int i = 0; i < samples; i++)
            sums[i] += times * ((const uint64_t *)from)[i];
    }
}

GPUBOX_INLINE void store_as(const GpuboxWork *work, const uint64_t *restrict sums,
                            uint8_t *restrict to, int type)
{
    const int channels = work->target.channels, samples = work->target.width * channels;
    const uint64_t count = GPUBOX_SETTINGS(GpuboxBoxZ, work)->count;
    const float inverse = 1.0f / (float)count;
    if (GPUBOX_SETTINGS(GpuboxBoxZ, work)->weighted) {
        for (int alpha = channels - 1; alpha < samples; alpha += channels) {
            const uint64_t weight = MAX(sums[alpha], 1);
            const float inverse_weight = 1.0f / (float)(int64_t)weight;
            for (int i = alpha - channels + 1; i < alpha; i++)
                gpubox_box_z_store(to, type, i, sums[i], weight, inverse_weight);
            gpubox_box_z_store(to, type, alpha, sums[alpha], count, inverse);
        }
    } else if (type != GPUBOX_F32 && count <= G_MAXINT32 / G_MAXUINT16) {
        /* The sums fit 31 bits, in which every instruction set has vectors for this. */
        for (int i = 0; i < samples; i++) {
            const uint32_t mean =
                gpubox_mean32((uint32_t)sums[i] & G_MAXINT32, (uint32_t)count, inverse);
            if (type == GPUBOX_U16)
                ((uint16_t *)to)[i] = (uint16_t)mean;
            else
                to[i] = (uint8_t)mean;
        }
    } else {
        for (int i = 0; i < samples; i++)
            gpubox_box_z_store(to, type, i, sums[i], count, inverse);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxBoxZ, work)->radius;
    uint64_t *sums = memset(scratch, 0, sizeof *sums * target->width * target->channels);
    const GpuboxAxis *axis = &work->source.y;
    for (GpuboxRepeats rows = gpubox_repeats_first(axis, target->y - radius, target->y + radius);
         rows.times; rows = gpubox_repeats_next(rows, axis))
        add_row(work, rows.at, rows.times, sums);
    for (int32_t y = 0; y < target->height; y++) {
        add_row(work, target->y + y + radius, 1, sums);
        if (target->type == GPUBOX_U8)
            store_as(work, sums, target_row(target, y), GPUBOX_U8);
        else if (target->type == GPUBOX_U16)
            store_as(work, sums, target_row(target, y), GPUBOX_U16);
        else
            store_as(work, sums, target_row(target, y), GPUBOX_F32);
        add_row(work, target->y + y - radius, (uint64_t)-1, sums);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(box_z) = {shape, run};
