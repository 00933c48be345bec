/* The rank pass: sample number `rank`, from 0, of each window when it is sorted. Channels are
 * independent, and the target has the source's type. The result is exact, so back ends are free
 * to choose their methods. */
#pragma once

#include "kernels/common/pixel.h"

typedef struct {
    int32_t radius_x, radius_y, rank;
    int32_t even_x, even_y; /* 1 if the rectangle lacks its last column, or its last row */
    int32_t is_round;       /* the window is the ellipse with these radii, and neither is 0 */
} GpuboxRank;

enum { GPUBOX_RANK_MAX_RADIUS = 400 };

GPUBOX_INLINE int32_t gpubox_rank_across(const GpuboxRank *rank)
{
    return 2 * rank->radius_x + 1 - rank->even_x;
}

GPUBOX_INLINE int32_t gpubox_rank_down(const GpuboxRank *rank)
{
    return 2 * rank->radius_y + 1 - rank->even_y;
}

/* Whether the window is all of its odd rectangle, as networks need. */
GPUBOX_INLINE int gpubox_rank_is_plain(const GpuboxRank *rank)
{
    return !(rank->even_x | rank->even_y | rank->is_round);
}

/* How far a round window reaches from its middle lines, by the distance along them. */
typedef struct {
    int16_t half_widths[GPUBOX_RANK_MAX_RADIUS + 1], half_heights[GPUBOX_RANK_MAX_RADIUS + 1];
} GpuboxOutline;

/* Whether a round window holds the place (x, y), counted from its rectangle's corner. */
GPUBOX_INLINE int gpubox_outline_holds(const GpuboxOutline *outline, const GpuboxRank *rank,
                                       int32_t x, int32_t y)
{
    const int32_t dx = x - rank->radius_x, dy = y - rank->radius_y, row = dy < 0 ? -dy : dy;
    return row <= rank->radius_y && (dx < 0 ? -dx : dx) <= outline->half_widths[row];
}

/* Keys are unsigned integers in the order of the samples: -0 comes before 0, and NaN last. */
GPUBOX_INLINE uint32_t gpubox_float_key(float value)
{
    const uint32_t bits = gpubox_to_bits(gpubox_canonical(value));
    return bits ^ ((uint32_t)((int32_t)bits >> 31) | 0x80000000u);
}

GPUBOX_INLINE uint32_t gpubox_key_bits(uint32_t key)
{
    return key ^ (~(uint32_t)((int32_t)key >> 31) | 0x80000000u);
}

GPUBOX_INLINE uint32_t gpubox_key_load(const uint8_t *row, int32_t type, int64_t i)
{
    if (type == GPUBOX_U8)
        return row[i];
    if (type == GPUBOX_U16)
        return ((const uint16_t *)row)[i];
    return gpubox_float_key(((const float *)row)[i]);
}

GPUBOX_INLINE void gpubox_key_store(uint8_t *row, int32_t type, int64_t i, uint32_t key)
{
    if (type == GPUBOX_U8)
        row[i] = (uint8_t)key;
    else if (type == GPUBOX_U16)
        ((uint16_t *)row)[i] = (uint16_t)key;
    else
        ((float *)row)[i] = gpubox_from_bits(gpubox_key_bits(key));
}

/* The bits that a tile's keys must be sorted by, given those in which any two differ, and the
 * union of key ^ key >> 8. An 8-bit picture in a 16-bit host has two equal bytes in each key. */
GPUBOX_INLINE uint32_t gpubox_key_deciding(int32_t type, uint32_t varying, uint32_t unlike)
{
    return type == GPUBOX_U16 && (unlike & 0xff) == 0 ? varying & 0xff00 : varying;
}

/* Whether it is the median of a square whose radius is within these bounds. */
GPUBOX_INLINE int gpubox_rank_is_square_median(const GpuboxRank *rank, int32_t least, int32_t most)
{
    const int32_t radius = rank->radius_x;
    return gpubox_rank_is_plain(rank) && radius == rank->radius_y && radius >= least &&
           radius <= most && rank->rank == 2 * radius * (radius + 1);
}

/* The median of 3x3 or 5x5, which network.h finds. */
GPUBOX_INLINE int gpubox_rank_has_network(const GpuboxRank *rank)
{
    return gpubox_rank_is_square_median(rank, 1, 2);
}

/* A place in a tile is x | y << 16. Adding `low`, and taking it from `high`, both leave the guard
 * bits set exactly when it lies in the window. */
#define GPUBOX_PLACE_GUARDS 0x80008000u
#define GPUBOX_PLACE_NOWHERE 0x7fff7fffu

typedef struct {
    uint32_t low, high;
} GpuboxWindowTest;

/* For the window whose top left corner is at (x, y). */
GPUBOX_INLINE GpuboxWindowTest gpubox_window_test(const GpuboxRank *rank, uint32_t x, uint32_t y)
{
    const uint32_t corner = x | y << 16;
    const uint32_t span =
        (uint32_t)(gpubox_rank_across(rank) - 1) | (uint32_t)(gpubox_rank_down(rank) - 1) << 16;
    const GpuboxWindowTest test = {GPUBOX_PLACE_GUARDS - corner,
                                   GPUBOX_PLACE_GUARDS + corner + span};
    return test;
}

enum {
    GPUBOX_NETWORK_THREADS = 128,
    GPUBOX_NETWORK_ROWS = 24,

    GPUBOX_BITPLANE_MAX_RADIUS = 15, /* a window's row is one word of bits */
    GPUBOX_BITPLANE_THREADS = 256,
    GPUBOX_BITPLANE_WIDTH = 32,
    GPUBOX_BITPLANE_HEIGHT = 64,

    GPUBOX_QUANTIZE_THREADS = 512,
    GPUBOX_LEVELS = 256,
    GPUBOX_LEVEL_BATCH = 16, /* sorted places that a thread tests at once */
};

/* What a tile's levels stand for. */
typedef struct {
    int32_t is_flat;      /* every key is `base`, and there are no levels */
    uint32_t base, scale; /* without runs, the key is base | level * scale */
    int32_t run;          /* sorted places for each level, or 0 */
    int32_t array;        /* the one of the tile's two that holds the places, and then the levels */
    int32_t padding[3];
} GpuboxQuantizer;

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxRank rank;
    int32_t strips;
    int32_t halo; /* networks: words on each side of a strip */
    /* Large windows: a task is one channel of a tile, and a launch takes some from `first_task`
     * on. In the scratch, each has its quantizer and two arrays of `capacity` pairs of words.
     * Bytes are never sorted, and have only their levels, with room for a warp to overshoot. */
    int32_t tile_width, tile_height, first_task, capacity, block_rows;
    uint8_t *scratch;
    uint32_t row_masks[2 * GPUBOX_BITPLANE_MAX_RADIUS + 1]; /* bit planes: the window's pixels */
    GpuboxOutline outline;
} GpuboxRankArgs;

GPUBOX_INLINE uint64_t gpubox_rank_task_bytes(const GpuboxRankArgs *args)
{
    const uint64_t capacity = args->capacity;
    return sizeof(GpuboxQuantizer) +
           (args->source.type == GPUBOX_U8 ? capacity + 32 : 2 * sizeof(uint64_t) * capacity);
}
