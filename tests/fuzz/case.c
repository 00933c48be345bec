#include "case.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { MAX_STEPS = 3, MAX_SIDE = 40, MAX_THIN_SIDE = 256, MAX_BANDS = 9 };
/* One number in RARE is at an end of its range. The top is slow, so it needs few pixels. */
enum { RARE = 16, FEW_PIXELS = 64 };

typedef struct {
    const uint8_t *data;
    size_t size;
    GRand *rest; /* goes on where the bytes end, so that even a short input is a varied case */
} Source;

static int take(Source *source, size_t choices)
{
    g_assert(choices > 0);
    if (source->size == 0)
        return g_rand_int_range(source->rest, 0, (gint32)choices);
    source->size--;
    return (int)(*source->data++ % choices);
}

#define TAKE_FROM(source, array) (array)[take(source, G_N_ELEMENTS(array))]

size_t count_bytes(const GpuboxFormat *format)
{
    return (size_t)(format->width * format->height) * gpubox_format_get_pixel_size(format);
}

static double take_number(Source *source, const GpuboxParam *param, gboolean few_pixels)
{
    const int kind = take(source, RARE);
    if (kind == 0)
        return param->min;
    if (kind == 1)
        return few_pixels ? param->max : param->initial;
    if (kind == 2)
        return param->type == GPUBOX_PARAM_INT ? param->min + 1 : nextafter(param->min, param->max);
    /* Mostly small, as the pictures are. */
    const double share = pow(take(source, 256) / 255.0, 3);
    const double value = param->slider_min + share * (param->slider_max - param->slider_min);
    return param->type == GPUBOX_PARAM_INT ? ceil(value) : MIN(value, param->max);
}

/* The example, often with other digits. That may spoil it. */
static void append_text(GString *text, Source *source, const char *example)
{
    const gboolean varies = take(source, 2);
    g_string_append_c(text, '"');
    for (const char *at = example; *at; at++) {
        const gboolean changes = varies && g_ascii_isdigit(*at) && take(source, 2);
        g_string_append_c(text, changes ? (char)('0' + take(source, 10)) : *at);
    }
    g_string_append(text, "\" ");
}

static void append_step(GString *text, Source *source, gboolean few_pixels)
{
    const GpuboxFilter *filter = gpubox_filter_get(take(source, count_filters()));
    g_string_append_printf(text, "%s ", filter->name);
    for (const GpuboxParam *const *rest = filter->params; *rest; rest++) {
        const GpuboxParam *param = *rest;
        if (take(source, 2))
            continue;
        g_string_append_printf(text, "%s=", param->name);
        if (param->type == GPUBOX_PARAM_CHOICE) {
            size_t count = 1;
            while (param->choices[count].name)
                count++;
            g_string_append_printf(text, "%s ", param->choices[take(source, count)].name);
        } else if (param->type == GPUBOX_PARAM_BOOL) {
            g_string_append(text, take(source, 2) ? "true " : "false ");
        } else if (param->type == GPUBOX_PARAM_TEXT) {
            append_text(text, source, param->example);
        } else {
            g_string_append_printf(text, "%.17g ", take_number(source, param, few_pixels));
        }
    }
}

static GpuboxFormat take_format(Source *source)
{
    static const int colours[] = {
        [GPUBOX_MODEL_GRAY] = 1, [GPUBOX_MODEL_RGB] = 3, [GPUBOX_MODEL_CMYK] = 4};
    static const float ranges[] = {0, 0, 255, 65535, FLT_MIN, FLT_MAX};
    GpuboxFormat format = {0};
    const int shape = take(source, 8);
    format.width = 1 + take(source, shape == 0 ? MAX_THIN_SIDE : shape < 3 ? 4 : MAX_SIDE);
    format.height = 1 + take(source, shape == 1 ? MAX_THIN_SIDE : shape < 3 ? 4 : MAX_SIDE);
    format.sample = take(source, GPUBOX_SAMPLE_F32 + 1);
    format.model = take(source, GPUBOX_MODEL_BANDS + 1);
    format.alpha = take(source, 2);
    format.linear = take(source, 2);
    format.range = TAKE_FROM(source, ranges);
    format.channels =
        format.alpha +
        (format.model == GPUBOX_MODEL_BANDS ? 1 + take(source, MAX_BANDS) : colours[format.model]);
    return format;
}

