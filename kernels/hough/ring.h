/* The edge pixels in a ring that run along it, always in the same order. A GPU's thread takes one
 * at a time. A processor takes batches, in loops that have no branch to guess wrong. */
#pragma once

#include "kernels/common/mask.h"
#include "kernels/common/op.h"

#ifdef __cplusplus
enum { GPUBOX_RING_BATCH = 1, GPUBOX_RING_RUNS = 1 };
#define GPUBOX_FOR_RING(i, count) if (constexpr int i = 0; (count) > 0)
#else
enum { GPUBOX_RING_BATCH = 256, GPUBOX_RING_RUNS = 32 };
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first is a name */
#define GPUBOX_FOR_RING(i, count) for (int i = 0; (i) < (count); (i)++)
#endif

/* Edges count when they run within 22 degrees of the circle's own direction: this is its cosine. */
#define GPUBOX_CIRCLE_AGREEMENT 0.927f

typedef struct {
    float x, y;
} GpuboxDirectionVector;

typedef struct {
    GpuboxMask mask;
    GpuboxSource ridges;                     /* with directions */
    const GpuboxDirectionVector *directions; /* the unit vector of each */
} GpuboxDirectedEdges;

GPUBOX_OP GpuboxDirectionVector gpubox_direction_at(const GpuboxDirectedEdges *edges, int32_t x,
                                                    int32_t y)
{
    return edges->directions[edges->ridges.pixels[y * edges->ridges.stride + 2 * x + 1]];
}

/* On x86, fmaxf() and fminf() are calls into the maths library. */
GPUBOX_OP float gpubox_larger(float a, float b)
{
    return a > b ? a : b;
}

GPUBOX_OP float gpubox_smaller(float a, float b)
{
    return a < b ? a : b;
}

/* Each row has a run of pixels to either side of the centre. Run r is in row r / 2. */
typedef struct {
    float x, y, inner, outer;
    int32_t run, last_run;
    int32_t lefts[GPUBOX_RING_RUNS], rights[GPUBOX_RING_RUNS], runs_left;
    int32_t left, right; /* what remains of the run in hand */
    uint32_t bits;       /* on a GPU, of the 32 pixels before `left` */

    /* The batch, as seen from the centre. */
    int32_t count;
    float dx[GPUBOX_RING_BATCH], dy[GPUBOX_RING_BATCH], distance[GPUBOX_RING_BATCH];
    uint8_t is_outward[GPUBOX_RING_BATCH]; /* it is brighter outside */
    uint8_t strength[GPUBOX_RING_BATCH];
} GpuboxRing;

GPUBOX_OP void gpubox_ring_begin(GpuboxRing *ring, const GpuboxDirectedEdges *edges, float x,
                                 float y, float inner, float outer)
{
    ring->x = x, ring->y = y, ring->inner = gpubox_larger(inner, 1.0f), ring->outer = outer;
    ring->run = 2 * (int32_t)gpubox_larger(ceilf(y - outer), 0.0f) - 1;
    ring->last_run =
        2 * (int32_t)gpubox_smaller(floorf(y + outer), (float)(edges->mask.height - 1)) + 1;
    ring->runs_left = ring->left = 0, ring->right = -1, ring->bits = 0;
}

/* Goes on to the next run, which may be empty. */
GPUBOX_OP void gpubox_ring_turn(GpuboxRing *ring, const GpuboxMask *mask)
{
    ring->run++;
    for (int i = 0; ring->runs_left == 0 && i < GPUBOX_RING_RUNS; i++) {
        const int32_t run = ring->run + i;
        const float dy = (float)(run >> 1) - ring->y;
        const float far = sqrtf(gpubox_larger(ring->outer * ring->outer - dy * dy, 0.0f));
        const float near = sqrtf(gpubox_larger(ring->inner * ring->inner - dy * dy, 0.0f));
        const float left = run & 1 ? floorf(ring->x + near) + 1.0f : ceilf(ring->x - far);
        const float right = floorf(run & 1 ? ring->x + far : ring->x - near);
        ring->lefts[i] = (int32_t)gpubox_larger(left, 0.0f);
        ring->rights[i] = (int32_t)gpubox_smaller(right, (float)(mask->width - 1));
    }
    ring->runs_left = (ring->runs_left + GPUBOX_RING_RUNS - 1) % GPUBOX_RING_RUNS;
    const int at = GPUBOX_RING_RUNS > 1 ? GPUBOX_RING_RUNS - 1 - ring->runs_left : 0;
    ring->left = ring->lefts[at], ring->right = ring->rights[at];
}

