/* Box along z: finishes the exact mean of a box in a volume. The source holds the sums that a box
 * pass kept for each slice. This pass runs along z; it adds 2 * radius + 1 rows of them in 64 bits,
 * and divides as the box pass would have. */
#pragma once

#include "kernels/common/pixel.h"

typedef struct {
    int32_t radius;
    int32_t weighted;                    /* the colours' sums are of colour times alpha */
    uint64_t count;                      /* of the voxels in a window */
    uint64_t fill[GPUBOX_PASS_CHANNELS]; /* the sums of a row outside a GPUBOX_EDGE_FILL axis */
} GpuboxBoxZ;

/* Stores sample i of a row as sum / count. */
GPUBOX_INLINE void gpubox_box_z_store(uint8_t *row, int32_t type, int64_t i, uint64_t sum,
                                      uint64_t count, float inverse)
{
    if (type == GPUBOX_F32)
        ((float *)row)[i] = (float)(int64_t)sum / (float)(int64_t)count;
    else if (type == GPUBOX_U16)
        ((uint16_t *)row)[i] = (uint16_t)gpubox_mean64(sum, count, inverse);
    else
        row[i] = (uint8_t)gpubox_mean64(sum, count, inverse);
}

enum { GPUBOX_BOX_Z_THREADS = 32 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxBoxZ box;
    float inverse_count;
    int32_t strips, block_rows;
} GpuboxBoxZArgs;
