#include "cpu/isa.h"

const char *const gpubox_isa_keys[] = {"baseline", "avx2", "avx512", NULL};

static const struct {
    const char *name;
    double slowness;
} sets[] = {
#define SET(key, name, slowness, ...) {name, slowness},
    GPUBOX_ISAS(SET, 0)};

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
