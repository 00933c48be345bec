/* What `backend=auto` takes: the back end that is expected to finish first. While the GPU is not
 * running, the CPU begins, and the choice is reviewed as its true pace becomes known. */
#pragma once

#include "run/load.h"

typedef enum {
    GPUBOX_ADVICE_CPU,
    GPUBOX_ADVICE_CPU_MEANWHILE, /* the GPU has just begun to start, and needs a core for that */
    GPUBOX_ADVICE_GPU,
} GpuboxAdvice;

/* The choice for one run. Times are in seconds, for all of it. */
typedef struct {
    const GpuboxConfig *config;
    GpuboxLoad load;
    int threads;         /* that can really run at once */
    int rivals;          /* other processes that may start a GPU, when last counted */
    double expected_cpu; /* before the run */
    double cpu;          /* by its pace so far */
    double done;         /* the fraction at which that was measured */
    gboolean open;       /* the GPU may yet take over */
    gboolean warm;       /* it was running already */
    gboolean started;    /* this run started it in the background */
} GpuboxVerdict;

/* Whether to begin on the GPU, and why. Starts nothing. */
gboolean gpubox_verdict_make(GpuboxVerdict *verdict, const GpuboxConfig *config,
                             const GpuboxLoad *load, char **reason);

/* How long a tile should take on the CPU. */
double gpubox_verdict_get_tile_seconds(const GpuboxVerdict *verdict);

/* For an open verdict: the CPU has computed for `seconds`, and done the fraction `done`, of which
 * the GPU could keep `kept`. Advises the GPU once at most. */
GpuboxAdvice gpubox_verdict_review(GpuboxVerdict *verdict, double seconds, double done,
                                   double kept);

/* Ends a run. `report` is NULL unless one back end did all of it, and then teaches later runs. */
void gpubox_verdict_close(GpuboxVerdict *verdict, const GpuboxReport *report);
