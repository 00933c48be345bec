/* The ops that find circles in one level of a pyramid, from its edges and their directions. */
#pragma once

#include "kernels/edges/gradient.h"
#include "kernels/hough/ring.h"
#include "kernels/hough/vote.h"

enum {
    GPUBOX_CIRCLE_REACH = 52,   /* above any radius that is searched for in one level */
    GPUBOX_CIRCLE_SECTORS = 64, /* the score is the share of them that have an edge */
    GPUBOX_CIRCLE_ARC = 7,      /* in a run of this many */
    GPUBOX_CIRCLES_PER_CENTRE = 2,
};

/* How far an edge may lie from the circle, in pixels and as a share of the radius. Real things are
 * not quite round, and are seen at a slant. */
#define GPUBOX_CIRCLE_SLACK 0.9f
#define GPUBOX_CIRCLE_SLACK_SHARE 0.07f

typedef struct {
    float x, y, radius, score;
    uint64_t sectors[2]; /* those that have an edge which is darker outside; and brighter */
    float strength;      /* the mean of those edges' ridges */
    float seen;          /* the share of its sectors that have an edge, in arcs or not */
    float merit;         /* by which the host sorts them */
} GpuboxCircle;

typedef struct {
    GpuboxOpHead head; /* `search` counts the circles */
    GpuboxDirectedEdges edges;
    int32_t min_radius, max_radius;
    GpuboxCounts votes; /* for centres; a cell is 2 by 2 pixels */
    const GpuboxPeak *peaks;
    GpuboxCircle *circles;
    float min_score;
    float min_part; /* the share that a circle must show if others or the frame may hide the rest */
    int32_t in_heap; /* it must then be exactly round and of one contrast, which no texture is */
    uint32_t spread; /* the GPU's launch shape: one thread in 2^spread has an item */
} GpuboxCirclesArgs;

/* ---- Centres: each edge pixel votes along its gradient, both ways; an item is a mask's word ----
 */

/* Only the `rows` of cells from `top` on get votes, which `is_alone` if no one else adds to them.
 */
GPUBOX_OP void gpubox_centres_vote(const GpuboxCirclesArgs *a, int32_t word, int32_t y, int32_t top,
                                   int32_t rows, int is_alone)
{
    for (uint32_t bits = a->edges.mask.words[y * a->edges.mask.pitch + word]; bits;
         bits &= bits - 1) {
        const int32_t x = 32 * word + gpubox_lowest_bit(bits);
        const GpuboxDirectionVector direction = gpubox_direction_at(&a->edges, x, y);
        /* In cells, and in 256ths of one. */
        const int32_t dx = (int32_t)(direction.x * 128.0f), dy = (int32_t)(direction.y * 128.0f);
        for (int32_t r = a->min_radius; r <= a->max_radius + 1; r += 2) {
            for (int32_t sign = -1; sign <= 1; sign += 2) {
                const int32_t column = (x * 128 + 64 + sign * r * dx) >> 8;
                const int32_t row = (y * 128 + 64 + sign * r * dy) >> 8;
                if ((uint32_t)column >= (uint32_t)a->votes.width ||
                    (uint32_t)(row - top) >= (uint32_t)rows)
                    continue;
                uint32_t *cell = a->votes.cells + (row * a->votes.width + column);
                if (is_alone)
                    ++*cell;
                else
                    gpubox_shared_add(cell, 1u);
            }
        }
    }
}

GPUBOX_OP_ITEM(centres, GpuboxCirclesArgs)
{
    const int32_t pitch = a->edges.mask.pitch;
    gpubox_centres_vote(a, (int32_t)(item % pitch), (int32_t)(item / pitch), 0, a->votes.height, 0);
}

/* ---- Looking round a circle ---- */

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
    GpuboxRing ring;
    gpubox_ring_begin(&ring, &a->edges, circle->x, circle->y, circle->radius - slack,
                      circle->radius + slack);
    /* A pixel covers its own length of arc, which on a small circle is more than one sector. */
    const float reach = 0.6f * GPUBOX_CIRCLE_SECTORS / (6.2831853f * circle->radius);
    uint64_t outward = 0, inward = 0;
    float out_n = 0, out_x = 0, out_y = 0, out_e = 0;
    float n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0, e = 0, ex = 0, ey = 0, strength = 0;
    while (gpubox_ring_next(&ring, &a->edges)) {
        float unit_x[GPUBOX_RING_BATCH], unit_y[GPUBOX_RING_BATCH];
        int32_t first[GPUBOX_RING_BATCH], last[GPUBOX_RING_BATCH]; /* sectors */
        GPUBOX_FOR_RING (i, ring.count) {
            const float inverse = 1.0f / ring.distance[i];
            unit_x[i] = ring.dx[i] * inverse, unit_y[i] = ring.dy[i] * inverse;
            const float sector =
                (gpubox_turns(unit_x[i], unit_y[i]) + 1.0f) * GPUBOX_CIRCLE_SECTORS;
            first[i] = (int32_t)(sector - reach), last[i] = (int32_t)(sector + reach);
        }
        GPUBOX_FOR_RING (i, ring.count) {
            const uint64_t run = (2ull << (last[i] - first[i])) - 1;
            const uint64_t covered = run << (first[i] & 63) | run >> (-first[i] & 63);
            outward |= covered & (0 - (uint64_t)ring.is_outward[i]);
            inward |= covered & ((uint64_t)ring.is_outward[i] - 1);
            const float ux = unit_x[i], uy = unit_y[i], miss = ring.distance[i] - circle->radius;
            const float out = (float)ring.is_outward[i];
            strength += (float)ring.strength[i];
            n += 1.0f, x += ux, y += uy;
            xx += ux * ux, xy += ux * uy, yy += uy * uy;
            e += miss, ex += miss * ux, ey += miss * uy;
            out_n += out, out_x += out * ux, out_y += out * uy, out_e += out * miss;
        }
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
    GpuboxRing ring;
    gpubox_ring_begin(&ring, &a->edges, x, y, (float)a->min_radius - 1.5f,
                      (float)a->max_radius + 1.4f);
    while (gpubox_ring_next(&ring, &a->edges)) {
        GPUBOX_FOR_RING (i, ring.count)
            counts[(int32_t)(ring.distance[i] + 0.5f)]++;
    }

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
        GpuboxCircle circle = {x, y, (float)best, 1.0f, {0, 0}, 0.0f, 1.0f, 0.0f};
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
