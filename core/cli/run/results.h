/* The lines of --results. */
#ifndef GPUBOX_RUN_RESULTS_H
#define GPUBOX_RUN_RESULTS_H

#include "convert.h"

/* A line of JSON for each picture, or one for a file that failed. */
GString *gpubox_results_format(const GpuboxWorkItem *item, const GpuboxOutcome *outcome);

#endif
