#pragma once

#include "plan/plan.h"

/* Replaces each block of `side` by `side` pixels of the current plane with its mean. */
void gpubox_block_means_add(GpuboxPlan *plan, int32_t side);
