/* The drawables that a procedure works on. They go to the core as one list, since the chain says
 * whether they are separate pictures, a volume, or a reference and pictures to align to it. */
#ifndef GPUBOX_GIMP_TARGET_H
#define GPUBOX_GIMP_TARGET_H

#include "common/call.h"
#include "compat.h"

typedef struct {
    GpuboxDocument image;
    const GpuboxDrawable *drawables;
    size_t count;
} GpuboxTarget;

/* Refuses what cannot be filtered. Scripts get past the limits that a procedure declares. */
gboolean gpubox_target_check(const GpuboxTarget *target, GError **error);

/* Filters the selected part of each drawable, as one undo step. Nothing changes until every result
 * is ready. Sets `result` to the data that the chain found. */
gboolean gpubox_target_apply(const GpuboxTarget *target, const GpuboxCall *call, char **result,
                             GError **error);

/* Plans the call, and names the device that gpubox_target_apply() would use. */
char *gpubox_target_describe_device(const GpuboxTarget *target, const GpuboxCall *call,
                                    GError **error);

/* Filters `rect` of drawable `index` into a new buffer, and leaves the drawable alone. */
GeglBuffer *gpubox_target_preview(const GpuboxTarget *target, const GpuboxCall *call, size_t index,
                                  const GeglRectangle *rect, GError **error);

#endif
