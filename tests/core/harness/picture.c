#include "picture.h"

#include "random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static size_t get_sample_size(const GpuboxFormat *format)
{
    return format->sample == GPUBOX_SAMPLE_U8 ? 1 : format->sample == GPUBOX_SAMPLE_U16 ? 2 : 4;
}

static size_t get_span(const Picture *picture, int64_t pixels)
{
    return pixels * picture->format.channels * get_sample_size(&picture->format);
}

GpuboxFormat format_make(int64_t width, int64_t height, GpuboxSample sample, GpuboxModel model,
                         gboolean alpha)
{
    const int colours = model == GPUBOX_MODEL_RGB ? 3 : model == GPUBOX_MODEL_CMYK ? 4 : 1;
    return (GpuboxFormat){.width = width,
                          .height = height,
                          .sample = sample,
                          .model = model,
                          .channels = colours + alpha,
                          .alpha = alpha};
}

GpuboxFormat format_gray8(int64_t width, int64_t height)
{
    return format_make(width, height, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, FALSE);
}

GpuboxFormat format_random(int64_t width, int64_t height)
{
    static const float ranges[] = {0, 1, 65535, 65535};
    const GpuboxSample sample = random_int(GPUBOX_SAMPLE_U8, GPUBOX_SAMPLE_F32);
    const GpuboxModel model = random_int(GPUBOX_MODEL_GRAY, GPUBOX_MODEL_BANDS);
    GpuboxFormat format = format_make(width, height, sample, model, random_one_in(2));
    if (model == GPUBOX_MODEL_BANDS)
        format.channels = random_int(format.channels, 9);
    if (sample == GPUBOX_SAMPLE_F32)
        format.range = RANDOM_PICK(ranges);
    format.linear = random_one_in(6);
    return format;
}

double format_get_range(const GpuboxFormat *format)
{
    if (format->sample == GPUBOX_SAMPLE_F32)
        return format->range == 0 ? 1 : format->range;
    return format->sample == GPUBOX_SAMPLE_U8 ? 255 : 65535;
}

gboolean format_is_alpha(const GpuboxFormat *format, int channel)
{
    return format->alpha && channel == format->channels - 1;
}

char *format_describe(const GpuboxFormat *format)
{
    static const char *const samples[] = {"u8", "u16", "f32"};
    static const char *const models[] = {"gray", "RGB", "CMYK", "bands"};
    return g_strdup_printf("%" PRId64 "x%" PRId64 "x%d %s %s%s%s, range %g", format->width,
                           format->height, format->channels, samples[format->sample],
                           models[format->model], format->alpha ? "+alpha" : "",
                           format->linear ? ", linear" : "", format_get_range(format));
}

Layout layout_random(void)
{
    Layout layout = {0};
    layout.offset = random_one_in(2) ? random_int(1, 15) : 0;
    layout.padding = random_one_in(2) ? random_int(1, 40) : 0;
    layout.bottom_up = random_one_in(3);
    return layout;
}

Picture *picture_new(GpuboxFormat format)
{
    return picture_new_laid_out(format, (Layout){0});
}

Picture *picture_new_laid_out(GpuboxFormat format, Layout layout)
{
    Picture *picture = g_new0(Picture, 1);
    picture->format = format;
    const size_t row = get_span(picture, format.width);
    const size_t offset = layout.offset * get_sample_size(&format);
    const ptrdiff_t stride = (ptrdiff_t)(row + layout.padding * get_sample_size(&format));
    const size_t last_row = offset + (format.height - 1) * stride;

    picture->storage_size = last_row + row;
    picture->storage = g_malloc(picture->storage_size);
    memset(picture->storage, PICTURE_BLANK, picture->storage_size);
    picture->pixels = picture->storage + (layout.bottom_up ? last_row : offset);
    picture->stride = layout.bottom_up ? -stride : stride;
    return picture;
}

Picture *picture_new_from(GpuboxFormat format, const double *values)
{
    Picture *picture = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c)
        picture_set(picture, x, y, c, *values++);
    return picture;
}

Picture *picture_new_noise(GpuboxFormat format)
{
    Picture *picture = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c)
        picture_set(picture, x, y, c, random_real(0, format_get_range(&format)));
    return picture;
}

typedef enum {
    PATTERN_NOISE,
    PATTERN_TWO_LEVELS, /* the largest differences */
    PATTERN_CHECKS,     /* steps and combs, which a resampled blur gets most wrong */
    PATTERN_BRIGHT,     /* the largest sums */
    PATTERN_DARK,       /* the steep part of the sRGB curve, and nearly transparent pixels */
    PATTERN_COUNT,
} Pattern;

