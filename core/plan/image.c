#include "plan/image.h"

#include <float.h>
#include <stdlib.h>

size_t gpubox_format_get_pixel_size(const GpuboxFormat *format)
{
    g_return_val_if_fail(format, 0);
    return (size_t)format->channels << format->sample;
}

static gboolean check_format(const GpuboxFormat *format, GError **error)
{
    static const int model_colours[] = {
        [GPUBOX_MODEL_GRAY] = 1, [GPUBOX_MODEL_RGB] = 3, [GPUBOX_MODEL_CMYK] = 4};

    if (MIN(format->width, format->height) < 1 ||
        MAX(format->width, format->height) > GPUBOX_MAX_SIDE)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the picture is %lldx%lld, but each side must be from 1 to %d pixels"),
                           (long long)format->width, (long long)format->height, GPUBOX_MAX_SIDE);
    if ((unsigned)format->sample > GPUBOX_SAMPLE_F32 ||
        (unsigned)format->model > GPUBOX_MODEL_BANDS)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the picture's sample type or colour model is unknown"));
    const int alphas = format->alpha ? 1 : 0;
    if (format->channels <= alphas || format->channels > GPUBOX_MAX_CHANNELS ||
        (format->model != GPUBOX_MODEL_BANDS &&
         format->channels != model_colours[format->model] + alphas))
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the picture has %d channels, which does not suit its colour model"),
                           format->channels);
    if (format->sample == GPUBOX_SAMPLE_F32 && format->range != 0.0f &&
        !(format->range >= FLT_MIN && format->range <= FLT_MAX))
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the picture's range must be a positive number"));
    return TRUE;
}

static int64_t row_bytes(const GpuboxImage *image)
{
    return image->format.width * (int64_t)gpubox_format_get_pixel_size(&image->format);
}

gboolean gpubox_image_check(GpuboxImage *image, GError **error)
{
    if (!check_format(&image->format, error))
        return FALSE;
    if (!image->pixels)
        return image->transfer ||
               gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("the picture has no pixels"));

    if (image->stride == 0)
        image->stride = row_bytes(image);
    const int64_t most = PTRDIFF_MAX / image->format.height;
    if (image->stride < -most || image->stride > most || llabs(image->stride) < row_bytes(image))
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("a stride of %lld bytes does not suit the picture's size"),
                           (long long)image->stride);
    if (((uintptr_t)image->pixels | (uintptr_t)image->stride) % (1u << image->format.sample) != 0)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("the picture's pixels or stride are not aligned to its samples"));
    return TRUE;
}

static uintptr_t lowest_address(const GpuboxImage *image)
{
    return (uintptr_t)image->pixels + MIN(image->stride, 0) * (image->format.height - 1);
}

/* A picture in memory. */
typedef struct {
    uintptr_t low, end;
    const GpuboxImage *image;
    gboolean is_output;
} Place;

static int compare_places(const void *a, const void *b)
{
    const uintptr_t first = ((const Place *)a)->low, second = ((const Place *)b)->low;
    return (first > second) - (first < second);
}

/* For a picture that starts within the extent of another. */
static gboolean are_side_by_side(const Place *low, const Place *high)
{
    const int64_t stride = llabs(low->image->stride), gap = (int64_t)(high->low - low->low);
    return stride == llabs(high->image->stride) && gap % stride >= row_bytes(low->image) &&
           gap % stride + row_bytes(high->image) <= stride;
}

gboolean gpubox_image_check_apart(const GpuboxImage *inputs, const GpuboxImage *outputs,
                                  size_t count, GError **error)
{
    Place *places = gpubox_allocate(2 * count * sizeof *places, error);
    if (!places)
        return FALSE;
    size_t used = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const GpuboxImage *image = i < count ? &inputs[i] : &outputs[i - count];
        if (!image->pixels)
            continue;
        const uintptr_t low = lowest_address(image);
        const int64_t bytes = llabs(image->stride) * (image->format.height - 1) + row_bytes(image);
        places[used++] = (Place){low, low + bytes, image, i >= count};
    }
    qsort(places, used, sizeof *places, compare_places);

    gboolean apart = TRUE;
    for (const Place *low = places; apart && low < places + used; low++) {
        for (const Place *high = low + 1; apart && high < places + used && high->low < low->end;
             high++)
            apart = !(low->is_output || high->is_output) || are_side_by_side(low, high);
    }
    free(places);
    return apart || gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                                _("an output overlaps an input or another output"));
}

