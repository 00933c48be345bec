/* Each level of a pyramid is searched for one octave of radii, so a circle is always judged at
 * about the same size, and the work does not grow with the radius. Finer levels then sharpen what
 * coarser ones found. */
#include "filters/hough/circles.h"

#include <stdlib.h>

#include "base/pool.h"
#include "filters/common/classes.h"
#include "filters/hough/circle_index.h"
#include "filters/hough/interest.h"
#include "filters/hough/rings.h"

GPUBOX_DEFINE_OP(centres, "hough/circles", 16384, 4);

/* The threads of a warp wait for each other's rings. So where the circles are too few to fill the
 * device, each warp gets fewer. */
static gboolean shape_spread(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *head,
                             GpuboxOpLaunch *launch, GError **error)
{
    enum { MOST_SPREAD = 5 };
    if (!gpubox_kernel_get(stream, &launch->kernel, GPUBOX_OP_THREADS, error, "hough/circles", "%s",
                           op->kernel))
        return FALSE;
    const int64_t room = launch->kernel.resident * GPUBOX_OP_THREADS / 2 / head->items;
    const uint32_t spread = MIN(g_bit_storage(room) - 1, MOST_SPREAD);
    ((GpuboxCirclesArgs *)head)->spread = spread;
    launch->blocks = gpubox_ceil_div(head->items << spread, GPUBOX_OP_THREADS);
    launch->cost = op->cost * (double)head->items;
    return TRUE;
}

GPUBOX_CPU_VARIANTS(GpuboxCpuOp, search);
GPUBOX_CPU_VARIANTS(GpuboxCpuOp, refit);
static const GpuboxOp gpubox_search_op = {
    .cpu = search_cpu, .grain = 64, .kernel = "op_search", .cost = 25, .shape = shape_spread};
static const GpuboxOp gpubox_refit_op = {
    .cpu = refit_cpu, .grain = 8, .kernel = "op_refit", .cost = 50, .shape = shape_spread};

enum {
    /* A level's radii. They overlap the next level's, so that no circle falls between two. */
    LEVEL_MIN_RADIUS = 10,
    LEVEL_MAX_RADIUS = 22,
    /* A texture has a peak in about one cell of ten, of which only the strongest can be circles. */
    CELLS_PER_PEAK = 16,
    MIN_PEAKS = 4096,
    FIRST_HEAP_PEAKS = 2048,
    RICH_PEAKS_PER_DISC = 64,
    BATCHES = 4, /* in which the peaks are searched, since a circle takes more room */
};

G_STATIC_ASSERT((int)LEVEL_MAX_RADIUS < GPUBOX_CIRCLE_REACH);

/* A whole circle casts 5.7 votes for each pixel of its radius, and at worst four cells share them.
 */
static const double VOTES_PER_RADIUS = 1.4;
/* Two circles are one when their centres and radii differ by less than this share of the radius; or
 * by the second, where rings about one centre are wanted. */
static const double SAME_SHARE = 0.25, SAME_RING_SHARE = 0.03;
/* By default, a circle may hold another's centre only if their radii differ by this factor. */
static const double UNLIKE_SIZE = 2.5;
/* A ridge's strength rises by 8 as its contrast doubles. */
static const float MERIT_PER_STRENGTH = 0.02f;
/* The shares of the least score that a partly hidden circle must show, and one in a heap. */
static const float PART_SHARE = 0.55f, HEAPED_SHARE = 0.35f;
/* The score that circles need which are smaller than the picture leads one to expect, and their
 * least share of all edges. */
static const double SMALL_SCORE = 0.95, SMALL_SHARE = 0.15;
/* What a GPU's thread may take for each pixel of a ring in noise, and for a circle. That leaves it
 * radii up to about 1,600 pixels. */
static const double RING_PIXEL_SECONDS = 80e-9, LONGEST_FIT_SECONDS = 0.1;

GpuboxCounts gpubox_circles_votes(void *cells, int32_t width, int32_t height)
{
    return (GpuboxCounts){cells, (width + 1) / 2, (height + 1) / 2};
}

