/* The executor: runs plans tile by tile. */
#pragma once

#include "plan/analysis.h"
#include "run/run.h"

/* A plan on one stack. A plane with fewer slices than the input stands for its last pictures. */
typedef struct GpuboxTask {
    const GpuboxPlan *plan, *cpu_plan;   /* the first is for a GPU */
    const GpuboxImage *inputs, *outputs; /* the slices of the first plane, and of the last */
    const GpuboxImage *masks;            /* as the stack has them */
    GpuboxRect region;
    GpuboxFindings *findings;       /* for each input */
    GpuboxMemo *memo;               /* or NULL */
    size_t budget;                  /* 0: automatic */
    double progress, progress_span; /* its part of the whole run */
} GpuboxTask;

/* When the run changes back ends, the new one goes on from the last complete row or slice. */
gboolean gpubox_run_task(GpuboxRun *run, const GpuboxTask *task, GError **error);
