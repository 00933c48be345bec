#ifndef GPUBOX_MAGICK_RUN_H
#define GPUBOX_MAGICK_RUN_H

#include "scope.h"

/* Applies the chain `text` to the whole list that `*images` is in. After a failure every image is
 * as it was. `warning` receives lines for the user's eyes, or stays NULL. `runs_left` is the
 * number of similar calls that will follow, or negative if that is unknown.
 *
 * The module and `gpubox run` both filter through this call alone, and `gpubox run` makes it on
 * many threads at once. Settings and outcomes are the images' artifacts; see settings.h. */
gboolean gpubox_run_chain(const char *text, Image **images, gssize runs_left, char **warning,
                          GError **error);

/* The same, for a host that knows more than the images show. */
gboolean gpubox_run_chain_in_scope(const char *text, const GpuboxScope *scope, Image **images,
                                   gssize runs_left, char **warning, GError **error);

#endif
