/* The caller's pictures: checking them, and moving pixels between them and buffers. */
#pragma once

#include "plan/span.h"

/* Checks the picture, and fills in a stride that was left 0. */
gboolean gpubox_image_check(GpuboxImage *image, GError **error);

/* Fails if any of these checked outputs shares memory with another, or with an input. */
gboolean gpubox_image_check_apart(const GpuboxImage *inputs, const GpuboxImage *outputs,
                                  size_t count, GError **error);

static inline uint8_t *gpubox_image_pixel(const GpuboxImage *image, int64_t x, int64_t y)
{
    return (uint8_t *)image->pixels + y * image->stride +
           x * (int64_t)gpubox_format_get_pixel_size(&image->format);
}

typedef enum { GPUBOX_READ, GPUBOX_WRITE } GpuboxDirection;

gboolean gpubox_image_copy(const GpuboxImage *image, GpuboxDirection direction,
                           const GpuboxRect *rect, uint8_t *pixels, int64_t stride, GError **error);

/* Moving a tile of a stack to or from a buffer, in chunks that threads can share. */
typedef struct {
    const GpuboxImage *images;
    int32_t count;
    GpuboxDirection direction;
    GpuboxSpan span[GPUBOX_STACK_AXES];
    uint8_t *buffer;
    int64_t stride, slice_stride;
    /* Set by gpubox_transfer_divide(): */
    int32_t chunk[GPUBOX_AXES];
} GpuboxTransfer;

/* Divides the buffer into chunks of at most `bytes`, and returns their number. */
int64_t gpubox_transfer_divide(GpuboxTransfer *transfer, size_t bytes);

/* How many threads may work on it. */
int gpubox_transfer_threads(const GpuboxTransfer *transfer, int threads);

typedef struct {
    const GpuboxImage *image;
    GpuboxSpan span[GPUBOX_AXES];
    size_t offset, bytes; /* in the buffer */
} GpuboxChunk;

GpuboxChunk gpubox_transfer_chunk(const GpuboxTransfer *transfer, int64_t index);

/* Moves a chunk between the picture and `memory`, which is laid out like that part of the buffer.
 */
gboolean gpubox_transfer_move(const GpuboxTransfer *transfer, const GpuboxChunk *chunk,
                              uint8_t *memory, GError **error);