void gpubox_circles_claim(GpuboxCircleAnalysis *s, GpuboxAnalysisPass *pass,
                          const GpuboxPlane *plane)
{
    s->levels = 1;
    while (ldexp(LEVEL_MAX_RADIUS, s->levels - 1) < s->max_radius)
        s->levels++;
    for (int i = 0; i < GPUBOX_RIDGE_DIRECTIONS; i++) {
        const double angle = i * 2 * G_PI / GPUBOX_RIDGE_DIRECTIONS;
        s->vectors[i] = (GpuboxDirectionVector){(float)cos(angle), (float)sin(angle)};
    }
    const GpuboxCounts votes =
        gpubox_circles_votes(NULL, plane->size[GPUBOX_X], plane->size[GPUBOX_Y]);
    const size_t cells = (size_t)votes.width * votes.height;
    s->capacity = (uint32_t)MAX(cells / CELLS_PER_PEAK, MIN_PEAKS);
    s->edges = gpubox_analysis_claim(pass, gpubox_edges_mask_bytes(plane));
    gpubox_edges_claim(&s->search, pass, plane);
    s->directions = gpubox_analysis_claim(pass, sizeof s->vectors);
    s->votes = gpubox_analysis_claim(pass, cells * sizeof(uint32_t));
    s->peaks = gpubox_analysis_claim(pass, s->capacity * sizeof(GpuboxPeak));
    s->circles = gpubox_analysis_claim(pass, sizeof(GpuboxCircle) * (s->capacity / BATCHES) *
                                                 GPUBOX_CIRCLES_PER_CENTRE);
}

/* In the pixels of the level in hand. */
typedef GpuboxCircleList List;

/* Of two whole circles about one centre, the fainter is the other's halo. If they are alike, the
 * larger is the thing's outline. */
static float merit_of(const GpuboxCircle *circle)
{
    return circle->score + MERIT_PER_STRENGTH * (circle->strength + 2 * log2f(circle->radius));
}

static int compare_floats(float a, float b)
{
    return (a > b) - (a < b);
}

static int best_first(const void *first, const void *second)
{
    const GpuboxCircle *a = first, *b = second;
    if (a->merit != b->merit)
        return compare_floats(b->merit, a->merit);
    if (a->radius != b->radius)
        return compare_floats(b->radius, a->radius);
    return a->y != b->y ? compare_floats(a->y, b->y) : compare_floats(a->x, b->x);
}

static int highest_score_first(const void *first, const void *second)
{
    const GpuboxCircle *a = first, *b = second;
    return a->score != b->score ? compare_floats(b->score, a->score) : best_first(a, b);
}

static gboolean clash(const GpuboxCircle *a, const GpuboxCircle *b, double min_distance,
                      double same)
{
    const double dx = a->x - b->x, dy = a->y - b->y, distance = sqrt(dx * dx + dy * dy);
    const double smaller = MIN(a->radius, b->radius), larger = MAX(a->radius, b->radius);
    if (distance + (larger - smaller) < same * larger)
        return TRUE;
    if (min_distance >= 0)
        return distance < min_distance;
    return distance < larger && larger < UNLIKE_SIZE * smaller;
}

/* Sorts the list, and drops each circle that clashes with a better one. */
static gboolean thin_out(List *list, double min_distance, double same, int32_t width,
                         int32_t height, GError **error)
{
    g_auto(GpuboxCircleIndex) index = {0};
    if (!gpubox_circle_index_init(&index, width, height, min_distance, list->count, error))
        return FALSE;
    for (size_t i = 0; i < list->count; i++)
        list->circles[i].merit = merit_of(&list->circles[i]);
    if (list->count > 1)
        qsort(list->circles, list->count, sizeof *list->circles, best_first);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const GpuboxCircle circle = list->circles[i];
        const double reach =
            min_distance < 0 ? UNLIKE_SIZE * circle.radius : MAX(min_distance, circle.radius);
        GpuboxNeighbours near = gpubox_neighbours_of(&index, &circle, reach);
        gboolean clashes = FALSE;
        for (size_t at = 0; !clashes && gpubox_neighbours_next(&near, &at);)
            clashes = clash(&circle, &list->circles[at], min_distance, same);
        if (clashes)
            continue;
        gpubox_circle_index_add(&index, &circle, kept);
        list->circles[kept++] = circle;
    }
    list->count = kept;
    return TRUE;
}

