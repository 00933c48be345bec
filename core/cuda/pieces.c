#include "cuda/pieces.h"

/* Costs are rough, so this leaves a wide margin. */
static const double PIECE_SECONDS = 0.1;

enum {
    /* A block makes a square of about the window's size, within these bounds, of one channel. */
    MIN_GRAIN = 32,
    MAX_GRAIN = 512,
    /* Blocks that run side by side take no longer than one, so a piece always has this many. */
    SQUARES_PER_MULTIPROCESSOR = 2,
    MAX_SQUARES = 64,
};

/* The most multiples of `grain` up to `most`, then evened out over the pieces that makes. */
static int32_t side_within(double most, int32_t grain, int32_t size)
{
    if (most >= size)
        return size;
    const int64_t count = gpubox_ceil_div(size, MAX((int64_t)(most / grain), 1) * grain);
    return (int32_t)MIN(gpubox_round_up(gpubox_ceil_div(size, count), grain), size);
}

GpuboxPieces gpubox_pieces_cut(const GpuboxWork *work, const GpuboxDeviceFacts *device)
{
    const GpuboxPass *pass = work->pass;
    const GpuboxTarget *target = &work->target;
    const GpuboxReach *across = &pass->reach[GPUBOX_X];
    const GpuboxReach *down = &pass->reach[pass->upright ? GPUBOX_Z : GPUBOX_Y];
    const int32_t grain = (int32_t)CLAMP(
        gpubox_round_up(MAX(across->count, down->count), MIN_GRAIN), MIN_GRAIN, MAX_GRAIN);
    const double squares = MIN(SQUARES_PER_MULTIPROCESSOR * device->multiprocessors, MAX_SQUARES);
    const double seconds = 1e-9 * pass->gpu_cost * device->slowness * across->shrink *
                           down->shrink * MAX(target->channels, work->source.channels);
    const double pixels = MAX(PIECE_SECONDS / seconds, squares * grain * grain / target->channels);

    GpuboxPieces pieces = {.whole = *work};
    pieces.width = side_within(pixels / MIN(grain, target->height), grain, target->width);
    pieces.height = side_within(pixels / pieces.width, grain, target->height);
    pieces.slices = side_within(pixels / target->width / target->height, 1, work->slices);
    pieces.columns = gpubox_ceil_div(target->width, pieces.width);
    pieces.rows = gpubox_ceil_div(target->height, pieces.height);
    pieces.count = pieces.columns * pieces.rows * gpubox_ceil_div(work->slices, pieces.slices);
    return pieces;
}

GpuboxWork gpubox_pieces_get(const GpuboxPieces *pieces, int64_t index)
{
    const int32_t left = (int32_t)(index % pieces->columns) * pieces->width;
    const int32_t top = (int32_t)(index / pieces->columns % pieces->rows) * pieces->height;
    const int32_t first = (int32_t)(index / pieces->columns / pieces->rows) * pieces->slices;
    GpuboxWork work =
        gpubox_work_slices(pieces->whole, first, MIN(pieces->slices, pieces->whole.slices - first));
    GpuboxTarget *target = &work.target;
    target->pixels += top * target->stride + ((int64_t)left * target->channels << target->type);
    target->x += left;
    target->y += top;
    target->width = MIN(pieces->width, target->width - left);
    target->height = MIN(pieces->height, target->height - top);
    return work;
}