gboolean gpubox_image_copy(const GpuboxImage *image, GpuboxDirection direction,
                           const GpuboxRect *rect, uint8_t *pixels, int64_t stride, GError **error)
{
    if (!image->pixels) {
        GError *cause = NULL;
        if (image->transfer(image->data, rect, pixels, stride, &cause))
            return TRUE;
        if (!cause)
            return gpubox_fail(error, GPUBOX_ERROR_IMAGE, _("the host could not transfer pixels"));
        g_propagate_error(error, cause);
        return FALSE;
    }
    const size_t bytes = rect->width * gpubox_format_get_pixel_size(&image->format);
    for (int64_t y = 0; y < rect->height; y++, pixels += stride) {
        uint8_t *row = gpubox_image_pixel(image, rect->x, rect->y + y);
        memcpy(direction == GPUBOX_READ ? pixels : row, direction == GPUBOX_READ ? row : pixels,
               bytes);
    }
    return TRUE;
}

static int64_t chunks_along(const GpuboxTransfer *transfer, int axis)
{
    return gpubox_ceil_div(transfer->span[axis].length, transfer->chunk[axis]);
}

int64_t gpubox_transfer_divide(GpuboxTransfer *transfer, size_t bytes)
{
    const size_t pixel = gpubox_format_get_pixel_size(&transfer->images->format);
    transfer->chunk[GPUBOX_X] = (int32_t)(bytes / pixel);
    transfer->chunk[GPUBOX_Y] = (int32_t)MAX(bytes / transfer->stride, 1);
    return chunks_along(transfer, GPUBOX_X) * chunks_along(transfer, GPUBOX_Y) *
           transfer->span[GPUBOX_Z].length;
}

static const GpuboxImage *slice_of(const GpuboxTransfer *transfer, int64_t z)
{
    return &transfer->images[(transfer->span[GPUBOX_Z].start + z) % transfer->count];
}

int gpubox_transfer_threads(const GpuboxTransfer *transfer, int threads)
{
    for (int32_t z = 0; z < transfer->span[GPUBOX_Z].length; z++) {
        if (!slice_of(transfer, z)->pixels && !slice_of(transfer, z)->concurrent)
            return 1;
    }
    return threads;
}

static int32_t size_along(const GpuboxImage *image, int axis)
{
    return (int32_t)(axis == GPUBOX_X ? image->format.width : image->format.height);
}

GpuboxChunk gpubox_transfer_chunk(const GpuboxTransfer *transfer, int64_t index)
{
    const int64_t columns = chunks_along(transfer, GPUBOX_X),
                  rows = chunks_along(transfer, GPUBOX_Y);
    const int64_t place[] = {index % columns, index / columns % rows, index / columns / rows};
    const GpuboxImage *image = slice_of(transfer, place[GPUBOX_Z]);
    const size_t step[] = {gpubox_format_get_pixel_size(&image->format), transfer->stride};
    GpuboxChunk chunk = {.image = image,
                         .offset = place[GPUBOX_Z] * transfer->slice_stride,
                         .bytes = step[GPUBOX_X]};
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        const GpuboxSpan span = transfer->span[axis];
        const int32_t skip = (int32_t)place[axis] * transfer->chunk[axis];
        chunk.span[axis] = (GpuboxSpan){(span.start + skip) % size_along(image, axis),
                                        MIN(transfer->chunk[axis], span.length - skip)};
        chunk.offset += skip * step[axis];
        chunk.bytes += (chunk.span[axis].length - 1) * step[axis];
    }
    return chunk;
}

gboolean gpubox_transfer_move(const GpuboxTransfer *transfer, const GpuboxChunk *chunk,
                              uint8_t *memory, GError **error)
{
    const GpuboxImage *image = chunk->image;
    const size_t pixel = gpubox_format_get_pixel_size(&image->format);
    GpuboxSpan xs[2], ys[2];
    const int columns = gpubox_span_split(chunk->span[GPUBOX_X], size_along(image, GPUBOX_X), xs);
    const int rows = gpubox_span_split(chunk->span[GPUBOX_Y], size_along(image, GPUBOX_Y), ys);
    for (int j = 0; j < rows; j++) {
        for (int i = 0; i < columns; i++) {
            const GpuboxRect rect = {xs[i].start, ys[j].start, xs[i].length, ys[j].length};
            uint8_t *at = memory + transfer->stride * j * ys[0].length + pixel * i * xs[0].length;
            if (!gpubox_image_copy(image, transfer->direction, &rect, at, transfer->stride, error))
                return FALSE;
        }
    }
    return TRUE;
}
