/* Any rank in any window. A tile's samples become 8-bit levels, in which histograms find each
 * window's answer. If the tile has few enough values, as any from an 8-bit file does, each has a
 * level of its own. Otherwise the tile is sorted, a level is a run of the sorted order, and the
 * answer is picked from those of that run that lie in the window. */
#include "filters/rank/histogram_cpu.h"
#include "filters/rank/rank.h"
#include "filters/rank/rank_small_cpu.h"

enum {
    STRIDE = 64, /* sorted places tested at once: one word of hits */
    DIGITS = 256,
    SLOT_BITS = 12, /* few of a palette's values then share a slot */
    /* A larger tile shares its halo among more pixels, but has more places in each level. */
    MIN_SIDE = 96,
    SIDE_PER_RADIUS = 4,
    MAX_SIDE = 512,
};

typedef struct {
    Histogram histogram;
    const GpuboxOutline *outline;
    int32_t width, height, pitch, count; /* the last two with the halo */
    uint8_t *pixels;                     /* all channels, as the source has them */
    uint8_t *results; /* gathered here, since neighbouring threads share the target's cache lines */
    uint8_t *levels;
    uint32_t *keys, *list, *other_list;
} Tile;

static int32_t side_for(int32_t radius)
{
    return CLAMP(SIDE_PER_RADIUS * radius, MIN_SIDE, MAX_SIDE);
}

static int32_t pitch_for(const GpuboxWork *work)
{
    const int32_t radius = GPUBOX_SETTINGS(GpuboxRank, work)->radius_x;
    return MIN(side_for(radius), work->target.width) + 2 * radius;
}

