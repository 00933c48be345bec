/* The ops that find circles in one level of a pyramid, from its edges and their directions. */
#pragma once

#include "kernels/edges/gradient.h"
#include "kernels/hough/vote.h"

enum {
    GPUBOX_CIRCLE_REACH = 52,   /* above any radius that is searched for in one level */
    GPUBOX_CIRCLE_SECTORS = 64, /* the score is the share of them that have an edge */
    GPUBOX_CIRCLE_ARC = 7,      /* in a run of this many */
    GPUBOX_CIRCLES_PER_CENTRE = 2,
};

/* Edges count when they run within 22 degrees of the circle's own direction: this is its cosine. */
#define GPUBOX_CIRCLE_AGREEMENT 0.927f
/* How far an edge may lie from the circle, in pixels and as a share of the radius. Real things are
 * not quite round, and are seen at a slant. */
#define GPUBOX_CIRCLE_SLACK 0.9f
#define GPUBOX_CIRCLE_SLACK_SHARE 0.07f

typedef struct {
    float x, y, radius, score;
    uint64_t sectors[2]; /* those that have an edge which is darker outside; and brighter */
    float strength;      /* the mean of those edges' ridges */
    float seen;          /* the share of its sectors that have an edge, in arcs or not */
} GpuboxCircle;

typedef struct {
    float x, y;
} GpuboxDirectionVector;

typedef struct {
    GpuboxOpHead head;   /* `search` counts the circles */
    GpuboxSource ridges; /* with directions */
    GpuboxMask edges;
    const GpuboxDirectionVector *directions; /* the unit vector of each */
    int32_t min_radius, max_radius;
    GpuboxCounts votes; /* for centres; a cell is 2 by 2 pixels */
    const GpuboxPeak *peaks;
    GpuboxCircle *circles;
    float min_score;
    float min_part; /* the share that a circle must show if others or the frame may hide the rest */
    int32_t in_heap; /* it must then be exactly round and of one contrast, which no texture is */
} GpuboxCirclesArgs;

/* On x86, fmaxf() and fminf() are calls into the maths library. */
GPUBOX_OP float gpubox_larger(float a, float b)
{
    return a > b ? a : b;
}

GPUBOX_OP float gpubox_smaller(float a, float b)
{
    return a < b ? a : b;
}

GPUBOX_OP GpuboxDirectionVector gpubox_direction_at(const GpuboxCirclesArgs *a, int32_t x,
                                                    int32_t y)
{
    return a->directions[a->ridges.pixels[y * a->ridges.stride + 2 * x + 1]];
}

/* ---- Centres: each edge pixel votes along its gradient, both ways; an item is a mask's word ----
 */

GPUBOX_OP_ITEM(centres, GpuboxCirclesArgs)
{
    const int32_t left = (int32_t)(item % a->edges.pitch) * 32,
                  y = (int32_t)(item / a->edges.pitch);
    for (uint32_t bits = a->edges.words[item]; bits; bits &= bits - 1) {
        const int32_t x = left + gpubox_lowest_bit(bits);
        const GpuboxDirectionVector direction = gpubox_direction_at(a, x, y);
        /* In cells, and in 256ths of one. */
        const int32_t dx = (int32_t)(direction.x * 128.0f), dy = (int32_t)(direction.y * 128.0f);
        for (int32_t sign = -1; sign <= 1; sign += 2) {
            for (int32_t r = a->min_radius; r <= a->max_radius + 1; r += 2) {
                const int32_t column = (x * 128 + 64 + sign * r * dx) >> 8;
                const int32_t row = (y * 128 + 64 + sign * r * dy) >> 8;
                if ((uint32_t)column < (uint32_t)a->votes.width &&
                    (uint32_t)row < (uint32_t)a->votes.height)
                    gpubox_shared_add(a->votes.cells + (row * a->votes.width + column), 1u);
            }
        }
    }
}

/* ---- Looking round a circle ---- */

/* The edge pixels in a ring that run along it, one at a time and always in the same order. */
typedef struct {
    float x, y, inner, outer;
    int32_t row, last_row, half;
    int32_t left, right, column; /* the run of the row in hand, and its word */
    uint32_t bits;
    /* The pixel that was found, as seen from the centre: */
    float distance, unit_x, unit_y;
    int32_t is_outward; /* it is brighter outside */
    int32_t strength;
} GpuboxRing;

GPUBOX_OP GpuboxRing gpubox_ring(const GpuboxMask *edges, float x, float y, float inner,
                                 float outer)
{
    GpuboxRing ring = {x, y, gpubox_larger(inner, 1.0f), outer, 0, 0, 1, 0, -1, 0, 0, 0, 0, 0,
                       0, 0};
    ring.row = (int32_t)gpubox_larger(ceilf(y - outer), 0.0f) - 1;
    ring.last_row = (int32_t)gpubox_smaller(floorf(y + outer), (float)(edges->height - 1));
    return ring;
}

