/* Any rank in any window, by walking a tile's sorted order as kernels/walk.cu describes. One window
 * snakes through the whole tile here, so it is counted from nothing only once. */
#include "cpu/rows.h"

enum {
    STRIDE = 64, /* sorted places tested at once: one word of hits */
    DIGITS = 256,
    /* A larger tile shares its halo's sort among more pixels, but has longer walks. */
    MIN_SIDE = 32,
    SIDE_PER_RADIUS = 3,
    MAX_SIDE = 512,
};

typedef struct {
    const GpuboxRank *rank;
    int32_t width, height, pitch, count; /* the last two with the halo */
    uint8_t *pixels;                     /* all channels, as the source has them */
    uint8_t *results; /* gathered here, since neighbouring threads share the target's cache lines */
    uint32_t *keys, *list, *positions; /* `positions` doubles as the sort's other list */
} Tile;

static int32_t side_for(int32_t radius)
{
    return CLAMP(SIDE_PER_RADIUS * radius, MIN_SIDE, MAX_SIDE);
}

static size_t capacity_for(const GpuboxWork *work)
{
    const GpuboxRank *rank = &work->pass->rank;
    return row_pitch(
        (int64_t)(MIN(side_for(rank->radius_x), work->target.width) + 2 * rank->radius_x) *
            (MIN(side_for(rank->radius_y), work->target.height) + 2 * rank->radius_y) +
        2 * STRIDE);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxRank *rank = &work->pass->rank;
    return (GpuboxBlockShape){
        side_for(rank->radius_x), side_for(rank->radius_y),
        capacity_for(work) *
            (3 * sizeof(uint32_t) + 2 * ((size_t)work->target.channels << work->target.type))};
}

/* Returns the bits that decide the order. */
GPUBOX_INLINE uint32_t extract_keys(const Tile *tile, int type, int channels, int channel)
{
    const uint8_t *restrict pixels = tile->pixels;
    uint32_t *restrict keys = tile->keys;
    const uint32_t first = gpubox_key_load(pixels, type, channel);
    uint32_t varying = 0, unlike = 0;
    for (int64_t i = 0, count = tile->count; i < count; i++) {
        const uint32_t key = keys[i] = gpubox_key_load(pixels, type, i * channels + channel);
        varying |= key ^ first;
        unlike |= key ^ key >> 8;
    }
    return gpubox_key_deciding(type, varying, unlike);
}

GPUBOX_INLINE int32_t index_of(int32_t pitch, uint32_t place)
{
    return (int32_t)(place >> 16) * pitch + (int32_t)(place & 0xffff);
}

