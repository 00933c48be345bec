/* The ops that make a mask of edges. Their items are the mask's words. */
#pragma once

#include "kernels/common/alpha.h"
#include "kernels/common/mask.h"
#include "kernels/common/op.h"
#include "kernels/edges/gradient.h"

/* Eight bytes from a multiple of eight. */
GPUBOX_OP uint64_t gpubox_load_eight(const uint8_t *from)
{
#ifdef __cplusplus
    return *(const uint64_t *)from;
#else
    uint64_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bytes) : bytes;
#endif
}

#define GPUBOX_EACH_BYTE 0x0101010101010101ull

/* The top bits of eight bytes, side by side. */
GPUBOX_OP uint32_t gpubox_top_bits(uint64_t bytes)
{
    return (uint32_t)((bytes & 0x80 * GPUBOX_EACH_BYTE) * 0x0002040810204081ull >> 56);
}

/* ---- Lit pixels: those that are not black ---- */

enum { GPUBOX_LIT_COUNT, GPUBOX_LIT_GRAY, GPUBOX_LIT_COUNTERS };

typedef struct {
    GpuboxOpHead head; /* counts the lit pixels; GRAY is not 0 unless the picture is two-level */
    GpuboxSource source;
    GpuboxMask mask;
    int32_t colours;
    int32_t ink;         /* lit pixels are those with no ink instead */
    int32_t heeds_alpha; /* no transparent pixel is lit */
    int32_t stops_at_gray;
    float range;
} GpuboxLitArgs;

GPUBOX_COUNTING_OP_ITEM(lit_pixels, GpuboxLitArgs)
{
    if (a->stops_at_gray && gpubox_shared_load(a->head.counters + GPUBOX_LIT_GRAY))
        return;
    const GpuboxSource *source = &a->source;
    const int32_t left = (int32_t)(item % a->mask.pitch) * 32;
    const int32_t count = a->mask.width - left < 32 ? a->mask.width - left : 32;
    const uint8_t *row = source->pixels + (int64_t)(item / a->mask.pitch) * source->stride;
    uint32_t lit = 0;
    uint64_t gray = 0;
    if (source->type == GPUBOX_U8 && source->channels == 1 && count == 32) {
        for (int i = 0; i < 32; i += 8) {
            const uint64_t bytes = gpubox_load_eight(row + left + i), low = 0x7f * GPUBOX_EACH_BYTE;
            lit |= gpubox_top_bits(((bytes & low) + low) | bytes) << i;
            gray |= (bytes ^ bytes >> 1) & low;
        }
    } else {
        for (int i = 0; i < count; i++) {
            uint32_t any = 0, hidden = 0;
            for (int c = 0; c < source->channels; c++) {
                const float value = gpubox_sample_load(row, source->type,
                                                       (int64_t)(left + i) * source->channels + c);
                any |= c < a->colours && value > 0.0f;
                hidden |= c >= a->colours && a->heeds_alpha && !gpubox_is_visible(value);
                gray |= value != a->range && (value != 0.0f || c >= a->colours);
            }
            lit |= ((any ^ (uint32_t)a->ink) & ~hidden) << i;
        }
    }
    a->mask.words[item] = lit;
    if (lit)
        gpubox_local_add(local + GPUBOX_LIT_COUNT, (uint32_t)gpubox_count_bits(lit));
    if (gray)
        gpubox_local_add(local + GPUBOX_LIT_GRAY, 1u);
}

/* ---- Outline: the set pixels that touch a clear one; thin lines stay as they are ---- */

typedef struct {
    GpuboxOpHead head;
    GpuboxMask source, target;
    uint32_t flip; /* all ones to take the clear pixels for the set ones */
} GpuboxOutlineArgs;

GPUBOX_OP uint32_t gpubox_outline_gaps(const GpuboxOutlineArgs *a, int32_t column, int32_t y)
{
    const GpuboxMask *mask = &a->source;
    if ((uint32_t)column >= (uint32_t)mask->pitch || (uint32_t)y >= (uint32_t)mask->height)
        return 0;
    return ~(mask->words[y * mask->pitch + column] ^ a->flip) &
           gpubox_mask_between(column, 0, mask->width - 1);
}

