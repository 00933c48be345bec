/* The drawables that a procedure is given, and the list of pictures that they stand for. The chain
 * says whether those are separate, a volume, or a reference and pictures to align to it. */
#ifndef GPUBOX_GIMP_TARGET_H
#define GPUBOX_GIMP_TARGET_H

#include "common/call.h"
#include "compat.h"

typedef struct {
    GpuboxDocument image;
    const GpuboxDrawable *drawables;
    size_t count;
    GpuboxDrawable reference; /* or GPUBOX_NO_ITEM, for the default */
} GpuboxTarget;

/* Refuses drawables that no chain could read. GIMP checks a procedure's image types only for menus,
 * so a script can pass anything. */
gboolean gpubox_target_check(const GpuboxTarget *target, GError **error);

/* The drawables in the order that a job wants them. For a volume or an alignment they are layers,
 * and may be more than were given. A volume's have one size and position. */
GArray *gpubox_target_list(const GpuboxTarget *target, const GpuboxChain *chain, GError **error);

/* By default the lowest of the layers that were given, or of those beside a single one. */
GpuboxDrawable gpubox_target_get_reference(const GpuboxTarget *target);
/* An image keeps its last reference for as long as it is open. */
void gpubox_target_remember_reference(const GpuboxTarget *target);
void gpubox_target_recall_reference(GpuboxTarget *target);

/* In the image's coordinates. */
GeglRectangle gpubox_target_get_bounds(GpuboxDrawable drawable);

/* Every layer of the image but its groups, from the top down. */
GArray *gpubox_target_list_all_layers(GpuboxDocument image);

/* Sets `error` to one that names the drawable, and returns FALSE. */
gboolean gpubox_target_refuse(GError **error, GpuboxDrawable drawable, const char *reason);

#endif
