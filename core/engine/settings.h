#pragma once

#include "engine/internal.h"

typedef enum { GPUBOX_BACKEND_AUTO, GPUBOX_BACKEND_CPU, GPUBOX_BACKEND_CUDA } GpuboxBackendChoice;

/* Run settings with the environment and the defaults filled in. */
typedef struct {
    GpuboxBackendChoice backend;
    int device;
    int threads;   /* at least 1 */
    size_t memory; /* 0: automatic */
    /* For tests and benchmarks, from the environment alone. */
    int isa;              /* GPUBOX_ISA */
    gboolean prefer_cuda; /* GPUBOX_AUTO_PREFERS=cuda */
} GpuboxConfig;

gboolean gpubox_settings_resolve(const GpuboxSettings *settings, GpuboxConfig *config,
                                 GError **error);
