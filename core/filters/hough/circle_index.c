#include "filters/hough/circle_index.h"

enum { LEAST_SIDE = 64 };

gboolean gpubox_circle_index_init(GpuboxCircleIndex *index, int32_t width, int32_t height,
                                  double reach, size_t count, GError **error)
{
    index->side = MAX(reach, LEAST_SIDE);
    index->columns = (int32_t)(width / index->side) + 1;
    index->rows = (int32_t)(height / index->side) + 1;
    const size_t squares = (size_t)index->columns * index->rows;
    index->heads = gpubox_allocate_zeros(squares + count, sizeof *index->heads, error);
    index->links = index->heads ? index->heads + squares : NULL;
    return index->heads != NULL;
}

void gpubox_circle_index_clear(GpuboxCircleIndex *index)
{
    g_free(index->heads);
}

static int32_t square_at(const GpuboxCircleIndex *index, double place, int32_t count)
{
    return (int32_t)CLAMP(place / index->side, 0, count - 1);
}

void gpubox_circle_index_add(GpuboxCircleIndex *index, const GpuboxCircle *circle, size_t place)
{
    uint32_t *head = index->heads + square_at(index, circle->x, index->columns) +
                     (size_t)square_at(index, circle->y, index->rows) * index->columns;
    index->links[place] = *head;
    *head = (uint32_t)place + 1;
}

GpuboxNeighbours gpubox_neighbours_of(const GpuboxCircleIndex *index, const GpuboxCircle *circle,
                                      double reach)
{
    const int32_t left = square_at(index, circle->x - reach, index->columns);
    return (GpuboxNeighbours){.index = index,
                              .left = left,
                              .right = square_at(index, circle->x + reach, index->columns),
                              .bottom = square_at(index, circle->y + reach, index->rows),
                              .column = left - 1,
                              .row = square_at(index, circle->y - reach, index->rows)};
}
