/* An image's rows as rounded colours, and work on bands of them on many threads. */
#ifndef GPUBOX_MAGICK_PNG_ROWS_H
#define GPUBOX_MAGICK_PNG_ROWS_H

#include "../host.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheView, DestroyCacheView)

/* Red, green, blue and alpha from 0 to 65535. An 8-bit level is a multiple of 257. */
typedef union {
    uint16_t samples[4];
    uint64_t key;
} GpuboxPngColor;

/* A picture that is being written. */
typedef struct {
    Image *image;
    int bits; /* that its samples are rounded to: 8 or 16 */
    int threads;
    ExceptionInfo *exception;
} GpuboxPngSource;

gboolean gpubox_png_has_alpha(const Image *image);

/* Each thread needs a `view` of its own. */
gboolean gpubox_png_read_row(const GpuboxPngSource *source, CacheView *view, size_t y,
                             GpuboxPngColor *colors);

/* Gives `image`, which must be one pixel wide, a colour for each row. */
gboolean gpubox_png_fill_column(Image *image, const GpuboxPngColor *colors,
                                ExceptionInfo *exception);

/* Rounds the image's own pixels and palette. */
gboolean gpubox_png_round(const GpuboxPngSource *source);

/* Calls `work` once for each band, starting them in order, and stops early if one fails. If there
 * is a `label`, the image's monitor sees the progress and may cancel. */
typedef gboolean GpuboxPngWork(void *data, size_t band);
gboolean gpubox_png_run_bands(const GpuboxPngSource *source, size_t bands, const char *label,
                              GpuboxPngWork *work, void *data);

/* Reports that memory ran out. Returns FALSE. */
gboolean gpubox_png_lack_memory(const GpuboxPngSource *source);

#endif
