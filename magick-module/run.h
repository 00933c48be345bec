#ifndef GPUBOX_MAGICK_RUN_H
#define GPUBOX_MAGICK_RUN_H

#include "host.h"

/* Applies the chain `text` to the whole list that `*images` is in. After a failure every image is
 * as it was. `warning` receives lines for the user's eyes, or stays NULL. `calls_left` is
 * from gpubox_command_count_call(). */
gboolean gpubox_run_chain(const char *text, Image **images, gssize calls_left, char **warning,
                          GError **error);

#endif
