/* Where a layer lies on its virtual canvas after a chain has turned it. */
#ifndef GPUBOX_MAGICK_CANVAS_H
#define GPUBOX_MAGICK_CANVAS_H

#include "host.h"

/* Gives the result's page. Returns FALSE where ImageMagick's own scaling of it is right: if the
 * image fills its canvas, or if the chain turns nothing or chooses the size by the pixels. */
gboolean gpubox_canvas_follow(const Image *image, const GpuboxChain *chain,
                              const GpuboxSettings *settings, RectangleInfo *page);

#endif
