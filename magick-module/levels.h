/* What a result says of its own levels: palette, depth, type and compression. Writers trust it. */
#ifndef GPUBOX_MAGICK_LEVELS_H
#define GPUBOX_MAGICK_LEVELS_H

#include "host.h"

/* `image` has new pixels, and still says what its source did. A two-level result of a two-level
 * source keeps 1 bit and its compression. Any other gets room for the levels that filters make. */
void gpubox_levels_update(Image *image);

#endif
