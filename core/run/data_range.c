#include "run/data_range.h"

#include <stdlib.h>

/* The sample is runs of pixels in a row, each of one colour channel, spread over all pictures. */
enum {
    RUN_LENGTH = 64,
    MAX_RUNS = 1024,
    /* One sample in this many is left out at either end, so that hot pixels set no range. */
    TRIM = 5000,
    /* An ordinary picture is recognised as soon as this many runs have been read. */
    FIRST_RUNS = 16,
    /* Noise is compared across this many pixels too, since resizing and JPEG smooth it. */
    FAR = 8,
};

/* Integers have at least 8 bits, and floats keep their squares far from overflow. */
static const double LEAST_INTEGER_SHARE = 1.0 / 256, FLOAT_SHARE_LIMIT = 0x1p20;
/* A picture that reaches this share of white is well exposed, or is paper. */
static const double BRIGHT = 0.6;
/* Highlights may pass white. Floats are in other units only if their median is this far above. */
static const double ABOVE_WHITE = 2;
/* Pure Gaussian noise spans 7.5 times the median step between neighbours. */
static const double NOISE_SPAN = 9;
/* Data such as a CT scan or a thermogram lies in a band far from 0, at most this share of white. */
static const double NARROW = 1.0 / 8;
/* Such a band is stretched only until the upper quartile of its far steps is this many levels. */
static const double MOST_NOISE_LEVELS = 4;

typedef struct {
    float values[MAX_RUNS * RUN_LENGTH];
    float near_steps[MAX_RUNS * RUN_LENGTH / FAR], far_steps[MAX_RUNS * RUN_LENGTH / FAR];
    size_t count, near_count, far_count;
    size_t bright_count, above_count;
    gboolean is_deep; /* some value is no 8-bit level */
} Sample;

/* Values are shares of the range. Those that are mostly transparent, or not finite, are left out.
 */
static void add_run(Sample *sample, const GpuboxFormat *format, const uint8_t *pixels,
                    int64_t length, int channel)
{
    const double inverse = 1.0 / gpubox_format_range(format);
    float values[RUN_LENGTH];
    for (int64_t i = 0; i < length; i++) {
        const uint8_t *pixel = pixels + i * gpubox_format_get_pixel_size(format);
        const double value = gpubox_sample_load(pixel, format->sample, channel) * inverse;
        const gboolean shows =
            !format->alpha ||
            gpubox_sample_load(pixel, format->sample, format->channels - 1) * inverse > 0.5;
        values[i] = shows ? (float)value : NAN;
        if (!isfinite(values[i]))
            continue;
        sample->values[sample->count++] = values[i];
        sample->bright_count += value >= BRIGHT;
        sample->above_count += fabs(value) > ABOVE_WHITE;
        /* A float holds a level within a few parts in ten million. */
        const double level = 255 * value;
        sample->is_deep |= fabs(level - rint(level)) > 1e-6 * fabs(level) || fabs(value) > 1;
    }
    for (int64_t i = 0; i + 1 < length; i += FAR) {
        const float near = fabsf(values[i + 1] - values[i]);
        const float far = i + FAR < length ? fabsf(values[i + FAR] - values[i]) : NAN;
        if (isfinite(near))
            sample->near_steps[sample->near_count++] = near;
        if (isfinite(far))
            sample->far_steps[sample->far_count++] = far;
    }
}

static gboolean is_well_exposed(const Sample *sample)
{
    return sample->bright_count > MAX_RUNS * RUN_LENGTH / TRIM && sample->above_count == 0;
}

/* Steps of this length round a circle of `count` places visit them all, and the first few are
 * already spread evenly. */
static int64_t find_golden_step(int64_t count)
{
    for (int64_t step = (int64_t)(0.6180339887 * (double)count);; step++) {
        int64_t divisor = count;
        for (int64_t other = step, rest; other != 0; other = rest) {
            rest = divisor % other;
            divisor = other;
        }
        if (divisor == 1)
            return step;
    }
}

