/* The chords pass: the greatest or the least sample under a list of short upright runs of pixels,
 * and perhaps of the side plane's sample. Samples are in the order of rank.h's keys. The result is
 * exact, so the order of the work is free. Both back ends follow Urbach and Wilkinson: rows of a
 * patch are merged in pairs, fours and so on, and a chord is two of those that overlap. */
#pragma once

#include "kernels/rank/rank.h"

typedef struct {
    int16_t dx, dy; /* of its top */
    int32_t length;
} GpuboxChord;

/* The chords come in pieces, whose offsets span at most this many rows and samples. */
enum { GPUBOX_CHORDS_PIECE_ROWS = 23, GPUBOX_CHORDS_PIECE_SAMPLES = 96 };

typedef struct {
    int32_t left, top, width, height; /* the rectangle of its offsets */
    int32_t begin, end;               /* its chords, the shortest first */
} GpuboxChordsPiece;

typedef struct {
    const GpuboxChord *chords;
    const GpuboxChordsPiece *pieces;
    int32_t chord_count, piece_count;
    uint32_t flip; /* all ones for the least, which is the greatest of the inverted keys */
    int32_t has_side;
} GpuboxChords;

enum { GPUBOX_CHORDS_THREADS = 256, GPUBOX_CHORDS_WORDS = 128, GPUBOX_CHORDS_ROWS = 32 };

/* The pixels across a GPU's tile. Two integers share a word. */
GPUBOX_INLINE int32_t gpubox_chords_tile_width(int32_t type, int32_t channels)
{
    return GPUBOX_CHORDS_WORDS / channels * (type == GPUBOX_F32 ? 1 : 2);
}

typedef struct {
    GpuboxSource source, side;
    GpuboxTarget target;
    GpuboxChords chords;
    int32_t strips;
} GpuboxChordsArgs;
