#pragma once

#include "plan/backend.h"

GpuboxBackend *gpubox_cpu_open(const GpuboxConfig *config);

/* Such as "AVX2, 8 threads". */
char *gpubox_cpu_describe(const GpuboxConfig *config);
