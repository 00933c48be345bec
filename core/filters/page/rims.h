/* The rims of strokes tell where a stroke ends, and on which side of the sheet it lies. */
#pragma once

#include "filters/page/writing.h"

/* The maps have a cell for each square of `factor` of the page's pixels. */
typedef struct {
    const GpuboxGray *page;
    const GpuboxWriting *writing;
    double stroke, smoothing; /* in the page's pixels; the second is the blur that it was given */
    int32_t factor;
    float base; /* the bare paper's depth */
    const GpuboxGray *paper, *depths, *deepest;
    GpuboxGray *levels; /* the depth that ink must have */
} GpuboxInkMaps;

/* Raises the levels, so that ink ends at its steepest rim, and what shows through is none. */
gboolean gpubox_rims_raise_levels(const GpuboxCrew *crew, const GpuboxInkMaps *maps);
