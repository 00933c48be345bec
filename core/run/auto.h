/* What `backend=auto` takes: the back end that is expected to finish first. While the GPU is not
 * running, the CPU begins, and the choice is reviewed as its true pace becomes known. */
#pragma once

#include "run/workload.h"

/* The choice for one run. Times are in seconds, for all of it. */
typedef struct {
    const GpuboxConfig *config;
    GpuboxWorkload load;
    int threads;         /* that can really run at once */
    double expected_cpu; /* before the run */
    double cpu;          /* by its pace so far */
    double done;         /* the fraction at which that was measured */
    gboolean open;       /* the GPU may yet take over */
    gboolean warm;       /* it was running already */
    gboolean started;    /* this run started it in the background */
} GpuboxAuto;

/* Whether to begin on the GPU, and why. Unless `may_start`, this only says what would happen. */
gboolean gpubox_auto_choose(GpuboxAuto *choice, const GpuboxConfig *config,
                            const GpuboxWorkload *load, gboolean may_start, char **reason);

/* How long the CPU may work between two reviews. */
double gpubox_auto_get_tile_seconds(const GpuboxAuto *choice);

/* For an open choice: the CPU has computed for `seconds`, and done the fraction `done`, of which
 * the GPU could keep `kept`. Returns whether the GPU is to take over, which closes the choice. */
gboolean gpubox_auto_review(GpuboxAuto *choice, double seconds, double done, double kept);

/* Ends a run. `cpu_seconds` is its time if the CPU did all of it, and otherwise 0. */
void gpubox_auto_close(GpuboxAuto *choice, double cpu_seconds);
