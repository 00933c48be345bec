#include "filters/hough/rings.h"

#include "filters/hough/circle_index.h"

enum {
    LEAST_PIXELS_IN_SIGHT = 36,
    SECTORS = GPUBOX_CIRCLE_SECTORS,
    LEAST_IN_SIGHT = 16, /* sectors */
    MOST_ROUNDS = 8,
    MOST_CENTRES = 16,
    MOST_RINGS = 256,
};

/* Centres this share of the radii's sum apart belong to things that touch; nearer ones overlap. */
static const float TOUCHING = 0.8f;
/* In pixels: where two rims come this near, smoothing bends both. */
static const float CLEARANCE = 2;
/* A partly hidden circle must have this share of what is in sight. */
static const double COMPLETE = 0.9;
/* The scores of a circle that lacks nothing, and of one at the side of a heap. */
static const float WHOLE = 0.9f, HALF = 0.4f;

static int count_sectors(uint64_t sectors)
{
    return __builtin_popcountll(sectors);
}

typedef struct {
    GpuboxCircleList *list;
    const GpuboxMask *edges;
    const GpuboxCircleIndex *index;
    float largest;                /* radius */
    float x[SECTORS], y[SECTORS]; /* the middles of the unit circle's sectors */
} Scene;

/* Only circles with more than the `least` score hide anything. */
static uint64_t find_hidden(const Scene *scene, const GpuboxCircle *circle, float least)
{
    const GpuboxCircleList *list = scene->list;
    const float right = (float)scene->edges->width - 2, bottom = (float)scene->edges->height - 2,
                radius = circle->radius;
    uint64_t hidden = 0;
    if (MIN(MIN(circle->x, circle->y) - 1, MIN(right - circle->x, bottom - circle->y)) < radius) {
        for (int i = 0; i < SECTORS; i++) {
            const float x = circle->x + radius * scene->x[i], y = circle->y + radius * scene->y[i];
            hidden |= (uint64_t)(MIN(x, y) < 1 || x > right || y > bottom) << i;
        }
    }
    uint32_t beyond[SECTORS] = {0}; /* apart, so that they are found on vectors */
    GpuboxNeighbours others =
        gpubox_neighbours_of(scene->index, circle, radius + scene->largest + CLEARANCE);
    for (size_t at = 0; gpubox_neighbours_next(&others, &at);) {
        const GpuboxCircle *other = &list->circles[at];
        const float both = radius + other->radius, dx = other->x - circle->x,
                    dy = other->y - circle->y, square = dx * dx + dy * dy;
        if (square > (both + CLEARANCE) * (both + CLEARANCE) || other->score <= least ||
            square < TOUCHING * TOUCHING * both * both)
            continue;
        /* By the law of cosines. */
        const float near = other->radius + CLEARANCE,
                    bar = (square + radius * radius - near * near) / (2 * radius);
        for (int i = 0; i < SECTORS; i++)
            beyond[i] |= scene->x[i] * dx + scene->y[i] * dy > bar;
    }
    for (int i = 0; i < SECTORS; i++)
        hidden |= (uint64_t)beyond[i] << i;
    return hidden;
}

/* Part of a circle proves less, so it must be the more complete, and of one contrast. */
static float score_in_sight(const GpuboxCircle *circle, uint64_t hidden)
{
    const int in_sight = count_sectors(~hidden);
    int most = 0;
    for (int side = 0; side < 2; side++)
        most = MAX(most, count_sectors(gpubox_arcs(circle->sectors[side] | hidden) & ~hidden));
    return most < COMPLETE * in_sight || in_sight < LEAST_IN_SIGHT ||
                   in_sight * 2 * G_PI * circle->radius < LEAST_PIXELS_IN_SIGHT * SECTORS
               ? 0
               : (float)most / (float)in_sight - 0.3f * (float)(SECTORS - in_sight) / SECTORS;
}

static void note_touching(const Scene *scene)
{
    GpuboxCircleList *list = scene->list;
    const GpuboxMask *edges = scene->edges;
    list->touching[0] = list->touching[1] = 0;
    for (size_t i = 0; i < list->count; i++) {
        const GpuboxCircle *c = &list->circles[i];
        const gboolean is_inside =
            MIN(MIN(c->x, c->y), MIN(edges->width - c->x, edges->height - c->y)) > c->radius + 2;
        if (c->score > HALF && c->score < WHOLE && is_inside && find_hidden(scene, c, HALF)) {
            list->touching[0] =
                MIN(list->touching[0] > 0 ? list->touching[0] : INFINITY, c->radius);
            list->touching[1] = MAX(list->touching[1], c->radius);
        }
    }
}

