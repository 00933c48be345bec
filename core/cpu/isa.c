#include "cpu/isa.h"

#define DECLARE(kind, file, isa) extern const GpuboxCpuPass gpubox_##file##_##isa;
#define ENTRY(kind, file, isa) [GPUBOX_PASS_##kind] = &gpubox_##file##_##isa,
#define DECLARE_SET(isa)                                                                           \
    GPUBOX_CPU_PASSES(DECLARE, isa)                                                                \
    extern const GpuboxCpuOp gpubox_ops_##isa[];
#define SET(isa) {GPUBOX_CPU_PASSES(ENTRY, isa)}, gpubox_ops_##isa

#if defined(GPUBOX_ONLY_AVX2)
DECLARE_SET(avx2)
#elif defined(__x86_64__)
DECLARE_SET(baseline)
DECLARE_SET(avx2)
DECLARE_SET(avx512)
#else
DECLARE_SET(baseline)
#endif

const char *const gpubox_isa_keys[] = {"baseline", "avx2", "avx512", NULL};

static const struct {
    const char *name;
    double slowness;
    const GpuboxCpuPass *passes[GPUBOX_PASS_KINDS];
    const GpuboxCpuOp *ops;
} sets[] = {
#if defined(GPUBOX_ONLY_AVX2)
    {"AVX2", 1, SET(avx2)},
#elif defined(__x86_64__)
    {"SSE2", 25, SET(baseline)},
    {"AVX2", 1, SET(avx2)},
    {"AVX-512", 1, SET(avx512)},
#elif defined(__aarch64__)
    {"NEON", 2, SET(baseline)},
#else
    {"baseline", 4, SET(baseline)},
#endif
};

int gpubox_isa_best(void)
{
#if defined(__x86_64__) && !defined(GPUBOX_ONLY_AVX2)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        const gboolean avx512 =
            __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
            __builtin_cpu_supports("bmi2");
        return avx512 ? 2 : 1;
    }
#endif
    return 0;
}

const char *gpubox_isa_name(int isa)
{
    return sets[isa].name;
}

double gpubox_isa_slowness(int isa)
{
    return sets[isa].slowness;
}

const GpuboxCpuPass *gpubox_isa_pass(int isa, GpuboxPassKind kind)
{
    return sets[isa].passes[kind];
}

const GpuboxCpuOp *gpubox_isa_op(int isa, GpuboxOp op)
{
    return &sets[isa].ops[op];
}
