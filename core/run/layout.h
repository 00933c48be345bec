/* A task's memory on one back end: one block that holds the whole planes, and then room that the
 * analyses' scratch and the buffers of the tile in hand take in turns. */
#pragma once

#include "plan/tiling.h"
#include "run/executor.h"

/* How a whole plane, or the output, is made. */
typedef struct {
    GpuboxTilingRequest request;
    GpuboxTiling tiling; /* unless an analysis makes it */
    GpuboxBuffer home;   /* of a whole plane */
    double work;         /* its weight in the progress */
} GpuboxSegment;

typedef struct {
    const GpuboxTask *task;
    GpuboxBackend *backend;
    GpuboxSegment *segments; /* by the plane that ends them */
    size_t whole_bytes;      /* and so where the shared room starts */
    size_t scratch_bytes;    /* of the analyses */
    double work;             /* of all segments */
} GpuboxLayout;

/* Leaves out the output's first `complete` rows, or slices. */
GpuboxLayout gpubox_layout_new(const GpuboxTask *task, GpuboxBackend *backend, int32_t complete);
void gpubox_layout_clear(GpuboxLayout *layout);

/* Chooses the tiles and returns the block. `setting` is what the task's budget is a share of. */
uint8_t *gpubox_layout_reserve(GpuboxLayout *layout, size_t setting, GError **error);

/* The caller's own picture, if passes can use it for this plane. */
const GpuboxImage *gpubox_layout_direct_image(const GpuboxLayout *layout, int plane);
