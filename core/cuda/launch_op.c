#include "cuda/launch_op.h"

#include "cuda/launch_demons.h"
#include "op_hough.h"

enum {
    /* Rows differ in their conflicts, so a few waves of blocks balance better than one. */
    VOTE_WAVES = 2,
    /* With fewer points for each cell, a block would spend its time clearing and adding them. */
    POINTS_PER_CELL = 4,
};

/* Nanoseconds for an item in noise, where a third of the pixels are edges; for votes, for each
 * point that a block looks at. They are rough, and only decide where a launch is cut. */
static const double COSTS[GPUBOX_OP_KINDS] = {
    [GPUBOX_OP_CLEAR] = 0.002,   [GPUBOX_OP_LEVELS] = 1,      [GPUBOX_OP_OUTLINE] = 0.02,
    [GPUBOX_OP_HISTOGRAM] = 0.3, [GPUBOX_OP_THRESHOLD] = 0.1, [GPUBOX_OP_SEED] = 0.3,
    [GPUBOX_OP_LINK] = 1,        [GPUBOX_OP_RESOLVE] = 0.5,   [GPUBOX_OP_COMPACT] = 2,
    [GPUBOX_OP_PEAKS] = 0.01,    [GPUBOX_OP_SHOW] = 0.01,     [GPUBOX_OP_CENTRES] = 4,
    [GPUBOX_OP_SEARCH] = 25,     [GPUBOX_OP_REFIT] = 50,      [GPUBOX_OP_VOTE] = 0.001,
};

static gboolean shape_vote(GpuboxLane *lane, GpuboxVoteArgs *args, GpuboxOpLaunch *launch,
                           GError **error)
{
    if (!gpubox_kernel_get(lane, &launch->kernel, GPUBOX_VOTE_THREADS, error, "vote_%s",
                           args->jitter ? "jittered" : "exact"))
        return FALSE;
    args->parts = (uint32_t)gpubox_ceil_div(args->widest, GPUBOX_VOTE_CELLS);
    const int64_t blocks = args->head.items * args->parts;
    const int32_t cells = MIN(args->widest, GPUBOX_VOTE_CELLS);
    const int64_t worthwhile = args->point_count / (POINTS_PER_CELL * cells);
    args->slices = (uint32_t)MAX(MIN(VOTE_WAVES * launch->kernel.resident / blocks, worthwhile), 1);
    launch->blocks = blocks * args->slices;
    launch->cost = COSTS[GPUBOX_OP_VOTE] * (double)blocks *
                   (args->point_count + (double)POINTS_PER_CELL * cells);
    return TRUE;
}

gboolean gpubox_op_shape(GpuboxLane *lane, GpuboxOp op, GpuboxOpHead *args, GpuboxOpLaunch *launch,
                         GError **error)
{
#define X(NAME, name, Args, grain) #name,
    static const char *const names[] = {GPUBOX_OPS(X)};
#undef X
    if (op == GPUBOX_OP_DEMONS)
        return gpubox_demons_shape(lane, args, launch, error);
    if (op == GPUBOX_OP_VOTE)
        return shape_vote(lane, (GpuboxVoteArgs *)args, launch, error);
    launch->blocks = gpubox_ceil_div(args->items, GPUBOX_OP_THREADS);
    launch->cost = COSTS[op] * (double)args->items;
    return gpubox_kernel_get(lane, &launch->kernel, GPUBOX_OP_THREADS, error, "op_%s", names[op]);
}
