#include "filters/hough/lines.h"

#include <stdlib.h>

#include "kernels/edges/hysteresis.h"

enum {
    /* Most peaks turn out to be duplicates or clutter. */
    CANDIDATES_PER_LINE = 4,
    MIN_CANDIDATES = 1024,
    /* Room for more peaks than are wanted, so that the first bar that is tried usually does. */
    SPARE_PEAKS = 8192,
    /* Cells between a line's own votes and its flanks. */
    FLANK_GAP = 3,
};

/* A line between two angles spreads its votes, so a peak with this share of a line's may be one. */
static const double PEAK_SHARE = 0.25;
/* Without a threshold: the share of the best peak that another needs, to be refined and not. */
static const double REFINED_SHARE = 0.1, RAW_SHARE = 0.5;

static uint32_t count_wanted(const GpuboxLineAnalysis *s)
{
    return s->refine ? MAX(CANDIDATES_PER_LINE * s->listing.count, MIN_CANDIDATES)
                     : s->listing.count;
}

static uint32_t count_room(const GpuboxLineAnalysis *s)
{
    return 2 * count_wanted(s) + SPARE_PEAKS;
}

gboolean gpubox_lines_claim(GpuboxLineAnalysis *settings, GpuboxAnalysisPass *pass,
                            const GpuboxPlane *plane, GError **error)
{
    settings->edges = gpubox_analysis_claim(pass, gpubox_edges_mask_bytes(plane));
    settings->peaks = gpubox_analysis_claim(pass, count_room(settings) * sizeof(GpuboxPeak));
    if (settings->origin == GPUBOX_EDGES_AUTO)
        settings->lit = gpubox_analysis_claim(pass, gpubox_edges_mask_bytes(plane));
    if (settings->origin != GPUBOX_EDGES_GIVEN)
        gpubox_edges_claim(&settings->search, pass, plane);
    return gpubox_accumulator_claim(&settings->accumulator, pass, plane, &settings->sweep, 1,
                                    error);
}

/* Takes the picture itself for the edges, unless that is left to us and it is not two-level. */
static gboolean read_edges(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s, GpuboxMask edges,
                           gboolean *done, GError **error)
{
    GpuboxLitArgs lit = {.head.items = gpubox_mask_words(&edges),
                         .mask = edges,
                         .colours = s->format.channels - (s->format.alpha ? 1 : 0),
                         .ink = s->format.model == GPUBOX_MODEL_CMYK,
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
    return gpubox_analysis_operate(analysis, &gpubox_outline_op, &outline.head, error);
}

static gboolean get_edges(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s, GpuboxMask edges,
                          GError **error)
{
    const gboolean has_picture = s->origin != GPUBOX_EDGES_FIND;
    gboolean done = FALSE;
    if (has_picture && !read_edges(analysis, s, edges, &done, error))
        return FALSE;
    GpuboxSource ridges;
    return done || (analysis->read(analysis, has_picture ? 1 : 0, &ridges, error) &&
                    gpubox_edges_find(analysis, &s->search, &ridges, edges, error));
}

static int strongest_first(const void *first, const void *second)
{
    const GpuboxPeak a = *(const GpuboxPeak *)first, b = *(const GpuboxPeak *)second;
    return (a < b) - (a > b);
}

/* The peaks that may be lines, strongest first. */
static GpuboxPeak *get_peaks(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                             GpuboxCounts votes, uint32_t *count, GError **error)
{
    const GpuboxListing *listing = &s->listing;
    double least = gpubox_tracing_least(&s->tracing, listing->width, listing->height);
    GpuboxPeaksArgs args = {
        .votes = votes, .peaks = gpubox_analysis_at(analysis, s->peaks), .capacity = count_room(s)};
    if (s->refine) {
        const double cells_per_pixel = s->sweep.step / 2 * (G_PI / 180) / s->sweep.rho_step;
        args.flank =
            FLANK_GAP + (int32_t)(hypot(listing->width, listing->height) * cells_per_pixel / 2);
        least = ceil(PEAK_SHARE * MIN(least, 1 / cells_per_pixel));
    }
    args.least = gpubox_peak((uint32_t)least, G_MAXUINT32);
    if (!gpubox_peaks_find(analysis, args, count_wanted(s), count, error))
        return NULL;
    g_autofree GpuboxPeak *peaks = gpubox_allocate_zeros(*count, sizeof *peaks, error);
    if (!peaks ||
        !gpubox_analysis_fetch(analysis, peaks, args.peaks, *count * sizeof *peaks, error))
        return NULL;
    qsort(peaks, *count, sizeof *peaks, strongest_first);

    *count = MIN(*count, count_wanted(s));
    if (!s->tracing.threshold && !s->tracing.segments) {
        const double bar = gpubox_peak_score(peaks[0]) * (s->refine ? REFINED_SHARE : RAW_SHARE);
        while (*count > 0 && gpubox_peak_score(peaks[*count - 1]) < bar)
            --*count;
    }
    return g_steal_pointer(&peaks);
}

static GpuboxRecord record_of(const GpuboxTrace *trace, const GpuboxMask *edges,
                              gboolean is_segment)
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
                       const GpuboxMask *edges, const GpuboxTrace *traces, size_t count,
                       GError **error)
{
    static const char *const fields[] = {"rho", "theta", "votes", "x1", "y1", "x2", "y2", NULL};
    g_autofree GpuboxRecord *records = gpubox_allocate_zeros(count, sizeof *records, error);
    if (!records)
        return FALSE;
    for (size_t i = 0; i < count; i++)
        records[i] = record_of(&traces[i], edges, s->tracing.segments);
    return gpubox_records_report(analysis, &s->listing, "lines", fields, records, count, error);
}