static void draw_pattern(Picture *picture, int channel, Pattern pattern)
{
    const GpuboxFormat *format = &picture->format;
    const int cell_width = (int)random_scale(1, (double)format->width + 1);
    const int cell_height = (int)random_scale(1, (double)format->height + 1);
    for (int64_t y = 0; y < format->height; y++) {
        for (int64_t x = 0; x < format->width; x++) {
            double value = random_real(0, 1);
            if (pattern == PATTERN_TWO_LEVELS)
                value = round(value);
            else if (pattern == PATTERN_CHECKS)
                value = (double)((x / cell_width + y / cell_height) % 2);
            else if (pattern == PATTERN_BRIGHT)
                value = value < 0.02 ? value * 50 : 1;
            else if (pattern == PATTERN_DARK)
                value /= 16;
            picture_set(picture, x, y, channel, value * format_get_range(format));
        }
    }
}

Picture *picture_new_random(GpuboxFormat format)
{
    Picture *picture = picture_new_laid_out(format, layout_random());
    for (int c = 0; c < format.channels; c++)
        draw_pattern(picture, c, random_int(0, PATTERN_COUNT - 1));
    return picture;
}

Picture *picture_copy(const Picture *picture)
{
    Picture *copy = g_memdup2(picture, sizeof *picture);
    copy->storage = g_memdup2(picture->storage, picture->storage_size);
    copy->pixels = copy->storage + (picture->pixels - picture->storage);
    return copy;
}

void picture_free(Picture *picture)
{
    if (picture)
        g_free(picture->storage);
    g_free(picture);
}

GpuboxRect picture_get_bounds(const Picture *picture)
{
    return (GpuboxRect){0, 0, picture->format.width, picture->format.height};
}

guint8 *picture_at(const Picture *picture, int64_t x, int64_t y)
{
    return picture->pixels + y * picture->stride + get_span(picture, x);
}

double picture_get(const Picture *picture, int64_t x, int64_t y, int channel)
{
    const void *pixel = picture_at(picture, x, y);
    if (picture->format.sample == GPUBOX_SAMPLE_U8)
        return ((const uint8_t *)pixel)[channel];
    if (picture->format.sample == GPUBOX_SAMPLE_U16)
        return ((const uint16_t *)pixel)[channel];
    return ((const float *)pixel)[channel];
}

void picture_set(Picture *picture, int64_t x, int64_t y, int channel, double value)
{
    void *pixel = picture_at(picture, x, y);
    if (picture->format.sample == GPUBOX_SAMPLE_U8)
        ((uint8_t *)pixel)[channel] = (uint8_t)lround(value);
    else if (picture->format.sample == GPUBOX_SAMPLE_U16)
        ((uint16_t *)pixel)[channel] = (uint16_t)lround(value);
    else
        ((float *)pixel)[channel] = (float)value;
}

void picture_fill_channel(Picture *picture, int channel, double value)
{
    for (int64_t y = 0; y < picture->format.height; y++)
        for (int64_t x = 0; x < picture->format.width; x++)
            picture_set(picture, x, y, channel, value);
}

void picture_blank_outside(Picture *picture, GpuboxRect keep)
{
    g_autoptr(Picture) old = picture_copy(picture);
    memset(picture->storage, PICTURE_BLANK, picture->storage_size);
    for (int64_t y = keep.y; y < keep.y + keep.height; y++)
        memcpy(picture_at(picture, keep.x, y), picture_at(old, keep.x, y),
               get_span(picture, keep.width));
}

gboolean picture_is_blank_outside(const Picture *picture, GpuboxRect rect)
{
    g_autoptr(Picture) blanked = picture_copy(picture);
    picture_blank_outside(blanked, rect);
    return memcmp(blanked->storage, picture->storage, picture->storage_size) == 0;
}

char *picture_find_difference(const Picture *actual, const Picture *expected, GpuboxRect rect)
{
    const size_t row = get_span(actual, rect.width);
    for (int64_t y = rect.y; y < rect.y + rect.height; y++) {
        const guint8 *a = picture_at(actual, rect.x, y), *b = picture_at(expected, rect.x, y);
        if (memcmp(a, b, row) == 0)
            continue;
        size_t byte = 0;
        while (a[byte] == b[byte])
            byte++;
        const int64_t sample = (int64_t)(byte / get_sample_size(&actual->format));
        const int64_t x = rect.x + sample / actual->format.channels;
        const int c = (int)(sample % actual->format.channels);
        return g_strdup_printf("channel %d at (%" PRId64 ", %" PRId64 ") is %.9g, not %.9g", c, x,
                               y, picture_get(actual, x, y, c), picture_get(expected, x, y, c));
    }
    return NULL;
}

GpuboxImage picture_as_image(const Picture *picture)
{
    const gboolean packed = picture->stride == (ptrdiff_t)get_span(picture, picture->format.width);
    return (GpuboxImage){.format = picture->format,
                         .pixels = picture->pixels,
                         .stride = packed ? 0 : picture->stride};
}