/* One thread fits a circle, so no launch is shorter than that takes. */
static gboolean is_too_long(const GpuboxAnalysis *analysis, const GpuboxCircle *circle)
{
    const double pixels = 4 * G_PI * circle->radius * gpubox_refit_slack(circle->radius);
    return pixels * RING_PIXEL_SECONDS * analysis->backend->item_slowness > LONGEST_FIT_SECONDS;
}

static gboolean refit_one(void *args, int64_t index, int worker G_GNUC_UNUSED,
                          void *scratch G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    gpubox_op_refit(args, (uint32_t)index, NULL);
    return TRUE;
}

/* Returns the memory that `args` then points into. */
static void *bring_to_host(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                           GpuboxCirclesArgs *args, GError **error)
{
    const size_t mask_bytes = gpubox_mask_words(&args->edges.mask) * sizeof *args->edges.mask.words;
    const size_t ridge_bytes = args->edges.ridges.stride * args->edges.mask.height;
    g_autofree uint32_t *words = gpubox_allocate_zeros(mask_bytes + ridge_bytes, 1, error);
    if (!words)
        return NULL;
    uint8_t *ridges = (uint8_t *)words + mask_bytes;
    if (!gpubox_analysis_fetch(analysis, words, args->edges.mask.words, mask_bytes, error) ||
        !gpubox_analysis_fetch(analysis, ridges, args->edges.ridges.pixels, ridge_bytes, error))
        return NULL;
    args->edges.mask.words = words;
    args->edges.ridges.pixels = ridges;
    args->edges.directions = s->vectors;
    return g_steal_pointer(&words);
}

static gboolean refit_on_host(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                              GpuboxCirclesArgs args, List list, GError **error)
{
    g_autofree void *memory = bring_to_host(analysis, s, &args, error);
    args.circles = list.circles;
    return memory && gpubox_pool_run((int)MIN(list.count, (size_t)analysis->backend->threads),
                                     (int64_t)list.count, 0, refit_one, &args, error);
}

static gboolean add_rings(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                          GpuboxCirclesArgs args, List *list, GError **error)
{
    args.min_score = (float)s->min_score;
    g_autofree void *memory = bring_to_host(analysis, s, &args, error);
    return memory &&
           thin_out(list, 0, SAME_SHARE, args.edges.mask.width, args.edges.mask.height, error) &&
           gpubox_rings_add(list, &args, s->usual_radius, s->max_radius, error);
}

static gboolean refit(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                      GpuboxCirclesArgs args, List *list, GError **error)
{
    List large = {.circles = list->circles};
    for (size_t i = 0; i < list->count; i++) {
        const GpuboxCircle circle = list->circles[i];
        if (is_too_long(analysis, &circle)) {
            list->circles[i] = list->circles[large.count];
            list->circles[large.count++] = circle;
        }
    }
    for (size_t done = large.count; done < list->count; done += s->capacity / BATCHES) {
        args.head.items = (int64_t)MIN(s->capacity / BATCHES, list->count - done);
        const size_t bytes = args.head.items * sizeof(GpuboxCircle);
        if (!gpubox_analysis_store(analysis, args.circles, list->circles + done, bytes, error) ||
            !gpubox_analysis_operate(analysis, &gpubox_refit_op, &args.head, error) ||
            !gpubox_analysis_fetch(analysis, list->circles + done, args.circles, bytes, error))
            return FALSE;
    }
    return large.count == 0 || refit_on_host(analysis, s, args, large, error);
}

static gboolean search_peaks(GpuboxAnalysis *analysis, GpuboxCirclesArgs args, List *list,
                             GError **error)
{
    uint32_t count = 0;
    if (!gpubox_analysis_count(analysis, &gpubox_search_op, &args.head, &count, 1, error))
        return FALSE;
    GpuboxCircle *all = gpubox_allocate_zeros(list->count + count, sizeof *all, error);
    if (!all)
        return FALSE;
    for (size_t i = 0; i < list->count; i++)
        all[count + i] = list->circles[i];
    g_free(list->circles);
    *list = (List){.circles = all, .count = list->count + count};
    return gpubox_analysis_fetch(analysis, all, args.circles, count * sizeof *all, error);
}

