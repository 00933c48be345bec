/* Rows of planes that a block is about to use. They are too short for the processor to see them
 * coming, so a loop that computes asks for them as it goes. */
#pragma once

#include "cpu/rows.h"

enum { PREFETCH_ROWS = 16, LINE_BYTES = 64 };

typedef struct {
    int count, type;
    const uint8_t *rows[PREFETCH_ROWS];
} Prefetch;

/* From (x, y) of the plane on. Near its edges this is only a guess. */
static inline Prefetch prefetch_in_source(const GpuboxSource *source, int32_t x, int32_t y,
                                          int count)
{
    Prefetch prefetch = {.count = MIN(count, PREFETCH_ROWS), .type = source->type};
    const int64_t column = CLAMP(x - source->x.origin, 0, source->x.extent - 1);
    for (int i = 0; i < prefetch.count; i++) {
        const int32_t row = gpubox_axis_index(&source->y, y + i);
        prefetch.rows[i] = source->pixels + MAX(row, 0) * source->stride +
                           (column * source->channels << source->type);
    }
    return prefetch;
}

/* `y` counts from the target's corner, and rows outside it are left out. */
static inline Prefetch prefetch_in_target(const GpuboxTarget *target, int32_t y, int count)
{
    Prefetch prefetch = {.type = target->type};
    for (int32_t row = MAX(y, 0); row < MIN(y + MIN(count, PREFETCH_ROWS), target->height); row++)
        prefetch.rows[prefetch.count++] = target_row(target, row);
    return prefetch;
}

/* Asks for `samples` samples of each row, from `first` on, to be brought to the L2 cache. */
GPUBOX_INLINE void prefetch_issue(const Prefetch *prefetch, int first, int samples)
{
    const int begin = ((first << prefetch->type) + LINE_BYTES - 1) & -LINE_BYTES;
    for (int at = begin; at < (first + samples) << prefetch->type; at += LINE_BYTES) {
        for (int i = 0; i < prefetch->count; i++)
            __builtin_prefetch(prefetch->rows[i] + at, 0, 2);
    }
}

/* A row of the source and one of the target, both from the target's first column on. */
typedef struct {
    Prefetch loaded, stored;
} PrefetchPair;

/* `source_y` is a row of the plane, and `target_y` counts from the target's corner. */
static inline PrefetchPair prefetch_pair(const GpuboxWork *work, int32_t source_y, int32_t target_y)
{
    return (PrefetchPair){prefetch_in_source(&work->source, work->target.x, source_y, 1),
                          prefetch_in_target(&work->target, target_y, 1)};
}

GPUBOX_INLINE void prefetch_issue_pair(const PrefetchPair *pair, int first, int samples)
{
    prefetch_issue(&pair->loaded, first, samples);
    prefetch_issue(&pair->stored, first, samples);
}
