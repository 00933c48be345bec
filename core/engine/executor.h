/* The executor: runs plans tile by tile, and owns memory, progress, cancellation and fallback. */
#pragma once

#include "engine/backend.h"

/* What the surveys found in one picture. */
typedef struct {
    char *text;
    GpuboxShape *shapes;
    size_t shape_count;
    GpuboxField field; /* its vectors are freed with g_free() */
} GpuboxFindings;

/* Frees the text and the shapes, for a later filter's. The field stays. */
void gpubox_findings_clear(GpuboxFindings *findings);

/* One run of a job. */
typedef struct {
    GpuboxConfig config;
    GpuboxBackend *backend;
    GpuboxProgressFunc progress;
    void *progress_data;
    gboolean keep_fields;
    double reported; /* the last fraction given to `progress` */
    GpuboxReport report;
    GStringChunk *texts; /* owns the report's strings */
} GpuboxRun;

/* A plan on one stack. A plane with fewer slices than the input stands for its last pictures. */
typedef struct {
    const GpuboxPlan *plan;
    const GpuboxImage *inputs, *outputs; /* the slices of the first plane, and of the last */
    GpuboxRect region;
    GpuboxFindings *findings;       /* for each input */
    size_t budget;                  /* 0: automatic */
    double progress, progress_span; /* its part of the whole run */
} GpuboxTask;

/* Opens the back end, and records why it was chosen. With `auto`, a GPU that fails here or in
 * any later task gives way to the CPU. */
gboolean gpubox_run_open(GpuboxRun *run, gboolean use_gpu, const char *reason, GError **error);
gboolean gpubox_run_task(GpuboxRun *run, const GpuboxTask *task, GError **error);
/* Fails if the caller cancels. */
gboolean gpubox_run_advance(GpuboxRun *run, double fraction, GError **error);
/* Adds a line to the report's warning, unless it is there already. */
void gpubox_run_warn(GpuboxRun *run, const char *text);
void gpubox_run_close(GpuboxRun *run);
