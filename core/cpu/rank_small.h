/* Any rank of a small window, by a selection network. */
#pragma once

#include "cpu/rows.h"

#define rank_small_suits GPUBOX_PER_ISA(rank_small_suits)
#define rank_small_shape GPUBOX_PER_ISA(rank_small_shape)
#define rank_small_run GPUBOX_PER_ISA(rank_small_run)

/* Whether it is faster than histograms. */
gboolean rank_small_suits(const GpuboxWork *work);

GpuboxBlockShape rank_small_shape(const GpuboxWork *work);
void rank_small_run(const GpuboxWork *work, void *scratch);
