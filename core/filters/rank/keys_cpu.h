/* What selection networks share: a block goes through the scratch in batches of rows of keys. */
#pragma once

#include "cpu/rows.h"
#include "filters/rank/selection.h"

enum {
    KEYS_BLOCK_BYTES = 4096,
    /* Rows that a column of windows runs for. Its state is rebuilt for each batch. */
    KEYS_BATCH = 32,
    /* With the halo, and room to run on. It is an odd number of cache lines. */
    KEYS_PITCH = KEYS_BLOCK_BYTES + 13 * 64,
};

G_STATIC_ASSERT(KEYS_PITCH >=
                KEYS_BLOCK_BYTES + GPUBOX_SELECTION_MAX_SIDE * GPUBOX_PASS_CHANNELS * 4);

typedef struct {
    uint8_t *rows;
    int32_t height; /* without the halo, like `bytes` */
    size_t bytes, pixel;
    /* For prefetching: the rows that the next batch reads, and those that this one writes. */
    const uint8_t *const *sources, *const *targets;
} KeysBatch;

/* A column of windows asks for a run of these rows, a vector at each step. */
typedef struct {
    const uint8_t *source, *target;
} KeysAhead;

GPUBOX_INLINE KeysAhead keys_ahead(const KeysBatch *batch, const uint8_t *column)
{
    const uint32_t done = (uint32_t)(column - batch->rows) * KEYS_BATCH;
    const uint32_t row = done / (uint32_t)batch->bytes, offset = done % (uint32_t)batch->bytes;
    return (KeysAhead){batch->sources[row] + offset, batch->targets[row] + offset};
}

GPUBOX_INLINE void keys_prefetch(KeysAhead ahead, int32_t y)
{
    __builtin_prefetch(ahead.source + y * VEC_BYTES, 0, 2);
    __builtin_prefetch(ahead.target + y * VEC_BYTES, 0, 2);
}

/* Each result replaces the top left of its window, which no later window needs. */
typedef void (*KeysFilter)(KeysBatch batch, const void *data);

/* Defines NAME_filters, by type, from an inline function NAME(batch, data, type). */
#define KEYS_DEFINE_FILTER(name, type)                                                             \
    static void name##_##type(KeysBatch batch, const void *data)                                   \
    {                                                                                              \
        name(batch, data, GPUBOX_##type);                                                          \
    }
#define KEYS_DEFINE_FILTERS(name)                                                                  \
    KEYS_DEFINE_FILTER(name, U8)                                                                   \
    KEYS_DEFINE_FILTER(name, U16)                                                                  \
    KEYS_DEFINE_FILTER(name, F32)                                                                  \
    static const KeysFilter name##_filters[] = {name##_U8, name##_U16, name##_F32}

GPUBOX_INLINE Words keys_to_samples(Words keys, int type)
{
    return type == GPUBOX_F32 ? keys ^ (~(Words)((Ints)keys >> 31) | 0x80000000u) : keys;
}

static inline GpuboxBlockShape keys_shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){
        KEYS_BLOCK_BYTES / (work->target.channels << work->target.type), KEYS_BATCH,
        (size_t)(KEYS_BATCH + 2 * GPUBOX_SETTINGS(GpuboxRank, work)->radius_y) * KEYS_PITCH};
}

#define keys_run GPUBOX_PER_ISA(keys_run)

void keys_run(const GpuboxWork *work, void *scratch, KeysFilter filter, const void *data);
