/* Mistakes in a command line that only the library and ImageMagick can see. */
#ifndef GPUBOX_RUN_USAGE_H
#define GPUBOX_RUN_USAGE_H

#include "../options.h"

/* Judges the chain, the run settings with those of the environment, and the destination. */
gboolean gpubox_usage_check(const GpuboxOptions *options, GError **error);

#endif
