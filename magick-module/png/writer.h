/* Our PNG writer, which rounds to nearest and compresses on many cores.
 *
 * It takes the pictures that went through gpubox, and hands all others to ImageMagick's writer.
 * Any number of threads may write at once, each its own image. The image's gpubox:threads setting
 * caps the threads that one write uses. */
#ifndef GPUBOX_MAGICK_PNG_WRITER_H
#define GPUBOX_MAGICK_PNG_WRITER_H

#include <glib.h>

/* What one of ImageMagick's commands may know about itself. */
typedef struct {
    gboolean writes_last;    /* no image is used again once it is written */
    gboolean uses_all_cores; /* the limit on threads is ImageMagick's default, not the user's */
} GpuboxPngHints;

/* Call it while no PNG is being written. */
void gpubox_png_set_hints(GpuboxPngHints hints);

/* Puts our writer behind WriteImage() for the whole process, so only a process that is ours or
 * ImageMagick's own may call it. Later calls do nothing. */
void gpubox_png_install(void);

#endif
