#include "filters/hough/lines.h"

#include <stdlib.h>

#include "base/hypot.h"
#include "filters/hough/interest.h"
#include "kernels/edges/hysteresis.h"

enum {
    /* Most peaks turn out to be duplicates or clutter. */
    CANDIDATES_PER_LINE = 4,
    MIN_CANDIDATES = 1024,
    /* For a list without a cap, the search starts with this many peaks. It starts again with more
     * for as long as they give a line for every few. */
    FIRST_CANDIDATES = 2000,
    GROWTH = 4,
    RICH_CANDIDATES_PER_LINE = 8,
    /* Room for more peaks than are wanted, so that the first bar that is tried usually does. */
    SPARE_PEAKS = 8192,
    /* Cells between a line's own votes and its flanks. */
    FLANK_GAP = 3,
};

/* A line between two angles spreads its votes, so a peak with this share of a line's may be one. */
static const double PEAK_SHARE = 0.25;
/* Without a threshold: the share of the best peak that another needs, to be refined and not. */
static const double REFINED_SHARE = 0.03, RAW_SHARE = 0.5;

/* One peak past the count shows that the list is cut. */
static uint32_t count_most_wanted(const GpuboxLineAnalysis *s)
{
    return s->refine ? MAX(CANDIDATES_PER_LINE * s->listing.count, MIN_CANDIDATES)
                     : s->listing.count + 1;
}

/* No two neighbouring cells are both peaks. */
static uint32_t count_room(const GpuboxLineAnalysis *s, uint32_t wanted)
{
    const int64_t cells = gpubox_sweep_cells(&s->sweep, s->listing.width, s->listing.height);
    return (uint32_t)MIN(2 * wanted + SPARE_PEAKS, (cells + 1) / 2 * s->sweep.angles);
}

gboolean gpubox_lines_claim(GpuboxLineAnalysis *settings, GpuboxAnalysisPass *pass,
                            const GpuboxPlane *plane, GError **error)
{
    settings->edges = gpubox_analysis_claim(pass, gpubox_edges_mask_bytes(plane));
    settings->peaks = gpubox_analysis_claim(
        pass, count_room(settings, count_most_wanted(settings)) * sizeof(GpuboxPeak));
    if (settings->origin == GPUBOX_EDGES_AUTO)
        settings->lit = gpubox_analysis_claim(pass, gpubox_edges_mask_bytes(plane));
    if (settings->origin != GPUBOX_EDGES_GIVEN)
        gpubox_edges_claim(&settings->search, pass, plane);
    return gpubox_accumulator_claim(&settings->accumulator, pass, plane, &settings->sweep, 1,
                                    error);
}

/* Takes the picture itself for the edges, unless that is left to us and it is not two-level. If it
 * is, `ink` receives its rarer colour in host memory. */
static gboolean read_edges(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s, GpuboxMask edges,
                           GpuboxMask *ink, gboolean *done, GError **error)
{
    GpuboxLitArgs lit = {.head.items = gpubox_mask_words(&edges),
                         .mask = edges,
                         .colours = s->format.channels - (s->format.alpha ? 1 : 0),
                         .ink = s->format.model == GPUBOX_MODEL_CMYK,
                         .heeds_alpha = s->heeds_alpha,
                         .stops_at_gray = s->origin == GPUBOX_EDGES_AUTO,
                         .range = s->range};
    if (s->origin == GPUBOX_EDGES_AUTO)
        lit.mask.words = gpubox_analysis_at(analysis, s->lit);
    uint32_t counters[GPUBOX_LIT_COUNTERS];
    if (!analysis->read(analysis, 0, &lit.source, error) ||
        !gpubox_analysis_count(analysis, &gpubox_lit_pixels_op, &lit.head, counters,
                               G_N_ELEMENTS(counters), error))
        return FALSE;
    *done = s->origin == GPUBOX_EDGES_GIVEN || !counters[GPUBOX_LIT_GRAY];
    if (s->origin == GPUBOX_EDGES_GIVEN || !*done)
        return TRUE;

    /* The lines are in the rarer colour, and those of a filled shape are its outline. */
    const gboolean on_white = counters[GPUBOX_LIT_COUNT] > (int64_t)edges.width * edges.height / 2;
    GpuboxOutlineArgs outline = {lit.head, lit.mask, edges, on_white ? ~0u : 0};
    const size_t words = gpubox_mask_words(&edges);
    *ink = gpubox_mask(gpubox_allocate_zeros(words, sizeof *ink->words, error), edges.width,
                       edges.height);
    if (!ink->words || !gpubox_analysis_fetch(analysis, ink->words, lit.mask.words,
                                              words * sizeof *ink->words, error))
        return FALSE;
    for (size_t i = 0; i < words && on_white; i++)
        ink->words[i] = ~ink->words[i];
    return gpubox_analysis_operate(analysis, &gpubox_outline_op, &outline.head, error);
}

