/* The two pictures of a registration, in gray and at every scale. */
#pragma once

#include "filters/register/flow.h"

enum { GPUBOX_MAX_LEVELS = 16, GPUBOX_FIXED = 0, GPUBOX_MOVING = 1 };

typedef struct {
    GpuboxGrid grid;
    double spacing_z;   /* in its own pixels */
    size_t pictures[2]; /* in the scratch */
} GpuboxLevel;

typedef struct {
    GpuboxLevel levels[GPUBOX_MAX_LEVELS]; /* the full size first */
    int count;
} GpuboxPyramid;

/* Makes room for planes that may be interpolated. */
size_t gpubox_planes_claim(GpuboxAnalysisPass *pass, const GpuboxGrid *grid, int planes);

/* Plans up to `limit` levels from `full` on; with 0, as many as suit its size. */
GpuboxPyramid gpubox_pyramid_claim(GpuboxAnalysisPass *pass, GpuboxLevel full, int limit);

/* What is done to the pictures before they are compared. */
typedef struct {
    gboolean moves;
    GpuboxMatrix start;    /* if so, the moving picture is warped by this, at the full size */
    GpuboxDemonsHide hide; /* the fixed picture's, if that has marks */
    int skipped;           /* of the coarsest levels */
} GpuboxAmendment;

/* Fills the first `count` levels of one picture. `gray` is complete but for its target. The flow
 * lends its fields, and loses their contents, unless `count` is 1 and nothing moves. */
gboolean gpubox_pyramid_load(const GpuboxPyramid *pyramid, const GpuboxFlow *flow, int picture,
                             GpuboxDemonsGray gray, const GpuboxAmendment *amendment, int count,
                             GError **error);

/* Turns both pictures of a level into their local contrast. The flow lends its fields likewise. */
gboolean gpubox_pyramid_equalise(const GpuboxLevel *level, const GpuboxFlow *flow, GError **error);