/* Takes the run's next 32 pixels. */
GPUBOX_OP uint32_t gpubox_ring_take(GpuboxRing *ring, const GpuboxMask *mask)
{
    const uint32_t *words = mask->words + (ring->run >> 1) * mask->pitch;
    const int32_t last = mask->pitch - 1, column = ring->left >> 5;
    const uint64_t pair = words[column < last ? column : last] |
                          (uint64_t)words[column < last ? column + 1 : last] << 32;
    const int32_t wanted = ring->right + 1 - ring->left;
    const int32_t count = wanted < 0 ? 0 : wanted < 32 ? wanted : 32;
    ring->left += 32;
    return (uint32_t)(pair >> (ring->left & 31) & ~(~0ull << count));
}

/* Lists edge pixels, and returns how many: 0 at the ring's end. */
GPUBOX_OP int32_t gpubox_ring_collect(GpuboxRing *ring, const GpuboxMask *mask, int32_t *xs,
                                      int32_t *ys)
{
    int32_t count = 0;
    while (GPUBOX_RING_BATCH == 1 ? !ring->bits : count < GPUBOX_RING_BATCH - 32) {
        if (ring->left > ring->right) {
            if (ring->run >= ring->last_run)
                return count;
            gpubox_ring_turn(ring, mask);
        }
        ring->bits = gpubox_ring_take(ring, mask);
#ifndef __cplusplus
        /* Three are written whether they are there or not, which is mostly enough. */
        uint64_t bits = ring->bits;
        do {
            for (int i = 0; i < 3; i++, bits &= bits - 1) {
                xs[count] = ring->left - 32 + __builtin_ctzll(bits | 1ull << 32);
                ys[count] = ring->run >> 1;
                count += bits != 0;
            }
        } while (bits);
#endif
    }
#ifdef __cplusplus
    xs[count] = ring->left - 32 + gpubox_lowest_bit(ring->bits), ys[count++] = ring->run >> 1;
    ring->bits &= ring->bits - 1;
#endif
    return count;
}

/* Fills the batch, perhaps with nothing. Returns 0 at the ring's end. */
GPUBOX_OP int gpubox_ring_next(GpuboxRing *ring, const GpuboxDirectedEdges *edges)
{
    int32_t xs[GPUBOX_RING_BATCH], ys[GPUBOX_RING_BATCH], kept = 0;
    const int32_t count = gpubox_ring_collect(ring, &edges->mask, xs, ys);
    GPUBOX_FOR_RING (i, count) {
        const GpuboxDirectionVector direction = gpubox_direction_at(edges, xs[i], ys[i]);
        const float dx = (float)xs[i] - ring->x, dy = (float)ys[i] - ring->y;
        const float square = dx * dx + dy * dy, along = dx * direction.x + dy * direction.y;
        ring->dx[kept] = dx, ring->dy[kept] = dy, ring->distance[kept] = square;
        ring->is_outward[kept] = along > 0.0f;
        ring->strength[kept] = edges->ridges.pixels[ys[i] * edges->ridges.stride + 2 * xs[i]];
        kept += along * along > GPUBOX_CIRCLE_AGREEMENT * GPUBOX_CIRCLE_AGREEMENT * square;
    }
    GPUBOX_FOR_RING (i, kept)
        ring->distance[i] = sqrtf(ring->distance[i]);
    ring->count = kept;
    return count > 0;
}
