/* Any rank of a small window, by a selection network. */
#pragma once

#include "cpu/rows.h"

#define rank_small_shape GPUBOX_PER_ISA(rank_small_shape)
#define rank_small_run GPUBOX_PER_ISA(rank_small_run)

/* Both return FALSE for a window where histograms are faster. */
gboolean rank_small_shape(const GpuboxWork *work, GpuboxBlockShape *shape);
gboolean rank_small_run(const GpuboxWork *work, void *scratch);
