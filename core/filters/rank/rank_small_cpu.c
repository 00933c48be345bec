/* A strip of windows goes down a batch of rows, and runs the list of exchanges at each. */
#include "filters/rank/rank_small_cpu.h"

#include "filters/rank/squares_cpu.h"

enum {
    /* Across a strip. More would spread the cost of reading the list, but leave the L1 cache. */
    SLOT_BYTES = 128,
    VECTORS = SLOT_BYTES / VEC_BYTES,
    MAX_STEPS = GPUBOX_SELECTION_MAX_STEPS / (VEC_BYTES < 32 ? 3 : 1),
};

typedef struct {
    Words keys[VECTORS];
} Slot;

typedef struct {
    GpuboxSelection selection;
    int across, halo; /* the window's width, and its rows but one */
    Slot *slots;
} Block;

static gboolean build_if_short(GpuboxSelection *selection, const GpuboxRank *rank)
{
    return gpubox_selection_build(selection, rank) && selection->steps <= MAX_STEPS;
}

gboolean rank_small_shape(const GpuboxWork *work, GpuboxBlockShape *shape)
{
    *shape = keys_shape(work);
    if (squares_get_filter(work))
        return TRUE;
    GpuboxSelection selection;
    if (!build_if_short(&selection, work->settings))
        return FALSE;
    const size_t rows = KEYS_BATCH + 2 * GPUBOX_SETTINGS(GpuboxRank, work)->radius_y;
    shape->scratch += (rows * selection.frame + selection.slots) * sizeof(Slot);
    return TRUE;
}

GPUBOX_INLINE void run_exchanges(const GpuboxExchange *exchanges, int count, Slot *slots, int type)
{
    for (const GpuboxExchange *next = exchanges; next < exchanges + count; next++) {
        const GpuboxExchange exchange = *next;
        Words a[VECTORS], b[VECTORS];
        for (int v = 0; v < VECTORS; v++) {
            a[v] = slots[exchange.from[0]].keys[v];
            b[v] = slots[exchange.from[1]].keys[v];
        }
        for (int v = 0; exchange.low != GPUBOX_SLOT_NONE && v < VECTORS; v++)
            slots[exchange.low].keys[v] = keys_min(a[v], b[v], type);
        for (int v = 0; exchange.high != GPUBOX_SLOT_NONE && v < VECTORS; v++)
            slots[exchange.high].keys[v] = keys_max(a[v], b[v], type);
    }
}

GPUBOX_INLINE void interpret(KeysBatch batch, const void *data, int type)
{
    const Block *block = data;
    const GpuboxSelection *selection = &block->selection;
    for (uint8_t *strip = batch.rows; strip < batch.rows + batch.bytes; strip += SLOT_BYTES) {
        Slot *slots = block->slots;
        for (int32_t y = -block->halo; y < batch.height; y++) {
            slots += selection->frame;
            const uint8_t *row = strip + (y + block->halo) * KEYS_PITCH;
            for (int x = 0; x < block->across; x++) {
                for (int v = 0; v < VECTORS; v++)
                    slots[x].keys[v] = words_load(row + x * batch.pixel + v * VEC_BYTES);
            }
            run_exchanges(selection->exchanges, y < 0 ? selection->row_count : selection->count,
                          slots, type);
            for (int v = 0; y >= 0 && v < VECTORS; v++)
                words_store(strip + y * KEYS_PITCH + v * VEC_BYTES,
                            keys_to_samples(slots[selection->answer].keys[v], type));
        }
    }
}

KEYS_DEFINE_FILTERS(interpret);

gboolean rank_small_run(const GpuboxWork *work, void *scratch)
{
    const KeysFilter compiled = squares_get_filter(work);
    if (compiled) {
        keys_run(work, scratch, compiled, NULL);
        return TRUE;
    }
    const GpuboxRank *rank = work->settings;
    Block block = {.across = 2 * rank->radius_x + 1, .halo = 2 * rank->radius_y};
    if (!build_if_short(&block.selection, rank))
        return FALSE;
    block.slots = (Slot *)((uint8_t *)scratch + keys_shape(work).scratch);
    keys_run(work, scratch, interpret_filters[work->target.type], &block);
    return TRUE;
}
