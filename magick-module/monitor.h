/* Runs a job under ImageMagick's progress monitor and its time limit. */
#ifndef GPUBOX_MAGICK_MONITOR_H
#define GPUBOX_MAGICK_MONITOR_H

#include "host.h"

/* `first` is the job's first image. The rest is as for gpubox_job_run(). */
gboolean gpubox_monitor_run(GpuboxJob *job, const Image *first, const GpuboxImage *outputs,
                            size_t count, GError **error);

/* The same for gpubox_job_fit(). */
gboolean gpubox_monitor_fit(GpuboxJob *job, const Image *first, GError **error);

#endif
