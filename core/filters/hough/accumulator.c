#include "filters/hough/accumulator.h"

#include "base/hypot.h"
#include "filters/common/classes.h"

enum {
    /* Cells at each end of a row, for jitter and for rounding in float. */
    SPARE_CELLS = 2,
    /* The list of points holds this share of the pixels. A denser mask votes in batches. */
    PIXELS_PER_POINT = 8,
    MIN_POINTS = 4096,
    /* Keeps a cell's index within 31 bits, with room for a picture of them. */
    MAX_CELLS = 1 << 30,
    /* Rows differ in their conflicts, so a few waves of blocks balance better than one. */
    VOTE_WAVES = 2,
    /* With fewer points for each cell, a block would spend its time clearing and adding them. */
    POINTS_PER_CELL = 4,
};

GPUBOX_DEFINE_OP(compact, "hough/vote", 1024, 2);
GPUBOX_DEFINE_OP(peaks, "hough/vote", 1 << 16, 0.01);
GPUBOX_DEFINE_OP(show, "hough/vote", 1 << 16, 0.01);

static gboolean shape_vote(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *head,
                           GpuboxOpLaunch *launch, GError **error)
{
    GpuboxVoteArgs *args = (GpuboxVoteArgs *)head;
    if (!gpubox_kernel_get(stream, &launch->kernel, GPUBOX_VOTE_THREADS, error, op->module,
                           "vote_%s", args->jitter ? "jittered" : "exact"))
        return FALSE;
    args->parts = (uint32_t)gpubox_ceil_div(args->widest, GPUBOX_VOTE_CELLS);
    const int64_t blocks = head->items * args->parts;
    const int32_t cells = MIN(args->widest, GPUBOX_VOTE_CELLS);
    const int64_t worthwhile = args->point_count / (POINTS_PER_CELL * cells);
    args->slices = (uint32_t)MAX(MIN(VOTE_WAVES * launch->kernel.resident / blocks, worthwhile), 1);
    launch->blocks = blocks * args->slices;
    launch->cost =
        op->cost * (double)blocks * (args->point_count + (double)POINTS_PER_CELL * cells);
    return TRUE;
}

/* Its cost is for each point that a block looks at. */
GPUBOX_CPU_VARIANTS(GpuboxCpuOp, vote);
static const GpuboxOp gpubox_vote_op = {.cpu = vote_cpu,
                                        .grain = GPUBOX_VOTE_ROWS,
                                        .module = "hough/vote",
                                        .cost = 0.001,
                                        .shape = shape_vote};

int64_t gpubox_sweep_origin(const GpuboxSweep *sweep, int32_t width)
{
    return (int64_t)ceil(width / sweep->rho_step) + SPARE_CELLS;
}

int64_t gpubox_sweep_cells(const GpuboxSweep *sweep, int32_t width, int32_t height)
{
    return gpubox_sweep_origin(sweep, width) +
           (int64_t)ceil(gpubox_hypot(width, height) / sweep->rho_step) + SPARE_CELLS + 1;
}

gboolean gpubox_accumulator_claim(GpuboxAccumulator *room, GpuboxAnalysisPass *pass,
                                  const GpuboxPlane *plane, const GpuboxSweep *sweeps, int count,
                                  GError **error)
{
    const int32_t width = plane->size[GPUBOX_X], height = plane->size[GPUBOX_Y];
    int64_t cells = 0, angles = 0;
    for (int i = 0; i < count; i++) {
        const int64_t row = gpubox_sweep_cells(&sweeps[i], width, height);
        if (row >= GPUBOX_VOTE_LIMIT || row * sweeps[i].angles > MAX_CELLS)
            return gpubox_fail(
                error, GPUBOX_ERROR_IMAGE,
                _("an accumulator of %lld by %d cells is too large: raise rho-step or "
                  "theta-step"),
                (long long)row, sweeps[i].angles);
        cells = MAX(cells, row * sweeps[i].angles);
        angles = MAX(angles, sweeps[i].angles);
    }
    room->capacity = (uint32_t)MAX((int64_t)width * height / PIXELS_PER_POINT, MIN_POINTS);
    room->votes = gpubox_analysis_claim(pass, cells * sizeof(uint32_t));
    room->angles = gpubox_analysis_claim(pass, angles * sizeof(GpuboxAngle));
    room->points = gpubox_analysis_claim(pass, room->capacity * sizeof(uint32_t));
    return TRUE;
}

