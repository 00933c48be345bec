/* The launches of the surveys' ops. */
#pragma once

#include "cuda/launch.h"

typedef struct {
    GpuboxKernel kernel;
    int64_t blocks;
    double cost; /* nanoseconds for all of them on an H100, with the worst of pictures */
} GpuboxOpLaunch;

/* Also fills in what `args` says of the launch's shape, but for its first block. */
gboolean gpubox_op_shape(GpuboxLane *lane, GpuboxOp op, GpuboxOpHead *args, GpuboxOpLaunch *launch,
                         GError **error);
