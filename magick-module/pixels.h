/* The pixel adapter: all that differs between the pixel caches of ImageMagick 6 (pixels6.c) and
 * 7 (pixels7.c).
 *
 * "Samples" are pixels as gpubox takes them: the format's channels, interleaved, alpha last.
 * Functions without an ExceptionInfo may run on several threads at once. */
#ifndef GPUBOX_MAGICK_PIXELS_H
#define GPUBOX_MAGICK_PIXELS_H

#include "host.h"

/* Consecutive pixels of an image, in the host's layout. */
typedef struct {
    void *pixels;
    Quantum *black; /* version 6 keeps the K of CMYK in a plane of its own; otherwise NULL */
} GpuboxRun;

/* Fills in the format's model, channels and alpha. */
void gpubox_pixels_describe(const Image *image, GpuboxFormat *format);

/* Gives `image` the format's alpha, and takes away meta channels that it has no room for. The cache
 * follows when it is next written to. */
void gpubox_pixels_set_extras(Image *image, const GpuboxFormat *format);

/* A copy of the whole of `image` in another colourspace, with its masks lifted; or NULL. */
Image *gpubox_pixels_convert(const Image *image, ColorspaceType space, ExceptionInfo *exception);

/* Whether the host's layout is exactly that of samples. */
gboolean gpubox_pixels_are_samples(const Image *image, const GpuboxFormat *format);

/* Whether a palette index is part of each pixel. */
gboolean gpubox_pixels_hold_index(const Image *image);

/* Bit n is set if channel n of the format must keep its values. `chosen` replaces the image's own
 * choice of channels, unless it is NULL. */
uint64_t gpubox_pixels_get_kept(Image *image, const GpuboxFormat *format,
                                const ChannelType *chosen);

/* ---- Reaching the cache ---- */

/* The whole image as one run, whose pixels are NULL unless the cache is in the address space. It
 * bypasses masks, and may be shared with clones. */
GpuboxRun gpubox_pixels_locate(Image *image, ExceptionInfo *exception);

/* The run that starts `count` pixels later. */
GpuboxRun gpubox_pixels_skip(const Image *image, GpuboxRun run, size_t count);

/* Part of a row of any kind of cache, valid until the next such call on the image. Pixels are
 * NULL on failure. A run to edit holds the old pixels, and a queued one need not. Both are stored
 * by SyncAuthenticPixels(). */
GpuboxRun gpubox_pixels_fetch(const Image *image, int64_t x, int64_t y, size_t count,
                              ExceptionInfo *exception);
GpuboxRun gpubox_pixels_queue(Image *image, int64_t x, int64_t y, size_t count,
                              ExceptionInfo *exception);
GpuboxRun gpubox_pixels_edit(Image *image, int64_t x, int64_t y, size_t count,
                             ExceptionInfo *exception);

/* ---- Converting ---- */

void gpubox_pixels_unpack(const Image *image, const GpuboxFormat *format, GpuboxRun from,
                          Quantum *samples, size_t count);
void gpubox_pixels_pack(const Image *image, const GpuboxFormat *format, const Quantum *samples,
                        GpuboxRun to, size_t count);

/* Gives a result what its pixels hold besides samples. `from.pixels` is NULL if it is reshaped. */
void gpubox_pixels_carry(const Image *image, GpuboxRun from, const Image *result, GpuboxRun to,
                         size_t count);

/* ---- Masks ----
 *
 * We apply them ourselves. ImageMagick's blend changes protected pixels that are not opaque, and
 * needs the old pixels in the cache that is being written. */

typedef enum {
    GPUBOX_MASK_NONE,
    GPUBOX_MASK_INSIDE,  /* in the pixels, so reading it is thread-safe and cannot fail */
    GPUBOX_MASK_OUTSIDE, /* in another image */
} GpuboxMask;

GpuboxMask gpubox_pixels_get_mask(const Image *image);

/* Multiplies each weight by how freely that pixel of `run`, which starts at (x, y), may change:
 * from 0, protected, to 1. */
gboolean gpubox_pixels_weigh(const Image *image, GpuboxRun run, int64_t x, int64_t y,
                             float *weights, size_t count, ExceptionInfo *exception);

/* Stops the masks of `result`, a fresh clone, from acting on writes. If `reshaped`, drops them. */
void gpubox_pixels_lift_masks(Image *result, gboolean reshaped);

/* Puts the masks of `image` in force on its `result`. */
void gpubox_pixels_pass_masks(Image *image, Image *result);

/* Frees `copy`, a fresh clone, from its masks and its choice of channels. */
void gpubox_pixels_release(Image *copy);

/* Gives `copy`, which may have another size, what version 7 keeps on `image` itself: the choice of
 * channels, and the mask for `region`, unless that is NULL. */
gboolean gpubox_pixels_confine(const Image *image, Image *copy, const char *region,
                               ExceptionInfo *exception);

#endif
