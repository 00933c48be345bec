/* ImageMagick's percent escapes in a chain, such as %[fx:w/100]. */
#ifndef GPUBOX_MAGICK_ESCAPES_H
#define GPUBOX_MAGICK_ESCAPES_H

#include "host.h"

/* Whether `text` has a backslash, or a percent sign that does not just end a number. */
gboolean gpubox_escapes_occur(const char *text);

/* `text` as it reads for `image`, or NULL if an escape has no value. */
char *gpubox_escapes_expand(const char *text, Image *image, GError **error);

#endif