/* Goes on to the ring's next run: each row has one to each side of the centre. */
GPUBOX_OP int gpubox_ring_turn(GpuboxRing *ring, const GpuboxMask *edges)
{
    ring->row += ring->half;
    ring->half ^= 1;
    const float dy = (float)ring->row - ring->y;
    const float far = sqrtf(gpubox_larger(ring->outer * ring->outer - dy * dy, 0.0f));
    const float near = sqrtf(gpubox_larger(ring->inner * ring->inner - dy * dy, 0.0f));
    const float left = ring->half ? floorf(ring->x + near) + 1.0f : ceilf(ring->x - far);
    const float right = floorf(ring->half ? ring->x + far : ring->x - near);
    ring->left = (int32_t)gpubox_larger(left, 0.0f);
    ring->right = (int32_t)gpubox_smaller(right, (float)(edges->width - 1));
    ring->column = (ring->left >> 5) - 1;
    return ring->row <= ring->last_row;
}

GPUBOX_OP int gpubox_ring_next(GpuboxRing *ring, const GpuboxCirclesArgs *a)
{
    for (;;) {
        while (!ring->bits) {
            if (++ring->column <= ring->right >> 5)
                ring->bits = a->edges.words[ring->row * a->edges.pitch + ring->column] &
                             gpubox_mask_between(ring->column, ring->left, ring->right);
            else if (!gpubox_ring_turn(ring, &a->edges))
                return 0;
        }
        const int32_t x = 32 * ring->column + gpubox_lowest_bit(ring->bits);
        ring->bits &= ring->bits - 1;
        const GpuboxDirectionVector direction = gpubox_direction_at(a, x, ring->row);
        const float dx = (float)x - ring->x, dy = (float)ring->row - ring->y;
        const float square = dx * dx + dy * dy, along = dx * direction.x + dy * direction.y;
        if (along * along > GPUBOX_CIRCLE_AGREEMENT * GPUBOX_CIRCLE_AGREEMENT * square) {
            ring->distance = sqrtf(square);
            const float inverse = 1.0f / ring->distance;
            ring->unit_x = dx * inverse;
            ring->unit_y = dy * inverse;
            ring->is_outward = along > 0.0f;
            ring->strength = a->ridges.pixels[ring->row * a->ridges.stride + 2 * x];
            return 1;
        }
    }
}

/* The sectors that lie in arcs. A texture covers many, but in scraps. */
GPUBOX_OP uint64_t gpubox_arcs(uint64_t sectors)
{
    for (int i = 1; i < GPUBOX_CIRCLE_ARC; i++)
        sectors &= sectors << 1 | sectors >> 63;
    for (int i = 1; i < GPUBOX_CIRCLE_ARC; i++)
        sectors |= sectors >> 1 | sectors << 63;
    return sectors;
}

GPUBOX_OP float gpubox_sector_share(uint64_t sectors)
{
    return (float)(gpubox_count_bits((uint32_t)sectors) +
                   gpubox_count_bits((uint32_t)(sectors >> 32))) /
           GPUBOX_CIRCLE_SECTORS;
}

/* Scores the circle by the edges within `slack` of it, and moves it one step of least squares
 * towards them. Returns the share of its sectors that held any. */
GPUBOX_OP float gpubox_circle_fit(const GpuboxCirclesArgs *a, GpuboxCircle *circle, float slack)
{
    GpuboxRing ring = gpubox_ring(&a->edges, circle->x, circle->y, circle->radius - slack,
                                  circle->radius + slack);
    /* A pixel covers its own length of arc, which on a small circle is more than one sector. */
    const float reach = 0.6f * GPUBOX_CIRCLE_SECTORS / (6.2831853f * circle->radius);
    uint64_t outward = 0, inward = 0;
    float out_n = 0, out_x = 0, out_y = 0, out_e = 0;
    float n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0, e = 0, ex = 0, ey = 0, strength = 0;
    while (gpubox_ring_next(&ring, a)) {
        const float sector =
            (gpubox_turns(ring.unit_x, ring.unit_y) + 1.0f) * GPUBOX_CIRCLE_SECTORS;
        uint64_t covered = 0;
        for (int32_t i = (int32_t)(sector - reach); i <= (int32_t)(sector + reach); i++)
            covered |= 1ull << (i & (GPUBOX_CIRCLE_SECTORS - 1));
        outward |= ring.is_outward ? covered : 0;
        inward |= ring.is_outward ? 0 : covered;
        const float miss = ring.distance - circle->radius;
        strength += (float)ring.strength;
        n += 1.0f, x += ring.unit_x, y += ring.unit_y;
        xx += ring.unit_x * ring.unit_x, xy += ring.unit_x * ring.unit_y;
        yy += ring.unit_y * ring.unit_y;
        e += miss, ex += miss * ring.unit_x, ey += miss * ring.unit_y;
        if (ring.is_outward)
            out_n += 1.0f, out_x += ring.unit_x, out_y += ring.unit_y, out_e += miss;
    }
    circle->sectors[0] = inward, circle->sectors[1] = outward;
    circle->seen = gpubox_sector_share(inward | outward);
    if (n == 0.0f)
        return 0.0f;
    circle->strength = strength / n;

    /* miss = dx * unit_x + dy * unit_y + dr. Taking out the means takes out dr. The two edges of a
     * ring each have their own, or the circle would take the inner on one side and the outer on
     * the other. */
    for (int side = 0; side < 2; side++) {
        const float m = gpubox_larger(side ? n - out_n : out_n, 1.0f),
                    me = side ? e - out_e : out_e;
        const float mx = side ? x - out_x : out_x, my = side ? y - out_y : out_y;
        xx -= mx * mx / m, xy -= mx * my / m, yy -= my * my / m, ex -= me * mx / m,
            ey -= me * my / m;
    }
    const float determinant = xx * yy - xy * xy;
    /* A short arc fits any centre. */
    if (determinant > 0.001f * n * n) {
        const float dx = (ex * yy - ey * xy) / determinant, dy = (ey * xx - ex * xy) / determinant;
        circle->x += dx;
        circle->y += dy;
        circle->radius = gpubox_larger(circle->radius + (e - dx * x - dy * y) / n, 1.0f);
    }
    /* The background may change along a circle, but not within an arc. */
    return gpubox_sector_share(gpubox_arcs(outward) | gpubox_arcs(inward));
}

