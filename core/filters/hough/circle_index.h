/* Circles filed by the squares that hold their centres. */
#pragma once

#include "base/base.h"
#include "kernels/hough/circles.h"

/* Each square has a chain of places in the caller's list, counted from 1. */
typedef struct {
    double side;
    int32_t columns, rows;
    uint32_t *heads, *links;
} GpuboxCircleIndex;

/* For up to `count` circles. A search takes longer for each `reach` that it goes. */
gboolean gpubox_circle_index_init(GpuboxCircleIndex *index, int32_t width, int32_t height,
                                  double reach, size_t count, GError **error);
void gpubox_circle_index_clear(GpuboxCircleIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuboxCircleIndex, gpubox_circle_index_clear)

void gpubox_circle_index_add(GpuboxCircleIndex *index, const GpuboxCircle *circle, size_t place);

/* The circles whose centres are within a reach of one's, and some more. */
typedef struct {
    const GpuboxCircleIndex *index;
    int32_t left, right, bottom, column, row;
    uint32_t next;
} GpuboxNeighbours;

GpuboxNeighbours gpubox_neighbours_of(const GpuboxCircleIndex *index, const GpuboxCircle *circle,
                                      double reach);

static inline gboolean gpubox_neighbours_next(GpuboxNeighbours *near, size_t *place)
{
    while (!near->next) {
        if (++near->column > near->right)
            near->column = near->left, near->row++;
        if (near->row > near->bottom)
            return FALSE;
        near->next = near->index->heads[(size_t)near->row * near->index->columns + near->column];
    }
    *place = near->next - 1;
    near->next = near->index->links[*place];
    return TRUE;
}
