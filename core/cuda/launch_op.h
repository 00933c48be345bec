#pragma once

#include "cuda/launch.h"

gboolean gpubox_launch_op(GpuboxLane *lane, GpuboxOp op, const GpuboxOpHead *args, GError **error);