typedef enum { FLAT, NOISE, DISC, STRIPES, WILD, PATTERNS } Pattern;

static void *take_pixels(Source *source, const GpuboxFormat *format)
{
    static const float wild[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, FLT_TRUE_MIN, -0.0f};
    const Pattern pattern = take(source, PATTERNS);
    const int level = take(source, 256);
    g_autoptr(GRand) noise = g_rand_new_with_seed(level);
    void *pixels = g_malloc(count_bytes(format));
    const int width = (int)format->width, height = (int)format->height;
    for (int i = 0; i < width * height * format->channels; i++) {
        const int x = i / format->channels % width, y = i / format->channels / width;
        double value = pattern == FLAT ? level / 255.0 : g_rand_double(noise);
        if (pattern == DISC)
            value = hypot(x - width / 2.0 - level % 3, y - height / 2.0) < MIN(width, height) / 3.0;
        else if (pattern == STRIPES)
            value = (y + x * level / 256) % 11 < 3;

        if (format->sample == GPUBOX_SAMPLE_U8)
            ((uint8_t *)pixels)[i] = (uint8_t)(value * UINT8_MAX);
        else if (format->sample == GPUBOX_SAMPLE_U16)
            ((uint16_t *)pixels)[i] = (uint16_t)(value * UINT16_MAX);
        else if (pattern == WILD && value < 0.05)
            ((float *)pixels)[i] = wild[g_rand_int(noise) % G_N_ELEMENTS(wild)];
        else
            ((float *)pixels)[i] = (float)value * (format->range ? format->range : 1);
    }
    return pixels;
}

Case *case_new(const uint8_t *data, size_t size)
{
    static const char *const isas[] = {"baseline", "avx2", "avx512"};
    static const char *const threads[] = {"1", "2", "3"};
    static const char *const budgets[] = {"0", "1", "16K", "64K", "256K", "1M"};
    static const int counts[] = {1, 1, 2, 2, 2, 3, 4, MAX_PICTURES};
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GRand) rest = g_rand_new_with_seed(g_bytes_hash(bytes));
    Source source = {data, size, rest};

    Case *self = g_new0(Case, 1);
    self->count = TAKE_FROM(&source, counts);
    const GpuboxFormat first = take_format(&source);
    const gboolean alike = take(&source, 8) > 0;

    GString *text = g_string_new(NULL);
    for (int steps = 1 + take(&source, MAX_STEPS); steps > 0; steps--)
        append_step(text, &source, alike && first.width * first.height <= FEW_PIXELS);
    self->text = g_string_free(text, FALSE);

    self->isa = TAKE_FROM(&source, isas);
    self->threads = TAKE_FROM(&source, threads);
    self->memory = TAKE_FROM(&source, budgets);
    for (size_t i = 0; i < G_N_ELEMENTS(self->region); i++)
        self->region[i] = (uint8_t)take(&source, 256);
    for (size_t i = 0; i < self->count; i++) {
        self->inputs[i].format = alike || i == 0 ? first : take_format(&source);
        self->inputs[i].pixels = take_pixels(&source, &self->inputs[i].format);
    }
    return self;
}

void case_free(Case *self)
{
    for (size_t i = 0; i < self->count; i++)
        g_free(self->inputs[i].pixels);
    g_free(self->text);
    g_free(self);
}

void case_print(const Case *self)
{
    fprintf(stderr, "%s\n  isa=%s threads=%s memory=%s\n", self->text, self->isa, self->threads,
            self->memory);
    for (size_t i = 0; i < self->count; i++) {
        const GpuboxFormat *format = &self->inputs[i].format;
        fprintf(stderr,
                "  %dx%d, sample %d, model %d, %d channels, alpha %d, linear %d, range %g\n",
                (int)format->width, (int)format->height, format->sample, format->model,
                format->channels, format->alpha, format->linear, format->range);
    }
}
