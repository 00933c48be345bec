/* One band of a deflate stream, compressed apart from the others. */
#ifndef GPUBOX_MAGICK_PNG_DEFLATE_H
#define GPUBOX_MAGICK_PNG_DEFLATE_H

#include <glib.h>
#include <stdint.h>

enum { GPUBOX_PNG_WINDOW = 32768 }; /* how far back deflate can refer */

typedef struct {
    uint8_t *data;
    size_t size;
    size_t history;    /* how many of the stream's earlier bytes precede `data` in memory */
    gboolean filtered; /* whether the bytes are differences, and not codes */
    gboolean gray, last;
} GpuboxPngBand;

/* The room that gpubox_png_deflate() needs for a band of `size` bytes. */
size_t gpubox_png_deflate_bound(size_t size);

/* Returns the size of the band's blocks, which end on a whole byte, or 0 if memory runs out. */
size_t gpubox_png_deflate(const GpuboxPngBand *band, uint8_t *out);

#endif
