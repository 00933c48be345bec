#include "harness/check.h"

#include <math.h>
#include <string.h>

static const char *const filters[] = {"lanczos", "mitchell", "catrom",   "triangle",
                                      "box",     "nearest",  "area",     "hermite",
                                      "spline",  "gaussian", "lanczos2", "robidoux"};

static double sinc(double t)
{
    return t == 0 ? 1 : sin(G_PI * t) / (G_PI * t);
}

static double cubic(double b, double c, double t)
{
    return t < 1
               ? ((12 - 9 * b - 6 * c) * t * t * t + (12 * b + 6 * c - 18) * t * t + 6 - 2 * b) / 6
           : t < 2 ? ((-b - 6 * c) * t * t * t + (6 * b + 30 * c) * t * t - (12 * b + 48 * c) * t +
                      8 * b + 24 * c) /
                         6
                   : 0;
}

/* What source pixel i weighs in target pixel j. */
static double weight_of(const char *filter, double from, double to, double i, double j)
{
    const double centre = (j + 0.5) * from / to + 1e-9, offset = i + 0.5 - centre;
    const double width = MAX(from / to, 1), t = fabs(offset) / width;
#define IS(name) g_str_equal(filter, name)
    return IS("lanczos")    ? (t < 3) * sinc(t) * sinc(t / 3)
           : IS("lanczos2") ? (t < 2) * sinc(t) * sinc(t / 2)
           : IS("mitchell") ? cubic(1 / 3.0, 1 / 3.0, t)
           : IS("catrom")   ? cubic(0, 0.5, t)
           : IS("hermite")  ? cubic(0, 0, t)
           : IS("spline")   ? cubic(1, 0, t)
           : IS("robidoux") ? cubic(0.378215755, 0.310892122, t)
           : IS("gaussian") ? (t < 2) * exp(-2 * t * t)
           : IS("triangle") ? MAX(1 - t, 0)
           : IS("box")      ? t < 0.5
           : IS("nearest")  ? fabs(offset) < 0.5
                            : MAX(MIN(i + 1, (j + 1) * from / to) - MAX(i, j * from / to), 0);
#undef IS
}

static Reference *reference_resized(const Reference *old, int64_t width, int64_t height)
{
    GpuboxFormat format = old->format;
    format.width = width;
    format.height = height;
    Reference *reference = g_memdup2(old, sizeof *old);
    reference->format = format;
    reference->samples = g_new0(double, width *height *format.channels);
    return reference;
}

/* Cuts off the overshoot of a weighted pixel of integers. */
static void limit(const Reference *reference, double *pixel)
{
    const GpuboxFormat *format = &reference->format;
    const double range = format_get_range(format), alpha = pixel[format->channels - 1];
    const double weight = format->alpha ? alpha / range : 1;
    for (int c = 0; format->sample != GPUBOX_SAMPLE_F32 && c < format->channels; c++) {
        if (format_is_alpha(format, c))
            pixel[c] = CLAMP(alpha, 0, range);
        else
            pixel[c] = weight > 0 ? CLAMP(pixel[c] / weight, 0, 1) * MIN(weight, 1) : 0;
    }
}

/* Takes weighted pixels, and frees them. */
static Reference *resize_along(Reference *old, gboolean across, int64_t to, const char *filter)
{
    const GpuboxFormat *format = &old->format;
    const int64_t from = across ? format->width : format->height;
    Reference *new =
        reference_resized(old, across ? to : format->width, across ? format->height : to);
    g_autofree double *weights = g_new(double, from);
    const double reach = 3 * MAX((double)from / to, 1) + 1;
    for (int64_t j = 0; j < to; j++) {
        const double centre = (j + 0.5) * from / to;
        const int64_t begin = (int64_t)MAX(centre - reach, 0),
                      end = (int64_t)MIN(centre + reach, from);
        double total = 0;
        for (int64_t i = begin; i < end; i++)
            total += weights[i] = weight_of(filter, from, to, i, j);
        for (int64_t line = 0; line < (across ? format->height : format->width); line++) {
            double *sum = across ? reference_at(new, j, line) : reference_at(new, line, j);
            for (int64_t i = begin; i < end; i++) {
                const double *pixel =
                    across ? reference_at(old, i, line) : reference_at(old, line, i);
                for (int c = 0; c < format->channels; c++)
                    sum[c] += weights[i] / total * pixel[c];
            }
            limit(new, sum);
        }
    }
    reference_free(old);
    return new;
}

