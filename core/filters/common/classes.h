/* What a family needs to define the classes of its passes and ops. */
#pragma once

#include "cpu/isa.h"
#include "cuda/launch.h"

/* Defines gpubox_NAME_op, for an op whose two sides are GPUBOX_CPU_OP(NAME) and, in the .cu file
 * `module_`, GPUBOX_OP_KERNEL(NAME). */
#define GPUBOX_DEFINE_OP(name, module_, grain_, cost_)                                             \
    GPUBOX_CPU_VARIANTS(GpuboxCpuOp, name);                                                        \
    const GpuboxOp gpubox_##name##_op = {.cpu = name##_cpu,                                        \
                                         .grain = (grain_),                                        \
                                         .module = (module_),                                      \
                                         .kernel = "op_" #name,                                    \
                                         .cost = (cost_)}
