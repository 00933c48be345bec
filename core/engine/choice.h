/* What `backend=auto` takes: the back end that is expected to finish first. */
#pragma once

#include "engine/plan.h"
#include "engine/settings.h"

/* The size of a job. */
typedef struct {
    double cpu_seconds; /* on one core */
    double gpu_seconds; /* in kernels */
    double bytes;       /* to the device and back */
    double transfers;
} GpuboxLoad;

/* Adds `runs` runs of the plan on `region`. */
void gpubox_load_add(GpuboxLoad *load, const GpuboxPlan *plan, const GpuboxRect *region, int runs);

/* Whether to use the GPU, and why. `commit` says that the job really is about to run. */
gboolean gpubox_choose_gpu(const GpuboxConfig *config, const GpuboxLoad *load, gboolean commit,
                           char **reason);
