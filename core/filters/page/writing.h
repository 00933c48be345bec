/* Where a page's usual writing lies. A table, a scanner's border, a book's edges and heavy rules
 * say nothing about its ink and its paper, so they are left out of every measurement. */
#pragma once

#include "plan/gray.h"

typedef enum { GPUBOX_CELL_DARK, GPUBOX_CELL_PAPER, GPUBOX_CELL_WRITTEN } GpuboxCellKind;

typedef struct {
    int32_t side; /* of a cell, in the page's pixels */
    int32_t columns;
    float paper;     /* its usual light */
    uint8_t kinds[]; /* at least one cell is written */
} GpuboxWriting;

/* A pixel of `depths` and of `paper` is a square of `factor` of the page's, and a cell is a square
 * of `side` of theirs. The result is freed with g_free(). */
GpuboxWriting *gpubox_writing_find(const GpuboxCrew *crew, const GpuboxGray *depths,
                                   const GpuboxGray *paper, int32_t factor, int32_t side);

static inline GpuboxCellKind gpubox_writing_at(const GpuboxWriting *writing, int32_t x, int32_t y)
{
    return writing->kinds[(size_t)(y / writing->side) * writing->columns + x / writing->side];
}

typedef struct {
    double limit, deep; /* where Otsu's two classes part, and the mean of the deeper */
    float base, grain;  /* the bare paper's own depth, and its spread */
} GpuboxDepths;

GpuboxDepths gpubox_writing_measure(const GpuboxWriting *writing, const GpuboxGray *depths,
                                    int32_t factor);

/* In the page's pixels, and at least 2: the mean length of this share of the runs above the limit,
 * across and down. They are the shortest, since the others lie along a stroke or a solid. */
double gpubox_writing_stroke(const GpuboxWriting *writing, const GpuboxGray *depths, int32_t factor,
                             double limit, double share);
