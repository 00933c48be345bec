/* A chain for each filter, from its descriptor alone, so that tests take in every later filter. */
#pragma once

#include <gpubox/gpubox.h>

/* The filter with its defaults, and a first value where the default may change nothing. */
char *example_chain(const GpuboxFilter *filter);
