/* Block means of integers whose sums fit 32 bits. */
#pragma once

#include "filters/resample/shrink_band.h"

#define shrink_small_run GPUBOX_PER_ISA(shrink_small_run)

/* Returns the rows that it has made, which are those before the first that it does not suit. The
 * scratch is two rows of 4-byte samples, `pitch` apart. */
int32_t shrink_small_run(const GpuboxWork *work, void *scratch, size_t pitch);
