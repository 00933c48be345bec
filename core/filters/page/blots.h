/* Blots: the connected parts of a picture that lie below a level. */
#pragma once

#include "plan/gray.h"

/* A picture with a cell for each square of `factor` pixels. */
typedef struct {
    GpuboxGray *cells;
    int32_t factor;
} GpuboxCellMap;

static inline float gpubox_cell_map_at(const GpuboxCellMap *map, int32_t x, int32_t y)
{
    return gpubox_gray_row(map->cells, y / map->factor)[x / map->factor];
}

typedef struct {
    int32_t x, y;          /* one of its pixels */
    double area, light;    /* the second is the sum of its pixels, as shares of the paper */
    double darkest;        /* of those pixels */
    double rim, steepness; /* its pixels on the rim, and the sum of their slopes in the same unit */
    gboolean meets_frame;
} GpuboxBlot;

typedef struct {
    const GpuboxGray *gray;
    GpuboxCellMap level, paper;
    int32_t reach; /* slopes are differences over this distance to each side */
    /* Sets the area of those to 0 that are no ink. */
    void (*judge)(void *data, GpuboxBlot *blots, size_t count);
    void *data;
} GpuboxBlotSearch;

/* Sets the bits of the blots that are ink, in a mask of the picture's size. */
gboolean gpubox_blots_mark(const GpuboxCrew *crew, const GpuboxBlotSearch *search, uint32_t *words);