static gboolean take_sample(Sample *sample, const GpuboxImage *images, size_t count, GError **error)
{
    const GpuboxFormat *format = &images->format;
    const int colours = format->channels - (format->alpha ? 1 : 0);
    const int64_t per_row = gpubox_ceil_div(format->width, RUN_LENGTH);
    const int64_t runs = per_row * format->height * colours, step = find_golden_step(runs);
    const int64_t wanted = runs < MAX_RUNS ? MIN(runs * (int64_t)count, MAX_RUNS) : MAX_RUNS;
    const int64_t slice_step = find_golden_step((int64_t)count);
    float pixels[RUN_LENGTH * GPUBOX_MAX_CHANNELS];
    for (int64_t i = 0, at = 0; i < wanted; i++, at = (at + step) % runs) {
        if (i >= FIRST_RUNS && is_well_exposed(sample))
            break;
        const int64_t x = at / colours % per_row * RUN_LENGTH;
        const GpuboxRect run = {x, at / colours / per_row, MIN(RUN_LENGTH, format->width - x), 1};
        if (!gpubox_image_copy(&images[i * slice_step % (int64_t)count], GPUBOX_READ, &run,
                               (uint8_t *)pixels, sizeof pixels, error))
            return FALSE;
        add_run(sample, format, (uint8_t *)pixels, run.width, (int)(at % colours));
    }
    return TRUE;
}

static int compare_floats(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* Sorts the values. It is 0 if there are none. */
static double find_quantile(float *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, compare_floats);
    return count ? values[(size_t)(share * (double)(count - 1))] : 0;
}

/* The least power of 2^bits that is not below `value`, which is positive. */
static double round_up_to_power(double value, int bits)
{
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    return exp2(bits * ceil((double)(exponent - (fraction == 0.5)) / bits));
}

/* Sets `*end` too, unless the data is ordinary. */
static double choose_share(Sample *sample, double *end)
{
    if (!sample->is_deep || is_well_exposed(sample))
        return 1;
    const size_t skipped = sample->count / TRIM;
    const double median = find_quantile(sample->values, sample->count, 0.5);
    const double low = sample->values[skipped], high = sample->values[sample->count - 1 - skipped];
    /* A blank frame has no data to follow, only noise. */
    if (high - low <= NOISE_SPAN * find_quantile(sample->near_steps, sample->near_count, 0.5))
        return 1;

    /* Cameras and scanners give an even number of bits. Steps of two bits also leave alone a
     * picture that is merely dim. */
    const double top = MAX(high, -low), white = round_up_to_power(top, 2);
    if (white > 1 && fabs(median) <= ABOVE_WHITE)
        return 1;
    *end = white;
    if (top >= BRIGHT * white || high - low > NARROW * white)
        return white;
    const double noise = find_quantile(sample->far_steps, sample->far_count, 0.75);
    return MIN(round_up_to_power(MAX(high - low, noise * 255 / MOST_NOISE_LEVELS), 1), white);
}

gboolean gpubox_data_range_measure(const GpuboxImage *images, size_t count, GpuboxContent *content,
                                   GError **error)
{
    /* Ink counts from white, so there is no dark end to find. */
    if (images->format.model == GPUBOX_MODEL_CMYK)
        return TRUE;
    g_autofree Sample *sample = gpubox_allocate_zeros(1, sizeof *sample, error);
    if (!sample || !take_sample(sample, images, count, error))
        return FALSE;
    const double least =
        images->format.sample == GPUBOX_SAMPLE_F32 ? 1 / FLOAT_SHARE_LIMIT : LEAST_INTEGER_SHARE;
    double white = 1;
    content->share = (float)fmin(fmax(choose_share(sample, &white), least), FLOAT_SHARE_LIMIT);
    content->white = (float)fmin(fmax(white, least), FLOAT_SHARE_LIMIT);
    return TRUE;
}
