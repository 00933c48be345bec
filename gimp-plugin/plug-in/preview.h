/* A dialog's preview, for GTK 2 and 3. It zooms and pans, and shows a result of any size. */
#ifndef GPUBOX_GIMP_PREVIEW_H
#define GPUBOX_GIMP_PREVIEW_H

#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

#include "compat.h"
#include "view.h"

/* Returns a result that holds what the view shows, or NULL to show the drawable as it is. Sets
 * `is_whole` if it would do for any other view too. */
typedef GeglBuffer *(*GpuboxRenderFunc)(void *data, const GpuboxView *view, gboolean *is_whole);

/* It starts at the centre at full size, or with all of the picture if that `fits`. */
GtkWidget *gpubox_preview_new(GpuboxDrawable drawable, gboolean fits, gboolean is_on,
                              GpuboxRenderFunc render, void *data);
/* Renders it again, once the user pauses. */
void gpubox_preview_invalidate(GtkWidget *widget);

#endif
