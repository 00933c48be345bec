/* The recolour pass, a row at a time. Each pixel is read and written as if it had the most
 * channels: the rows are padded, and the next pixel overwrites what is too much. */
#include "cpu/rows.h"
#include "kernels/point/recolour.h"

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / GPUBOX_PASS_CHANNELS, 1,
                              3 * row_pitch(BLOCK_SAMPLES) * sizeof(float)};
}

/* The commonest case, which needs no floats: three integers gain the largest as their alpha. */
GPUBOX_INLINE void add_alpha(const uint8_t *restrict from, int32_t count, int type,
                             uint8_t *restrict to)
{
    const size_t size = 1 << type;
    for (int32_t x = 0; x < count; x++) {
        for (size_t i = 0; i < 4 * size; i++)
            to[4 * size * x + i] = i < 3 * size ? from[3 * size * x + i] : UINT8_MAX;
    }
}

static gboolean only_adds_alpha(const GpuboxWork *work, const GpuboxRecolour *op)
{
    const GpuboxSource *source = &work->source;
    return op->mode == GPUBOX_RECOLOUR_PICK && source->channels == 3 &&
           work->target.channels == 4 && source->type != GPUBOX_F32 &&
           source->type == work->target.type && op->range == gpubox_type_max(source->type);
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
        if (only_adds_alpha(work, &op)) {
            const uint8_t *row =
                row_fetch(&work->source, target->x, target->y + y, target->width, (uint8_t *)from);
            if (target->type == GPUBOX_U8)
                add_alpha(row, target->width, GPUBOX_U8, target_row(target, y));
            else
                add_alpha(row, target->width, GPUBOX_U16, target_row(target, y));
            continue;
        }
        row_load(&work->source, target->x, target->y + y, target->width, from);
        if (op.has_side)
            row_load(&work->sides[0], target->x, target->y + y, target->width, side);
        for (int32_t x = 0; x < target->width; x++)
            gpubox_recolour(&op, from + x * from_step, side + x * to_step, to + x * to_step);
        row_store(target, y, to);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(recolour) = {shape, run};
