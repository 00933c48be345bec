/* Choosing the tile size, and where each plane of a tile lies in one block of memory. */
#pragma once

#include "plan/backend.h"

typedef struct {
    const GpuboxPlan *plan;
    const GpuboxBackend *backend;
    int last; /* the plane that ends the segment; whole planes get no buffer here */
    GpuboxSpan region[GPUBOX_STACK_AXES];
    /* The passes use the caller's pixels, so these planes need no buffer. */
    gboolean direct_input, direct_output;
    /* What the task's whole planes take, and what tiles can have without adding to its memory. */
    size_t whole_bytes, free_bytes;
} GpuboxTilingRequest;

typedef struct {
    size_t offset;
    int64_t stride, slice_stride;
} GpuboxBuffer;

/* Sets the strides of a buffer for `extent` pixels of the plane along each axis; returns its bytes.
 */
size_t gpubox_buffer_shape(GpuboxBuffer *buffer, const GpuboxPlane *plane, const int32_t *extent);

typedef struct {
    int32_t tile[GPUBOX_STACK_AXES];
    GpuboxBuffer *buffers; /* one for each plane up to the last */
    size_t scratch_offset, scratch_bytes;
    size_t bytes;
    int64_t largest_slice; /* bytes, of buffers that hold several */
    double work;           /* seconds on one core, halos included */
} GpuboxTiling;

void gpubox_tiling_clear(GpuboxTiling *tiling);

/* The best tiling within `budget` bytes, where 0 leaves the budget to us. If there is none, gives
 * the smallest, so the caller must compare. */
GpuboxTiling gpubox_tiling_choose(const GpuboxTilingRequest *request, size_t budget);
