/* All of a picture's PNG but its pixels, as the stock writer would make it.
 *
 * The stock writer encodes a stand-in: an image one pixel wide that has the picture's metadata and
 * its survey's witnesses. It so chooses the same colour type, depth, palette and chunks, at no
 * cost. The stand-in's pixel data then shows whether we pack pixels as it does. */
#ifndef GPUBOX_MAGICK_PNG_MODEL_H
#define GPUBOX_MAGICK_PNG_MODEL_H

#include "survey.h"

typedef struct {
    GpuboxPngSurvey survey;
    GBytes *head, *tail; /* the file before and after the IDAT chunks */
    int depth, channels; /* of the file's pixels */
    gboolean coded;      /* whether a pixel is an index or a gray of under 8 bits, and so a code */
    uint8_t codes[GPUBOX_PNG_MAX_WITNESSES]; /* for each witness */
    gboolean usable; /* otherwise only the stock writer can write the picture */
    ExceptionInfo *warnings;
} GpuboxPngModel;

/* Returns NULL if the picture cannot be read. The depth is 0 if the stock writer refuses it. */
GpuboxPngModel *gpubox_png_model_new(const GpuboxPngSource *source, const ImageInfo *info);
void gpubox_png_model_free(GpuboxPngModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxPngModel, gpubox_png_model_free)

/* Stores 32 bits in PNG's byte order. */
void gpubox_png_put_number(uint8_t *bytes, size_t value);

/* The bytes that a row of `count` pixels takes, without its filter byte. */
size_t gpubox_png_measure_row(const GpuboxPngModel *model, size_t count);

void gpubox_png_pack_row(const GpuboxPngModel *model, const GpuboxPngColor *restrict colors,
                         size_t count, uint8_t *restrict row);

#endif
