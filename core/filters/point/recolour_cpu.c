/* The recolour pass, a row at a time. Each pixel is read and written as if it had the most
 * channels: the rows are padded, and the next pixel overwrites what is too much. */
#include "cpu/rows.h"
#include "kernels/point/recolour.h"

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / GPUBOX_PASS_CHANNELS, 1,
                              3 * row_pitch(BLOCK_SAMPLES) * sizeof(float)};
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxRecolour op = *GPUBOX_SETTINGS(GpuboxRecolour, work);
    const GpuboxTarget *target = &work->target;
    const size_t pitch = row_pitch(BLOCK_SAMPLES);
    float *from = scratch_take(&scratch, pitch), *side = scratch_take(&scratch, pitch);
    float *to = scratch;
    const int64_t from_step = work->source.channels, to_step = target->channels;
    for (int32_t y = 0; y < target->height; y++) {
        row_load(&work->source, target->x, target->y + y, target->width, from);
        if (op.has_side)
            row_load(&work->sides[0], target->x, target->y + y, target->width, side);
        for (int32_t x = 0; x < target->width; x++)
            gpubox_recolour(&op, from + x * from_step, side + x * to_step, to + x * to_step);
        row_store(target, y, to);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(recolour) = {shape, run};
