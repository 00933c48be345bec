/* What --auto-orient and --strip do to a file's pictures. */
#ifndef GPUBOX_RUN_METADATA_H
#define GPUBOX_RUN_METADATA_H

#include "magick-module/host.h"

/* Turns each picture of the file `path` as its orientation says. */
gboolean gpubox_metadata_orient(Image **images, const char *path, GError **error);

/* Removes all text, and all profiles but the colours'. ImageMagick's -strip removes that too, which
 * changes how the picture looks. */
void gpubox_metadata_strip(Image *images);

#endif
