/* Filters that must see a picture before they can be planned, since what they find sets the size
 * of their result. The job runs the chain up to such a filter, shows it the outcome, and plans
 * again with its answer: see GpuboxFilterClass. */
#pragma once

#include "plan/analysis.h"
#include "plan/gray.h"

/* Takes (x, y, 1) to a multiple of (x', y', 1). */
typedef struct {
    double m[3][3];
} GpuboxMatrix;

#define GPUBOX_IDENTITY ((GpuboxMatrix){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})

enum { GPUBOX_SIGHT_SIDE = 32, GPUBOX_SIGHT_SAMPLES = GPUBOX_SIGHT_SIDE * GPUBOX_SIGHT_SIDE };

/* What the filter's `preview` made of a picture. */
typedef struct {
    int32_t size[GPUBOX_AXES]; /* before the preview */
    GpuboxFormat format;
    GpuboxGray *gray;
    float samples[GPUBOX_SIGHT_SAMPLES][GPUBOX_PASS_CHANNELS]; /* whole pixels, on a grid */
    GpuboxFindings findings;
} GpuboxSight;

struct GpuboxFitting {
    const GpuboxSight *sight;
    const GpuboxSight *reference; /* with GPUBOX_FILTER_COMBINES, that of the first picture */
    size_t picture, count;        /* its place in the job's list, and the list's length */
    const char *name;             /* the host's for it, or NULL */
    gboolean may_resize;          /* otherwise the fit must keep the size */
    GpuboxCrew crew;
};

struct GpuboxFit {
    gboolean moves;
    GpuboxMatrix matrix; /* from the result's pixel centres to the source's */
    int32_t size[GPUBOX_AXES];
    float fill[GPUBOX_PASS_CHANNELS];
    char *text; /* the filter's result, which the job frees */
};
