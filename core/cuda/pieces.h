/* Cutting a pass or an op into pieces that each keep the GPU only briefly. A GPU that drives a
 * display is reset if a launch takes about 2 s, and a job can be cancelled only between launches.
 */
#pragma once

#include "cuda/launch.h"

typedef struct {
    GpuboxWork whole;
    int32_t width, height, slices; /* of a piece */
    int64_t columns, rows, count;
} GpuboxPieces;

/* No piece of this work, or of a smaller one, is taller on any device. */
int32_t gpubox_pieces_most_rows(const GpuboxWork *work);

GpuboxPieces gpubox_pieces_cut(const GpuboxWork *work, const GpuboxDeviceFacts *device);
GpuboxWork gpubox_pieces_get(const GpuboxPieces *pieces, int64_t index);

/* The blocks in each piece of an op. */
int64_t gpubox_pieces_blocks(const GpuboxOpLaunch *launch, const GpuboxDeviceFacts *device);
