/* Which files are pictures, and which formats can be written. */
#ifndef GPUBOX_RUN_FORMATS_H
#define GPUBOX_RUN_FORMATS_H

#include "magick-module/host.h"

/* The format that the extension of `path` names, or NULL. */
const MagickInfo *gpubox_format_of_name(const char *path);

/* The format called `name`, such as "png", or NULL. */
const MagickInfo *gpubox_format_find(const char *name);

gboolean gpubox_format_is_writable(const MagickInfo *format);

/* Whether the file is meant to be a raster picture, sound or not. ImageMagick also reads text,
 * documents, drawings, fonts and films, which nobody means when naming a folder of pictures. */
gboolean gpubox_format_is_picture(const char *path);

/* Whether the extension of `path` is that of a camera's RAW file. */
gboolean gpubox_format_is_camera_raw(const char *path);

#endif
