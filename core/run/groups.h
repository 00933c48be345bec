/* Pictures with more channels than a pass takes are filtered a group of channels at a time. Every
 * group carries the alpha channel, if there is one. */
#pragma once

#include "run/executor.h"

/* The number of groups; 1 when the picture needs no splitting. */
int gpubox_groups_count(const GpuboxFormat *format);

/* The format to plan for, which all groups share. */
GpuboxFormat gpubox_groups_format(const GpuboxFormat *format);

/* Like gpubox_run_task(), for a plan made for gpubox_groups_format(). */
gboolean gpubox_groups_run(GpuboxRun *run, const GpuboxTask *task, GError **error);
