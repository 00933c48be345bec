/* CMYK seen as RGB, pictures in two levels, and pictures that gain or lose channels. */
#pragma once

#include "plan/plan.h"

/* The picture before gpubox_ink_begin(). */
typedef struct {
    GpuboxFormat format;
    int plane;
} GpuboxInk;

/* These bracket the passes of a filter that would treat amounts of ink wrongly: between them, a
 * CMYK picture is RGB. They add nothing for any other. Give the first call's result to the second.
 *
 * With `keeps_black`, each pixel prints as much of its gray with black as it did before, so the
 * size must be the same. Otherwise black prints all of it. */
GpuboxInk gpubox_ink_begin(GpuboxPlan *plan);
void gpubox_ink_end(GpuboxPlan *plan, const GpuboxInk *ink, gboolean keeps_black);
/* Ends passes that only looked: the picture from before them is the current one again. */
void gpubox_ink_return(GpuboxPlan *plan, const GpuboxInk *ink);

/* Rounds each colour sample to the nearer end of the range. */
void gpubox_two_levels_add(GpuboxPlan *plan);

/* Makes a gray picture RGB, or gives it opaque alpha, if it lacks that. Bands stay as they are. */
void gpubox_widen_add(GpuboxPlan *plan, gboolean colour, gboolean alpha);
/* Leaves only the colours. */
void gpubox_drop_alpha_add(GpuboxPlan *plan);