/* A search may look a stride past the end of the list. */
static size_t capacity_for(const GpuboxWork *work)
{
    const int32_t radius = GPUBOX_SETTINGS(GpuboxRank, work)->radius_y;
    return row_pitch((int64_t)pitch_for(work) *
                         (MIN(side_for(radius), work->target.height) + 2 * radius) +
                     STRIDE);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    GpuboxBlockShape small;
    if (rank_small_shape(work, &small))
        return small;
    const GpuboxRank *rank = work->settings;
    const size_t pixel = (size_t)work->target.channels << work->target.type;
    return (GpuboxBlockShape){side_for(rank->radius_x), side_for(rank->radius_y),
                              histogram_bytes(pitch_for(work)) +
                                  capacity_for(work) * (3 * sizeof(uint32_t) + 1 + 2 * pixel)};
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

/* For keys whose order the byte at `shift` decides. */
static void take_bytes(const Tile *tile, int type, int shift, uint32_t *restrict palette)
{
    const uint32_t *restrict keys = tile->keys;
    uint8_t *restrict levels = tile->levels;
    const int32_t count = tile->count;
    for (int32_t i = 0; i < count; i++)
        levels[i] = (uint8_t)(keys[i] >> shift);
    for (int32_t i = 0; type != GPUBOX_U8 && i < count; i++)
        palette[levels[i]] = keys[i];
}

/* Gives each value a level, unless there are too many. */
static gboolean collect_palette(const Tile *tile, uint32_t *palette)
{
    const uint32_t *restrict keys = tile->keys;
    uint8_t *restrict levels = tile->levels;
    const int32_t count = tile->count;
    uint32_t seen[HISTOGRAM_LEVELS];
    int16_t slots[1 << SLOT_BITS]; /* indices into that, or -1 */
    memset(slots, -1, sizeof slots);
    int size = 0;
    for (int32_t i = 0; i < count; i++) {
        uint32_t slot = keys[i] * 0x9e3779b1u >> (32 - SLOT_BITS);
        while (G_UNLIKELY(slots[slot] < 0 || seen[slots[slot]] != keys[i])) {
            if (slots[slot] >= 0) {
                slot = (slot + 1) % G_N_ELEMENTS(slots);
            } else if (size < HISTOGRAM_LEVELS) {
                seen[size] = keys[i];
                slots[slot] = (int16_t)size++;
            } else {
                return FALSE;
            }
        }
        levels[i] = (uint8_t)slots[slot];
    }

    uint8_t sorted[HISTOGRAM_LEVELS] = {0};
    for (int i = 0; i < size; i++) {
        int level = 0;
        for (int j = 0; j < size; j++)
            level += seen[j] < seen[i];
        sorted[i] = (uint8_t)level;
        palette[level] = seen[i];
    }
    for (int32_t i = 0; i < count; i++)
        levels[i] = sorted[levels[i]];
    return TRUE;
}

GPUBOX_INLINE int32_t index_of(int32_t pitch, uint32_t place)
{
    return (int32_t)(place >> 16) * pitch + (int32_t)(place & 0xffff);
}

/* Returns how many places each level has. */
static int32_t sort_tile(Tile *tile, uint32_t deciding)
{
    const int32_t count = tile->count, pitch = tile->pitch;
    const uint32_t *keys = tile->keys;
    uint32_t *from = tile->list, *to = tile->other_list;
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
    for (int i = 0; i < STRIDE; i++)
        from[count + i] = GPUBOX_PLACE_NOWHERE;
    tile->list = from;
    tile->other_list = to;

    const int32_t run_length =
        (int32_t)gpubox_round_up(gpubox_ceil_div(count, HISTOGRAM_LEVELS), STRIDE);
    uint8_t *restrict levels = tile->levels;
    for (int32_t i = 0, level = 0; i < count; level++) {
        for (const int32_t end = MIN(i + run_length, count); i < end; i++)
            levels[index_of(pitch, from[i])] = (uint8_t)level;
    }
    return run_length;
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

/* Of the places that lie in the window, number `skip`. */
GPUBOX_INLINE uint32_t pick_place(const uint32_t *places, GpuboxWindowTest window, int32_t skip)
{
    for (;; places += STRIDE) {
        const uint64_t hits = find_hits(places, window);
        const int32_t count = __builtin_popcountll(hits);
        if (skip < count)
            return places[nth_set_bit(hits, skip)];
        skip -= count;
    }
}

/* The same for the round window whose rectangle starts at (x, y). */
static uint32_t pick_round_place(const uint32_t *places, const Tile *tile, int32_t x, int32_t y,
                                 int32_t skip)
{
    const GpuboxRank *rank = &tile->histogram.rank;
    for (;; places += STRIDE) {
        for (uint64_t hits = find_hits(places, gpubox_window_test(rank, x, y)); hits;
             hits &= hits - 1) {
            const uint32_t place = places[__builtin_ctzll(hits)];
            if (gpubox_outline_holds(tile->outline, rank, (int32_t)(place & 0xffff) - x,
                                     (int32_t)(place >> 16) - y) &&
                skip-- == 0)
                return place;
        }
    }
}

GPUBOX_INLINE void filter_channel(Tile *shared, int type, int channels, int channel)
{
    /* With a constant stride, the loop runs on vectors. */
    const uint32_t deciding = channels == 4   ? extract_keys(shared, type, 4, channel)
                              : channels == 3 ? extract_keys(shared, type, 3, channel)
                                              : extract_keys(shared, type, channels, channel);
    uint32_t palette[HISTOGRAM_LEVELS];
    int32_t run_length = 0;
    if (deciding == 0) {
        const uint32_t key = shared->keys[0];
        uint8_t *out = shared->results;
        for (int64_t i = 0, count = (int64_t)shared->width * shared->height; i < count; i++)
            gpubox_key_store(out, type, i * channels + channel, key);
        return;
    }
    if (deciding <= 0xff || (deciding & ~0xff00u) == 0)
        take_bytes(shared, type, deciding <= 0xff ? 0 : 8, palette);
    else if (!collect_palette(shared, palette))
        run_length = sort_tile(shared, deciding);
    shared->histogram.is_exact = run_length == 0;

    /* A copy, since a store of bytes could change anything that is behind a pointer. */
    const Tile tile = *shared;
    const GpuboxRank rank = tile.histogram.rank;
    for (int32_t y = 0; y < tile.height; y++) {
        uint8_t levels[MAX_SIDE];
        int32_t skips[MAX_SIDE];
        if (rank.is_round)
            histogram_find_round_row(&shared->histogram, tile.outline, y, levels, skips);
        else
            histogram_find_row(&shared->histogram, y, levels, skips);
        uint8_t *out = tile.results + (((int64_t)y * tile.width * channels + channel) << type);
        for (int32_t x = 0; !run_length && x < tile.width; x++)
            gpubox_key_store(out, type, (int64_t)x * channels,
                             type == GPUBOX_U8 ? levels[x] : palette[levels[x]]);
        for (int32_t x = 0; run_length && x < tile.width; x++) {
            const uint32_t *places = tile.list + (int64_t)levels[x] * run_length;
            const uint32_t place =
                rank.is_round ? pick_round_place(places, shared, x, y, skips[x])
                              : pick_place(places, gpubox_window_test(&rank, x, y), skips[x]);
            gpubox_key_store(out, type, (int64_t)x * channels,
                             tile.keys[index_of(tile.pitch, place)]);
        }
    }
}

static void filter_tile(Tile *tile, const GpuboxTarget *target, int32_t top)
{
    for (int c = 0; c < target->channels; c++) {
        if (target->type == GPUBOX_U8)
            filter_channel(tile, GPUBOX_U8, target->channels, c);
        else if (target->type == GPUBOX_U16)
            filter_channel(tile, GPUBOX_U16, target->channels, c);
        else
            filter_channel(tile, GPUBOX_F32, target->channels, c);
    }
    const int64_t stride = (int64_t)tile->width * target->channels << target->type;
    for (int32_t y = 0; y < tile->height; y++)
        memcpy(target_row(target, top + y), tile->results + y * stride, stride);
}

static void run(const GpuboxWork *work, void *scratch)
{
    if (rank_small_run(work, scratch))
        return;
    const GpuboxTarget *target = &work->target;
    const GpuboxRank *rank = work->settings;
    const size_t capacity = capacity_for(work);
    GpuboxOutline outline;
    gpubox_outline_trace(rank, &outline);
    Tile tile = {.outline = &outline, .width = target->width, .pitch = pitch_for(work)};
    void *columns = scratch_take(&scratch, histogram_bytes(tile.pitch) / 4);
    tile.keys = scratch_take(&scratch, capacity);
    tile.list = scratch_take(&scratch, capacity);
    tile.other_list = scratch_take(&scratch, capacity);
    tile.levels = scratch_take(&scratch, capacity / 4);
    tile.pixels = scratch;
    tile.results = tile.pixels + (capacity * target->channels << target->type);
    tile.histogram = (Histogram){*rank, tile.levels, tile.pitch, columns, FALSE};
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
        filter_tile(&tile, target, top);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(rank) = {shape, run};
