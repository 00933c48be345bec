/* Decides whether the coarse levels of a registration are worth doing again, and how. */
#pragma once

#include "filters/register/misfit.h"
#include "filters/register/pyramid.h"

/* The level that is judged, or -1 if none suits. */
int gpubox_retry_choose_level(const GpuboxPyramid *pyramid);

/* Loads the pictures with the amendment, and finds the field down to the judged level. */
typedef gboolean (*GpuboxDescendFunc)(void *data, GError **error);

typedef struct {
    const GpuboxPyramid *pyramid;
    const GpuboxFlow *flow;
    int level;
    uint8_t *marks; /* on the back end, a byte for each of that level's pixels */
    GpuboxAmendment *amendment;
    GpuboxDescendFunc descend;
    void *data;
} GpuboxRetry;

/* The pyramid is freshly loaded. Descends once or more, and last with the best amendment. */
gboolean gpubox_retry_run(const GpuboxRetry *retry, GError **error);
