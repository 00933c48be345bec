/* The executor: runs plans tile by tile, and owns memory, progress, cancellation and fallback. */
#pragma once

#include "engine/backend.h"

/* What the surveys found in one picture. */
typedef struct {
    char *text;
    GpuboxShape *shapes;
    size_t shape_count;
} GpuboxFindings;

void gpubox_findings_clear(GpuboxFindings *findings);

/* One run of a job. */
typedef struct {
    GpuboxConfig config;
    GpuboxBackend *backend;
    GpuboxProgressFunc progress;
    void *progress_data;
    double reported; /* the last fraction given to `progress` */
    GpuboxReport report;
    GStringChunk *texts; /* owns the report's strings */
} GpuboxRun;

/* A plan on one picture. */
typedef struct {
    const GpuboxPlan *plan;
    const GpuboxImage *input, *output;
    GpuboxRect region;
    GpuboxFindings *findings;
    size_t budget;                  /* 0: automatic */
    double progress, progress_span; /* its part of the whole run */
} GpuboxTask;

/* Opens the back end, and records why it was chosen. With `auto`, a GPU that fails here or in
 * any later task gives way to the CPU. */
gboolean gpubox_run_open(GpuboxRun *run, gboolean use_gpu, const char *reason, GError **error);
gboolean gpubox_run_task(GpuboxRun *run, const GpuboxTask *task, GError **error);
/* Fails if the caller cancels. */
gboolean gpubox_run_advance(GpuboxRun *run, double fraction, GError **error);
void gpubox_run_close(GpuboxRun *run);