static gboolean store_angles(GpuboxAnalysis *analysis, const GpuboxSweep *sweep, GpuboxMask edges,
                             GpuboxVoteArgs *args, GError **error)
{
    g_autofree GpuboxAngle *angles = gpubox_allocate_zeros(sweep->angles, sizeof *angles, error);
    if (!angles)
        return FALSE;
    for (int32_t i = 0; i < sweep->angles; i++) {
        const double theta = gpubox_sweep_angle(sweep, i) * (G_PI / 180);
        const double cosine = cos(theta) / sweep->rho_step, sine = sin(theta) / sweep->rho_step;
        const int32_t first = (int32_t)floor(MIN(edges.width * cosine, 0)) - SPARE_CELLS;
        const int32_t last =
            (int32_t)ceil(MAX(edges.width * cosine, 0) + edges.height * sine) + SPARE_CELLS;
        angles[i] = (GpuboxAngle){(float)cosine, (float)sine, first, last - first + 1};
        args->widest = MAX(args->widest, angles[i].count);
    }
    return gpubox_analysis_store(analysis, (void *)args->angles, angles,
                                 sweep->angles * sizeof *angles, error);
}

static gboolean compact(GpuboxAnalysis *analysis, GpuboxCompactArgs *args, uint32_t *count,
                        GError **error)
{
    args->head.items = gpubox_ceil_div(args->end - args->begin, GPUBOX_COMPACT_WORDS);
    return gpubox_analysis_count(analysis, &gpubox_compact_op, &args->head, count, 1, error);
}

gboolean gpubox_accumulator_fill(GpuboxAnalysis *analysis, const GpuboxAccumulator *room,
                                 const GpuboxSweep *sweep, GpuboxMask edges, GpuboxCounts *votes,
                                 GError **error)
{
    *votes = (GpuboxCounts){gpubox_analysis_at(analysis, room->votes),
                            (int32_t)gpubox_sweep_cells(sweep, edges.width, edges.height),
                            sweep->angles};
    const uint32_t end = (uint32_t)(edges.height - sweep->bottom) * edges.pitch;
    GpuboxCompactArgs list = {.mask = edges,
                              .begin = (uint32_t)sweep->top * edges.pitch,
                              .end = end,
                              .left = sweep->sides,
                              .right = edges.width - 1 - sweep->sides,
                              .points = gpubox_analysis_at(analysis, room->points),
                              .capacity = room->capacity,
                              .shift = g_bit_storage(edges.width - 1)};
    GpuboxVoteArgs vote = {.head.items = sweep->angles,
                           .votes = *votes,
                           .origin = (int32_t)gpubox_sweep_origin(sweep, edges.width),
                           .angles = gpubox_analysis_at(analysis, room->angles),
                           .points = list.points,
                           .shift = list.shift,
                           .jitter = sweep->jitter};
    if (!store_angles(analysis, sweep, edges, &vote, error) ||
        !gpubox_analysis_clear(analysis, votes->cells, (size_t)votes->width * votes->height,
                               error) ||
        !compact(analysis, &list, &vote.point_count, error))
        return FALSE;
    if (vote.point_count <= room->capacity)
        return gpubox_analysis_operate(analysis, &gpubox_vote_op, &vote.head, error);

    /* Batches that fit even if every pixel is set. */
    for (; list.begin < end; list.begin = list.end) {
        list.end = MIN(list.begin + room->capacity / 32, end);
        if (!compact(analysis, &list, &vote.point_count, error) ||
            !gpubox_analysis_operate(analysis, &gpubox_vote_op, &vote.head, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_peaks_find(GpuboxAnalysis *analysis, GpuboxPeaksArgs args, uint32_t wanted,
                           uint32_t *count, GError **error)
{
    args.head.items = (int64_t)args.votes.width * args.votes.height;
    /* Doubles the bar until the list fits, and then bisects. No two peaks are equal, so there is a
     * bar for any count. */
    GpuboxPeak too_low = 0, too_high = G_MAXUINT64;
    for (;;) {
        if (!gpubox_analysis_count(analysis, &gpubox_peaks_op, &args.head, count, 1, error))
            return FALSE;
        if (*count > args.capacity)
            too_low = args.least;
        else if (*count < wanted && too_low != 0)
            too_high = args.least;
        else
            return TRUE;
        args.least = too_low + MIN(too_low, (too_high - too_low) / 2);
    }
}

gboolean gpubox_counts_clear(GpuboxAnalysis *analysis, GpuboxCounts picture, GError **error)
{
    return gpubox_analysis_clear(analysis, picture.cells,
                                 (size_t)picture.width * picture.height + 1, error);
}

gboolean gpubox_counts_show(GpuboxAnalysis *analysis, GpuboxCounts picture, GpuboxCounts votes,
                            int32_t shift, GError **error)
{
    GpuboxShowArgs args = {.head.items = (int64_t)picture.width * picture.height,
                           .votes = votes,
                           .picture = picture,
                           .shift = shift};
    return gpubox_analysis_operate(analysis, &gpubox_show_op, &args.head, error);
}
