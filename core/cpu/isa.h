/* Instruction sets. Passes and ops are compiled for each, and one is chosen at run time. */
#pragma once

#include "base/base.h"

/* X(key, name, its time as a multiple of the passes' costs, ...), from the least to the best. */
#if defined(GPUBOX_ONLY_AVX2)
#define GPUBOX_ISAS(X, ...) X(avx2, "AVX2", 1, __VA_ARGS__)
#elif defined(__x86_64__)
#define GPUBOX_ISAS(X, ...)                                                                        \
    X(baseline, "SSE2", 25, __VA_ARGS__)                                                           \
    X(avx2, "AVX2", 1, __VA_ARGS__) X(avx512, "AVX-512", 1, __VA_ARGS__)
#elif defined(__aarch64__)
#define GPUBOX_ISAS(X, ...) X(baseline, "NEON", 2, __VA_ARGS__)
#else
#define GPUBOX_ISAS(X, ...) X(baseline, "baseline", 4, __VA_ARGS__)
#endif

/* A symbol's name in the instruction set being compiled, which the build names in GPUBOX_ISA. */
#define GPUBOX_PER_ISA(name) G_PASTE(gpubox_##name##_, GPUBOX_ISA)

/* Defines the array NAME_cpu, which points to GPUBOX_PER_ISA(NAME) of each instruction set. */
#define GPUBOX_CPU_VARIANTS(Type, name)                                                            \
    GPUBOX_ISAS(GPUBOX_ISA_DECLARE, Type, name)                                                    \
    static const Type *const name##_cpu[] = {GPUBOX_ISAS(GPUBOX_ISA_ADDRESS, name)}
#define GPUBOX_ISA_DECLARE(key, title, slowness, Type, name)                                       \
    extern const Type gpubox_##name##_##key;
#define GPUBOX_ISA_ADDRESS(key, title, slowness, name) &gpubox_##name##_##key,

/* An instruction set is an index in this list, which ends with NULL. */
extern const char *const gpubox_isa_keys[];

/* The best that this processor has; it has all before it too. */
int gpubox_isa_best(void);
const char *gpubox_isa_name(int isa);
/* The time that it takes, as a multiple of the passes' estimates. */
double gpubox_isa_slowness(int isa);
