#pragma once

#include "filters/common/window.h"
#include "kernels/rank/chords.h"

/* What a chords pass reads and makes. */
typedef struct {
    int source, side; /* planes; the side may be -1 */
    int32_t edges[GPUBOX_AXES], size[GPUBOX_AXES];
    gboolean takes_least;
} GpuboxChordsPlan;

/* The most columns that one piece spans. */
int32_t gpubox_chords_piece_width(const GpuboxPlan *plan);

/* Adds a pass with the step's fill, and returns its target. `chords` holds GpuboxChord of at most
 * GPUBOX_CHORDS_PIECE_ROWS pixels, and is reordered. */
int gpubox_chords_add(GpuboxPlan *plan, const GpuboxStep *step, GpuboxChordsPlan what,
                      GArray *chords);
