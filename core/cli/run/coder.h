/* Decoding and encoding through MagickCore. Any number of threads may do so at once. */
#ifndef GPUBOX_RUN_CODER_H
#define GPUBOX_RUN_CODER_H

#include "magick-module/host.h"

/* About how many bytes the file's pictures take once decoded; 0 if its header cannot be read. */
guint64 gpubox_coder_measure(const char *path);

/* Fails for a damaged file, of which ImageMagick would give what it can. Adds its remarks on a
 * sound one to `warnings`, a line each. The images refer to `info`. */
Image *gpubox_coder_read(ImageInfo *info, const char *path, GString *warnings, GError **error);

/* The contents that `path` would get. Some formats store the file's name. */
GBytes *gpubox_coder_encode(const ImageInfo *info, Image *images, const MagickInfo *format,
                            const char *path, GString *warnings, GError **error);

#endif
