#include "steps.h"

#include <math.h>

static Step make_average(const char *name, const char *parameter, Step step)
{
    g_snprintf(step.text, sizeof step.text, "%s %s=%.10g %s-y=%.10g edge=%s light=%s", name,
               parameter, step.x, parameter, step.y, edge_get_name(step.edge),
               step.linear ? "linear" : "encoded");
    return step;
}

static void average(const Step *step, Reference *reference, Taps (*make_taps)(double))
{
    const Taps across = make_taps(step->x), down = make_taps(step->y);
    reference_average(reference, across, down, step->edge, step->linear);
    g_free(across.weights);
    g_free(down.weights);
}

static gboolean is_identity(const Step *step)
{
    return step->x == 0 && step->y == 0;
}

static gboolean can_be_exact(const Reference *reference)
{
    return reference->only_filter && reference->format.sample != GPUBOX_SAMPLE_F32;
}

/* ---- box ---- */

static Taps make_box_taps(double radius)
{
    const Taps taps = {(int64_t)radius, g_new(double, 2 * (size_t)radius + 1)};
    for (int64_t i = 0; i <= 2 * taps.radius; i++)
        taps.weights[i] = 1;
    return taps;
}

/* Replaces each of `size` values, `step` apart, by the sum of its window. */
static void sum_line(uint64_t *line, int64_t size, int64_t step, int64_t radius, Edge edge,
                     uint64_t outside)
{
    g_autofree uint64_t *before = g_new0(uint64_t, size + 2 * radius + 1);
    for (int64_t i = 0; i < size + 2 * radius; i++) {
        const int64_t source = edge_map(edge, i - radius, size);
        before[i + 1] = before[i] + (source < size ? line[source * step] : outside);
    }
    for (int64_t i = 0; i < size; i++)
        line[i * step] = before[i + 2 * radius + 1] - before[i];
}

static uint64_t weigh_whole(const GpuboxFormat *format, const double *pixel, int channel)
{
    const gboolean weighted = format->alpha && !format_is_alpha(format, channel);
    return (uint64_t)(pixel[channel] * (weighted ? pixel[format->channels - 1] : 1));
}

/* In integers, because the sums outgrow a double's 53 bits. */
static void apply_exact_box(const Step *step, Reference *reference)
{
    const GpuboxFormat *format = &reference->format;
    const int64_t radius_x = (int64_t)step->x, radius_y = (int64_t)step->y;
    const int64_t channels = format->channels, length = format->width * channels;
    g_autofree uint64_t *sums = g_new0(uint64_t, length * format->height);

    double outside[GPUBOX_MAX_CHANNELS] = {0};
    for (int c = 0; c < channels; c++)
        outside[c] = edge_get_sample(step->edge, format, c);
    FOR_EACH_SAMPLE (*format, x, y, c)
        sums[y * length + x * channels + c] = weigh_whole(format, reference_at(reference, x, y), c);

    for (int c = 0; c < channels; c++) {
        const uint64_t beyond = weigh_whole(format, outside, c);
        for (int64_t y = 0; y < format->height; y++)
            sum_line(sums + y * length + c, format->width, channels, radius_x, step->edge, beyond);
        for (int64_t x = 0; x < format->width; x++)
            sum_line(sums + x * channels + c, format->height, length, radius_y, step->edge,
                     beyond * (2 * radius_x + 1));
    }

    FOR_EACH_SAMPLE (*format, x, y, c) {
        const uint64_t *pixel = sums + y * length + x * channels;
        const uint64_t divisor = format->alpha && !format_is_alpha(format, c)
                                     ? pixel[channels - 1]
                                     : (uint64_t)((2 * radius_x + 1) * (2 * radius_y + 1));
        const uint64_t mean = divisor ? (2 * pixel[c] + divisor) / (2 * divisor) : 0;
        reference_at(reference, x, y)[c] = (double)mean;
    }
}

static void apply_box(const Step *step, Reference *reference)
{
    if (is_identity(step))
        return;
    if (can_be_exact(reference) && (!step->linear || reference->format.linear)) {
        apply_exact_box(step, reference);
        return;
    }
    average(step, reference, make_box_taps);
    reference->tolerance += FLOAT_TOLERANCE;
}

Step step_box(double radius_x, double radius_y, Edge edge, gboolean linear)
{
    return make_average("box", "radius", (Step){"", apply_box, radius_x, radius_y, edge, linear});
}

/* ---- gaussian ---- */

static Taps make_gaussian_taps(double sigma)
{
    /* What lies past 6 sigma weighs 2e-9. */
    const Taps taps = make_box_taps(ceil(6 * sigma));
    for (int64_t i = 1; i <= taps.radius; i++)
        taps.weights[taps.radius - i] = taps.weights[taps.radius + i] =
            exp(-0.5 * pow((double)i / sigma, 2));
    return taps;
}

static void apply_gaussian(const Step *step, Reference *reference)
{
    if (is_identity(step))
        return;
    average(step, reference, make_gaussian_taps);

    const GpuboxSample sample = reference->format.sample;
    /* In encoded values, the final rounding takes half a level of the allowance. */
    const double levels = (sample == GPUBOX_SAMPLE_U8 ? 1 : 4) - (reference->decoded ? 0 : 0.5);
    reference->tolerance += sample == GPUBOX_SAMPLE_F32
                                ? FLOAT_TOLERANCE
                                : levels / format_get_range(&reference->format);
}

Step step_gaussian(double sigma_x, double sigma_y, Edge edge, gboolean linear)
{
    return make_average("gaussian", "sigma",
                        (Step){"", apply_gaussian, sigma_x, sigma_y, edge, linear});
}

/* ---- add ---- */

static void apply_add(const Step *step, Reference *reference)
{
    const GpuboxFormat *format = &reference->format;
    const double range = format_get_range(format);
    g_assert_cmpint(format->model, !=, GPUBOX_MODEL_CMYK);
    FOR_EACH_SAMPLE (*format, x, y, c) {
        if (format_is_alpha(format, c))
            continue;
        double *sample = reference_at(reference, x, y) + c;
        *sample += step->x * range / 255;
        if (format->sample != GPUBOX_SAMPLE_F32)
            *sample = CLAMP(*sample, 0, range);
    }
    /* One float addition: a few units in the last place. */
    if (!can_be_exact(reference))
        reference->tolerance += 1e-6;
}

Step step_add(double levels)
{
    Step step = {.apply = apply_add, .x = levels};
    g_snprintf(step.text, sizeof step.text, "add value=%.10g", levels);
    return step;
}
