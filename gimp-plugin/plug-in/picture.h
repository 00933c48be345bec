/* Pictures: a run's drawables with their results, and how those results get into the image. */
#ifndef GPUBOX_GIMP_PICTURE_H
#define GPUBOX_GIMP_PICTURE_H

#include "common/buffer_view.h"
#include "compat.h"

typedef struct GpuboxPicture {
    GpuboxDrawable drawable;
    GpuboxSource input;      /* owns its buffer */
    GpuboxBufferView output; /* owns its buffer, which a reference lacks */
    GeglRectangle region;    /* of the output; empty if the drawable is to stay as it is */
    gboolean resized;
    gboolean moved;                          /* the chain may have turned or warped it */
    gboolean reframed;                       /* so a new size is a new frame, and no scaling */
    gboolean gains_alpha;                    /* which the layer lacks */
    const struct GpuboxPicture *placed_like; /* whose position it takes, or NULL */
    guint8 *selected;       /* owned: the selection over it, for finders; or NULL */
    GeglBuffer *moved_mask; /* owned: what the layer's mask then becomes, or NULL */
} GpuboxPicture;

/* Whether the layer itself must change before it can take its result. */
static inline gboolean gpubox_picture_is_reshaped(const GpuboxPicture *picture)
{
    return picture->resized || picture->gains_alpha;
}

/* Makes room for the result, and finds the part of it that is selected. */
void gpubox_picture_plan_output(GpuboxPicture *picture, const GpuboxBufferView *output);
/* Refuses a result that the drawable cannot take. */
gboolean gpubox_picture_check_output(const GpuboxPicture *picture, GpuboxDocument image,
                                     GError **error);

/* Hands GIMP the results of those that are not reshaped. Nothing in the image changes yet. */
void gpubox_pictures_send(const GpuboxPicture *pictures, size_t count);
/* Replaces the drawables' pixels. If every layer of the image is resized, so is the canvas. */
gboolean gpubox_pictures_merge(const GpuboxPicture *pictures, size_t count, GpuboxDocument image,
                               GError **error);

#endif
