#include <math.h>

#include "harness/check.h"

/* A pixel through the edges, as weighted shares of the range, alpha too. */
static void fetch(const Reference *reference, Edge edge, int64_t x, int64_t y, double *pixel)
{
    const GpuboxFormat *format = &reference->format;
    const int64_t column = edge_map(edge, x, format->width),
                  row = edge_map(edge, y, format->height);
    for (int c = 0; c < format->channels; c++)
        pixel[c] = column < format->width && row < format->height
                       ? reference_at(reference, column, row)[c]
                       : edge_get_sample(edge, format, c);
    reference_weigh(reference, pixel);
    if (format->alpha)
        pixel[format->channels - 1] /= format_get_range(format);
}

/* step->x is sigma, and step->y the range in levels. */
static void apply_bilateral(const Step *step, Reference *reference)
{
    const GpuboxFormat format = reference->format;
    const int radius = (int)ceil(3 * step->x), channels = format.channels;
    reference->weighted = format.alpha;
    reference->decoded = step->linear && !format.linear;
    reference->tolerance += FLOAT_TOLERANCE;

    const int64_t pitch = format.width + 2 * (int64_t)radius,
                  rows = format.height + 2 * (int64_t)radius;
    g_autofree double *padded = g_new0(double, pitch *rows *channels);
    for (int64_t i = 0; i < pitch * rows; i++)
        fetch(reference, step->edge, i % pitch - radius, i / pitch - radius, padded + i * channels);

    for (int64_t i = 0; i < format.width * format.height; i++) {
        const double *centre =
            padded + ((i / format.width + radius) * pitch + i % format.width + radius) * channels;
        double sums[GPUBOX_MAX_CHANNELS] = {0}, total = 0;
        for (int dy = -radius; dy <= radius; dy++) {
            for (int dx = -radius; dx <= radius; dx++) {
                if (dx * dx + dy * dy > radius * radius)
                    continue;
                const double *other = centre + (dy * pitch + dx) * channels;
                double exponent = (dx * dx + dy * dy) / (step->x * step->x);
                for (int c = 0; c < channels; c++)
                    exponent += pow((other[c] - centre[c]) * 255 / step->y, 2);
                const double weight = exp(-exponent / 2);
                total += weight;
                for (int c = 0; c < channels; c++)
                    sums[c] += weight * other[c];
            }
        }
        double *out = reference->samples + i * channels;
        for (int c = 0; c < channels; c++)
            out[c] =
                sums[c] / total * (format_is_alpha(&format, c) ? format_get_range(&format) : 1);
        reference_unweigh(reference, out);
    }
}

static void check_bilateral(double sigma, int max_side)
{
    GpuboxFormat format;
    do {
        const int width = random_int(1, max_side);
        format = format_random(width, random_int(1, max_side));
    } while (format.channels > 5);
    g_autoptr(Picture) input = picture_new_random(format);
    Step step = {.apply = apply_bilateral, .x = sigma};
    step.y = random_scale(2, 300);
    step.edge = edge_random();
    step.linear = random_one_in(3);
    g_snprintf(step.text, sizeof step.text, "bilateral sigma=%.17g range=%.17g edge=%s light=%s",
               step.x, step.y, edge_get_name(step.edge), step.linear ? "linear" : "encoded");
    check_step(step, input);
}

static void test_random(void)
{
    FOR_RANDOM_CASES (50)
        check_bilateral(random_scale(0.1, 2.5), 70);
}

/* Radius 10 is the last that is one piece, and 20 the last that is two each way. */
static void test_several_pieces(void)
{
    static const double sigmas[] = {3, 3.3, 3.4, 6.6, 6.7, 10.4, 32};
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(sigmas); i++)
        check_bilateral(sigmas[i], (int)(130 / sigmas[i]));
}

static void test_keeps_an_edge(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(300, 5));
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, x < 150 ? 40 : 200);
    g_autoptr(Picture) clean = picture_copy(input);
    picture_set(input, 30, 2, 0, 46);
    check_gives("bilateral 3 range=20", input, clean);
    check_gives("bilateral 3 range=0", input, input);
    check_gives("bilateral 0", input, input);
}

static void test_flat_floats(void)
{
    g_autoptr(Picture) input =
        picture_new(format_make(40, 30, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_RGB, FALSE));
    for (int c = 0; c < 3; c++)
        picture_fill_channel(input, c, 0.1 + c);
    check_gives("bilateral 2", input, input);
}

static void test_hidden_colour(void)
{
    const GpuboxFormat format = format_make(4, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE);
    g_autoptr(Picture) input = picture_new_from(
        format, (double[]){255, 0, 0, 255, 255, 0, 0, 255, 0, 255, 0, 0, 0, 255, 0, 0});
    g_autoptr(Run) run = check_parity("bilateral 1 range=1000", input);
    for (int x = 0; x < 4; x++) {
        g_assert_cmpfloat(picture_get(run->output, x, 0, 3), >, 0);
        g_assert_cmpfloat(picture_get(run->output, x, 0, 0), ==, 255);
        g_assert_cmpfloat(picture_get(run->output, x, 0, 1), ==, 0);
    }
}

static void test_nan_spoils_its_disc(void)
{
    random_start();
    g_autoptr(Picture) input =
        picture_new_noise(format_make(21, 21, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_set(input, 10, 10, 0, NAN);
    g_autoptr(Run) run = check_parity("bilateral 2", input);
    FOR_EACH_SAMPLE (input->format, x, y, c)
        g_assert_cmpint(!!isnan(picture_get(run->output, x, y, c)), ==,
                        (x - 10) * (x - 10) + (y - 10) * (y - 10) <= 36);
}

static void test_too_many_channels(void)
{
    GpuboxFormat format = format_make(4, 4, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, FALSE);
    format.model = GPUBOX_MODEL_BANDS;
    format.channels = 6;
    g_autoptr(Picture) input = picture_new(format);
    g_autoptr(Run) run = run_try("bilateral", input, (RunOptions){0});
    g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
    g_assert_cmpstr(run->error->message, ==,
                    "bilateral takes at most 5 channels, and the picture has 6");
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/bilateral/random", test_random);
    g_test_add_func("/bilateral/several-pieces", test_several_pieces);
    g_test_add_func("/bilateral/keeps-an-edge", test_keeps_an_edge);
    g_test_add_func("/bilateral/flat-floats", test_flat_floats);
    g_test_add_func("/bilateral/hidden-colour", test_hidden_colour);
    g_test_add_func("/bilateral/nan-spoils-its-disc", test_nan_spoils_its_disc);
    g_test_add_func("/bilateral/too-many-channels", test_too_many_channels);
    return g_test_run();
}
