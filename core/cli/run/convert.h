/* One input's way: decoded, filtered by the module's code, encoded and published. */
#ifndef GPUBOX_RUN_CONVERT_H
#define GPUBOX_RUN_CONVERT_H

#include "budget.h"
#include "worklist.h"

#include <stdatomic.h>

/* What the workers of a run share. */
typedef struct {
    const GpuboxWorklist *worklist;
    int cores, workers;
    GpuboxBudget budget;
    atomic_size_t taken, finished; /* items */
    atomic_size_t unfiltered;      /* those that may yet need the GPU */
    atomic_int fewest_fitting;     /* the fewest files at a time that the budget has allowed */
    const atomic_bool *stopping;   /* work in hand is dropped once this is set */
} GpuboxBatch;

typedef enum {
    GPUBOX_STATUS_FILTERED,
    GPUBOX_STATUS_KEPT, /* an earlier run has finished it */
    GPUBOX_STATUS_FAILED,
    GPUBOX_STATUS_STOPPED,
} GpuboxStatus;

typedef struct {
    GpuboxStatus status;
    GArray *outputs; /* of GpuboxOutput */
    char *backend;   /* if filtered */
    GString *warnings;
    GError *error; /* if failed */
} GpuboxOutcome;

GpuboxOutcome *gpubox_convert(GpuboxBatch *batch, const GpuboxWorkItem *item);

void gpubox_outcome_free(GpuboxOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxOutcome, gpubox_outcome_free)

#endif
