#include "model.h"

#include "stock.h"

#include <string.h>
#include <zlib.h>

/* Offsets in a PNG file, whose first chunk is IHDR. */
enum {
    FIRST_CHUNK = 8,
    IHDR_TYPE = 12,
    IHDR_WIDTH = 16,
    IHDR_HEIGHT = 20,
    IHDR_DEPTH = 24,
    IHDR_COLOR_TYPE = 25,
    IHDR_INTERLACE = 28,
    IHDR_CRC = 29,
};
enum { CHUNK_FRAME = 12 }; /* a chunk's length, type and CRC */
enum { USES_PALETTE = 1, USES_COLOR = 2, USES_ALPHA = 4 };
enum { MAX_PIXEL_SIZE = 8, FILTER_SUB = 1 };

size_t gpubox_png_measure_row(const GpuboxPngModel *model, size_t count)
{
    return (count * (size_t)(model->channels * model->depth) + 7) / 8;
}

static inline void pack_samples(const GpuboxPngColor *restrict colors, size_t count, int channels,
                                int depth, uint8_t *restrict row)
{
    for (size_t x = 0; x < count; x++) {
        for (int channel = 0; channel < channels; channel++) {
            uint16_t sample = colors[x].samples[channels == 2 && channel == 1 ? 3 : channel];
            *row++ = (uint8_t)(sample >> 8);
            if (depth == 16)
                *row++ = (uint8_t)sample;
        }
    }
}

static void pack_codes(const GpuboxPngModel *model, const GpuboxPngColor *restrict colors,
                       size_t count, uint8_t *restrict row)
{
    const GpuboxPngSurvey *survey = &model->survey;
    unsigned byte = 0;
    int room = 8;
    for (size_t x = 0; x < count; x++) {
        room -= model->depth;
        byte |= model->codes[survey->slots[gpubox_png_find_slot(survey, colors[x])] - 1] << room;
        if (room == 0 || x + 1 == count) {
            *row++ = (uint8_t)byte;
            byte = 0;
            room = 8;
        }
    }
}

void gpubox_png_pack_row(const GpuboxPngModel *model, const GpuboxPngColor *restrict colors,
                         size_t count, uint8_t *restrict row)
{
    /* Constants let the compiler unroll each layout. */
    if (model->coded)
        pack_codes(model, colors, count, row);
    else if (model->channels == 1)
        pack_samples(colors, count, 1, model->depth, row);
    else if (model->channels == 2)
        pack_samples(colors, count, 2, model->depth, row);
    else if (model->channels == 3)
        pack_samples(colors, count, 3, model->depth, row);
    else
        pack_samples(colors, count, 4, model->depth, row);
}

/* Whether the stock writer records the image's page, in a caNv chunk. */
static gboolean has_canvas(const Image *image)
{
    const RectangleInfo *page = &image->page;
    return (page->width && page->width != image->columns) ||
           (page->height && page->height != image->rows) || page->x || page->y;
}

static Image *make_stand_in(const GpuboxPngSource *source, const GpuboxPngSurvey *survey,
                            ExceptionInfo *exception)
{
    const Image *image = source->image;
    g_autoptr(Image) stand_in = CloneImage(image, 1, survey->count, MagickTrue, exception);
    if (!stand_in)
        return NULL;
    stand_in->page = has_canvas(image) ? image->page : (RectangleInfo){0};
    stand_in->storage_class = DirectClass;
    stand_in->type = image->type;
    stand_in->taint = image->taint;
    stand_in->progress_monitor = NULL;
    return gpubox_png_fill_column(stand_in, survey->witnesses, exception)
               ? g_steal_pointer(&stand_in)
               : NULL;
}

static uint32_t get_number(const uint8_t *bytes)
{
    uint32_t number = 0;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_BE(number);
}

void gpubox_png_put_number(uint8_t *bytes, size_t value)
{
    uint32_t number = GUINT32_TO_BE((uint32_t)value);
    memcpy(bytes, &number, sizeof number);
}

/* Learns the codes from the stand-in's unfiltered rows, and checks that we make the same rows. */
static gboolean match_rows(GpuboxPngModel *model, const GByteArray *idat)
{
    uint8_t rows[GPUBOX_PNG_MAX_WITNESSES * (1 + MAX_PIXEL_SIZE)];
    uLongf size = sizeof rows;
    size_t stride = 1 + gpubox_png_measure_row(model, 1);
    if (uncompress(rows, &size, idat->data, idat->len) != Z_OK ||
        size != model->survey.count * stride)
        return FALSE;

    for (size_t i = 0; i < model->survey.count; i++) {
        const uint8_t *theirs = rows + i * stride;
        uint8_t ours[MAX_PIXEL_SIZE] = {0};
        if (model->coded)
            model->codes[i] = theirs[1] >> (8 - model->depth);
        gpubox_png_pack_row(model, &model->survey.witnesses[i], 1, ours);
        if (theirs[0] > FILTER_SUB || memcmp(ours, theirs + 1, stride - 1) != 0)
            return FALSE;
    }
    return TRUE;
}

