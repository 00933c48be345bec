/* In Lab, YCbCr, HSL and their like, black and white are not the ends of each channel, and a mean
 * of hues is no colour's mean. Such a picture is filtered in sRGB, and converted back. */
#ifndef GPUBOX_MAGICK_COLOURSPACE_H
#define GPUBOX_MAGICK_COLOURSPACE_H

#include "scope.h"

/* Whether `image` takes that way. It does not if -channel picks among its colours: the user then
 * means those very numbers, as in sharpening only the L of Lab. */
gboolean gpubox_colourspace_needs_srgb(Image *image, const GpuboxScope *scope);

/* A copy of `image` in `space`, with the same masks and choice of channels; or NULL. */
Image *gpubox_colourspace_convert(Image *image, ColorspaceType space, ExceptionInfo *exception);

/* A copy of `after` in the colourspace of `original`, which was converted to `before` and filtered
 * to `after`; or NULL. Pixels that the filter left alone have exactly their old values. */
Image *gpubox_colourspace_restore(Image *original, Image *before, Image *after,
                                  ExceptionInfo *exception);

#endif
