/* Pictures: a run's drawables with their results, and how those results get into the image. */
#ifndef GPUBOX_GIMP_PICTURE_H
#define GPUBOX_GIMP_PICTURE_H

#include "common/buffer_view.h"
#include "compat.h"

typedef struct {
    GpuboxDrawable drawable;
    GpuboxBufferView input, output; /* own their buffers; a reference has no output */
    GeglRectangle region;           /* of the output; empty if the drawable is to stay as it is */
    gboolean resized;
} GpuboxPicture;

/* Makes room for a result of that format, and refuses one that the drawable cannot take. */
gboolean gpubox_picture_plan_output(GpuboxPicture *picture, GpuboxDocument image,
                                    const GpuboxFormat *format, GError **error);

/* Hands GIMP the results that keep their size. Nothing in the image changes yet. */
void gpubox_pictures_send(const GpuboxPicture *pictures, size_t count);
/* Replaces the drawables' pixels. If every layer of the image is resized, so is the canvas. */
gboolean gpubox_pictures_merge(const GpuboxPicture *pictures, size_t count, GpuboxDocument image,
                               GError **error);

#endif
