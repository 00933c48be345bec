/* A picture's IDAT chunks. Each is a band of rows whose size depends only on the picture, so the
 * bytes are the same with any number of threads. */
#ifndef GPUBOX_MAGICK_PNG_IDAT_H
#define GPUBOX_MAGICK_PNG_IDAT_H

#include "model.h"

/* Appends a GBytes for each chunk to `pieces`. */
gboolean gpubox_png_make_idat(const GpuboxPngSource *source, const GpuboxPngModel *model,
                              GPtrArray *pieces);

#endif
