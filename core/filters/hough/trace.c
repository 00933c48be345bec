#include "filters/hough/trace.h"

#include <stdlib.h>

#include "base/pool.h"

/* Without a threshold, a line needs this share of the best line's evidence, this share of the
 * picture's mean side, and this many pixels. */
static const double BEST_SHARE = 0.25, SIDE_SHARE = 0.15, FEWEST = 12;
/* A step of its longest solid run counts for this many, if that run is longer than a curve could
 * give. */
static const double RUN_WORTH = 2, SHORTEST_RUN = 64;
/* Before its fit, a line must show this share of either. */
static const double PROMISE = 0.6;
/* A stroke's edges wander by this many pixels. */
static const double WANDER = 2;
/* And a segment needs this share of the least length. A diagonal has 0.7 steps to a pixel. */
static const double LENGTH_SHARE = 0.6;
/* A line may only graze a segment, so this share of one is worth following up. */
static const double SEED_SHARE = 0.5;
/* A line is a duplicate unless this much of it is apart from those that were taken before it. */
static const double FRESH_SHARE = 0.5;
/* A rule is short if it has less than this share of its line's way through the picture. */
static const double SHORT_SHARE = 0.5;
/* Sines of angles. Lines that are nearer to parallel than the first keep their least distance.
 * Those that cross below the second share a run of pixels, about CROSSING wide. */
static const double PARALLEL = 0.14, GRAZING = 0.3, CROSSING = 3;

enum { CANDIDATES_PER_TASK = 2, CANDIDATES_PER_ADVANCE = 512, MEASURES_PER_THREAD = 4 };

int32_t gpubox_tracing_least(const GpuboxTracing *tracing, int32_t width, int32_t height)
{
    if (tracing->threshold)
        return tracing->threshold;
    if (tracing->segments)
        return (int32_t)ceil(LENGTH_SHARE * tracing->min_length);
    return (int32_t)MAX(SIDE_SHARE * sqrt((1 - tracing->erased_share) * width * height), FEWEST);
}

static int32_t merit_of(const GpuboxTracing *tracing, GpuboxSupport support)
{
    return tracing->threshold ? support.votes : support.evidence;
}

/* Whether it has `bar` for its merit, or a run that is worth the `least`. */
static gboolean is_worthy(const GpuboxTracing *tracing, GpuboxSupport support, double bar,
                          double least)
{
    return merit_of(tracing, support) >= bar ||
           (!tracing->threshold && RUN_WORTH * support.run >= least);
}