gboolean gpubox_rings_excuse(GpuboxCircleList *list, const GpuboxMask *edges, float min_score,
                             GError **error)
{
    g_autofree float *scores = gpubox_allocate_zeros(list->count, sizeof *scores, error);
    if (!scores)
        return FALSE;
    g_auto(GpuboxCircleIndex) index = {0};
    Scene scene = {.list = list, .edges = edges, .index = &index};
    for (size_t i = 0; i < list->count; i++)
        scene.largest = MAX(scene.largest, list->circles[i].radius);
    for (int i = 0; i < SECTORS; i++) {
        scene.x[i] = (float)cos((i + 0.5) * 2 * G_PI / SECTORS);
        scene.y[i] = (float)sin((i + 0.5) * 2 * G_PI / SECTORS);
    }
    if (!gpubox_circle_index_init(&index, edges->width, edges->height, scene.largest, list->count,
                                  error))
        return FALSE;
    for (size_t i = 0; i < list->count; i++)
        gpubox_circle_index_add(&index, &list->circles[i], i);
    note_touching(&scene);
    /* A circle that falls short no longer excuses another. */
    gboolean changed = TRUE;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = FALSE;
        for (size_t i = 0; i < list->count; i++) {
            const GpuboxCircle *circle = &list->circles[i];
            scores[i] = circle->score >= min_score || circle->score == 0
                            ? circle->score
                            : score_in_sight(circle, find_hidden(&scene, circle, 0));
        }
        for (size_t i = 0; i < list->count; i++) {
            changed |= scores[i] < min_score && list->circles[i].score != 0;
            list->circles[i].score = scores[i] < min_score ? 0 : list->circles[i].score;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        list->circles[i].score = scores[i];
        if (scores[i] >= min_score)
            list->circles[kept++] = list->circles[i];
    }
    list->count = kept;
    return TRUE;
}

/* ---- Rings about one centre ---- */

static float slack_for(double radius)
{
    return (float)MAX(2.5, 0.015 * radius);
}

/* Each is the radius with the most edge pixels that is left. `counts` has room for `most` and two
 * more. */
static size_t find_rings(const GpuboxCirclesArgs *args, GpuboxCircle centre, int32_t least,
                         int32_t most, float *counts, GpuboxCircle *rings, size_t room)
{
    memset(counts, 0, (most + 3) * sizeof *counts);
    GpuboxRing ring;
    gpubox_ring_begin(&ring, &args->edges, centre.x, centre.y, (float)least, (float)most);
    while (gpubox_ring_next(&ring, &args->edges)) {
        for (int i = 0; i < ring.count; i++)
            counts[(int32_t)(ring.distance[i] + 0.5f)] += 1 / ring.distance[i];
    }
    size_t count = 0;
    for (int tries = 0; tries < MOST_RINGS && count < room; tries++) {
        int32_t best = least;
        for (int32_t r = least; r <= most; r++)
            best = counts[r] + counts[r + 1] > counts[best] + counts[best + 1] ? r : best;
        if (counts[best] + counts[best + 1] < 2 * args->min_score)
            break;
        GpuboxCircle *circle = &rings[count];
        *circle = (GpuboxCircle){.x = centre.x, .y = centre.y, .radius = (float)best + 0.5f};
        const float slack = slack_for(best);
        for (int step = 2; step >= 0; step--)
            circle->score = gpubox_circle_fit(args, circle, slack * (step ? 2.0f : 1.2f));
        for (int32_t r = (int32_t)MAX(best - 2 * slack, 0); r <= MIN(best + 2 * slack, most + 2);
             r++)
            counts[r] = 0;
        count += circle->score >= args->min_score;
    }
    return count;
}

static gboolean is_cut(const GpuboxCircle *circle, const GpuboxCircle *rings, size_t count)
{
    for (const GpuboxCircle *ring = rings; ring < rings + count; ring++) {
        if (fabsf(circle->radius - ring->radius) <
                hypotf(circle->x - ring->x, circle->y - ring->y) + 0.1f * circle->radius &&
            hypotf(circle->x - ring->x, circle->y - ring->y) < MAX(circle->radius, ring->radius) &&
            circle->radius > 0.25f * ring->radius)
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_rings_add(GpuboxCircleList *list, const GpuboxCirclesArgs *args, double min_radius,
                          double max_radius, GError **error)
{
    const double side = MAX(args->edges.mask.width, args->edges.mask.height);
    const int32_t most = (int32_t)MIN(max_radius + 2, side), least = (int32_t)MIN(min_radius, most);
    g_autofree float *counts = gpubox_allocate_zeros(most + 3, sizeof *counts, error);
    g_autofree GpuboxCircle *all =
        counts ? gpubox_allocate_zeros(list->count + MOST_RINGS, sizeof *all, error) : NULL;
    if (!all)
        return FALSE;
    size_t count = 0;
    for (size_t i = 0; i < MIN(list->count, MOST_CENTRES); i++) {
        GpuboxCircle centre = list->circles[i];
        if (is_cut(&centre, all, count))
            continue;
        for (int step = 0; step < 3; step++)
            gpubox_circle_fit(args, &centre, 2 * slack_for(centre.radius));
        const int32_t reach = (int32_t)MIN(8 * centre.radius, most);
        const size_t found = find_rings(args, centre, MIN(least, reach), reach, counts, all + count,
                                        MOST_RINGS - count);
        count += found > 1 ? found : 0;
    }
    const size_t rings = count;
    for (size_t i = 0; i < list->count; i++) {
        if (!is_cut(&list->circles[i], all, rings))
            all[count++] = list->circles[i];
    }
    g_free(list->circles);
    *list = (GpuboxCircleList){.circles = g_steal_pointer(&all), .count = count};
    return TRUE;
}
