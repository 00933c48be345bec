/* Layer masks, which must stay on their pixels when a filter turns or warps the layer. */
#ifndef GPUBOX_GIMP_MASK_H
#define GPUBOX_GIMP_MASK_H

#include "common/pipeline.h"
#include "picture.h"

/* The drawable's mask, or GPUBOX_NO_ITEM if it has none or is no layer. */
GpuboxDrawable gpubox_mask_find(GpuboxDrawable drawable);

/* After the pipeline has run: sets `moved_mask` in each picture that has moved and has a mask. */
void gpubox_masks_move(GpuboxPicture *pictures, size_t count, const GpuboxPipeline *pipeline);

#endif