static int by_votes(const void *first, const void *second)
{
    const GpuboxTrace *a = first, *b = second;
    if (a->support.votes != b->support.votes)
        return a->support.votes > b->support.votes ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int by_evidence(const void *first, const void *second)
{
    const GpuboxTrace *a = first, *b = second;
    if (a->support.evidence != b->support.evidence)
        return a->support.evidence > b->support.evidence ? -1 : 1;
    return by_votes(first, second);
}

/* Empties the measured steps of `line` that `other` accounts for. */
static void discount(GpuboxStrip *strip, const GpuboxLine *line, const GpuboxTrace *taken)
{
    const GpuboxLine *other = &taken->line;
    /* The line's step u is at (step + u * step_rate, across + u * across_rate) for the other. */
    const gboolean alike = line->steep == other->steep;
    const double step = alike ? 0 : line->offset, step_rate = alike ? 1 : line->slope;
    const double across = alike ? line->offset : 0, across_rate = alike ? line->slope : 1;
    const double rate = across_rate - other->slope * step_rate;
    const double squares = (1 + line->slope * line->slope) * (1 + other->slope * other->slope);
    if (rate * rate > GRAZING * GRAZING * squares)
        return;

    const double sine = fabs(rate) / sqrt(squares), secant = gpubox_line_secant(other);
    /* Two chords of one bent line meet, and two rules side by side never do. */
    const double start = across - other->offset - other->slope * step;
    const double gaps[] = {start + rate * line->first, start + rate * line->last};
    const gboolean meets =
        gaps[0] * gaps[1] <= 0 || MIN(fabs(gaps[0]), fabs(gaps[1])) < taken->reach * secant;
    const double apart = meets ? MAX(taken->reach, taken->bend) : taken->reach;
    const double reach =
        sine < PARALLEL ? MAX(apart, CROSSING / 2) : CLAMP(taken->reach, CROSSING, 2 * CROSSING);
    double from = line->first, to = line->last;
    gpubox_range_narrow(&from, &to, start, rate, -reach * secant, reach * secant);
    gpubox_range_narrow(&from, &to, step, step_rate, other->first - 1, other->last + 1);
    for (int32_t i = (int32_t)ceil(from); i <= to; i++)
        strip->steps[i] = GPUBOX_STEP_EMPTY;
}

static void discount_taken(GpuboxStrip *strip, const GpuboxLine *line, const GArray *taken,
                           guint first)
{
    for (guint i = first; i < taken->len; i++)
        discount(strip, line, &g_array_index(taken, GpuboxTrace, i));
}

static double gap_in_steps(const GpuboxTracing *tracing, const GpuboxLine *line)
{
    return tracing->max_gap / gpubox_line_secant(line);
}

static void clear_clutter(GpuboxStrip *strip, const GpuboxTracing *tracing, const GpuboxLine *line)
{
    if (tracing->segments && !tracing->threshold)
        gpubox_strip_trim(strip, line, gap_in_steps(tracing, line),
                          SEED_SHARE * LENGTH_SHARE * tracing->min_length);
}

static void measure_fresh(GpuboxStrip *strip, const GpuboxTracing *tracing, const GpuboxLine *line,
                          const GArray *taken)
{
    gpubox_strip_measure(strip, line);
    clear_clutter(strip, tracing, line);
    discount_taken(strip, line, taken, 0);
}

/* Moves a line to the middle of its stroke. */
static GpuboxTrace settle(GpuboxStrip *strip, const GpuboxTracing *tracing, GpuboxTrace trace)
{
    gpubox_strip_align(strip, &trace.line);
    strip->ink = tracing->ink;
    const double width = gpubox_strip_centre(strip, &trace.line, tracing->widest);
    trace.reach = isnan(tracing->min_distance) ? width / 2 + WANDER : tracing->min_distance;
    trace.bend = tracing->widest;
    return trace;
}

/* What a short rule's line crosses far away has enough leverage to tilt it, so such a line is
 * settled on the rule alone. A threshold asks for the most votes, wherever they lie. */
static GpuboxTrace settle_whole(GpuboxStrip *strip, const GpuboxTracing *tracing, GpuboxTrace trace)
{
    if (tracing->threshold)
        return settle(strip, tracing, trace);
    gpubox_strip_measure(strip, &trace.line);
    GpuboxLine rule = gpubox_strip_backbone(strip, &trace.line);
    if (rule.last - rule.first >= SHORT_SHARE * (trace.line.last - trace.line.first))
        return settle(strip, tracing, trace);

    gpubox_strip_fit(strip, &rule);
    gpubox_strip_align(strip, &rule);
    GpuboxLine whole = trace.line = rule;
    gpubox_line_extend(&whole, &strip->edges->mask);
    gpubox_strip_measure(strip, &whole);
    trace.support = gpubox_strip_support(strip, whole.first, whole.last);
    trace = settle(strip, tracing, trace);
    gpubox_line_extend(&trace.line, &strip->edges->mask);
    return trace;
}

static void take(GpuboxTrace trace, GArray *taken)
{
    trace.rank = taken->len;
    g_array_append_val(taken, trace);
}

/* The strip holds the fresh steps of the line. */
static gboolean is_fresh(const GpuboxStrip *strip, const GpuboxTracing *tracing,
                         const GpuboxTrace *trace)
{
    const GpuboxSupport fresh = gpubox_strip_support(strip, trace->line.first, trace->line.last);
    return merit_of(tracing, fresh) > FRESH_SHARE * merit_of(tracing, trace->support);
}

/* The first run of the measured line that has hits with no long gap, and ends at `from` or
 * later. It is empty if there is none. */
static GpuboxLine next_piece(const GpuboxStrip *strip, const GpuboxTracing *tracing,
                             const GpuboxLine *line, int32_t from)
{
    const double gap = gap_in_steps(tracing, line);
    GpuboxLine piece = *line;
    piece.first = MAX(from, line->first);
    while (piece.first <= line->last && !strip->steps[piece.first])
        piece.first++;
    if (piece.first > line->last)
        return piece;
    piece.last = piece.first;
    for (int32_t i = piece.last + 1; i <= line->last && i - piece.last - 1 <= gap; i++)
        piece.last = strip->steps[i] ? i : piece.last;
    for (int32_t i = piece.first - 1; i >= line->first && piece.first - i - 1 <= gap; i--)
        piece.first = strip->steps[i] ? i : piece.first;
    return piece;
}

static gboolean is_segment(const GpuboxStrip *strip, const GpuboxTracing *tracing,
                           const GpuboxLine *piece, double share)
{
    const double length = (piece->last - piece->first) * gpubox_line_secant(piece) + 1;
    const int32_t least =
        gpubox_tracing_least(tracing, strip->edges->mask.width, strip->edges->mask.height);
    return length >= share * tracing->min_length &&
           gpubox_strip_support(strip, piece->first, piece->last).votes >= share * least &&
           merit_of(tracing, gpubox_strip_support_nearby(strip, piece)) >= share * least;
}

static GpuboxLine next_seed(const GpuboxStrip *strip, const GpuboxTracing *tracing,
                            const GpuboxLine *line, int32_t from)
{
    GpuboxLine piece = next_piece(strip, tracing, line, from);
    while (piece.first <= piece.last && !is_segment(strip, tracing, &piece, SEED_SHARE))
        piece = next_piece(strip, tracing, line, piece.last + 1);
    return piece;
}

/* The strip holds the fresh steps of the line. Each seed is fitted on its own, and grows along that
 * fit. */
static void take_segments(GpuboxStrip *strip, const GpuboxTracing *tracing, const GpuboxLine *line,
                          GArray *taken)
{
    /* Each round can treble its length. */
    enum { MAX_ROUNDS = 12, MIN_REACH = 64 };
    g_autoptr(GArray) seeds = g_array_new(FALSE, FALSE, sizeof(GpuboxLine));
    for (GpuboxLine seed = next_seed(strip, tracing, line, line->first); seed.first <= seed.last;
         seed = next_seed(strip, tracing, line, seed.last + 1))
        g_array_append_val(seeds, seed);

    for (guint i = 0; i < seeds->len; i++) {
        GpuboxLine piece = g_array_index(seeds, GpuboxLine, i);
        gboolean growing = TRUE;
        for (int round = 0; growing && round < MAX_ROUNDS && piece.first <= piece.last; round++) {
            const double reach = MAX(piece.last - piece.first, MIN_REACH) + tracing->max_gap;
            GpuboxLine window = piece;
            gpubox_strip_fit(strip, &window);
            gpubox_line_extend(&window, &strip->edges->mask);
            window.first = (int32_t)MAX(window.first, piece.first - reach);
            window.last = (int32_t)MIN(window.last, piece.last + reach);
            measure_fresh(strip, tracing, &window, taken);
            const int32_t steps = piece.last - piece.first;
            piece = next_piece(strip, tracing, &window, (piece.first + piece.last) / 2);
            growing = piece.last - piece.first > steps;
        }
        if (piece.first > piece.last || !is_segment(strip, tracing, &piece, 1))
            continue;
        const GpuboxSupport support = gpubox_strip_support(strip, piece.first, piece.last);
        take(settle(strip, tracing, (GpuboxTrace){piece, .support = support}), taken);
    }
}

typedef struct {
    const GpuboxTracing *tracing;
    const GpuboxEdgeMap *edges;
    GpuboxTrace *candidates;
    size_t count;
} Batch;

/* Most candidates are clutter, which shows before they are fitted. */
static gboolean is_promising(GpuboxStrip *strip, const GpuboxTracing *tracing,
                             const GpuboxLine *line)
{
    const GpuboxMask *mask = &strip->edges->mask;
    const double bar = PROMISE * gpubox_tracing_least(tracing, mask->width, mask->height);
    gpubox_strip_glance(strip, line);
    return is_worthy(tracing, gpubox_strip_support(strip, line->first, line->last), bar, bar);
}

static gboolean fit_some(void *data, int64_t task, int worker G_GNUC_UNUSED, void *scratch,
                         GError **error G_GNUC_UNUSED)
{
    const Batch *batch = data;
    GpuboxStrip strip = gpubox_strip_new(batch->edges, scratch);
    const size_t begin = task * CANDIDATES_PER_TASK;
    for (size_t i = begin; i < MIN(begin + CANDIDATES_PER_TASK, batch->count); i++) {
        GpuboxLine *line = &batch->candidates[i].line;
        if (line->last < line->first)
            continue;
        gpubox_strip_search(&strip, line, batch->tracing->turn, batch->tracing->slack);
        gpubox_line_extend(line, &batch->edges->mask);
        if (batch->tracing->segments || is_promising(&strip, batch->tracing, line)) {
            gpubox_strip_fit(&strip, line);
            gpubox_line_extend(line, &batch->edges->mask);
        } else {
            line->last = line->first - 1;
        }
    }
    return TRUE;
}

/* Many peaks may be fitted to one line, as thousands are in a long, narrow picture. `seen` holds
 * the ends of those so far. */
static void drop_repeats(const Batch *batch, GHashTable *seen)
{
    enum { PLACES_PER_PIXEL = 64 };
    for (size_t i = 0; i < batch->count; i++) {
        GpuboxLine *line = &batch->candidates[i].line;
        if (line->last < line->first)
            continue;
        const int64_t ends[] = {
            line->steep, line->first, line->last,
            llround(PLACES_PER_PIXEL * (line->offset + line->slope * line->first)),
            llround(PLACES_PER_PIXEL * (line->offset + line->slope * line->last))};
        if (!g_hash_table_add(seen, g_bytes_new(ends, sizeof ends)))
            line->last = line->first - 1;
    }
}

static gboolean measure_some(void *data, int64_t task, int worker G_GNUC_UNUSED, void *scratch,
                             GError **error G_GNUC_UNUSED)
{
    const Batch *batch = data;
    GpuboxStrip strip = gpubox_strip_new(batch->edges, scratch);
    const size_t begin = task * CANDIDATES_PER_TASK;
    for (size_t i = begin; i < MIN(begin + CANDIDATES_PER_TASK, batch->count); i++) {
        const GpuboxLine *line = &batch->candidates[i].line;
        if (line->last < line->first)
            continue;
        gpubox_strip_measure(&strip, line);
        GpuboxSupport support = gpubox_strip_support(&strip, line->first, line->last);
        /* Lines are taken one at a time, so what can be ruled out here on many threads is. */
        if (batch->tracing->segments) {
            clear_clutter(&strip, batch->tracing, line);
            const GpuboxLine seed = next_seed(&strip, batch->tracing, line, line->first);
            if (seed.first > seed.last)
                continue;
            support.evidence =
                MAX(support.evidence, gpubox_strip_support_nearby(&strip, &seed).evidence);
        }
        batch->candidates[i].support = support;
    }
    return TRUE;
}

typedef struct {
    double clutter, worse_clutter;
    gboolean is_fresh; /* as a whole line, beside those of earlier batches */
    GpuboxTrace settled;
} Measure;

/* Candidates are taken in turn, since each loses the pixels of those before it. Most of that work
 * is measuring them, which a batch does ahead on many threads. */
typedef struct {
    Batch batch;
    GArray *taken;
    uint8_t *strips; /* one for each worker, kept from batch to batch */
    size_t strip_bytes;
    size_t side; /* the most steps that a line has */
    uint8_t *steps;
    Measure *measures;
} Turns;

static gboolean measure_ahead(void *data, int64_t task, int worker, void *scratch G_GNUC_UNUSED,
                              GError **error G_GNUC_UNUSED)
{
    const Turns *turns = data;
    GpuboxStrip strip =
        gpubox_strip_new(turns->batch.edges, turns->strips + worker * turns->strip_bytes);
    const GpuboxTracing *tracing = turns->batch.tracing;
    const GpuboxTrace *trace = &turns->batch.candidates[task];
    GpuboxStrip kept = strip;
    kept.steps = turns->steps + task * turns->side;
    measure_fresh(&kept, tracing, &trace->line, turns->taken);
    Measure *measure = &turns->measures[task];
    *measure = (Measure){.clutter = kept.clutter,
                         .worse_clutter = kept.worse_clutter,
                         .is_fresh = !tracing->segments && is_fresh(&kept, tracing, trace)};
    if (measure->is_fresh)
        measure->settled = settle_whole(&strip, tracing, *trace);
    return TRUE;
}

static void take_turns(const Turns *turns)
{
    GpuboxStrip strip = gpubox_strip_new(turns->batch.edges, turns->strips);
    const GpuboxTracing *tracing = turns->batch.tracing;
    const guint known = turns->taken->len;
    for (size_t i = 0; i < turns->batch.count; i++) {
        const GpuboxTrace *trace = &turns->batch.candidates[i];
        strip.steps = turns->steps + i * turns->side;
        strip.clutter = turns->measures[i].clutter;
        strip.worse_clutter = turns->measures[i].worse_clutter;
        discount_taken(&strip, &trace->line, turns->taken, known);
        if (tracing->segments)
            take_segments(&strip, tracing, &trace->line, turns->taken);
        else if (turns->measures[i].is_fresh && is_fresh(&strip, tracing, trace))
            take(turns->measures[i].settled, turns->taken);
    }
}

static GArray *take_all(GpuboxAnalysis *analysis, Batch all, GError **error)
{
    const size_t threads = MIN((size_t)analysis->backend->threads, MAX(all.count, 1));
    const size_t most = MEASURES_PER_THREAD * threads;
    const size_t bytes =
        gpubox_round_up((int64_t)gpubox_strip_bytes(&all.edges->mask), sizeof(GpuboxStripHit));
    const size_t side = MAX(all.edges->mask.width, all.edges->mask.height);
    g_autofree uint8_t *strips = gpubox_allocate_zeros(threads, bytes, error);
    g_autofree uint8_t *steps = strips ? gpubox_allocate_zeros(most, side, error) : NULL;
    if (!steps)
        return NULL;
    g_autofree Measure *measures = g_new(Measure, most);
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(GpuboxTrace));
    Turns turns = {all, taken, strips, bytes, side, steps, measures};
    for (size_t done = 0; done < all.count; done += most) {
        turns.batch.candidates = all.candidates + done;
        turns.batch.count = MIN(most, all.count - done);
        if ((done % CANDIDATES_PER_ADVANCE < most && !analysis->advance(analysis, 0.9, error)) ||
            !gpubox_pool_run((int)threads, (int64_t)turns.batch.count, 0, measure_ahead, &turns,
                             error))
            return NULL;
        take_turns(&turns);
    }
    g_array_sort(taken, by_votes);
    return g_steal_pointer(&taken);
}

