/* Rounding ahead of `-depth`, which rounds down in an ImageMagick without HDRI. */
#ifndef GPUBOX_MAGICK_DEPTH_H
#define GPUBOX_MAGICK_DEPTH_H

#include "command.h"

/* If the next thing to touch the pixels after `call` is -depth, moves each sample of its results to
 * the nearest level of that depth, where -depth then leaves it. */
gboolean gpubox_depth_round_ahead(const GpuboxArgument *call, Image *images, GError **error);

#endif
