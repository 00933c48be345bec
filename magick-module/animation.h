/* An optimised animation stores only what changes from frame to frame. Filters must see the frames
 * as a viewer shows them, whereas a document's layers and pages stay as they are. */
#ifndef GPUBOX_MAGICK_ANIMATION_H
#define GPUBOX_MAGICK_ANIMATION_H

#include "scope.h"

/* If the list that starts at `first` holds animations with partial frames, `copy` receives a copy
 * of the list in which those are coalesced. Otherwise it stays NULL. */
gboolean gpubox_animation_coalesce(Image *first, const GpuboxScope *scope, Image **copy,
                                   GError **error);

#endif