/* Adds the circles about the level's strongest peaks to the list. */
static gboolean search(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                       GpuboxCirclesArgs args, uint32_t wanted, List *list, GError **error)
{
    const double least = ceil(VOTES_PER_RADIUS * args.min_radius * args.min_part / PART_SHARE);
    const GpuboxPeaksArgs peaks = {.votes = args.votes,
                                   .least = gpubox_peak((uint32_t)least, G_MAXUINT32),
                                   .peaks = gpubox_analysis_at(analysis, s->peaks),
                                   .capacity = 2 * wanted};
    uint32_t count = 0;
    args.head.items = gpubox_mask_words(&args.edges.mask);
    if (!gpubox_analysis_clear(analysis, args.votes.cells,
                               (size_t)args.votes.width * args.votes.height, error) ||
        !gpubox_analysis_operate(analysis, &gpubox_centres_op, &args.head, error) ||
        !gpubox_peaks_find(analysis, peaks, wanted, &count, error))
        return FALSE;
    for (uint32_t done = 0; done < count; done += s->capacity / BATCHES) {
        args.head.items = MIN(s->capacity / BATCHES, count - done);
        args.peaks = peaks.peaks + done;
        if (!search_peaks(analysis, args, list, error))
            return FALSE;
    }
    return thin_out(list, 0, SAME_SHARE, args.edges.mask.width, args.edges.mask.height, error) &&
           gpubox_rings_excuse(list, &args.edges.mask, args.min_score, error);
}

static gboolean search_heap(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                            GpuboxCirclesArgs args, const double *radii, List *list, GError **error)
{
    args.min_radius = (int32_t)MAX(radii[0], LEVEL_MAX_RADIUS - 2);
    args.max_radius = (int32_t)MIN(ceil(radii[1]), GPUBOX_CIRCLE_REACH - 2);
    args.in_heap = TRUE;
    args.min_part = HEAPED_SHARE * args.min_score;
    /* Weaker peaks are a texture's, unless the stronger ones have been rich in discs. */
    for (uint32_t wanted = FIRST_HEAP_PEAKS; args.min_radius <= args.max_radius; wanted *= 4) {
        const size_t before = list->count;
        if (!search(analysis, s, args, MIN(wanted, s->capacity / 2), list, error))
            return FALSE;
        if (wanted >= s->capacity / 2 || list->count < before + wanted / RICH_PEAKS_PER_DISC)
            break;
    }
    return TRUE;
}

/* Among other things, small circles are only letters and dots. */
static gboolean drop_unless_dominant(GpuboxAnalysis *analysis, const GpuboxMask *edges, List *list,
                                     GError **error)
{
    const size_t count = gpubox_mask_words(edges);
    g_autofree uint32_t *words = gpubox_allocate_zeros(count, sizeof *words, error);
    if (!words ||
        !gpubox_analysis_fetch(analysis, words, edges->words, count * sizeof *words, error))
        return FALSE;
    double all = 0, own = 0;
    for (size_t i = 0; i < count; i++)
        all += gpubox_count_bits(words[i]);
    for (size_t i = 0; i < list->count; i++)
        own += 2 * G_PI * list->circles[i].radius;
    list->count = own < SMALL_SHARE * all ? 0 : list->count;
    return TRUE;
}

