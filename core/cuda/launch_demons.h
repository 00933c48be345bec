#pragma once

#include "cuda/launch_op.h"

gboolean gpubox_demons_shape(GpuboxLane *lane, const GpuboxOpHead *args, GpuboxOpLaunch *launch,
                             GError **error);
