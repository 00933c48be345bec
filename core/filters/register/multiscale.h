/* Registration from coarse to fine, and what is decided on each level. */
#pragma once

#include "filters/register/pyramid.h"
#include "filters/register/tones.h"

typedef struct {
    /* What the user wants: */
    GpuboxVariant variant;
    GpuboxMatch match;
    int iterations; /* on each level; negative: until the field settles */
    double sigma, update_sigma;
    double noise; /* negative: automatic */
    gboolean robust, keeps_reference;

    GpuboxPyramid pyramid;
    int judged;                               /* the level after which it may start again, or -1 */
    size_t fields[3], samples, totals, marks; /* in the scratch */
} GpuboxAlignPlan;

/* Claims the scratch, once the rest is filled in. */
void gpubox_align_claim(GpuboxAlignPlan *plan, GpuboxAnalysisPass *pass);
/* Iterations on the full grid that would take as long as a typical registration. */
double gpubox_align_estimate(const GpuboxAlignPlan *plan);

typedef struct {
    GpuboxFlow flow; /* at the full size, with the moving picture's brightness matched */
    int iterations;
    double before, after; /* mean squared differences; NaN if the pictures share no pixel */
    double longest;       /* about the longest shift */
    gboolean blank[2];    /* for each picture; the field is zero if either is */
    gboolean unlike;      /* the pictures do not resemble each other, even now */
} GpuboxAlignment;

/* `grays` load the fixed and the moving picture. */
gboolean gpubox_align(GpuboxAnalysis *analysis, const GpuboxAlignPlan *plan,
                      const GpuboxDemonsGray *grays, GpuboxAlignment *alignment, GError **error);
