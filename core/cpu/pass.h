/* What a pass or an op gives the CPU back end. A file named *_cpu.c is compiled once for each
 * instruction set, and defines these under the names that GPUBOX_PER_ISA() makes. */
#pragma once

#include "cpu/isa.h"
#include "plan/op.h"

/* A pass works on blocks of its target, each on one thread. */
typedef struct {
    int32_t width;    /* the most pixels across */
    int32_t min_rows; /* fewer would spend too much of the time on the halo */
    size_t scratch;   /* bytes that a block needs */
} GpuboxBlockShape;

struct GpuboxCpuPass {
    GpuboxBlockShape (*shape)(const GpuboxWork *work);
    /* `work` has the block for its target. */
    void (*run)(const GpuboxWork *work, void *scratch);
};

struct GpuboxCpuOp {
    void (*run)(const GpuboxOpHead *args, int64_t begin, int64_t end);
};

/* Defines an op's CPU side as a loop over its items. The arguments are copied, so that the compiler
 * knows that no store changes them. */
#define GPUBOX_CPU_OP(name)                                                                        \
    static void run_##name(const GpuboxOpHead *head, int64_t begin, int64_t end)                   \
    {                                                                                              \
        const GpuboxOpArgs_##name args = *(const GpuboxOpArgs_##name *)head;                       \
        uint32_t local[GPUBOX_OP_COUNTERS] = {0};                                                  \
        for (uint32_t item = (uint32_t)begin; item < (uint32_t)end; item++)                        \
            gpubox_op_##name(&args, item, local);                                                  \
        for (int i = 0; GPUBOX_OP_COUNTS_##name && i < GPUBOX_OP_COUNTERS; i++) {                  \
            if (local[i])                                                                          \
                gpubox_shared_add(head->counters + i, local[i]);                                   \
        }                                                                                          \
    }                                                                                              \
    const GpuboxCpuOp GPUBOX_PER_ISA(name) = {run_##name}
