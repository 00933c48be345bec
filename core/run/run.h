/* One run of a job: its back end, its progress and its report. With `auto`, a GPU that fails gives
 * way to the CPU, and the CPU to a GPU that has started meanwhile. */
#pragma once

#include "plan/backend.h"
#include "run/auto.h"

typedef struct {
    GpuboxConfig config;
    GpuboxBackend *backend;
    GpuboxBackend *successor; /* a GPU that is ready to take over */
    GpuboxAuto choice;
    GpuboxProgressFunc progress;
    void *progress_data;
    const char *const *names; /* see gpubox_job_set_names(); or NULL */
    gboolean keep_fields;
    gboolean gpu_has_failed; /* under `auto`; the job's further looks and its run stay on the CPU */
    size_t picture;  /* the job's first one, from 0, that gets an output from the stack in hand */
    double reported; /* the last fraction given to `progress` */
    GpuboxReport report;
    GStringChunk *texts; /* owns the report's strings */
} GpuboxRun;

/* Chooses and opens the back end. Close the run even if this fails. */
gboolean gpubox_run_open(GpuboxRun *run, const GpuboxWorkload *load, GError **error);
void gpubox_run_close(GpuboxRun *run, gboolean succeeded);

/* Fails if the caller cancels. */
gboolean gpubox_run_advance(GpuboxRun *run, double fraction, GError **error);
/* Adds a line to the report's warning, unless it is there already. */
void gpubox_run_warn(GpuboxRun *run, const char *text);

/* A point at which the GPU can take over: the fraction `done` of the run is done, and another back
 * end would go on from `kept`. If so, this fails with an error for gpubox_run_change_over(). */
gboolean gpubox_run_review(GpuboxRun *run, double done, double kept, GError **error);

/* Takes the error that stopped the back end. Goes over to the other one if that is allowed and
 * would help, or else passes `cause` on. */
gboolean gpubox_run_change_over(GpuboxRun *run, GError *cause, GError **error);
