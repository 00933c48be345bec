#include "reference.h"

#include <inttypes.h>
#include <math.h>

/* ---- Edges ---- */

const char *edge_get_name(Edge edge)
{
    static const char *const names[] = {"clamp", "mirror", "wrap", "black", "white", "transparent"};
    return names[edge];
}

static int64_t modulo(int64_t a, int64_t n)
{
    return (a % n + n) % n;
}

int64_t edge_map(Edge edge, int64_t index, int64_t size)
{
    if (index >= 0 && index < size)
        return index;
    if (edge == EDGE_CLAMP)
        return index < 0 ? 0 : size - 1;
    if (edge == EDGE_MIRROR)
        return MIN(modulo(index, 2 * size), modulo(-1 - index, 2 * size));
    return edge == EDGE_WRAP ? modulo(index, size) : size;
}

double edge_get_sample(Edge edge, const GpuboxFormat *format, int channel)
{
    gboolean full = edge == EDGE_WHITE;
    if (format_is_alpha(format, channel))
        full = edge != EDGE_TRANSPARENT;
    else if (format->model == GPUBOX_MODEL_CMYK)
        full = edge == EDGE_BLACK && channel == 3;
    return full ? format_get_range(format) : 0;
}

/* ---- Light ---- */

static double srgb_decode(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double srgb_encode(double light)
{
    return light <= 0.04045 / 12.92 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

/* Applies a curve to a share of the range. For ink, the curve is that of the light left over. */
static double apply_curve(double (*curve)(double), const GpuboxFormat *format, double value)
{
    return format->model == GPUBOX_MODEL_CMYK ? 1 - curve(1 - value) : curve(value);
}

double reference_to_working(const Reference *reference, double sample)
{
    const double share = sample / format_get_range(&reference->format);
    return reference->decoded ? apply_curve(srgb_decode, &reference->format, share) : share;
}

double reference_from_working(const Reference *reference, double share)
{
    if (reference->decoded)
        share = apply_curve(srgb_encode, &reference->format, share);
    return share * format_get_range(&reference->format);
}

/* ---- Pictures ---- */

Reference *reference_new(const Picture *picture)
{
    Reference *reference = g_new0(Reference, 1);
    const GpuboxFormat format = reference->format = picture->format;
    reference->samples = g_new0(double, format.width *format.height *format.channels);
    FOR_EACH_SAMPLE (format, x, y, c)
        reference_at(reference, x, y)[c] = picture_get(picture, x, y, c);
    return reference;
}

void reference_free(Reference *reference)
{
    g_free(reference->samples);
    g_free(reference);
}

double *reference_at(const Reference *reference, int64_t x, int64_t y)
{
    return reference->samples + (y * reference->format.width + x) * reference->format.channels;
}

/* ---- Averages ---- */

void reference_weigh(const Reference *reference, double *pixel)
{
    const GpuboxFormat *format = &reference->format;
    const int colours = format->channels - format->alpha;
    const double alpha = format->alpha ? pixel[colours] / format_get_range(format) : 1;
    for (int c = 0; c < colours; c++)
        pixel[c] = reference_to_working(reference, pixel[c]) * alpha;
}

void reference_unweigh(const Reference *reference, double *pixel)
{
    const GpuboxFormat *format = &reference->format;
    const int colours = format->channels - format->alpha;
    const double alpha = format->alpha ? pixel[colours] / format_get_range(format) : 1;
    for (int c = 0; c < colours; c++)
        pixel[c] = alpha == 0 ? 0 : reference_from_working(reference, pixel[c] / alpha);
}

void reference_get_weighted(const Reference *reference, int64_t x, int64_t y, Edge edge,
                            double *pixel)
{
    const GpuboxFormat *format = &reference->format;
    const int64_t column = edge_map(edge, x, format->width),
                  row = edge_map(edge, y, format->height);
    for (int c = 0; c < format->channels; c++)
        pixel[c] = column < format->width && row < format->height
                       ? reference_at(reference, column, row)[c]
                       : edge_get_sample(edge, format, c);
    reference_weigh(reference, pixel);
}

/* Averages down the columns and transposes, so that a second call does the rows. */
static void average_and_transpose(Reference *reference, Taps taps, Edge edge, const double *outside)
{
    const int64_t width = reference->format.width, height = reference->format.height;
    const int channels = reference->format.channels;
    const int64_t length = width * channels, count = 2 * taps.radius + 1;
    double *result = g_new0(double, length *height);
    g_autofree double *sums = g_new0(double, length);
    g_autofree double *outside_row = g_new0(double, length);
    g_autofree double *row_weights = g_new0(double, height + 1);
    g_autofree int64_t *rows = g_new0(int64_t, height + count);

    double total = 0;
    for (int64_t k = 0; k < count; k++)
        total += taps.weights[k];
    for (int64_t i = 0; i < length; i++)
        outside_row[i] = outside[i % channels];
    for (int64_t i = 0; i < height + count; i++)
        rows[i] = edge_map(edge, i - taps.radius, height);

    for (int64_t y = 0; y < height; y++) {
        /* A window larger than the picture holds a row many times, but it is added once. */
        for (int64_t k = 0; k < count; k++)
            row_weights[rows[y + k]] += taps.weights[k];
        for (int64_t i = 0; i < length; i++)
            sums[i] = 0;
        for (int64_t k = 0; k < count; k++) {
            const int64_t source = rows[y + k];
            const double weight = row_weights[source];
            if (weight == 0)
                continue;
            const double *row = source < height ? reference_at(reference, 0, source) : outside_row;
            for (int64_t i = 0; i < length; i++)
                sums[i] += weight * row[i];
            row_weights[source] = 0;
        }
        for (int64_t x = 0; x < width; x++)
            for (int c = 0; c < channels; c++)
                result[(x * height + y) * channels + c] = sums[x * channels + c] / total;
    }

    g_free(reference->samples);
    reference->samples = result;
    reference->format.width = height;
    reference->format.height = width;
}

void reference_average(Reference *reference, Taps across, Taps down, Edge edge, gboolean linear)
{
    const GpuboxFormat format = reference->format;
    const int64_t pixels = format.width * format.height;
    reference->weighted = format.alpha;
    reference->decoded = linear && !format.linear;

    double outside[GPUBOX_MAX_CHANNELS] = {0};
    for (int c = 0; c < format.channels; c++)
        outside[c] = edge_get_sample(edge, &format, c);
    reference_weigh(reference, outside);
    for (int64_t i = 0; i < pixels; i++)
        reference_weigh(reference, reference->samples + i * format.channels);

    average_and_transpose(reference, down, edge, outside);
    average_and_transpose(reference, across, edge, outside);

    for (int64_t i = 0; i < pixels; i++)
        reference_unweigh(reference, reference->samples + i * format.channels);
}

/* ---- Comparison ---- */

/* How far the values that round to `actual` are from the reference, as a share of the range. */
static double measure_error(const Reference *reference, const double *pixel, int channel,
                            double actual)
{
    const GpuboxFormat *format = &reference->format;
    const double range = format_get_range(format);
    const double rounding = format->sample == GPUBOX_SAMPLE_F32 ? 0 : 0.5;
    const double expected = pixel[channel];
    const double nearest = CLAMP(expected, actual - rounding, actual + rounding);
    if (!isfinite(actual))
        return INFINITY;
    if (format_is_alpha(format, channel))
        return fabs(nearest - expected) / range;
    const double weight = reference->weighted ? pixel[format->channels - 1] / range : 1;
    return fabs(reference_to_working(reference, nearest) -
                reference_to_working(reference, expected)) *
           weight;
}

char *reference_find_difference(const Reference *reference, const Picture *actual)
{
    const gboolean is_float = reference->format.sample == GPUBOX_SAMPLE_F32;
    FOR_EACH_SAMPLE (reference->format, x, y, c) {
        const double *pixel = reference_at(reference, x, y);
        const double sample = picture_get(actual, x, y, c);
        const double error = measure_error(reference, pixel, c, sample);
        if (reference->tolerance > 0 ? error <= reference->tolerance
                                     : sample == (is_float ? pixel[c] : floor(pixel[c] + 0.5)))
            continue;
        return g_strdup_printf("channel %d at (%" PRId64 ", %" PRId64 ") is %.9g and the reference "
                               "%.9g: off by %.3g of the range, with %.3g allowed",
                               c, x, y, sample, pixel[c], error, reference->tolerance);
    }
    return NULL;
}

double pixel_get_seen(const GpuboxFormat *format, const double *pixel, int colour)
{
    const double range = format_get_range(format);
    double light = pixel[colour] / range;
    if (format->model == GPUBOX_MODEL_CMYK)
        light = (1 - light) * (1 - pixel[3] / range);
    const double alpha = format->alpha ? pixel[format->channels - 1] / range : 1;
    return alpha * light + (1 - alpha);
}