static gboolean get_edges(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                          const GpuboxInterest *interest, GpuboxMask edges, GpuboxMask *ink,
                          GError **error)
{
    const gboolean has_picture = s->origin != GPUBOX_EDGES_FIND;
    gboolean done = FALSE;
    if (has_picture && !read_edges(analysis, s, edges, ink, &done, error))
        return FALSE;
    if (done)
        return gpubox_interest_confine(analysis, interest, edges, error);
    GpuboxSource ridges;
    return analysis->read(analysis, has_picture ? 1 : 0, &ridges, error) &&
           gpubox_interest_find_edges(analysis, interest, s->search, &ridges, edges, error);
}

static int strongest_first(const void *first, const void *second)
{
    const GpuboxPeak a = *(const GpuboxPeak *)first, b = *(const GpuboxPeak *)second;
    return (a < b) - (a > b);
}

/* The peaks that may be lines, strongest first. */
static GpuboxPeak *get_peaks(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                             GpuboxCounts votes, uint32_t wanted, uint32_t *count, GError **error)
{
    const GpuboxListing *listing = &s->listing;
    double least = gpubox_tracing_least(&s->tracing, listing->width, listing->height);
    GpuboxPeaksArgs args = {.votes = votes,
                            .peaks = gpubox_analysis_at(analysis, s->peaks),
                            .capacity = count_room(s, wanted)};
    if (s->refine) {
        const double cells_per_pixel = s->sweep.step / 2 * (G_PI / 180) / s->sweep.rho_step;
        args.flank = FLANK_GAP +
                     (int32_t)(gpubox_hypot(listing->width, listing->height) * cells_per_pixel / 2);
        least = ceil(PEAK_SHARE * MIN(least, 1 / cells_per_pixel));
    }
    args.least = gpubox_peak((uint32_t)least, G_MAXUINT32);
    if (!gpubox_peaks_find(analysis, args, wanted, count, error))
        return NULL;
    g_autofree GpuboxPeak *peaks = gpubox_allocate_zeros(*count, sizeof *peaks, error);
    if (!peaks ||
        !gpubox_analysis_fetch(analysis, peaks, args.peaks, *count * sizeof *peaks, error))
        return NULL;
    qsort(peaks, *count, sizeof *peaks, strongest_first);

    *count = MIN(*count, wanted);
    if (!s->tracing.threshold && !s->tracing.segments) {
        const double bar = gpubox_peak_score(peaks[0]) * (s->refine ? REFINED_SHARE : RAW_SHARE);
        while (*count > 0 && gpubox_peak_score(peaks[*count - 1]) < bar)
            --*count;
        if (!s->refine)
            gpubox_chosen_set(&analysis->findings->chosen, "threshold", ceil(MAX(least, bar)));
    }
    return g_steal_pointer(&peaks);
}

/* Moves one end of a line towards the other until it lies in the region of interest. */
static double move_inside(const GpuboxLine *line, const GpuboxMask *edges,
                          const GpuboxInterest *interest, double end, double other)
{
    const double step = other > end ? 1 : -1;
    for (int32_t i = 0; i < fabs(other - end); i++) {
        double x = 0, y = 0;
        gpubox_line_point(line, end + i * step, &x, &y);
        if (gpubox_interest_holds(interest, x, y, edges->width, edges->height))
            return end + i * step;
    }
    return end;
}

static GpuboxRecord record_of(const GpuboxTrace *trace, const GpuboxMask *edges,
                              const GpuboxInterest *interest, gboolean is_segment)
{
    const GpuboxLine *line = &trace->line;
    double from = line->first, to = line->last;
    if (!is_segment) {
        /* From frame to frame, unless it only skims the picture. */
        double begin = 0, end = (line->steep ? edges->height : edges->width) - 1;
        /* One that runs along the frame is in its pixels, though perhaps not at their centres. */
        const double slack = fabs(line->slope) * end < 1 ? 0.5 : 0;
        gpubox_range_narrow(&begin, &end, line->offset, line->slope, -slack,
                            (line->steep ? edges->width : edges->height) - 1 + slack);
        if (end - begin >= (to - from) / 2)
            from = begin, to = end;
    }
    from = move_inside(line, edges, interest, from, to);
    to = move_inside(line, edges, interest, to, from);
    GpuboxShape shape = {0};
    gpubox_line_point(line, from, &shape.x1, &shape.y1);
    gpubox_line_point(line, to, &shape.x2, &shape.y2);

    double theta = atan(line->slope) * (180 / G_PI);
    theta = gpubox_records_round(line->steep ? -theta : 90 + theta);
    theta += theta < 0 ? 180 : 0;
    const double rho = (shape.x1 + shape.x2) / 2 * cos(theta * (G_PI / 180)) +
                       (shape.y1 + shape.y2) / 2 * sin(theta * (G_PI / 180));
    return (GpuboxRecord){
        {rho, theta, trace->support.votes, shape.x1, shape.y1, shape.x2, shape.y2}, shape};
}

