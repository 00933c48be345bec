/* Options that ImageMagick's older commands keep from filter modules.
 *
 * Version 6 never shows a module `-channel` or `-region`. Mogrify, in both versions, runs every
 * other option before `-process`, so that in `-channel R -process gpubox +channel` the choice is
 * gone before we are called. Ignoring these options would filter pixels that the user meant to
 * protect, so we find them on the process's own command line. There we also see a chain that was
 * left unquoted, with which these commands would run the default filter and overwrite files, and
 * what any command has dropped from a chain before we got it. */
#ifndef GPUBOX_MAGICK_COMMAND_H
#define GPUBOX_MAGICK_COMMAND_H

#include "host.h"

typedef struct {
    gboolean known; /* otherwise the images tell the whole truth, and the rest is unset */
    ChannelType channels;
    const char *region; /* a geometry that lives as long as the process, or NULL */
} GpuboxCommand;

/* Finds the options in force at the `-process` that is now running with the chain `text`, on
 * the list that starts at `first`. Fails if the command line shows that the user meant otherwise.
 */
gboolean gpubox_command_read(const char *text, Image *first, GpuboxCommand *command,
                             GError **error);

/* Counts a call of the module, and returns how many more the command line shows; or a negative
 * number if it does not show that. */
gssize gpubox_command_count_call(void);

#endif
