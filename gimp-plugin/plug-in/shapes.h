/* The lines and circles that a filter finds, as a path and as guides. */
#ifndef GPUBOX_GIMP_SHAPES_H
#define GPUBOX_GIMP_SHAPES_H

#include "common/command.h"
#include "compat.h"

/* `shapes` are in the drawable's pixels. Adds nothing if there are none. After a failure,
 * gpubox_gimp_get_error() says why. */
gboolean gpubox_shapes_add(GpuboxDocument image, GpuboxDrawable drawable, const char *name,
                           const GpuboxShape *shapes, size_t count, GpuboxShapesUse use);

#endif
