/* The ops that fill an accumulator with the votes for lines, and look into one. */
#pragma once

#include "kernels/common/mask.h"
#include "kernels/common/op.h"

typedef struct {
    uint32_t *cells;
    int32_t width, height;
} GpuboxCounts;

/* ---- Compact: a list of a mask's pixels, each as x | y << shift ---- */

/* An item is this many words, which share one atomic addition. */
enum { GPUBOX_COMPACT_WORDS = 8 };

typedef struct {
    GpuboxOpHead head; /* counts the pixels, those that do not fit included */
    GpuboxMask mask;
    uint32_t begin, end; /* the words to look at */
    int32_t left, right; /* and the pixels of each row */
    uint32_t *points;
    uint32_t capacity, shift;
} GpuboxCompactArgs;

GPUBOX_OP_ITEM(compact, GpuboxCompactArgs)
{
    const uint32_t first = a->begin + item * GPUBOX_COMPACT_WORDS;
    uint32_t words[GPUBOX_COMPACT_WORDS], corners[GPUBOX_COMPACT_WORDS], count = 0;
    int32_t column = (int32_t)(first % a->mask.pitch), y = (int32_t)(first / a->mask.pitch);
    for (uint32_t i = 0; i < GPUBOX_COMPACT_WORDS; i++) {
        words[i] = first + i < a->end ? a->mask.words[first + i] : 0;
        words[i] &= gpubox_mask_between(column, a->left, a->right);
        corners[i] = (uint32_t)column * 32 | (uint32_t)y << a->shift;
        count += gpubox_count_bits(words[i]);
        if (++column == a->mask.pitch)
            column = 0, y++;
    }
    if (count == 0)
        return;
    uint32_t at = gpubox_shared_add(a->head.counters, count);
    if (at + count > a->capacity)
        return;
    for (int i = 0; i < GPUBOX_COMPACT_WORDS; i++) {
        for (uint32_t bits = words[i]; bits; bits &= bits - 1)
            a->points[at++] = corners[i] + gpubox_lowest_bit(bits);
    }
}

/* ---- Vote: each point adds 1 to one cell in each row of the accumulator; an item is a row ----
 *
 * The cell is origin + x * cosine + y * sine in float, rounded to even, as in OpenCV. */

typedef struct {
    float cosine, sine;   /* over the step of rho */
    int32_t first, count; /* the cells that can get a vote, counted from the origin */
} GpuboxAngle;

enum {
    GPUBOX_VOTE_THREADS = 512,
    GPUBOX_VOTE_CELLS = 12288, /* 48 KB, which every GPU gives a block */
    /* Rows that the CPU gives each point to in turn. Neighbouring points often vote for the same
     * cell, and the other rows' votes then hide the wait for it. */
    GPUBOX_VOTE_ROWS = 6,
    /* Coordinates and cells stay below this, so that adding a constant converts and rounds. */
    GPUBOX_VOTE_LIMIT = 4 * GPUBOX_MASK_MAX_SIDE,
};

typedef struct {
    GpuboxOpHead head;
    GpuboxCounts votes;
    int32_t origin;
    const GpuboxAngle *angles;
    int32_t widest; /* the largest count of any angle */
    const uint32_t *points;
    uint32_t point_count, shift;
    /* Moves each point to a place of its own within its pixel. Otherwise the rows and diagonals of
     * the pixel grid show in the votes like lines. */
    int32_t jitter;
    uint32_t parts, slices; /* the GPU's launch shape */
} GpuboxVoteArgs;

/* Counted from the origin. */
GPUBOX_INLINE int32_t gpubox_vote_cell(uint32_t point, uint32_t shift, int jitter, float cosine,
                                       float sine)
{
    const uint32_t whole = 0x4b000000u, rounding = 0x4b400000u; /* 2^23, and 1.5 times that */
    float x = gpubox_from_bits((point & ((1u << shift) - 1)) | whole) - gpubox_from_bits(whole);
    float y = gpubox_from_bits(point >> shift | whole) - gpubox_from_bits(whole);
    if (jitter) {
        uint32_t hash = point * 0x9e3779b1u;
        hash = (hash ^ hash >> 15) * 0x85ebca6bu;
        x += gpubox_from_bits(hash >> 9 | 0x3f800000u) - 1.5f;
        y += gpubox_from_bits((hash << 7 & 0x7fffffu) | 0x3f800000u) - 1.5f;
    }
    return (int32_t)(gpubox_to_bits(x * cosine + y * sine + gpubox_from_bits(rounding)) - rounding);
}

