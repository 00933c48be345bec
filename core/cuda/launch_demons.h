#pragma once

#include "cuda/launch.h"

gboolean gpubox_launch_demons(GpuboxLane *lane, const GpuboxOpHead *args, GError **error);
