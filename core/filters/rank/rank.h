#pragma once

#include "filters/common/window.h"
#include "kernels/rank/rank.h"

/* Both have a GpuboxRank for their settings. The first is for gpubox_rank_has_network(). */
extern const GpuboxPassClass gpubox_network_pass, gpubox_rank_pass;
