/* Edges on the host, laid out for reading along lines of any direction. */
#pragma once

#include "filters/hough/line.h"
#include "plan/gray.h"

/* A lane is 64 pixels wide, and has a word for each step, so that a line reads on through memory.
 * One empty lane lies before the picture, and two after it. */
typedef struct {
    uint64_t *words;
    int32_t count, steps;
} GpuboxLanes;

typedef struct {
    GpuboxMask mask;
    GpuboxLanes lanes[2]; /* by a line's `steep` */
} GpuboxEdgeMap;

gboolean gpubox_edge_map_init(GpuboxEdgeMap *map, const GpuboxCrew *crew, const GpuboxMask *mask);
void gpubox_edge_map_clear(GpuboxEdgeMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuboxEdgeMap, gpubox_edge_map_clear)

/* The 64 pixels of a step from `across` on, which may lie outside the picture. */
static inline uint64_t gpubox_lanes_load(const GpuboxLanes *lanes, int32_t step, int64_t across)
{
    const uint64_t bit = (uint64_t)(across + 64), lane = MIN(bit / 64, (uint64_t)lanes->count + 1);
    const uint64_t *words = lanes->words + lane * lanes->steps + step;
    return words[0] >> bit % 64 | words[lanes->steps] << 1 << ~bit % 64;
}
