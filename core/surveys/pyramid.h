/* Registration from coarse to fine: the levels, and what is decided on each. */
#pragma once

#include "surveys/flow.h"
#include "surveys/tones.h"

enum { GPUBOX_MAX_LEVELS = 16 };

typedef struct {
    GpuboxGrid grid;
    double spacing_z;     /* in its own pixels */
    size_t fixed, moving; /* in the scratch */
} GpuboxLevel;

typedef struct {
    /* What the user wants: */
    GpuboxVariant variant;
    GpuboxMatch match;
    int iterations;  /* on each level; negative: until the field settles */
    int level_limit; /* 0: automatic */
    double sigma, update_sigma;
    double noise; /* negative: automatic */

    /* The full size first. gpubox_pyramid_claim() needs that level's grid and spacing. */
    GpuboxLevel levels[GPUBOX_MAX_LEVELS];
    int level_count;
    size_t fields[3], samples, totals; /* in the scratch */
} GpuboxPyramid;

void gpubox_pyramid_claim(GpuboxPyramid *pyramid, GpuboxSurveyPass *pass);
/* Iterations on the full grid that would take as long as a typical registration. */
double gpubox_pyramid_estimate(const GpuboxPyramid *pyramid);

/* Fills the fixed picture's levels, or the moving one's. `gray` is complete but for its target. */
gboolean gpubox_pyramid_load(GpuboxSurvey *survey, const GpuboxPyramid *pyramid, gboolean moving,
                             GpuboxDemonsGray gray, GError **error);

typedef struct {
    GpuboxFlow flow; /* at the full size, where the moving picture's brightness is now matched */
    int iterations;
    double before, after; /* mean squared differences; NaN if the pictures share no pixel */
    double longest;       /* about the longest shift */
} GpuboxAlignment;

/* Aligns the pictures that are loaded. That is the part of the survey's progress from `progress`
 * on that is `share` long. */
gboolean gpubox_pyramid_align(GpuboxSurvey *survey, const GpuboxPyramid *pyramid, double progress,
                              double share, GpuboxAlignment *alignment, GError **error);