static void check_resize(const Picture *input, int width, int height, const char *filter,
                         gboolean linear, double tolerance)
{
    const GpuboxFormat *format = &input->format;
    g_autofree char *chain = g_strdup_printf("resize %dx%d! filter=%s light=%s", width, height,
                                             filter, linear ? "linear" : "encoded");
    g_autoptr(Run) run = check_parity(chain, input);
    g_assert_cmpint(run->output->format.width, ==, width);
    g_assert_cmpint(run->output->format.height, ==, height);

    g_autoptr(Reference) reference = reference_new(input);
    reference->weighted = format->alpha;
    reference->decoded = linear && !format->linear;
    reference->tolerance = tolerance;
    for (int64_t i = 0; i < format->width * format->height; i++)
        reference_weigh(reference, reference->samples + i * format->channels);
    const gboolean across = width * (1.0 / format->width) > height * (1.0 / format->height);
    reference = resize_along(reference, across, across ? width : height, filter);
    reference = resize_along(reference, !across, across ? height : width, filter);
    for (int64_t i = 0; i < (int64_t)width * height; i++) {
        double *pixel = reference->samples + i * format->channels;
        reference_unweigh(reference, pixel);
        if (format->alpha)
            pixel[format->channels - 1] =
                CLAMP(pixel[format->channels - 1], 0, format_get_range(format));
    }
    g_autofree char *difference = reference_find_difference(reference, run->output);
    run_assert_no_problem(run, difference);
}

static void test_random(void)
{
    FOR_RANDOM_CASES (70) {
        g_autoptr(Picture) input = picture_new_for_reach(6, 6);
        const double across = random_scale(0.02, 3);
        const double down = random_one_in(2) ? across : random_scale(0.02, 3);
        check_resize(input, (int)ceil(input->format.width * across),
                     (int)ceil(input->format.height * down), RANDOM_PICK(filters), random_one_in(6),
                     FLOAT_TOLERANCE);
    }
}

/* Wide enough for several strips and blocks, and at a hundredth for several chunks. */
static void test_every_format(void)
{
    random_start();
    for (int i = 0; i < 3 * 3 * 2; i++) {
        g_autoptr(Picture) input = picture_new_noise(format_make(1300, 9, i % 3, i / 3 % 3, i / 9));
        check_resize(input, 347, 3, "lanczos", FALSE, FLOAT_TOLERANCE);
        check_resize(input, 13, 2, "catrom", FALSE, FLOAT_TOLERANCE);
    }
}

/* Shrinking by more than 128 goes by stages, which must stay within half a level of 8 bits. */
static void test_stages(void)
{
    FOR_RANDOM_CASES (12) {
        const int side = case_ < 2 ? 40000 : random_int(700, 3000), small = random_int(1, 5);
        const gboolean wide = case_ % 2;
        g_autoptr(Picture) input =
            picture_new_random(format_random(wide ? side : 2, wide ? 2 : side));
        check_resize(input, wide ? small : 2, wide ? 2 : small, filters[case_], FALSE, 0.5 / 255);
    }
}

/* The sizes are those that ImageMagick 7.1.1 gives. */
static void test_geometries(void)
{
    static const struct {
        const char *text;
        int width, height;
    } cases[] = {
        {"50%", 49, 31},       {"x50%", 97, 31},       {"50x%", 49, 31},    {"50x25%", 49, 15},
        {"200%>", 194, 122},   {"40", 40, 25},         {"x40", 64, 40},     {"40x", 40, 25},
        {"30x20+5+5", 30, 19}, {"40^", 64, 40},        {"40x40^", 64, 40},  {"40!", 40, 61},
        {"x40!", 97, 40},      {"10.5X20.5!", 11, 21}, {"50x200>", 50, 31}, {"200x200>", 97, 61},
        {"50x200!>", 50, 61},  {"120x20!<", 120, 61},  {"50x50<", 97, 61},  {"1000@", 40, 25},
        {"100000@>", 97, 61},  {"100000@", 399, 251},  {"3:2", 92, 61},     {"2:3^", 41, 61},
        {"3:1#", 97, 32},      {"1e2", 100, 63},       {"1x1", 1, 1},       {"'>50 × 50'", 50, 31},
        {"0.1%", 1, 1}, /* where ImageMagick fails */
    };
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(97, 61));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *chain = g_strconcat("resize ", cases[i].text, NULL);
        g_autoptr(Run) run = run_chain(chain, input, (RunOptions){.backend = "cpu"});
        const GpuboxFormat *format = &run->output->format;
        if (format->width != cases[i].width || format->height != cases[i].height)
            g_error("%s gives %dx%d", chain, (int)format->width, (int)format->height);
    }
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"resize size=x", "write a size"},
        {"resize 3:", "write a size"},
        {"resize 10x10x10", "write a size"},
        {"resize size=-5", "write a size"},
        {"resize 100px", "write a size"},
        {"resize 1,5%", "write a size"},
        {"resize 0x100", "leave it out"},
        {"resize 0%", "leave it out"},
        {"resize 32769x32768!", "too large"},
        {"resize 300000000x1!", "too large"},
        {"resize 1e999%", "too large"},
        {"resize 1e300@", "too large"},
        {"resize 10000% resize 10000%", "too large"},
    };
    g_autoptr(Picture) input = picture_new(format_gray8(9, 9));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_try(cases[i][0], input, (RunOptions){0});
        if (!run->error || !strstr(run->error->message, cases[i][1]))
            g_error("%s gives \"%s\"", cases[i][0], run->error ? run->error->message : "");
    }
}

