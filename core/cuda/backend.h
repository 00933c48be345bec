#pragma once

#include "engine/backend.h"

/* Starts the driver and the device if need be. */
GpuboxBackend *gpubox_cuda_open(const GpuboxConfig *config, GError **error);

/* None of the following starts anything. */

/* Why CUDA is known to be unusable, or NULL. */
const char *gpubox_cuda_get_obstacle(void);
/* Whether that is because the machine or the build has none. */
gboolean gpubox_cuda_is_absent(void);
/* The device's name if it is running, or NULL. */
const char *gpubox_cuda_get_name(int device);
