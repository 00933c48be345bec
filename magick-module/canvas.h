/* Where a layer lies on its virtual canvas after a chain has turned or aligned it. */
#ifndef GPUBOX_MAGICK_CANVAS_H
#define GPUBOX_MAGICK_CANVAS_H

#include "host.h"

typedef struct {
    /* ImageMagick's own scaling of the page is right if the image fills its canvas, or if the chain
     * turns nothing or chooses the size by the pixels. */
    gboolean has_page;
    RectangleInfo page;
    size_t scales_from[2]; /* the size that the page is for, if that may not be the result's */
    gboolean has_orientation;
    OrientationType orientation;
    gboolean is_transposed; /* oblong pixels have turned */
} GpuboxCanvas;

GpuboxCanvas gpubox_canvas_follow(const Image *image, const GpuboxChain *chain,
                                  const GpuboxSettings *settings);
/* For the pictures that are aligned to it. */
GpuboxCanvas gpubox_canvas_of_reference(const Image *reference);
void gpubox_canvas_apply(const GpuboxCanvas *canvas, Image *result);

#endif
