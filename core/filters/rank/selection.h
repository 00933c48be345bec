/* A selection network for any rank of a small window, as a list of exchanges. As in network.h, each
 * row of a window is sorted as it arrives and merged with the one before. Every window then does
 * the rest of its merging alone.
 *
 * Exchanges name slots, which hold vectors of keys. The list runs once for each row, whose keys are
 * put in the first slots. The slots then move on by `frame`, so those of earlier rows are negative.
 */
#pragma once

#include <glib.h>

#include "kernels/rank/rank.h"

enum { GPUBOX_SELECTION_MAX_SIDE = 33, GPUBOX_SELECTION_MAX_EXCHANGES = 2048 };

/* From radius 3 up to this, the medians of squares are compiled instead, and four times as fast.
 * Other lists beat histograms up to so many steps, on vectors of 32 bytes. */
enum { GPUBOX_SELECTION_MAX_SQUARE = 5, GPUBOX_SELECTION_MAX_STEPS = 600 };

/* A result that nothing needs. */
#define GPUBOX_SLOT_NONE INT16_MIN

typedef struct {
    int16_t from[2], low, high;
} GpuboxExchange;

typedef struct {
    int count;
    int row_count; /* the first so many suffice until a window's last row arrives */
    int frame, slots, answer;
    int steps; /* the minima and maxima that are needed */
    GpuboxExchange exchanges[GPUBOX_SELECTION_MAX_EXCHANGES];
} GpuboxSelection;

static inline gboolean gpubox_selection_is_compiled(const GpuboxRank *rank)
{
    return gpubox_rank_is_square_median(rank, 3, GPUBOX_SELECTION_MAX_SQUARE);
}

/* Returns FALSE if the window is too large, or not plain. */
gboolean gpubox_selection_build(GpuboxSelection *selection, const GpuboxRank *rank);
