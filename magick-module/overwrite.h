/* Writes images so that a file which is in the way stays whole until the new one is. */
#ifndef GPUBOX_MAGICK_OVERWRITE_H
#define GPUBOX_MAGICK_OVERWRITE_H

#include "host.h"

/* `format` may be empty. `source` names the file whose times `-define preserve-timestamp=true`
 * keeps. The writer's own messages go to `exception`. */
gboolean gpubox_overwrite(ImageInfo *info, Image *images, const char *format, const char *path,
                          const char *source, ExceptionInfo *exception, GError **error);

#endif
