#pragma once

#include "plan/backend.h"

/* Starts the driver and the device if need be. `threads` may copy pixels. */
GpuboxBackend *gpubox_cuda_open(int index, int threads, GError **error);