/* The list comes from the level above, and leaves in this level's pixels. */
static gboolean analysis_level(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s,
                               const GpuboxInterest *interest, int level, List *list,
                               gboolean is_small, GError **error)
{
    for (size_t i = 0; i < list->count; i++) {
        GpuboxCircle *circle = &list->circles[i];
        circle->x = 2 * circle->x + 0.5f, circle->y = 2 * circle->y + 0.5f, circle->radius *= 2;
    }
    const double least = is_small ? s->min_radius : s->usual_radius;
    GpuboxCirclesArgs args = {
        .edges.directions = gpubox_analysis_at(analysis, s->directions),
        .min_radius = (int32_t)MAX(floor(ldexp(least, -level)), level ? LEVEL_MIN_RADIUS : 0),
        .max_radius = (int32_t)MIN(ceil(ldexp(is_small ? s->usual_radius : s->max_radius, -level)),
                                   LEVEL_MAX_RADIUS),
        .circles = gpubox_analysis_at(analysis, s->circles),
        .min_score = (float)(is_small ? MAX(s->min_score, SMALL_SCORE) : s->min_score),
    };
    args.min_part = PART_SHARE * args.min_score;
    const gboolean is_searched = args.min_radius <= args.max_radius;
    /* The gaps in a heap of discs close up in the level that finds its outer ones. */
    const double heaped[] = {2 * list->touching[0] - 2, 2 * list->touching[1] + 2};
    list->touching[0] = list->touching[1] = 0;
    if (!is_searched && list->count == 0)
        return TRUE;
    if (!analysis->read(analysis, level, &args.edges.ridges, error))
        return FALSE;
    const int32_t width = args.edges.ridges.x.size, height = args.edges.ridges.y.size;
    args.edges.mask = gpubox_mask(gpubox_analysis_at(analysis, s->edges), width, height);
    args.votes = gpubox_circles_votes(gpubox_analysis_at(analysis, s->votes), width, height);
    if (!gpubox_interest_find_edges(analysis, interest, s->search, &args.edges.ridges,
                                    args.edges.mask, error) ||
        !gpubox_analysis_store(analysis, (void *)args.edges.directions, s->vectors,
                               sizeof s->vectors, error) ||
        !refit(analysis, s, args, list, error) ||
        !search_heap(analysis, s, args, heaped, list, error) ||
        (is_searched && !search(analysis, s, args, s->capacity / 2, list, error)) ||
        (level == 0 && is_small &&
         !drop_unless_dominant(analysis, &args.edges.mask, list, error)) ||
        (level == 0 && s->min_distance == 0 && list->count > 0 &&
         !add_rings(analysis, s, args, list, error)))
        return FALSE;
    const GpuboxCounts picture =
        gpubox_circles_votes(analysis->target, s->listing.width, s->listing.height);
    return !is_searched || s->listing.output != GPUBOX_OUTPUT_ACCUMULATOR ||
           gpubox_counts_show(analysis, picture, args.votes, level, error);
}

/* A radius is good to half a pixel, so one that misses the range by less may well be in it. */
static void keep_radii(List *list, double least, double most)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const GpuboxCircle *circle = &list->circles[i];
        if (circle->radius >= least - 0.5 && circle->radius <= most + 0.5)
            list->circles[kept++] = *circle;
    }
    list->count = kept;
}

static gboolean report(GpuboxAnalysis *analysis, const GpuboxCircleAnalysis *s, List *list,
                       GError **error)
{
    static const char *const fields[] = {"x", "y", "radius", "score", NULL};
    keep_radii(list, s->min_radius, s->max_radius);
    if (!thin_out(list, s->min_distance, s->min_distance == 0 ? SAME_RING_SHARE : SAME_SHARE,
                  s->listing.width, s->listing.height, error))
        return FALSE;
    if (list->count > 1)
        qsort(list->circles, list->count, sizeof *list->circles, highest_score_first);

    g_autofree GpuboxRecord *records = gpubox_allocate_zeros(list->count, sizeof *records, error);
    if (!records)
        return FALSE;
    for (size_t i = 0; i < list->count; i++) {
        const GpuboxCircle *circle = &list->circles[i];
        const double x = circle->x, y = circle->y;
        const double radius = CLAMP(circle->radius, s->min_radius, s->max_radius);
        records[i] = (GpuboxRecord){{x, y, radius, circle->score}, {x, y, x, y, radius}};
    }
    return gpubox_records_report(analysis, &s->listing, "circles", fields, records, list->count,
                                 error);
}

gboolean gpubox_circles_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxCircleAnalysis *s = settings;
    const GpuboxCounts picture =
        gpubox_circles_votes(analysis->target, s->listing.width, s->listing.height);
    g_auto(GpuboxInterest) interest = {0};
    gboolean ok = gpubox_interest_read(analysis, &interest, error) &&
                  (s->listing.output != GPUBOX_OUTPUT_ACCUMULATOR ||
                   gpubox_counts_clear(analysis, picture, error));
    List list = {0};
    /* Small circles are looked for only where there are no others, so that letters and dots stay
     * out. */
    for (int is_small = 0; is_small < 1 + (s->min_radius < s->usual_radius) && list.count == 0;
         is_small++) {
        for (int level = s->levels - 1; ok && level >= 0; level--) {
            ok = analysis_level(analysis, s, &interest, level, &list, is_small, error) &&
                 analysis->advance(analysis, 0.95 * ldexp(1, -2 * level), error);
            if (!is_small && level == 0)
                keep_radii(&list, s->usual_radius, s->max_radius);
        }
    }
    ok = ok && report(analysis, s, &list, error);
    g_free(list.circles);
    return ok;
}