/* Each bit joined by its neighbours, of which the outer two come from the words beside. */
GPUBOX_OP uint32_t gpubox_spread(uint32_t left, uint32_t word, uint32_t right)
{
    return left >> 31 | word << 1 | word | word >> 1 | right << 31;
}

GPUBOX_OP_ITEM(outline, GpuboxOutlineArgs)
{
    const int32_t column = (int32_t)(item % a->source.pitch), y = (int32_t)(item / a->source.pitch);
    uint32_t touches = 0;
    for (int32_t row = y - 1; row <= y + 1; row++)
        touches |= gpubox_spread(gpubox_outline_gaps(a, column - 1, row),
                                 gpubox_outline_gaps(a, column, row),
                                 gpubox_outline_gaps(a, column + 1, row));
    a->target.words[item] = (a->source.words[item] ^ a->flip) & touches &
                            gpubox_mask_between(column, 0, a->source.width - 1);
}

/* ---- Hysteresis: strong ridge pixels, and the weak ones that are connected to them ----
 *
 * It is a union-find, so three ops finish it however long a chain of weak pixels is. A node is a
 * run of weak pixels within one word. Node 0 stands for all strong pixels, and a node's parent is
 * always a lower one, so a run is an edge when its root is 0. */

enum { GPUBOX_RUNS_PER_WORD = 16 };

typedef struct {
    GpuboxOpHead head;   /* `strengths` counts the ridge pixels of each strength */
    GpuboxSource ridges; /* one of the executor's own buffers */
    GpuboxMask weak, edges;
    uint32_t *parents;  /* 1 + GPUBOX_RUNS_PER_WORD for each word */
    uint32_t low, high; /* the least strengths that are weak and strong; from 1 */
} GpuboxHysteresisArgs;

/* The strengths of eight pixels from x on, with 0 past the end of the row. */
GPUBOX_OP uint64_t gpubox_ridge_strengths(const GpuboxSource *ridges, int32_t x, int32_t y)
{
    const int32_t count = ridges->x.size - x;
    if (count <= 0)
        return 0;
    const uint8_t *from = ridges->pixels + y * ridges->stride + x * ridges->channels;
    uint64_t bytes = 0;
    if (ridges->channels == 1) {
        bytes = gpubox_load_eight(from);
    } else {
        for (int half = 0; half < 2; half++) {
            uint64_t even = gpubox_load_eight(from + 8 * half) & 0x00ff00ff00ff00ffull;
            even = (even | even >> 8) & 0x0000ffff0000ffffull;
            bytes |= (uint64_t)(uint32_t)(even | even >> 16) << 32 * half;
        }
    }
    return count < 8 ? bytes & ((1ull << 8 * count) - 1) : bytes;
}

GPUBOX_COUNTING_OP_ITEM(strengths, GpuboxHysteresisArgs)
{
    const int32_t left = (int32_t)(item % a->weak.pitch) * 32, y = (int32_t)(item / a->weak.pitch);
    for (int i = 0; i < 32; i += 8) {
        const uint64_t bytes = gpubox_ridge_strengths(&a->ridges, left + i, y);
        for (uint32_t set = gpubox_top_bits(bytes + 0x7f * GPUBOX_EACH_BYTE); set; set &= set - 1)
            gpubox_local_add(local + (bytes >> 8 * gpubox_lowest_bit(set) & 0x7f), 1u);
    }
}

GPUBOX_OP_ITEM(classify, GpuboxHysteresisArgs)
{
    const int32_t left = (int32_t)(item % a->weak.pitch) * 32, y = (int32_t)(item / a->weak.pitch);
    uint32_t weak = 0, strong = 0;
    for (int i = 0; i < 32; i += 8) {
        const uint64_t bytes = gpubox_ridge_strengths(&a->ridges, left + i, y);
        weak |= gpubox_top_bits(bytes + (0x80 - a->low) * GPUBOX_EACH_BYTE) << i;
        strong |= gpubox_top_bits(bytes + (0x80 - a->high) * GPUBOX_EACH_BYTE) << i;
    }
    a->weak.words[item] = weak & ~strong;
    a->edges.words[item] = strong;
}

GPUBOX_OP uint32_t gpubox_lowest_run(uint32_t bits)
{
    return bits & ~(bits + (bits & (0u - bits)));
}

