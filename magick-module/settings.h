/* ImageMagick's settings on their way to gpubox, and a run's outcome on its way back. */
#ifndef GPUBOX_MAGICK_SETTINGS_H
#define GPUBOX_MAGICK_SETTINGS_H

#include "host.h"

/* From `-define gpubox:KEY=VALUE` and `-limit thread`. */
GpuboxSettings *gpubox_settings_read(const Image *image, GError **error);

/* Parses the chain with the image's settings. Where it does not say, it then treats edges and light
 * as the built-in blurs would. */
GpuboxChain *gpubox_settings_read_chain(const char *text, const Image *image, GError **error);

/* Whether that gives the same chain for `first` and all images after it. */
gboolean gpubox_settings_share_chain(const char *text, const Image *first);

/* From `-define gpubox:field=PATH`. NULL if there is none, or an earlier chain has seen to it. */
char *gpubox_settings_get_field(const Image *image, const GpuboxChain *chain);

/* Sets %[gpubox:backend] and %[gpubox:result], and notes that `field` is written. The last two may
 * be NULL. */
void gpubox_settings_publish(Image *image, const char *backend, const char *result,
                             const char *field);

#endif