static gboolean refine_and_report(GpuboxAnalysis *analysis, const GpuboxLineAnalysis *s,
                                  GpuboxMask edges, GpuboxTrace *candidates, size_t count,
                                  GError **error)
{
    const size_t size = gpubox_mask_words(&edges);
    g_autofree uint32_t *words = gpubox_allocate_zeros(size, sizeof *words, error);
    if (!words || !gpubox_analysis_fetch(analysis, words, edges.words, size * sizeof *words, error))
        return FALSE;
    edges.words = words;
    g_autoptr(GArray) traces =
        gpubox_trace_lines(analysis, &s->tracing, &edges, candidates, count, error);
    return traces && report(analysis, s, &edges, (GpuboxTrace *)traces->data, traces->len, error);
}

gboolean gpubox_lines_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxLineAnalysis *s = settings;
    const GpuboxMask edges =
        gpubox_mask(gpubox_analysis_at(analysis, s->edges), s->listing.width, s->listing.height);
    GpuboxCounts votes;
    if (!get_edges(analysis, s, edges, error) ||
        !gpubox_accumulator_fill(analysis, &s->accumulator, &s->sweep, edges, &votes, error))
        return FALSE;
    const GpuboxCounts picture = {analysis->target, votes.width, votes.height};
    if (s->listing.output == GPUBOX_OUTPUT_ACCUMULATOR &&
        (!gpubox_counts_clear(analysis, picture, error) ||
         !gpubox_counts_show(analysis, picture, votes, 0, error)))
        return FALSE;

    uint32_t count = 0;
    g_autofree GpuboxPeak *peaks = get_peaks(analysis, s, votes, &count, error);
    g_autofree GpuboxTrace *traces =
        peaks ? gpubox_allocate_zeros(count, sizeof *traces, error) : NULL;
    if (!traces)
        return FALSE;
    const int64_t origin = gpubox_sweep_origin(&s->sweep, edges.width);
    for (uint32_t i = 0; i < count; i++) {
        const int64_t cell = gpubox_peak_cell(peaks[i]), row = cell / votes.width;
        traces[i].line = gpubox_line_from_polar(
            &edges, (double)(cell % votes.width - origin) * s->sweep.rho_step,
            (double)row * s->sweep.step * (G_PI / 180));
        traces[i].support.votes = s->refine ? 0 : (int32_t)gpubox_peak_score(peaks[i]);
        traces[i].rank = i;
    }
    return s->refine ? refine_and_report(analysis, s, edges, traces, count, error)
                     : report(analysis, s, &edges, traces, count, error);
}
