#pragma once

#include "plan/backend.h"

/* Starts the driver and the device if need be. */
GpuboxBackend *gpubox_cuda_open(const GpuboxConfig *config, GError **error);

/* The scratch that any work up to these pixel counts needs, on any GPU. */
size_t gpubox_cuda_scratch(const GpuboxWork *largest);