/* Release 7.1.2 may merge even a few colours, in a way that depends on the whole picture. */
static gboolean keeps_colours(const GpuboxPngModel *model, const uint8_t *palette, size_t size)
{
    for (size_t i = 0; i < model->survey.count; i++) {
        const GpuboxPngColor *color = &model->survey.witnesses[i];
        const size_t at = 3 * (size_t)model->codes[i];
        uint8_t entry[3];
        pack_samples(color, 1, 3, 8, entry);
        if (color->samples[3] == UINT16_MAX &&
            (at + 3 > size || memcmp(palette + at, entry, 3) != 0))
            return FALSE;
    }
    return TRUE;
}

/* Fills in the model from the stand-in's file, and returns whether it holds for `image`. */
static gboolean take_apart(GpuboxPngModel *model, GBytes *file, const Image *image)
{
    gsize size = 0;
    const uint8_t *bytes = g_bytes_get_data(file, &size);
    g_autoptr(GByteArray) idat = g_byte_array_new();
    gboolean has_trns = FALSE;
    size_t first = 0, end = 0, palette = 0, palette_size = 0;
    for (size_t at = FIRST_CHUNK; at + CHUNK_FRAME <= size;) {
        size_t length = get_number(bytes + at), next = at + CHUNK_FRAME + length;
        has_trns |= memcmp(bytes + at + 4, "tRNS", 4) == 0;
        if (next <= size && memcmp(bytes + at + 4, "PLTE", 4) == 0) {
            palette = at + 8;
            palette_size = length;
        }
        if (next <= size && memcmp(bytes + at + 4, "IDAT", 4) == 0) {
            g_byte_array_append(idat, bytes + at + 8, (guint)length);
            first = first ? first : at;
            end = next;
        }
        at = next;
    }
    if (first < IHDR_CRC + 4)
        return FALSE;

    int type = bytes[IHDR_COLOR_TYPE];
    model->depth = bytes[IHDR_DEPTH];
    model->coded = (type & USES_PALETTE) || model->depth < 8;
    model->channels = model->coded ? 1 : (type & USES_COLOR ? 3 : 1) + (type & USES_ALPHA ? 1 : 0);

    uint8_t *head = g_memdup2(bytes, first);
    gpubox_png_put_number(head + IHDR_WIDTH, image->columns);
    gpubox_png_put_number(head + IHDR_HEIGHT, image->rows);
    gpubox_png_put_number(head + IHDR_CRC, crc32(0, head + IHDR_TYPE, IHDR_CRC - IHDR_TYPE));
    model->head = g_bytes_new_take(head, first);
    model->tail = g_bytes_new_from_bytes(file, end, size - end);

    /* Codes, a transparent colour and a conversion to gray hold only for the colours seen. */
    gboolean needs_all = model->coded || has_trns ||
                         (!(type & USES_COLOR) && (model->survey.traits & GPUBOX_PNG_COLORED));
    if (needs_all && model->survey.count > GPUBOX_PNG_PALETTE_SIZE)
        return FALSE;
    return !bytes[IHDR_INTERLACE] && match_rows(model, idat) &&
           (!(type & USES_PALETTE) || keeps_colours(model, bytes + palette, palette_size));
}

GpuboxPngModel *gpubox_png_model_new(const GpuboxPngSource *source, const ImageInfo *info)
{
    g_autoptr(GpuboxPngModel) model = g_new0(GpuboxPngModel, 1);
    model->warnings = AcquireExceptionInfo();
    if (!gpubox_png_survey(source, &model->survey))
        return NULL;

    g_autoptr(ImageInfo) unfiltered = CloneImageInfo(info);
    /* Sub leaves a row of one pixel as it is, whereas 0 lets libpng choose. */
    SetImageOption(unfiltered, "png:compression-filter", "1");
    g_autoptr(Image) stand_in = make_stand_in(source, &model->survey, model->warnings);
    g_autoptr(GBytes) file =
        stand_in ? gpubox_png_encode_stock(unfiltered, stand_in, model->warnings) : NULL;
    /* A page may happen to have the stand-in's size. */
    model->usable = file && take_apart(model, file, source->image) &&
                    has_canvas(stand_in) == has_canvas(source->image);
    return g_steal_pointer(&model);
}

void gpubox_png_model_free(GpuboxPngModel *model)
{
    g_bytes_unref(model->head);
    g_bytes_unref(model->tail);
    DestroyExceptionInfo(model->warnings);
    g_free(model);
}
