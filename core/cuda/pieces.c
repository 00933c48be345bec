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

int32_t gpubox_pieces_most_rows(const GpuboxWork *work)
{
    const GpuboxPassClass *type = work->pass->type;
    return type->most_rows ? (int32_t)MIN(gpubox_round_up(type->most_rows(work), MAX_GRAIN),
                                          work->target.height)
                           : work->target.height;
}

GpuboxPieces gpubox_pieces_cut(const GpuboxWork *work, const GpuboxDeviceFacts *device)
{
    const GpuboxPass *pass = work->pass;
    const GpuboxTarget *target = &work->target;
    const GpuboxReach *across = &pass->source.reach[GPUBOX_X];
    const GpuboxReach *down = &pass->source.reach[gpubox_pass_down(pass)];
    const int32_t grain = (int32_t)CLAMP(
        gpubox_round_up(MAX(across->count, down->count), MIN_GRAIN), MIN_GRAIN, MAX_GRAIN);
    const double squares =
        MIN(SQUARES_PER_MULTIPROCESSOR * device->specs.multiprocessors, MAX_SQUARES);
    const double seconds = 1e-9 * pass->gpu_cost * device->speed.slowness *
                           gpubox_reach_reduction(across) * gpubox_reach_reduction(down) *
                           MAX(target->channels, work->source.channels);
    const double pixels = MAX(PIECE_SECONDS / seconds, squares * grain * grain / target->channels);

    GpuboxPieces pieces = {.whole = *work};
    pieces.width = side_within(pixels / MIN(grain, target->height), grain, target->width);
    pieces.height = side_within(MIN(pixels / pieces.width, gpubox_pieces_most_rows(work)), grain,
                                target->height);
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
    const GpuboxWork work =
        gpubox_work_slices(pieces->whole, first, MIN(pieces->slices, pieces->whole.slices - first));
    return gpubox_work_rectangle(work, left, top, pieces->width, pieces->height);
}

/* Whole waves, since the blocks of one take no longer than a single block. */
int64_t gpubox_pieces_blocks(const GpuboxOpLaunch *launch, const GpuboxDeviceFacts *device)
{
    const double seconds = 1e-9 * launch->cost * device->speed.slowness;
    if (seconds <= PIECE_SECONDS)
        return launch->blocks;
    const int64_t blocks = (int64_t)((double)launch->blocks * PIECE_SECONDS / seconds);
    return MAX(blocks / launch->kernel.resident, 1) * launch->kernel.resident;
}
