/* lens-blur against the mean over a finely sampled aperture, in doubles. */
#include <math.h>

#include "harness/check.h"

typedef struct {
    double radius, degrees;
    int blades;
} Aperture;

static gboolean holds(const Aperture *a, double x, double y)
{
    if (a->blades < 3)
        return hypot(x, y) <= a->radius;
    const double sector = 2 * G_PI / a->blades;
    const double from_side = remainder(atan2(x, -y) - a->degrees * G_PI / 180 - sector / 2, sector);
    return hypot(x, y) * cos(from_side) <= a->radius * cos(sector / 2);
}

static double cover(const Aperture *a, int x, int y)
{
    enum { FINE = 48 };
    const double distance = hypot(x, y);
    if (distance < a->radius / 2 - 1 || distance > a->radius + 1)
        return distance < a->radius;
    int count = 0;
    /* Rows are shifted, so that no side runs along the samples. */
    for (int i = 0; i < FINE * FINE; i++)
        count += holds(a, x - 0.5 + (i + 0.5) / (FINE * FINE), y - 0.5 + fmod(i * 0.6180339887, 1));
    return (double)count / (FINE * FINE);
}

static void apply(const Aperture *a, Edge edge, const Reference *source, Reference *result)
{
    const int reach = (int)a->radius + 1, channels = source->format.channels;
    const int64_t width = source->format.width, count = width * source->format.height;
    double total = 0, pixel[GPUBOX_MAX_CHANNELS];
    for (int64_t i = 0; i < count * channels; i++)
        result->samples[i] = 0;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            const double share = cover(a, dx, dy);
            total += share;
            for (int64_t i = 0; share > 0 && i < count; i++) {
                reference_get_weighted(source, i % width - dx, i / width - dy, edge, pixel);
                for (int c = 0; c < channels; c++)
                    result->samples[i * channels + c] += share * pixel[c];
            }
        }
    }
    for (int64_t i = 0; i < count * channels; i++)
        result->samples[i] /= total;
    for (int64_t i = 0; i < count; i++)
        reference_unweigh(source, result->samples + i * channels);
}

static void check_aperture(const Aperture *a, const Picture *input, double tolerance)
{
    const Edge edge = edge_random();
    const gboolean linear = a->radius < 10 && random_one_in(2);
    g_autofree char *chain =
        g_strdup_printf("lens-blur %.17g blades=%d rotation=%.17g edge=%s light=%s", a->radius,
                        a->blades, a->degrees, edge_get_name(edge), linear ? "linear" : "encoded");
    g_autoptr(Run) run = check_parity(chain, input);
    g_autoptr(Reference) source = reference_new(input), expected = reference_new(input);
    source->decoded = expected->decoded = linear && !input->format.linear;
    expected->weighted = input->format.alpha;
    expected->tolerance = tolerance;
    apply(a, edge, source, expected);
    g_autofree char *difference = reference_find_difference(expected, run->output);
    run_assert_no_problem(run, difference);
}

static void test_random(void)
{
    FOR_RANDOM_CASES (24) {
        const Aperture a = {random_scale(1, 14), random_real(-180, 180),
                            random_one_in(2) ? 0 : random_int(3, 9)};
        g_autoptr(Picture) input = picture_new_small(30, 24);
        /* The reference's own samples miss a pixel's share by up to 0.002. */
        check_aperture(&a, input, 0.003 / a.radius);
    }
}

/* A wide aperture's rim is softer, which shows most beside a plain edge. */
static void test_wide(void)
{
    FOR_RANDOM_CASES (3) {
        const Aperture a = {random_real(50, 140), 0, 0};
        g_autoptr(Picture) input =
            picture_new_random(format_make(9, 6, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE));
        check_aperture(&a, input, 0.004);
    }
}

static void test_same_bytes_in_strips(void)
{
    FOR_RANDOM_CASES (10) {
        const double radius = random_scale(3, 600);
        g_autoptr(Picture) input = picture_new_small(random_one_in(2) ? 1200 : 30, 30);
        g_autofree char *chain = g_strdup_printf("lens-blur %g blades=%d rotation=10 highlights=%d",
                                                 radius, random_int(0, 7), random_int(0, 1) * 20);
        run_free(check_parity(chain, input));
    }
}

static double spread_light(const char *chain)
{
    g_autoptr(Picture) night = picture_new(format_gray8(41, 41));
    picture_fill_channel(night, 0, 30);
    picture_set(night, 20, 20, 0, 255);
    g_autoptr(Run) run = run_chain(chain, night, (RunOptions){0});
    g_assert_cmpfloat(picture_get(run->output, 2, 2, 0), ==, 30);
    g_assert_cmpfloat(picture_get(run->output, 20, 20, 0), ==, picture_get(run->output, 24, 22, 0));
    return picture_get(run->output, 20, 20, 0);
}

static void test_highlights_bloom(void)
{
    g_assert_cmpfloat(spread_light("lens-blur 6"), <, 45);
    g_assert_cmpfloat(spread_light("lens-blur 6 highlights=30"), >, 120);
}

static Run *spread_point(const char *chain, double value)
{
    g_autoptr(Picture) input =
        picture_new(format_make(31, 31, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_fill_channel(input, 0, 0);
    picture_set(input, 15, 15, 0, value);
    return check_parity(chain, input);
}

/* A square whose sides run between pixels has columns that add nothing to the one before. */
static void test_nan_spreads_as_light_does(void)
{
    FOR_RANDOM_CASES (12) {
        const gboolean is_square = random_one_in(3);
        g_autofree char *chain = g_strdup_printf(
            "lens-blur %.17g blades=%d rotation=%d light=encoded",
            is_square ? (random_int(1, 8) + 0.5) * G_SQRT2 : random_real(1, 14),
            is_square ? 4 : random_int(2, 6), is_square ? 45 : 15 * random_int(0, 8));
        g_autoptr(Run) light = spread_point(chain, 1), spoilt = spread_point(chain, NAN);
        for (int i = 0; i < 31 * 31; i++)
            g_assert_cmpint(picture_get(light->output, i % 31, i / 31, 0) > 0, ==,
                            isnan(picture_get(spoilt->output, i % 31, i / 31, 0)) != 0);
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/lens-blur/random", test_random);
    g_test_add_func("/lens-blur/wide", test_wide);
    g_test_add_func("/lens-blur/same-bytes-in-strips", test_same_bytes_in_strips);
    g_test_add_func("/lens-blur/highlights-bloom", test_highlights_bloom);
    g_test_add_func("/lens-blur/nan-spreads-as-light-does", test_nan_spreads_as_light_does);
    return g_test_run();
}
