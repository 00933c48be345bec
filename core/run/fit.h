/* Shows the pictures to the filters that ask for that: see plan/fit.h. */
#pragma once

#include "run/stack.h"

/* Plans the stacks again with those filters' answers. `run` gives the settings, and takes progress
 * and warnings; it is not open. Only filters with one of the flags in `resizing` may change the
 * size. */
gboolean gpubox_stacks_fit(GpuboxRun *run, GpuboxStack *stacks, size_t count,
                           GpuboxFilterFlags resizing, GError **error);