/* The node of the run of `word` that holds the lowest of `bits`. All words' first runs lie
 * together, then their second ones, so most of the table is never touched. */
GPUBOX_OP uint32_t gpubox_node(const GpuboxHysteresisArgs *a, uint32_t item, uint32_t word,
                               uint32_t bits)
{
    const uint32_t starts = word & ~(word << 1) & (bits ^ (bits - 1));
    return 1 + item + (uint32_t)(gpubox_count_bits(starts) - 1) * (uint32_t)a->head.items;
}

/* Halves the path as it goes. A racing store is harmless, since it is of an ancestor too. */
GPUBOX_OP uint32_t gpubox_find_root(uint32_t *parents, uint32_t node)
{
    while (node != 0) {
        const uint32_t parent = gpubox_shared_load(parents + node);
        if (parent == node || parent == 0)
            return parent;
        const uint32_t above = gpubox_shared_load(parents + parent);
        if (above == parent)
            return parent;
        gpubox_shared_store(parents + node, above);
        node = above;
    }
    return 0;
}

GPUBOX_OP void gpubox_unite(uint32_t *parents, uint32_t first, uint32_t second)
{
    while ((first = gpubox_find_root(parents, first)) !=
           (second = gpubox_find_root(parents, second))) {
        const uint32_t upper = first > second ? first : second, lower = first ^ second ^ upper;
        if (gpubox_shared_swap(parents + upper, upper, lower) == upper)
            return;
    }
}

GPUBOX_OP_ITEM(seed, GpuboxHysteresisArgs)
{
    const uint32_t word = a->weak.words[item];
    if (!word)
        return;
    const int32_t column = (int32_t)(item % a->weak.pitch), y = (int32_t)(item / a->weak.pitch);
    uint32_t near = 0;
    for (int32_t row = y - 1; row <= y + 1; row++)
        near |= gpubox_spread(gpubox_mask_word(&a->edges, column - 1, row),
                              gpubox_mask_word(&a->edges, column, row),
                              gpubox_mask_word(&a->edges, column + 1, row));
    for (uint32_t rest = word, run; rest; rest ^= run) {
        run = gpubox_lowest_run(rest);
        const uint32_t node = gpubox_node(a, item, word, run);
        a->parents[node] = run & near ? 0 : node;
    }
}

/* Joins each run to those that touch it on its left and above. */
GPUBOX_OP_ITEM(link, GpuboxHysteresisArgs)
{
    const uint32_t word = a->weak.words[item], last = 1u << 31;
    if (!word)
        return;
    const int32_t column = (int32_t)(item % a->weak.pitch), y = (int32_t)(item / a->weak.pitch);
    const uint32_t above = item - a->weak.pitch;
    const uint32_t up = gpubox_mask_word(&a->weak, column, y - 1);
    for (uint32_t rest = word, run; rest; rest ^= run) {
        run = gpubox_lowest_run(rest);
        const uint32_t node = gpubox_node(a, item, word, run);
        for (uint32_t touching = up & gpubox_spread(0, run, 0); touching;
             touching ^= gpubox_lowest_run(touching))
            gpubox_unite(a->parents, node, gpubox_node(a, above, up, touching));
        for (int32_t rise = 0; run & 1 && rise < 2; rise++) {
            const uint32_t left = gpubox_mask_word(&a->weak, column - 1, y - rise);
            if (left & last)
                gpubox_unite(a->parents, node,
                             gpubox_node(a, (rise ? above : item) - 1, left, last));
        }
        if (run & last && gpubox_mask_word(&a->weak, column + 1, y - 1) & 1)
            gpubox_unite(a->parents, node, gpubox_node(a, above + 1, 1, 1));
    }
}

GPUBOX_OP_ITEM(resolve, GpuboxHysteresisArgs)
{
    const uint32_t word = a->weak.words[item];
    uint32_t kept = 0;
    for (uint32_t rest = word, run; rest; rest ^= run) {
        run = gpubox_lowest_run(rest);
        if (gpubox_find_root(a->parents, gpubox_node(a, item, word, run)) == 0)
            kept |= run;
    }
    if (kept)
        a->edges.words[item] |= kept;
}
