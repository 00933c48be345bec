/* The class of an op: one step of an analysis, as kernels/common/op.h describes it. */
#pragma once

#include "kernels/common/op.h"
#include "plan/pass.h"

typedef struct GpuboxCpuOp GpuboxCpuOp;       /* in cpu/op.h */
typedef struct GpuboxOpLaunch GpuboxOpLaunch; /* in cuda/launch.h */
typedef struct GpuboxOp GpuboxOp;

struct GpuboxOp {
    const GpuboxCpuOp *const *cpu; /* for each instruction set: see GPUBOX_CPU_VARIANTS */
    int64_t grain;                 /* items that a CPU thread takes at a time */
    const char *module, *kernel;
    /* Nanoseconds for an item on an H100, with the worst of pictures. It only decides where a
     * launch is cut. */
    double cost;
    /* Chooses the launch, and may note its shape in `args`. NULL gives each item a thread. */
    gboolean (*shape)(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *args,
                      GpuboxOpLaunch *launch, GError **error);
};

/* One op on all its items. */
typedef struct {
    const GpuboxOp *op;
    GpuboxOpHead *args; /* the start of the op's own struct, where a GPU notes its launch's shape */
    GpuboxAdvance advance;
} GpuboxOpWork;
