/* The passes of medians and other ranks. */
#include "filters/common/classes.h"
#include "filters/rank/rank.h"

enum {
    WARP = 32,
    /* A larger tile shares its halo's sort among more pixels, but has longer runs to search. */
    MIN_SIDE = 128,
    SIDE_PER_RADIUS = 2,
    MAX_SIDE = 512,
    /* A band starts by adding up a whole window, so it is at least about half as tall. */
    MIN_BAND = 32,
    /* Scratch is planned before the device is known: for this many tasks, within this size. */
    MAX_TASKS = 1100,
    MAX_SCRATCH = 1 << 30,
};

static void trace_halves(int64_t reach, int64_t along, int16_t *halves)
{
    for (int64_t at = 0, half = reach; at <= along; at++) {
        while (half * half * along * along > reach * reach * (along * along - at * at))
            half--;
        halves[at] = (int16_t)half;
    }
}

void gpubox_outline_trace(const GpuboxRank *rank, GpuboxOutline *outline)
{
    trace_halves(rank->radius_x, rank->radius_y, outline->half_widths);
    trace_halves(rank->radius_y, rank->radius_x, outline->half_heights);
}

int32_t gpubox_rank_count(const GpuboxRank *rank)
{
    if (!rank->is_round)
        return gpubox_rank_across(rank) * gpubox_rank_down(rank);
    GpuboxOutline outline;
    gpubox_outline_trace(rank, &outline);
    int32_t count = 0;
    for (int32_t y = -rank->radius_y; y <= rank->radius_y; y++)
        count += 2 * outline.half_widths[ABS(y)] + 1;
    return count;
}

static gboolean launch_network(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const int64_t pixel = target->channels << target->type;
    GpuboxRankArgs args = {
        .source = work->source, .target = *target, .rank = *GPUBOX_SETTINGS(GpuboxRank, work)};
    args.halo = (int32_t)gpubox_ceil_div(args.rank.radius_x * pixel, 4);
    args.strips = (int32_t)gpubox_ceil_div(target->width * pixel,
                                           4L * (GPUBOX_NETWORK_THREADS - 2 * args.halo));
    return gpubox_launch(stream, work, GPUBOX_NETWORK_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_NETWORK_ROWS), &args,
                         error, "rank/network", "network_%d_%d", 8 << target->type,
                         args.rank.radius_x);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, network);
const GpuboxPassClass gpubox_network_pass = {.cpu = network_cpu, .launch = launch_network};

/* Bytes need no sort, so histograms overtake the bit planes sooner there. */
static gboolean suits_bitplanes(const GpuboxWork *work)
{
    enum { MAX_BYTE_RADIUS = 10 };
    return MAX(GPUBOX_SETTINGS(GpuboxRank, work)->radius_x,
               GPUBOX_SETTINGS(GpuboxRank, work)->radius_y) <=
           (work->source.type == GPUBOX_U8 && !GPUBOX_SETTINGS(GpuboxRank, work)->is_round
                ? MAX_BYTE_RADIUS
                : GPUBOX_BITPLANE_MAX_RADIUS);
}

static gboolean launch_bitplanes(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRankArgs args = {
        .source = work->source, .target = *target, .rank = *GPUBOX_SETTINGS(GpuboxRank, work)};
    gpubox_outline_trace(&args.rank, &args.outline);
    for (int32_t y = 0; y < gpubox_rank_down(&args.rank); y++) {
        for (int32_t x = 0; x < gpubox_rank_across(&args.rank); x++)
            args.row_masks[y] |= (uint32_t)(!args.rank.is_round ||
                                            gpubox_outline_holds(&args.outline, &args.rank, x, y))
                                 << x;
    }
    args.strips = (int32_t)gpubox_ceil_div(target->width, GPUBOX_BITPLANE_WIDTH);
    const int64_t tiles = args.strips * gpubox_ceil_div(target->height, GPUBOX_BITPLANE_HEIGHT);
    /* There is a kernel for every other radius. */
    return gpubox_launch(stream, work, GPUBOX_BITPLANE_THREADS, tiles * target->channels, &args,
                         error, "rank/bitplane", "bitplane_%d", 2 * (args.rank.radius_y | 1) + 1);
}

static int32_t side_for(int32_t radius, int32_t size)
{
    return (int32_t)MIN(
        size, CLAMP(gpubox_round_up((int64_t)SIDE_PER_RADIUS * radius, 32), MIN_SIDE, MAX_SIDE));
}

static GpuboxRankArgs plan_tiles(const GpuboxWork *work)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxRank *rank = work->settings;
    GpuboxRankArgs args = {.source = work->source,
                           .target = *target,
                           .rank = *rank,
                           .tile_width = side_for(rank->radius_x, target->width),
                           .tile_height = side_for(rank->radius_y, target->height),
                           .scratch = work->scratch};
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.tile_width);
    args.block_rows = (int32_t)gpubox_ceil_div(
        args.tile_height, MAX(args.tile_height / MAX(MIN_BAND, rank->radius_y), 1));
    const int64_t count =
        (int64_t)(args.tile_width + 2 * rank->radius_x) * (args.tile_height + 2 * rank->radius_y);
    args.capacity = (int32_t)gpubox_round_up(count, GPUBOX_LEVEL_BATCH) + GPUBOX_LEVEL_BATCH;
    return args;
}

static int64_t count_tasks(const GpuboxRankArgs *args)
{
    return args->strips * gpubox_ceil_div(args->target.height, args->tile_height) *
           args->source.channels;
}

static size_t scratch_of(const GpuboxWork *largest)
{
    if (suits_bitplanes(largest))
        return 0;
    const GpuboxRankArgs args = plan_tiles(largest);
    return MIN(gpubox_rank_task_bytes(&args) * MIN(count_tasks(&args), MAX_TASKS), MAX_SCRATCH);
}

static gboolean launch_rank(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxRank *rank = work->settings;
    if (suits_bitplanes(work))
        return launch_bitplanes(stream, work, error);
    GpuboxRankArgs args = plan_tiles(work);
    gpubox_outline_trace(rank, &args.outline);
    const int64_t window = (2L * rank->radius_x + 1) * (2L * rank->radius_y + 1);
    GpuboxKernel quantize, histogram;
    if (!gpubox_kernel_get(stream, &quantize, GPUBOX_QUANTIZE_THREADS, error, "rank/quantize",
                           "quantize") ||
        !gpubox_kernel_get(stream, &histogram, WARP, error, "rank/histogram", "histogram_%s%d",
                           rank->is_round ? "round_" : "", window <= G_MAXUINT16 ? 16 : 32))
        return FALSE;

    const int64_t tasks = count_tasks(&args);
    const int64_t room = (int64_t)(work->scratch_bytes / gpubox_rank_task_bytes(&args));
    /* Whole waves of the sort. */
    const int64_t batch = room < MIN(tasks, quantize.resident) || room >= tasks
                              ? room
                              : room / quantize.resident * quantize.resident;
    const int64_t parts =
        gpubox_ceil_div(args.tile_width, WARP) * gpubox_ceil_div(args.tile_height, args.block_rows);
    for (; args.first_task < tasks; args.first_task += (int32_t)batch) {
        const int64_t count = MIN(batch, tasks - args.first_task);
        if (!gpubox_kernel_launch(stream, &quantize, count, &args, error) ||
            !gpubox_kernel_launch(stream, &histogram, count * parts, &args, error))
            return FALSE;
    }
    return TRUE;
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, rank);
const GpuboxPassClass gpubox_rank_pass = {
    .cpu = rank_cpu, .launch = launch_rank, .scratch = scratch_of};
