#include "filters/hough/edge_map.h"

static gboolean allocate_lanes(GpuboxLanes *lanes, int32_t width, int32_t steps, GError **error)
{
    lanes->count = (int32_t)gpubox_ceil_div(width, 64);
    lanes->steps = steps;
    lanes->words = gpubox_allocate_zeros(lanes->count + 3, steps * sizeof *lanes->words, error);
    return lanes->words != NULL;
}

/* An item is a lane for steep lines, which crosses all the others. */
static void fill_lanes(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const GpuboxEdgeMap map = *(const GpuboxEdgeMap *)data;
    for (int32_t lane = first; lane < end; lane++) {
        uint64_t *down = map.lanes[TRUE].words + (lane + 1L) * map.mask.height;
        for (int32_t y = 0; y < map.mask.height; y++) {
            uint64_t *along = map.lanes[FALSE].words + (y / 64 + 1L) * map.mask.width + 64L * lane;
            down[y] = gpubox_mask_word(&map.mask, 2 * lane, y) |
                      (uint64_t)gpubox_mask_word(&map.mask, 2 * lane + 1, y) << 32;
            for (uint64_t bits = down[y]; bits; bits &= bits - 1)
                along[__builtin_ctzll(bits)] |= 1ULL << y % 64;
        }
    }
}

gboolean gpubox_edge_map_init(GpuboxEdgeMap *map, const GpuboxCrew *crew, const GpuboxMask *mask)
{
    map->mask = *mask;
    return allocate_lanes(&map->lanes[TRUE], mask->width, mask->height, crew->error) &&
           allocate_lanes(&map->lanes[FALSE], mask->height, mask->width, crew->error) &&
           gpubox_crew_run(crew, map->lanes[TRUE].count, 16L * mask->height, 0, fill_lanes, map);
}

void gpubox_edge_map_clear(GpuboxEdgeMap *map)
{
    g_free(map->lanes[TRUE].words);
    g_free(map->lanes[FALSE].words);
}
