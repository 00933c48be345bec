#include "filters/rank/chords.h"

#include "filters/common/classes.h"

static size_t chords_bytes(const GpuboxChords *chords)
{
    return chords->chord_count * sizeof(GpuboxChord);
}

static size_t pieces_bytes(const GpuboxChords *chords)
{
    return chords->piece_count * sizeof(GpuboxChordsPiece);
}

static size_t scratch_bytes(const GpuboxWork *work)
{
    return chords_bytes(work->settings) + pieces_bytes(work->settings);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxChords *chords = work->settings;
    GpuboxChordsArgs args = {
        work->source, work->sides[0], *target, *chords,
        (int32_t)gpubox_ceil_div(target->width,
                                 gpubox_chords_tile_width(target->type, target->channels))};
    uint8_t *room = work->scratch;
    return (args.chords.chords =
                gpubox_table_send(stream, &room, chords->chords, chords_bytes(chords), error)) &&
           (args.chords.pieces =
                gpubox_table_send(stream, &room, chords->pieces, pieces_bytes(chords), error)) &&
           gpubox_launch(stream, work, GPUBOX_CHORDS_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_CHORDS_ROWS), &args,
                         error, "rank/chords", "chords_%d", 8 << target->type);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, chords);
static const GpuboxPassClass chords_pass = {
    .cpu = chords_cpu, .launch = launch, .scratch = scratch_bytes};

int32_t gpubox_chords_piece_width(const GpuboxPlan *plan)
{
    return GPUBOX_CHORDS_PIECE_SAMPLES / plan->format.channels + 1;
}

static GpuboxChordsPiece bound(const GpuboxChord *chords, int32_t begin, int32_t end)
{
    int32_t left = G_MAXINT32, top = G_MAXINT32, right = G_MININT32, bottom = G_MININT32;
    for (const GpuboxChord *chord = chords + begin; chord < chords + end; chord++) {
        left = MIN(left, chord->dx);
        right = MAX(right, chord->dx + 1);
        top = MIN(top, chord->dy);
        bottom = MAX(bottom, chord->dy + chord->length);
    }
    return (GpuboxChordsPiece){left, top, right - left, bottom - top, begin, end};
}

/* Pieces lie in upright lanes. */
typedef struct {
    int32_t left, width;
} Lanes;

static int32_t lane_of(const GpuboxChord *chord, const Lanes *lanes)
{
    return (chord->dx - lanes->left) / lanes->width;
}

static int compare_places(const void *first, const void *second, void *lanes)
{
    const GpuboxChord *a = first, *b = second;
    const int by_lane = lane_of(a, lanes) - lane_of(b, lanes);
    return by_lane ? by_lane : a->dy - b->dy;
}

static int compare_lengths(const void *first, const void *second)
{
    return ((const GpuboxChord *)first)->length - ((const GpuboxChord *)second)->length;
}

static GArray *group(GArray *list, Lanes lanes)
{
    g_array_sort_with_data(list, compare_places, &lanes);
    GpuboxChord *chords = &g_array_index(list, GpuboxChord, 0);
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(GpuboxChordsPiece));
    for (int32_t begin = 0, end = 0; begin < (int32_t)list->len; begin = end) {
        while (end < (int32_t)list->len &&
               lane_of(&chords[end], &lanes) == lane_of(&chords[begin], &lanes) &&
               chords[end].dy + chords[end].length - chords[begin].dy <= GPUBOX_CHORDS_PIECE_ROWS)
            end++;
        qsort(chords + begin, end - begin, sizeof *chords, compare_lengths);
        const GpuboxChordsPiece piece = bound(chords, begin, end);
        g_array_append_val(pieces, piece);
    }
    return pieces;
}

int gpubox_chords_add(GpuboxPlan *plan, const GpuboxStep *step, GpuboxChordsPlan what, GArray *list)
{
    const GpuboxChordsPiece all =
        bound(&g_array_index(list, GpuboxChord, 0), 0, (int32_t)list->len);
    GArray *pieces = group(list, (Lanes){all.left, gpubox_chords_piece_width(plan)});
    GpuboxChords chords = {.chord_count = (int32_t)list->len,
                           .piece_count = (int32_t)pieces->len,
                           .flip = what.takes_least ? ~0u : 0,
                           .has_side = what.side >= 0};
    chords.chords = gpubox_plan_keep(plan, g_memdup2(list->data, chords_bytes(&chords)));
    chords.pieces = gpubox_plan_keep(plan, g_array_free(pieces, FALSE));

    GpuboxPass pass = gpubox_window_pass(plan, step, &chords_pass);
    pass.settings = GPUBOX_KEEP(plan, chords);
    pass.cannot_convert = TRUE;
    pass.sides[0].plane = MAX(what.side, 0);
    pass.side_count = chords.has_side;
    const int32_t firsts[] = {all.left, all.top}, counts[] = {all.width, all.height};
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){.numerator = 1,
                                                .denominator = 1,
                                                .first = firsts[axis],
                                                .count = counts[axis],
                                                .edge = what.edges[axis]};
    const int32_t type = gpubox_plan_plane(plan, what.source)->type;
    pass.cpu_cost = (1 << type) * (0.1 + 0.025 * chords.chord_count + 0.15 * chords.piece_count);
    pass.gpu_cost = (type == GPUBOX_F32 ? 2 : 1) *
                    (0.001 + 0.00015 * chords.chord_count + 0.002 * chords.piece_count);
    plan->current = what.source;
    GpuboxPlane *target = gpubox_plan_add(plan, pass);
    target->type = type;
    memcpy(target->size, what.size, sizeof what.size);
    return plan->current;
}
