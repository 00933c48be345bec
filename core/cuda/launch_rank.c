/* The launches of medians and other ranks. */
#include "cuda/launch.h"

enum {
    /* A larger tile shares its halo's sort among more pixels, but has longer walks. */
    MIN_SIDE = 96,
    SIDE_PER_RADIUS = 2,
    MAX_SIDE = 512,
    /* Scratch is planned before the device is known: for this many blocks, within this size. */
    MAX_BLOCKS = 512,
    MAX_SCRATCH = 1 << 30,
};

gboolean gpubox_launch_network(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const int64_t pixel = target->channels << target->type;
    GpuboxRankArgs args = {.source = work->source, .target = *target, .rank = work->pass->rank};
    args.halo = (int32_t)gpubox_ceil_div(args.rank.radius_x * pixel, 4);
    args.strips = (int32_t)gpubox_ceil_div(target->width * pixel,
                                           4L * (GPUBOX_NETWORK_THREADS - 2 * args.halo));
    GpuboxKernel kernel;
    return gpubox_kernel_get(lane, &kernel, GPUBOX_NETWORK_THREADS, error, "network_%d_%d",
                             8 << target->type, args.rank.radius_x) &&
           gpubox_kernel_launch(lane, &kernel,
                                args.strips * gpubox_ceil_div(target->height, GPUBOX_NETWORK_ROWS),
                                &args, error);
}

static gboolean suits_planes(const GpuboxRank *rank)
{
    return MAX(rank->radius_x, rank->radius_y) <= GPUBOX_PLANES_MAX_RADIUS;
}

static gboolean launch_planes(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRankArgs args = {.source = work->source, .target = *target, .rank = work->pass->rank};
    args.strips = (int32_t)gpubox_ceil_div(target->width, GPUBOX_PLANES_WIDTH);
    const int64_t tiles = args.strips * gpubox_ceil_div(target->height, GPUBOX_PLANES_HEIGHT);
    GpuboxKernel kernel;
    /* There is a kernel for every other radius. */
    return gpubox_kernel_get(lane, &kernel, GPUBOX_PLANES_THREADS, error, "planes_%d",
                             2 * (args.rank.radius_y | 1) + 1) &&
           gpubox_kernel_launch(lane, &kernel, tiles * target->channels, &args, error);
}

static int32_t side_for(int32_t radius, int32_t size)
{
    return (int32_t)MIN(
        size, CLAMP(gpubox_round_up((int64_t)SIDE_PER_RADIUS * radius, 32), MIN_SIDE, MAX_SIDE));
}

static GpuboxRankArgs plan_walk(const GpuboxWork *work)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxRank *rank = &work->pass->rank;
    GpuboxRankArgs args = {.source = work->source,
                           .target = *target,
                           .rank = *rank,
                           .tile_width = side_for(rank->radius_x, target->width),
                           .tile_height = side_for(rank->radius_y, target->height),
                           .scratch = work->scratch};
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.tile_width);
    args.tasks = (int32_t)(args.strips * gpubox_ceil_div(target->height, args.tile_height) *
                           work->source.channels);
    const int64_t count =
        (int64_t)(args.tile_width + 2 * rank->radius_x) * (args.tile_height + 2 * rank->radius_y);
    args.capacity = (int32_t)gpubox_round_up(count, GPUBOX_WALK_GROUP) + GPUBOX_WALK_GROUP;
    return args;
}

static size_t block_bytes(const GpuboxRankArgs *args)
{
    return 2 * (size_t)args->capacity * 2 * sizeof(uint32_t);
}

size_t gpubox_rank_scratch(const GpuboxWork *largest)
{
    if (suits_planes(&largest->pass->rank))
        return 0;
    const GpuboxRankArgs args = plan_walk(largest);
    return MIN(block_bytes(&args) * MIN(args.tasks, MAX_BLOCKS), MAX_SCRATCH);
}

gboolean gpubox_launch_rank(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    if (suits_planes(&work->pass->rank))
        return launch_planes(lane, work, error);
    GpuboxRankArgs args = plan_walk(work);
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(lane, &kernel, GPUBOX_WALK_THREADS, error, "walk"))
        return FALSE;
    const int64_t room = (int64_t)(work->scratch_bytes / block_bytes(&args));
    return gpubox_kernel_launch(lane, &kernel, MIN(MIN(args.tasks, kernel.resident), room), &args,
                                error);
}
