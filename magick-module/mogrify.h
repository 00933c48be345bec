/* Finishes a mogrify command in mogrify's place.
 *
 * Mogrify runs every operator before any -process, whatever their order. Each -process erases the
 * messages before it, so a damaged file is overwritten in silence. And after one failure, version 7
 * quietly undoes its work on all later files. None of this can be mended from inside one call, so
 * the first call goes through the files itself, with ImageMagick's own readers, operators and
 * writers. */
#ifndef GPUBOX_MAGICK_MOGRIFY_H
#define GPUBOX_MAGICK_MOGRIFY_H

#include "host.h"

/* Ends the process with the command's status; or returns, with `error` set and no file written.
 * `images` are what mogrify has made of the first file. */
void gpubox_mogrify_take_over(Image *images, GError **error);

#endif