/* ---- Peaks: a list of the cells that stand above their neighbours; an item is a cell ----
 *
 * A peak is above the cells before it in its row and its column, and not below those after it. */

/* The score above the cell's index inverted: the larger key is the stronger peak, or the first. */
typedef uint64_t GpuboxPeak;

GPUBOX_INLINE GpuboxPeak gpubox_peak(uint32_t score, uint32_t cell)
{
    return (uint64_t)score << 32 | (uint32_t)~cell;
}

GPUBOX_INLINE uint32_t gpubox_peak_score(GpuboxPeak peak)
{
    return (uint32_t)(peak >> 32);
}

GPUBOX_INLINE uint32_t gpubox_peak_cell(GpuboxPeak peak)
{
    return ~(uint32_t)peak;
}

enum { GPUBOX_FLANK_CELLS = 4 };

typedef struct {
    GpuboxOpHead head; /* counts the peaks, at least until they no longer fit */
    GpuboxCounts votes;
    /* With 0, the score is the votes. Otherwise it is what the cell and its better neighbour have
     * over the cells from this far along the row, so that a line counts and a texture does not. */
    int32_t flank;
    GpuboxPeak least; /* with a score of 1 or more */
    GpuboxPeak *peaks;
    uint32_t capacity;
} GpuboxPeaksArgs;

GPUBOX_OP uint32_t gpubox_votes_at(const GpuboxCounts *votes, int32_t x, int32_t y)
{
    if ((uint32_t)x >= (uint32_t)votes->width || (uint32_t)y >= (uint32_t)votes->height)
        return 0;
    return votes->cells[y * votes->width + x];
}

GPUBOX_OP_ITEM(peaks, GpuboxPeaksArgs)
{
    const GpuboxCounts *votes = &a->votes;
    uint32_t score = votes->cells[item];
    if ((a->flank ? 2 * score : score) < gpubox_peak_score(a->least))
        return;
    const int32_t x = (int32_t)(item % votes->width), y = (int32_t)(item / votes->width);
    const uint32_t before = gpubox_votes_at(votes, x - 1, y),
                   after = gpubox_votes_at(votes, x + 1, y);
    if (score <= before || score < after || score <= gpubox_votes_at(votes, x, y - 1) ||
        score < gpubox_votes_at(votes, x, y + 1))
        return;
    if (a->flank) {
        uint32_t beside = 0;
        for (int32_t i = a->flank; i < a->flank + GPUBOX_FLANK_CELLS; i++)
            beside += gpubox_votes_at(votes, x - i, y) + gpubox_votes_at(votes, x + i, y);
        score += before > after ? before : after;
        score = score > beside / GPUBOX_FLANK_CELLS ? score - beside / GPUBOX_FLANK_CELLS : 0;
    }
    const GpuboxPeak peak = gpubox_peak(score, item);
    if (peak < a->least || gpubox_shared_load(a->head.counters) > a->capacity)
        return;
    const uint32_t at = gpubox_shared_add(a->head.counters, 1u);
    if (at < a->capacity)
        a->peaks[at] = peak;
}

/* ---- Show: raises each cell of a picture of votes to an accumulator's; an item is a cell ---- */

typedef struct {
    GpuboxOpHead head;
    GpuboxCounts votes, picture; /* the picture's largest cell follows its last */
    int32_t shift;               /* the picture is 2^shift times as fine */
} GpuboxShowArgs;

GPUBOX_OP_ITEM(show, GpuboxShowArgs)
{
    const uint32_t value =
        gpubox_votes_at(&a->votes, (int32_t)(item % a->picture.width) >> a->shift,
                        (int32_t)(item / a->picture.width) >> a->shift);
    if (value <= a->picture.cells[item])
        return;
    a->picture.cells[item] = value;
    uint32_t *largest = a->picture.cells + a->head.items;
    for (uint32_t seen = gpubox_shared_load(largest); seen < value;)
        seen = gpubox_shared_swap(largest, seen, value);
}
