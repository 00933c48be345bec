/* The rotate pass, in blocks narrow enough that the rows which they slant across stay cached. */
#include "cpu/rows.h"

enum { BLOCK_WIDTH = 256 };

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, 1, 0};
}

GPUBOX_INLINE void rotate_block(const GpuboxWork *work, int32_t type)
{
    const GpuboxSource source = work->source;
    const GpuboxTarget target = work->target;
    const GpuboxTurn turn = *(const GpuboxTurn *)work->side.pixels;
    const float limit = work->pass->rotate_limit;
    for (int32_t y = 0; y < target.height; y++) {
        for (int32_t x = 0; x < target.width; x++)
            gpubox_rotate_pixel(&source, type, &target, turn, limit, x, y);
    }
}

static void run(const GpuboxWork *work, void *scratch G_GNUC_UNUSED)
{
    if (work->source.type == GPUBOX_U8)
        rotate_block(work, GPUBOX_U8);
    else if (work->source.type == GPUBOX_U16)
        rotate_block(work, GPUBOX_U16);
    else
        rotate_block(work, GPUBOX_F32);
}

const GpuboxCpuPass GPUBOX_PER_ISA(rotate) = {shape, run};