static gboolean report(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                       const GpuboxMask *edges, const GpuboxInterest *interest,
                       const GArray *traces, GError **error)
{
    static const char *const fields[] = {"rho", "theta", "votes", "x1", "y1", "x2", "y2", NULL};
    const size_t count = traces->len;
    g_autofree GpuboxRecord *records = gpubox_allocate_zeros(count, sizeof *records, error);
    if (!records)
        return FALSE;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        records[kept] =
            record_of(&g_array_index(traces, GpuboxTrace, i), edges, interest, s->tracing.segments);
        /* A fit may have turned the line out of the range. */
        const double off = remainder(records[kept].fields[1] - s->sweep.first - s->span / 2, 180);
        kept += fabs(off) <= (s->span + s->sweep.step) / 2;
    }
    return gpubox_records_report(analysis, &s->listing, "lines", fields, records, kept, error);
}

/* The lines of the `wanted` strongest peaks, or of `*count` if there are fewer. To be refined,
 * `edges` must be in host memory. */
static GArray *get_lines(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                         const GpuboxMask *edges, GpuboxCounts votes, uint32_t wanted,
                         uint32_t *count, GError **error)
{
    g_autofree GpuboxPeak *peaks = get_peaks(analysis, s, votes, wanted, count, error);
    g_autofree GpuboxTrace *traces =
        peaks ? gpubox_allocate_zeros(*count, sizeof *traces, error) : NULL;
    if (!traces)
        return NULL;
    const int64_t origin = gpubox_sweep_origin(&s->sweep, edges->width);
    for (uint32_t i = 0; i < *count; i++) {
        const int64_t cell = gpubox_peak_cell(peaks[i]), row = cell / votes.width;
        traces[i].line =
            gpubox_line_from_polar(edges, (double)(cell % votes.width - origin) * s->sweep.rho_step,
                                   gpubox_sweep_angle(&s->sweep, (int32_t)row) * (G_PI / 180));
        traces[i].support.votes = s->refine ? 0 : (int32_t)gpubox_peak_score(peaks[i]);
        traces[i].rank = i;
    }
    if (s->refine)
        return gpubox_trace_lines(analysis, &s->tracing, edges, traces, *count, error);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *traces), traces, *count);
}

static gboolean list_lines(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                           const GpuboxInterest *interest, GpuboxMask edges, GpuboxCounts votes,
                           GError **error)
{
    const size_t size = s->refine ? gpubox_mask_words(&edges) : 0;
    g_autofree uint32_t *words = gpubox_allocate_zeros(size, sizeof *words, error);
    if (!words || !gpubox_analysis_fetch(analysis, words, edges.words, size * sizeof *words, error))
        return FALSE;
    edges.words = words;

    const uint32_t most = count_most_wanted(s);
    uint32_t wanted = s->listing.count < GPUBOX_MAX_RECORDS ? most : FIRST_CANDIDATES;
    for (uint32_t count = 0;; wanted = MIN(GROWTH * wanted, most)) {
        g_autoptr(GArray) lines = get_lines(analysis, s, &edges, votes, wanted, &count, error);
        if (!lines)
            return FALSE;
        if (count < wanted || wanted == most || RICH_CANDIDATES_PER_LINE * lines->len < wanted)
            return report(analysis, s, &edges, interest, lines, error);
    }
}

gboolean gpubox_lines_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    GpuboxLineAnalysis s = *(const GpuboxLineAnalysis *)settings;
    const GpuboxMask edges =
        gpubox_mask(gpubox_analysis_at(analysis, s.edges), s.listing.width, s.listing.height);
    g_auto(GpuboxInterest) interest = {0};
    GpuboxCounts votes;
    GpuboxMask ink = {0};
    const gboolean has_edges = gpubox_interest_read(analysis, &interest, error) &&
                               get_edges(analysis, &s, &interest, edges, &ink, error);
    g_autofree uint32_t *ink_words = ink.words;
    s.tracing.ink = ink_words ? &ink : NULL;
    if (!has_edges ||
        !gpubox_accumulator_fill(analysis, &s.accumulator, &s.sweep, edges, &votes, error))
        return FALSE;
    const GpuboxCounts picture = {analysis->target, votes.width, votes.height};
    if (s.listing.output == GPUBOX_OUTPUT_ACCUMULATOR &&
        (!gpubox_counts_clear(analysis, picture, error) ||
         !gpubox_counts_show(analysis, picture, votes, 0, error)))
        return FALSE;
    s.tracing.erased_share = interest.erased_share;
    return list_lines(analysis, &s, &interest, edges, votes, error);
}
