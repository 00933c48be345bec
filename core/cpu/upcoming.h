/* Rows of planes that a block is about to use. They are too short for the processor to see them
 * coming, so a loop that computes asks for them as it goes. */
#pragma once

#include "cpu/rows.h"

enum { UPCOMING_ROWS = 16, LINE_BYTES = 64 };

typedef struct {
    int count, type;
    const uint8_t *rows[UPCOMING_ROWS];
} Upcoming;

/* From (x, y) of the plane on. Near its edges this is only a guess. */
static inline Upcoming upcoming_in_source(const GpuboxSource *source, int32_t x, int32_t y,
                                          int count)
{
    Upcoming upcoming = {.count = MIN(count, UPCOMING_ROWS), .type = source->type};
    const int64_t column = CLAMP(x - source->x.origin, 0, source->x.extent - 1);
    for (int i = 0; i < upcoming.count; i++) {
        const int32_t row = gpubox_axis_index(&source->y, y + i);
        upcoming.rows[i] = source->pixels + MAX(row, 0) * source->stride +
                           (column * source->channels << source->type);
    }
    return upcoming;
}

/* `y` counts from the target's corner, and rows outside it are left out. */
static inline Upcoming upcoming_in_target(const GpuboxTarget *target, int32_t y, int count)
{
    Upcoming upcoming = {.type = target->type};
    for (int32_t row = MAX(y, 0); row < MIN(y + MIN(count, UPCOMING_ROWS), target->height); row++)
        upcoming.rows[upcoming.count++] = target_row(target, row);
    return upcoming;
}

/* Asks for `samples` samples of each row, from `first` on, to be brought to the L2 cache. */
GPUBOX_INLINE void upcoming_fetch(const Upcoming *upcoming, int first, int samples)
{
    const int begin = ((first << upcoming->type) + LINE_BYTES - 1) & -LINE_BYTES;
    for (int at = begin; at < (first + samples) << upcoming->type; at += LINE_BYTES) {
        for (int i = 0; i < upcoming->count; i++)
            __builtin_prefetch(upcoming->rows[i] + at, 0, 2);
    }
}

/* A row of the source and one of the target, both from the target's first column on. */
typedef struct {
    Upcoming loaded, stored;
} UpcomingPair;

/* `source_y` is a row of the plane, and `target_y` counts from the target's corner. */
static inline UpcomingPair upcoming_pair(const GpuboxWork *work, int32_t source_y, int32_t target_y)
{
    return (UpcomingPair){upcoming_in_source(&work->source, work->target.x, source_y, 1),
                          upcoming_in_target(&work->target, target_y, 1)};
}

GPUBOX_INLINE void upcoming_fetch_pair(const UpcomingPair *pair, int first, int samples)
{
    upcoming_fetch(&pair->loaded, first, samples);
    upcoming_fetch(&pair->stored, first, samples);
}