GArray *gpubox_trace_lines(GpuboxAnalysis *analysis, const GpuboxTracing *tracing,
                           const GpuboxMask *edges, GpuboxTrace *candidates, size_t count,
                           GError **error)
{
    const GpuboxCrew crew = gpubox_analysis_crew(analysis, error);
    g_auto(GpuboxEdgeMap) map = {0};
    if (!gpubox_edge_map_init(&map, &crew, edges))
        return NULL;
    const size_t bytes = gpubox_strip_bytes(edges);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t done = 0; done < count; done += CANDIDATES_PER_ADVANCE) {
        Batch batch = {tracing, &map, candidates + done, MIN(CANDIDATES_PER_ADVANCE, count - done)};
        const int64_t tasks = gpubox_ceil_div((int64_t)batch.count, CANDIDATES_PER_TASK);
        const int threads = (int)MIN(analysis->backend->threads, tasks);
        if (!analysis->advance(analysis, 0.5 + 0.4 * (double)done / (double)count, error) ||
            !gpubox_pool_run(threads, tasks, bytes, fit_some, &batch, error))
            return NULL;
        drop_repeats(&batch, seen);
        if (!gpubox_pool_run(threads, tasks, bytes, measure_some, &batch, error))
            return NULL;
    }
    qsort(candidates, count, sizeof *candidates, tracing->threshold ? by_votes : by_evidence);

    double least = gpubox_tracing_least(tracing, edges->width, edges->height);
    /* A line that is broken or short must also bear comparison with the best. */
    const double broken = count > 0 && !tracing->threshold && !tracing->segments
                              ? MAX(least, BEST_SHARE * candidates[0].support.evidence)
                              : least;
    if (!tracing->threshold)
        gpubox_chosen_set(&analysis->findings->chosen, "threshold", ceil(broken));
    size_t worthy = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_worthy(tracing, candidates[i].support, broken, MAX(least, RUN_WORTH * SHORTEST_RUN)))
            candidates[worthy++] = candidates[i];
    }
    return take_all(analysis, (Batch){tracing, &map, candidates, worthy}, error);
}