static void test_automatic_filter(void)
{
    static const char *const cases[][2] = {{"resize 60%", "resize 60% filter=lanczos"},
                                           {"resize 160%", "resize 160% filter=mitchell"},
                                           {"resize 100%", "add 0"},
                                           {"resize 60%", "resize 60% filter=mitchell"}};
    random_start();
    for (int i = 0; i < 4; i++) {
        g_autoptr(Picture) input =
            picture_new_noise(format_make(20, 15, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, i == 3));
        g_autoptr(Run) named = run_chain(cases[i][1], input, (RunOptions){0});
        check_gives(cases[i][0], input, named->output);
    }
}

static void test_flat_stays_flat(void)
{
    FOR_RANDOM_CASES (40) {
        const GpuboxSample sample = case_ % 2 ? GPUBOX_SAMPLE_U16 : GPUBOX_SAMPLE_F32;
        const double value = case_ % 2 ? random_int(60000, 65534) : random_real(0, 9);
        g_autoptr(Picture) input = picture_new(
            format_make(random_int(1, 400), random_int(1, 400), sample, GPUBOX_MODEL_GRAY, FALSE));
        picture_fill_channel(input, 0, value);
        g_autofree char *chain =
            g_strdup_printf("resize %.0fx%.0f! filter=%s", random_scale(1, 500),
                            random_scale(1, 500), RANDOM_PICK(filters));
        g_autoptr(Run) run = run_chain(chain, input, (RunOptions){.backend = "cpu"});
        g_autoptr(Picture) expected = picture_new(run->output->format);
        picture_fill_channel(expected, 0, value);
        run_assert_bytes(run, expected);
    }
}

static void test_stripes_do_not_alias(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(600, 4));
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, x % 2 * 200);
    for (int width = 20; width < 250; width += 37) {
        g_autofree char *chain = g_strdup_printf("resize %dx1!", width);
        g_autoptr(Run) run = run_chain(chain, input, (RunOptions){0});
        for (int x = 3; x < width - 3; x++)
            g_assert_cmpfloat(picture_get(run->output, x, 0, 0), ==, 100);
    }
}

static void test_nan_stays_local(void)
{
    random_start();
    g_autoptr(Picture) input =
        picture_new_noise(format_make(60, 60, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_set(input, 30, 30, 0, NAN);
    picture_set(input, 31, 30, 0, INFINITY);
    g_autoptr(Run) run = check_parity("resize 50% filter=triangle", input);
    FOR_EACH_SAMPLE (run->output->format, x, y, c)
        g_assert_cmpint(isfinite(picture_get(run->output, x, y, c)), ==,
                        x < 14 || x > 16 || y < 14 || y > 15);
}

static void test_chains(void)
{
    FOR_RANDOM_CASES (10) {
        g_autoptr(Picture) input = picture_new_for_reach(9, 9);
        run_free(check_parity(case_ % 2 ? "box 2 edge=wrap resize 70% gaussian 1 edge=wrap"
                                        : "resize 130x40% pixelate 3 box 1 edge=wrap",
                              input));
    }
}

/* The shrink filter's means have a reference of their own. */
static void test_pixelate(void)
{
    FOR_RANDOM_CASES (20) {
        const int side = (int)random_scale(1, random_one_in(4) ? 1024 : 20);
        g_autoptr(Picture) input = picture_new_for_reach(side, side);
        const char *light = random_one_in(4) ? "linear" : "encoded";
        g_autofree char *chain = g_strdup_printf("pixelate %d light=%s", side, light);
        g_autofree char *shrink = g_strdup_printf("shrink %d light=%s", side, light);
        g_autoptr(Run) run = check_parity(chain, input);
        g_autoptr(Run) means = run_chain(shrink, input, (RunOptions){.backend = "cpu"});
        FOR_EACH_SAMPLE (input->format, x, y, c)
            g_assert_cmpfloat(picture_get(run->output, x, y, c), ==,
                              picture_get(means->output, x / side, y / side, c));
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/resize/geometries", test_geometries);
    g_test_add_func("/resize/refusals", test_refusals);
    g_test_add_func("/resize/automatic-filter", test_automatic_filter);
    g_test_add_func("/resize/flat-stays-flat", test_flat_stays_flat);
    g_test_add_func("/resize/stripes-do-not-alias", test_stripes_do_not_alias);
    g_test_add_func("/resize/nan-stays-local", test_nan_stays_local);
    g_test_add_func("/resize/every-format", test_every_format);
    g_test_add_func("/resize/random", test_random);
    g_test_add_func("/resize/stages", test_stages);
    g_test_add_func("/resize/chains", test_chains);
    g_test_add_func("/resize/pixelate", test_pixelate);
    return g_test_run();
}
