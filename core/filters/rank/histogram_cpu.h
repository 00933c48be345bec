/* A rank of every window in a tile of 8-bit levels, at a cost that does not grow with the window:
 * Perreault and Hebert's column histograms, kept cumulative so that a search is one comparison. */
#pragma once

#include "cpu/rows.h"
#include "kernels/rank/rank.h"

enum { HISTOGRAM_LEVELS = 256 };

typedef struct {
    GpuboxRank rank;
    const uint8_t *levels; /* the tile and its halo */
    int32_t pitch;         /* their width */
    void *columns;         /* histogram_bytes() of scratch */
    gboolean is_exact;     /* each level is one value, so no skips are wanted */
} Histogram;

#define histogram_bytes GPUBOX_PER_ISA(histogram_bytes)
#define histogram_find_round_row GPUBOX_PER_ISA(histogram_find_round_row)
#define histogram_find_row GPUBOX_PER_ISA(histogram_find_row)

size_t histogram_bytes(int32_t pitch);

/* For each window whose top is row `y`, gives the level of the wanted sample, and which of the
 * window's samples of that level it is, from 0. Rows must be asked for in turn, from 0. */
void histogram_find_row(const Histogram *histogram, int32_t y, uint8_t *levels, int32_t *skips);
/* The same for a round window, at a cost that grows with its height. */
void histogram_find_round_row(const Histogram *histogram, const GpuboxOutline *outline, int32_t y,
                              uint8_t *levels, int32_t *skips);
