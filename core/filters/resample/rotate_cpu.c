/* The rotate pass, in blocks narrow enough that the rows which they slant across stay cached. */
#include "cpu/rows.h"
#include "kernels/resample/rotate.h"

enum { BLOCK_WIDTH = 256 };

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, 1,
                              row_pitch(BLOCK_WIDTH * GPUBOX_PASS_CHANNELS) * sizeof(float)};
}

GPUBOX_INLINE void rotate_row(const GpuboxWork *work, int32_t type, int32_t y, float *restrict row)
{
    const GpuboxSource source = work->source;
    const GpuboxTurn turn = *(const GpuboxTurn *)work->sides[0].pixels;
    const float limit = GPUBOX_SETTINGS(GpuboxRotate, work)->limit;
    const int32_t left = work->target.x, right = left + work->target.width;
    for (int32_t x = left; x < right; x++, row += source.channels) {
        const GpuboxTurnPlace place = gpubox_turn_place(&source, turn, x, y);
        if (!gpubox_turn_is_plain(&source, &place)) {
            gpubox_turn_pixel(&source, type, &place, limit, row);
            continue;
        }
        for (int c = 0; c < source.channels; c++)
            row[c] = gpubox_turn_plain(&source, type, &place, limit, c);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    GpuboxSource unweighted = work->source;
    unweighted.weighting = (GpuboxWeighting){0};
    for (int32_t y = 0; y < target->height; y++) {
        if (((const GpuboxTurn *)work->sides[0].pixels)->sine == 0)
            row_load(&unweighted, target->x, target->y + y, target->width, scratch);
        else if (work->source.type == GPUBOX_U8)
            rotate_row(work, GPUBOX_U8, target->y + y, scratch);
        else if (work->source.type == GPUBOX_U16)
            rotate_row(work, GPUBOX_U16, target->y + y, scratch);
        else
            rotate_row(work, GPUBOX_F32, target->y + y, scratch);
        row_store(target, y, scratch);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(rotate) = {shape, run};
