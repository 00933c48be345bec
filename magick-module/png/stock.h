/* ImageMagick's own PNG writer, and its way of opening files. */
#ifndef GPUBOX_MAGICK_PNG_STOCK_H
#define GPUBOX_MAGICK_PNG_STOCK_H

#include "rows.h"

/* Makes `encoder` the writer of every PNG format, and keeps the stock one. */
void gpubox_png_replace_stock(EncodeImageHandler *encoder);

/* Has the stock writer write the image's file. */
gboolean gpubox_png_call_stock(const ImageInfo *info, Image *image, ExceptionInfo *exception);

/* The file that the stock writer makes of `image`, or NULL. It may change the image. */
GBytes *gpubox_png_encode_stock(const ImageInfo *info, Image *image, ExceptionInfo *exception);

/* Writes `pieces`, an array of GBytes, to wherever the stock writer would write `image`. */
gboolean gpubox_png_save(const ImageInfo *info, Image *image, const GPtrArray *pieces,
                         ExceptionInfo *exception);

#endif