/* ---- Search: the circles about a peak of the votes; an item is a peak ---- */

GPUBOX_OP_ITEM(search, GpuboxCirclesArgs)
{
    const uint32_t cell = gpubox_peak_cell(a->peaks[item]);
    const uint32_t column = cell % a->votes.width, row = cell / a->votes.width;
    const float x = (float)(2 * column) + 0.5f, y = (float)(2 * row) + 0.5f;
    uint32_t counts[GPUBOX_CIRCLE_REACH + 2] = {0};
    GpuboxRing ring =
        gpubox_ring(&a->edges, x, y, (float)a->min_radius - 1.5f, (float)a->max_radius + 1.4f);
    while (gpubox_ring_next(&ring, a))
        counts[(int32_t)(ring.distance + 0.5f)]++;

    for (int found = 0; found < GPUBOX_CIRCLES_PER_CENTRE; found++) {
        /* A whole circle has about 5.7 pixels for each of its radius. The centre is still rough,
         * so fewer than a part of one needs will do. */
        float most = 4.0f * a->min_part;
        int32_t best = 0;
        for (int32_t r = a->min_radius; r <= a->max_radius; r++) {
            const float density = (float)(counts[r - 1] + counts[r] + counts[r + 1]) / (float)r;
            if (density > most)
                most = density, best = r;
        }
        if (best == 0)
            return;
        counts[best - 1] = counts[best] = counts[best + 1] = 0;

        /* The ring closes in on the edge, and the last and narrowest gives the score. */
        GpuboxCircle circle = {x, y, (float)best, 1.0f, {0, 0}, 0.0f, 1.0f};
        const float part = a->min_part;
        const float slack =
            gpubox_larger(GPUBOX_CIRCLE_SLACK,
                          (a->in_heap ? 0.5f : 1.0f) * GPUBOX_CIRCLE_SLACK_SHARE * circle.radius);
        for (int step = 2; step >= 0 && circle.seen >= part; step--)
            circle.score = gpubox_circle_fit(a, &circle, slack + 0.6f * (float)step);
        circle.score = gpubox_larger(circle.score, 0.01f * circle.seen);
        const float inward = gpubox_sector_share(circle.sectors[0]),
                    outward = gpubox_sector_share(circle.sectors[1]);
        if ((circle.score >= a->min_score || gpubox_larger(inward, outward) >= part) &&
            !(a->in_heap &&
              gpubox_smaller(inward, outward) > 0.4f * gpubox_larger(inward, outward)))
            a->circles[gpubox_shared_add(a->head.counters, 1u)] = circle;
    }
}

/* ---- Refit: sharpens a circle that a coarser level found; an item is a circle ---- */

GPUBOX_OP float gpubox_refit_slack(float radius)
{
    return gpubox_larger(2.5f, 0.04f * radius);
}

GPUBOX_OP_ITEM(refit, GpuboxCirclesArgs)
{
    GpuboxCircle circle = a->circles[item];
    const float slack = gpubox_refit_slack(circle.radius);
    /* A soft or faint edge may not show at this level, and noise must not take its place. */
    for (int step = 0; step < 2; step++) {
        gpubox_circle_fit(a, &circle, slack);
        if (circle.seen < 0.85f * a->circles[item].seen)
            return;
    }
    a->circles[item].x = circle.x;
    a->circles[item].y = circle.y;
    a->circles[item].radius = circle.radius;
}
