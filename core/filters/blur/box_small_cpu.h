/* The exact box mean of a small window, where colour needs no weighting. */
#pragma once

#include "cpu/rows.h"
#include "kernels/blur/box.h"

#define box_small_suits GPUBOX_PER_ISA(box_small_suits)
#define box_small_run GPUBOX_PER_ISA(box_small_run)

gboolean box_small_suits(const GpuboxWork *work);

/* Returns the rows that it has made: all, unless it meets a pixel that is not opaque. The scratch
 * is three rows of 4-byte samples, `pitch` apart. */
int32_t box_small_run(const GpuboxWork *work, void *scratch, size_t pitch);
