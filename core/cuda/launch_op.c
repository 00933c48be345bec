/* The launches of the surveys' ops. */
#include "cuda/launch_op.h"

#include "cuda/launch_demons.h"
#include "op_hough.h"

enum {
    /* Rows differ in their conflicts, so a few waves of blocks balance better than one. */
    VOTE_WAVES = 2,
    /* With fewer points for each cell, a block would spend its time clearing and adding them. */
    POINTS_PER_CELL = 4,
};

static gboolean launch_vote(GpuboxLane *lane, GpuboxVoteArgs args, GError **error)
{
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(lane, &kernel, GPUBOX_VOTE_THREADS, error, "vote_%s",
                           args.jitter ? "jittered" : "exact"))
        return FALSE;
    args.parts = (uint32_t)gpubox_ceil_div(args.widest, GPUBOX_VOTE_CELLS);
    const int64_t blocks = args.head.items * args.parts;
    const int64_t worthwhile =
        args.point_count / (POINTS_PER_CELL * MIN(args.widest, GPUBOX_VOTE_CELLS));
    args.slices = (uint32_t)MAX(MIN(VOTE_WAVES * kernel.resident / blocks, worthwhile), 1);
    return gpubox_kernel_launch(lane, &kernel, blocks * args.slices, &args, error);
}

gboolean gpubox_launch_op(GpuboxLane *lane, GpuboxOp op, const GpuboxOpHead *args, GError **error)
{
#define X(NAME, name, Args, grain) #name,
    static const char *const names[] = {GPUBOX_OPS(X)};
#undef X
    if (op == GPUBOX_OP_DEMONS)
        return gpubox_launch_demons(lane, args, error);
    if (op == GPUBOX_OP_VOTE)
        return launch_vote(lane, *(const GpuboxVoteArgs *)args, error);
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, GPUBOX_OP_THREADS, error, "op_%s", names[op]) &&
           gpubox_kernel_launch(lane, &kernel, gpubox_ceil_div(args->items, GPUBOX_OP_THREADS),
                                (void *)args, error);
}
