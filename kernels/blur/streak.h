/* The streak pass: a weighted mean of the pixels at a list of offsets, which lie along a line. With
 * p for the sample at the anchor's offset, and from sum = 0, each tap in turn does
 *
 *     sum = fmaf(weight, sample - p, sum)
 *
 * and the result is p + sum, which leaves a flat picture exactly as it is. The weights sum to 1. */
#pragma once

#include "kernels/common/plane.h"

typedef struct {
    int16_t dx, dy;
    float weight;
} GpuboxTap;

/* The taps come in pieces that span at most this many offsets each way, so that what a tile reads
 * for one piece fits in shared memory. */
enum { GPUBOX_STREAK_PIECE = 17 };

typedef struct {
    int32_t left, top, width, height; /* the rectangle of its offsets */
    int32_t begin, end;               /* its taps */
} GpuboxStreakPiece;

typedef struct {
    const GpuboxTap *taps;
    const GpuboxStreakPiece *pieces;
    int32_t tap_count, piece_count;
    GpuboxTap anchor; /* the heaviest tap */
} GpuboxStreak;

enum { GPUBOX_STREAK_THREADS = 256, GPUBOX_STREAK_SIDE = 32 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxStreak streak;
    int32_t strips;
} GpuboxStreakArgs;
