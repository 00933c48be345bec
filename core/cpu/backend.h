#pragma once

#include "plan/backend.h"

/* `budget` is the memory setting, or 0. */
GpuboxBackend *gpubox_cpu_open(int isa, int threads, size_t budget);

/* Such as "AVX2, 8 threads". */
char *gpubox_cpu_describe(int isa, int threads);
