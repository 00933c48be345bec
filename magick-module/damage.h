/* Tells the messages of a damaged file from remarks on a sound one. */
#ifndef GPUBOX_MAGICK_DAMAGE_H
#define GPUBOX_MAGICK_DAMAGE_H

#include "host.h"

/* Whether the messages from reading `images`, which may be NULL, say that pixels may be missing. */
gboolean gpubox_damage_is_reported(ExceptionInfo *exception, Image *images);

#endif
