/* Runs: a call on a target, planned as one job, and then described, previewed or applied. */
#ifndef GPUBOX_GIMP_RUN_H
#define GPUBOX_GIMP_RUN_H

#include "target.h"
#include "view.h"

/* Filters the selected part of each drawable, as one undo step. Nothing changes until every result
 * is ready, and from then on the run cannot be cancelled. Sets `result` to the data that the chain
 * found. */
gboolean gpubox_run_apply(const GpuboxTarget *target, const GpuboxCall *call, char **result,
                          GError **error);

/* A line that names the device which gpubox_run_apply() would use, and counts the layers of a
 * volume or an alignment. */
char *gpubox_run_describe(const GpuboxTarget *target, const GpuboxCall *call, GError **error);

typedef struct {
    GeglBuffer *pixels; /* NULL if the drawable stays as it is */
    gboolean is_whole;  /* otherwise it holds only what the view shows */
    char *findings;
} GpuboxOutcome;

/* What the drawable would become. Notes in the call what was chosen. */
gboolean gpubox_run_preview(const GpuboxTarget *target, GpuboxCall *call, GpuboxDrawable drawable,
                            const GpuboxView *view, GpuboxOutcome *outcome, GError **error);

#endif
