#pragma once

#include "plan/plan.h"

/* The whole plan of a chain, for a stack of `slices` pictures. */
GpuboxPlan *gpubox_chain_plan(const GpuboxChain *chain, const GpuboxFormat *format, int32_t slices,
                              GpuboxContent content, gboolean is_for_cpu, GError **error);
