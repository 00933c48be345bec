#pragma once

#include "base/base.h"

typedef enum { GPUBOX_BACKEND_AUTO, GPUBOX_BACKEND_CPU, GPUBOX_BACKEND_CUDA } GpuboxBackendChoice;

/* What `auto` does whatever the costs: begin on the GPU, or change over to it once it is up. */
typedef enum {
    GPUBOX_PREFER_NOTHING,
    GPUBOX_PREFER_CUDA,
    GPUBOX_PREFER_HAND_OVER
} GpuboxPreference;

/* Run settings with the environment and the defaults filled in. */
typedef struct {
    GpuboxBackendChoice backend;
    int device;
    int threads;       /* at least 1 */
    size_t memory;     /* 0: automatic */
    gboolean foretold; /* the host has said how many runs follow this one: */
    size_t following;
    /* For tests and benchmarks, from the environment alone. */
    int isa;                     /* GPUBOX_ISA */
    GpuboxPreference preference; /* GPUBOX_AUTO_PREFERS */
} GpuboxConfig;

gboolean gpubox_settings_resolve(const GpuboxSettings *settings, GpuboxConfig *config,
                                 GError **error);
