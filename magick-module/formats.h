/* The formats in which images go to the library. The pictures of a volume or an alignment must
 * share one, so we widen those that lack colour or alpha on their way in. */
#ifndef GPUBOX_MAGICK_FORMATS_H
#define GPUBOX_MAGICK_FORMATS_H

#include "host.h"

GpuboxFormat gpubox_formats_describe(const Image *image);

/* The colourspace that holds the image's values unchanged once gray is spread over three channels.
 */
ColorspaceType gpubox_formats_get_family(const Image *image);

/* Finds the narrowest format that holds each of the images without loss. Its size is the first's.
 */
gboolean gpubox_formats_unite(Image *const *images, size_t count, GpuboxFormat *common,
                              GError **error);

/* Whether pixels mean the same in both formats, whatever the pictures' sizes. */
gboolean gpubox_formats_match(const GpuboxFormat *a, const GpuboxFormat *b);

/* Widens `count` pixels in place, so `samples` must have room for the result. */
void gpubox_formats_widen(const GpuboxFormat *from, const GpuboxFormat *to, Quantum *samples,
                          size_t count);

/* Gives `needed` the colour and the alpha of `format`, where these pixels make use of them. */
void gpubox_formats_fit(const GpuboxFormat *format, const Quantum *samples, size_t count,
                        GpuboxFormat *needed);

#endif
