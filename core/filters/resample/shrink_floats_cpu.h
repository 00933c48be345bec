/* Block means of floats. */
#pragma once

#include "filters/resample/shrink_band.h"

#define shrink_floats_run GPUBOX_PER_ISA(shrink_floats_run)

/* The scratch is nine rows of floats, `pitch` apart. */
void shrink_floats_run(const GpuboxWork *work, void *scratch, size_t pitch);
