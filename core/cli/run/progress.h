/* What the user sees on standard error: failures, a bar on a terminal, and the summary. One thread
 * at a time may call these. */
#ifndef GPUBOX_RUN_PROGRESS_H
#define GPUBOX_RUN_PROGRESS_H

#include "convert.h"

typedef struct {
    const GpuboxWorklist *worklist;
    gint64 start;
    size_t filtered, on_gpu, kept, failed;
    gboolean has_bar;
} GpuboxProgress;

GpuboxProgress gpubox_progress_start(const GpuboxWorklist *worklist);

/* Counts the outcome, and prints its failure or its warnings. */
void gpubox_progress_add(GpuboxProgress *progress, const GpuboxWorkItem *item,
                         const GpuboxOutcome *outcome);

/* Prints a line in place of the bar. */
void gpubox_progress_say(const GpuboxProgress *progress, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

void gpubox_progress_draw(const GpuboxProgress *progress);

void gpubox_progress_finish(const GpuboxProgress *progress);

#endif