static void sort_tile(Tile *tile, uint32_t deciding)
{
    const int32_t count = tile->count, pitch = tile->pitch;
    const uint32_t *keys = tile->keys;
    uint32_t *from = tile->list, *to = tile->positions;
    for (int32_t y = 0; y < count / pitch; y++) {
        for (int32_t x = 0; x < pitch; x++)
            from[y * pitch + x] = x | y << 16;
    }
    for (int shift = 0; shift < 32; shift += 8) {
        if ((deciding >> shift & 0xff) == 0)
            continue;
        int32_t starts[DIGITS + 1] = {0};
        for (int32_t i = 0; i < count; i++)
            starts[(keys[i] >> shift & 0xff) + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (int32_t i = 0; i < count; i++)
            to[starts[keys[index_of(pitch, from[i])] >> shift & 0xff]++] = from[i];
        uint32_t *spent = from;
        from = to;
        to = spent;
    }
    for (int32_t i = 0; i < count; i++)
        to[index_of(pitch, from[i])] = i;
    for (int i = 0; i < STRIDE; i++)
        from[-1 - i] = from[count + i] = GPUBOX_PLACE_NOWHERE;
    tile->list = from;
    tile->positions = to;
}

/* How many of `count` positions in a row come before the pivot. */
GPUBOX_INLINE int32_t count_row(const uint32_t *positions, int32_t count, int32_t pivot)
{
    int32_t before = 0;
    for (; count > LANES; count -= LANES, positions += LANES)
        before += __builtin_popcount(sign_bits(words_load(positions) - (uint32_t)pivot));
    return before + __builtin_popcount(sign_bits(words_load(positions) - (uint32_t)pivot) &
                                       ((1u << count) - 1));
}

static int32_t count_column(const Tile *tile, int32_t x, int32_t y, int32_t pivot)
{
    int32_t before = 0;
    for (int32_t i = 0; i <= 2 * tile->rank->radius_y; i++)
        before += (int32_t)tile->positions[(y + i) * tile->pitch + x] < pivot;
    return before;
}

GPUBOX_INLINE uint64_t find_hits(const uint32_t *places, GpuboxWindowTest window)
{
    uint64_t hits = 0;
    for (int i = 0; i < STRIDE; i += LANES) {
        const Words v = words_load(places + i), guards = (v + window.low) & (window.high - v);
        hits |= (uint64_t)sign_bits(guards & guards << 16) << i;
    }
    return hits;
}

/* The position of the window's sample number `skip`, counted from the pivot. Which way to go is a
 * toss-up, so it takes arithmetic and no branch; and one stride is mostly enough. */
GPUBOX_INLINE int32_t walk(const uint32_t *list, GpuboxWindowTest window, int32_t pivot,
                           int32_t skip)
{
    const int32_t back = skip >> 31;
    for (pivot -= back & STRIDE;; pivot += STRIDE - (back & 2 * STRIDE)) {
        const uint64_t hits = find_hits(list + pivot, window);
        const int32_t count = __builtin_popcountll(hits);
        skip += back & count;
        if ((uint32_t)skip < (uint32_t)count)
            return pivot + nth_set_bit(hits, skip);
        skip -= ~back & count;
    }
}

GPUBOX_INLINE void walk_tile(const Tile *shared, uint8_t *out, int64_t stride, int type,
                             int channels)
{
    /* Copies, since a store of bytes could change anything that is behind a pointer. */
    const Tile tile = *shared;
    const GpuboxRank rank = *tile.rank;
    const int32_t across = 2 * rank.radius_x + 1, down = 2 * rank.radius_y + 1;
    int32_t pivot = 0, skip = rank.rank, y = 0;
    for (int32_t x = 0, step = 1; x < tile.width; x++, step = -step) {
        if (x > 0)
            skip = count_column(shared, x - 1, y, pivot) -
                   count_column(shared, x + across - 1, y, pivot);
        for (int32_t left = tile.height - 1;; left--, y += step) {
            pivot = walk(tile.list, gpubox_window_test(&rank, x, y), pivot, skip);
            gpubox_key_store(out + y * stride, type, (int64_t)x * channels,
                             tile.keys[index_of(tile.pitch, tile.list[pivot])]);
            if (left == 0)
                break;
            const uint32_t *upper = tile.positions + (int64_t)MIN(y, y + step) * tile.pitch + x;
            skip = step * (count_row(upper, across, pivot) -
                           count_row(upper + (int64_t)down * tile.pitch, across, pivot));
        }
    }
}

GPUBOX_INLINE void filter_tile(Tile *tile, const GpuboxTarget *target, int32_t top, int type)
{
    const int64_t stride = (int64_t)tile->width * target->channels << type;
    for (int c = 0; c < target->channels; c++) {
        sort_tile(tile, extract_keys(tile, type, target->channels, c));
        walk_tile(tile, tile->results + (c << type), stride, type, target->channels);
    }
    for (int32_t y = 0; y < tile->height; y++)
        memcpy(target_row(target, top + y), tile->results + y * stride, stride);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxRank *rank = &work->pass->rank;
    const size_t capacity = capacity_for(work);
    Tile tile = {.rank = rank, .width = target->width, .pitch = target->width + 2 * rank->radius_x};
    tile.keys = scratch_take(&scratch, capacity);
    /* A walk may look a stride past either end of the list. */
    tile.list = (uint32_t *)scratch_take(&scratch, capacity) + STRIDE;
    tile.positions = (uint32_t *)scratch_take(&scratch, capacity) + STRIDE;
    tile.pixels = scratch;
    tile.results = tile.pixels + (capacity * target->channels << target->type);
    const size_t row_bytes = (size_t)tile.pitch * target->channels << target->type;

    const int64_t side =
        gpubox_ceil_div(target->height, gpubox_ceil_div(target->height, side_for(rank->radius_y)));
    for (int32_t top = 0; top < target->height; top += tile.height) {
        tile.height = (int32_t)MIN(side, target->height - top);
        tile.count = tile.pitch * (tile.height + 2 * rank->radius_y);
        for (int32_t y = 0; y < tile.height + 2 * rank->radius_y; y++) {
            uint8_t *row = tile.pixels + y * row_bytes;
            memmove(row,
                    row_fetch(&work->source, target->x - rank->radius_x,
                              target->y + top + y - rank->radius_y, tile.pitch, row),
                    row_bytes);
        }
        if (target->type == GPUBOX_U8)
            filter_tile(&tile, target, top, GPUBOX_U8);
        else if (target->type == GPUBOX_U16)
            filter_tile(&tile, target, top, GPUBOX_U16);
        else
            filter_tile(&tile, target, top, GPUBOX_F32);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(rank) = {shape, run};
