/* Decides whether the coarse levels of a registration are worth doing again, and how. */
#pragma once

#include "filters/register/misfit.h"
#include "filters/register/pyramid.h"

/* The level that is judged, or -1 if none suits. */
int gpubox_retry_choose_level(const GpuboxPyramid *pyramid);

/* Loads the pictures with the amendment, and finds the field down to the judged level. */
typedef gboolean (*GpuboxDescendFunc)(void *data, GError **error);
/* Goes back to the field of a descent with this amendment, which is the last one unless `is_older`,
 * and readies the finer levels. */
typedef gboolean (*GpuboxResumeFunc)(void *data, const float *field, gboolean is_older,
                                     GError **error);

typedef struct {
    const GpuboxPyramid *pyramid;
    const GpuboxFlow *flow;
    int level;
    uint8_t *marks; /* on the back end, a byte for each of that level's pixels */
    GpuboxAmendment *amendment;
    int *iterations; /* that a descent took */
    GpuboxDescendFunc descend;
    GpuboxResumeFunc resume;
    void *data;
} GpuboxRetry;

/* The pyramid is freshly loaded. Descends once or more, and resumes with the best amendment. */
gboolean gpubox_retry_run(const GpuboxRetry *retry, GError **error);
