#include "filters/blur/streak.h"

#include "filters/common/classes.h"

static size_t taps_bytes(const GpuboxStreak *streak)
{
    return streak->tap_count * sizeof(GpuboxTap);
}

static size_t pieces_bytes(const GpuboxStreak *streak)
{
    return streak->piece_count * sizeof(GpuboxStreakPiece);
}

static size_t scratch_bytes(const GpuboxWork *work)
{
    return taps_bytes(work->settings) + pieces_bytes(work->settings);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxStreak *streak = work->settings;
    GpuboxStreakArgs args = {work->source, *target, *streak,
                             (int32_t)gpubox_ceil_div(target->width, GPUBOX_STREAK_SIDE)};
    uint8_t *room = work->scratch;
    return (args.streak.taps =
                gpubox_table_send(stream, &room, streak->taps, taps_bytes(streak), error)) &&
           (args.streak.pieces =
                gpubox_table_send(stream, &room, streak->pieces, pieces_bytes(streak), error)) &&
           gpubox_launch(stream, work, GPUBOX_STREAK_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_STREAK_SIDE), &args,
                         error, "blur/streak", "streak_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, streak);
static const GpuboxPassClass streak_pass = {
    .cpu = streak_cpu, .launch = launch, .scratch = scratch_bytes};

/* The longest run of taps from `begin` on that spans at most `side` offsets each way. */
static GpuboxStreakPiece take_piece(const GpuboxStreak *streak, int32_t begin, int32_t side)
{
    const GpuboxTap *taps = streak->taps;
    GpuboxStreakPiece piece = {taps[begin].dx, taps[begin].dy, 1, 1, begin, begin + 1};
    while (piece.end < streak->tap_count) {
        const GpuboxTap *tap = &taps[piece.end];
        const int32_t left = MIN(piece.left, tap->dx), top = MIN(piece.top, tap->dy);
        const int32_t width = MAX(piece.left + piece.width, tap->dx + 1) - left;
        const int32_t height = MAX(piece.top + piece.height, tap->dy + 1) - top;
        if (MAX(width, height) > side)
            break;
        piece = (GpuboxStreakPiece){left, top, width, height, begin, piece.end + 1};
    }
    return piece;
}

void gpubox_streak_add(GpuboxPlan *plan, const GpuboxStep *step, const GArray *taps)
{
    const int32_t count = (int32_t)taps->len;
    GpuboxTap *scaled = gpubox_plan_keep(plan, g_memdup2(taps->data, count * sizeof *scaled));
    GpuboxStreakPiece *pieces = gpubox_plan_keep(plan, g_new(GpuboxStreakPiece, count));
    GpuboxStreak streak = {.taps = scaled, .pieces = pieces, .tap_count = count};
    double total = 0;
    for (int32_t t = 0; t < count; t++)
        total += scaled[t].weight;
    for (int32_t t = 0; t < count; t++) {
        scaled[t].weight = (float)(scaled[t].weight / total);
        if (scaled[t].weight > streak.anchor.weight)
            streak.anchor = scaled[t];
    }
    for (int32_t t = 0; t < count; t = pieces[streak.piece_count++].end)
        pieces[streak.piece_count] = take_piece(&streak, t, GPUBOX_STREAK_PIECE);

    GpuboxPass pass = gpubox_window_pass(plan, step, &streak_pass);
    pass.settings = GPUBOX_KEEP(plan, streak);
    const GpuboxStreakPiece all = take_piece(&streak, 0, G_MAXINT32);
    const int32_t firsts[] = {all.left, all.top}, counts[] = {all.width, all.height};
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){.numerator = 1,
                                                .denominator = 1,
                                                .first = firsts[axis],
                                                .count = counts[axis],
                                                .edge = gpubox_window_edge(step)};
    pass.cpu_cost = 1 + 0.06 * count + 0.3 * streak.piece_count;
    pass.gpu_cost = 0.005 + 0.0002 * count + 0.002 * streak.piece_count;
    gpubox_plan_add(plan, pass);
}
