#pragma once

#include "filters/common/window.h"
#include "kernels/rank/rank.h"

/* Both have a GpuboxRank for their settings. The first is for gpubox_rank_has_network(). */
extern const GpuboxPassClass gpubox_network_pass, gpubox_rank_pass;

/* Fills in the outline of a round window. */
void gpubox_outline_trace(const GpuboxRank *rank, GpuboxOutline *outline);

/* The pixels in the window. */
int32_t gpubox_rank_count(const GpuboxRank *rank);
