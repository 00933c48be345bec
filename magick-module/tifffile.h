/* ImageMagick forgets that a TIFF file held signed numbers or floats, and version 7 forgets its
 * compression too. We put a step in front of its TIFF writer that remembers them, for the images
 * that are marked here and those made from them. Other images pass untouched. */
#ifndef GPUBOX_MAGICK_TIFFFILE_H
#define GPUBOX_MAGICK_TIFFFILE_H

#include "host.h"

/* How one page of a file stores its samples. */
typedef struct {
    QuantumFormatType format;
    size_t bits, channels;
} GpuboxTiffPage;

/* The pages of the TIFF file at `path`. Empty if it cannot be read. */
GArray *gpubox_tiff_list_pages(const char *path);

/* Has `image` written as `page` was, unless its depth is changed or the user asks for another
 * format. The samples of a signed image must be shifted by half the range. */
void gpubox_tiff_keep_format(Image *image, GpuboxTiffPage page);

/* Has `image` written with its own compression, unless the user asks for another. */
void gpubox_tiff_keep_compression(Image *image);

gboolean gpubox_tiff_needs_two_levels(CompressionType compression);

/* Turns two's complement samples of so many bits into ones that are shifted by half the range, or
 * back. The image's masks must be lifted. */
gboolean gpubox_tiff_flip_signs(Image *image, size_t bits, ExceptionInfo *exception);

#endif
