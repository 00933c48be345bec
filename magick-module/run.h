#ifndef GPUBOX_MAGICK_RUN_H
#define GPUBOX_MAGICK_RUN_H

#include "host.h"

/* Applies the chain `text` to the whole list that `*images` is in. After a failure every image is
 * as it was. `warning` receives lines for the user's eyes, or stays NULL. */
gboolean gpubox_run_chain(const char *text, Image **images, char **warning, GError **error);

#endif
