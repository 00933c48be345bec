/* sobel and canny. tests/detect compares canny with OpenCV. */
#include "harness/check.h"

#include <math.h>

/* ---- sobel ---- */

static double sample_at(const Picture *picture, Edge edge, int64_t x, int64_t y, int channel)
{
    const GpuboxFormat *format = &picture->format;
    x = edge_map(edge, x, format->width);
    y = edge_map(edge, y, format->height);
    if (x == format->width || y == format->height)
        return edge_get_sample(edge, format, channel);
    return picture_get(picture, x, y, channel);
}

static void take_gradient(const Picture *picture, Edge edge, int64_t x, int64_t y, int channel,
                          double gradient[2])
{
    const GpuboxFormat *format = &picture->format;
    gradient[0] = gradient[1] = 0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            double pixel[GPUBOX_MAX_CHANNELS] = {0};
            for (int c = 0; c < format->channels; c++)
                pixel[c] = sample_at(picture, edge, x + i, y + j, c);
            const double value = pixel_get_seen(format, pixel, channel) * format_get_range(format);
            gradient[0] += value * i * (j ? 1 : 2);
            gradient[1] += value * j * (i ? 1 : 2);
        }
    }
}

static void test_sobel_reference(void)
{
    static const char *const outputs[] = {"magnitude", "x", "y", "direction"};
    FOR_RANDOM_CASES (40) {
        g_autoptr(Picture) input =
            picture_new_noise(format_random(random_int(1, 300), random_int(1, 40)));
        const int output = random_int(0, 3);
        const Edge edge = edge_random();
        const gboolean keeps = random_one_in(2);
        g_autofree char *chain =
            g_strdup_printf("sobel output=%s edge=%s transparency=%s", outputs[output],
                            edge_get_name(edge), keeps ? "keep" : "opaque");
        g_autoptr(Run) run = check_parity(chain, input);
        /* The registry's tests compare the inks of the result with RGB's. */
        if (input->format.model == GPUBOX_MODEL_CMYK)
            continue;

        const double range = format_get_range(&input->format);
        const gboolean whole = input->format.sample != GPUBOX_SAMPLE_F32;
        FOR_EACH_SAMPLE (input->format, x, y, c) {
            const double actual = picture_get(run->output, x, y, c);
            if (format_is_alpha(&input->format, c)) {
                g_assert_cmpfloat(actual, ==, keeps ? picture_get(input, x, y, c) : range);
                continue;
            }
            double g[2];
            take_gradient(input, edge, x, y, c, g);
            const double size = hypot(g[0], g[1]);
            const double values[] = {size / 4, range / 2 + g[0] / 8, range / 2 + g[1] / 8,
                                     atan2(g[1], g[0]) / (2 * G_PI) * range};
            const double tolerance = 0.5 * whole + 5e-5 * range;
            /* A direction is cyclic, and rounding decides that of a gradient near zero. */
            if (output < 3)
                g_assert_cmpfloat_with_epsilon(
                    actual, whole ? MIN(values[output], range) : values[output], tolerance);
            else if (size > 0.01 * range)
                g_assert_cmpfloat(fabs(remainder(actual - values[output], range)), <, tolerance);
        }
    }
}

/* ---- canny ---- */

static Picture *make_step(GpuboxFormat format)
{
    Picture *picture = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c) {
        const gboolean full = x >= format.width / 2 || format_is_alpha(&format, c);
        picture_set(picture, x, y, c, full * format_get_range(&format));
    }
    return picture;
}

static void test_edge_reaches_the_frame(void)
{
    for (GpuboxSample sample = GPUBOX_SAMPLE_U8; sample <= GPUBOX_SAMPLE_F32; sample++) {
        for (int kind = 0; kind < 3; kind++) {
            const GpuboxFormat format =
                format_make(8, 8, sample, kind ? GPUBOX_MODEL_RGB : GPUBOX_MODEL_GRAY, kind == 2);
            g_autoptr(Picture) input = make_step(format);
            g_autoptr(Picture) expected = picture_new(format);
            FOR_EACH_SAMPLE (format, x, y, c)
                picture_set(expected, x, y, c,
                            (x == 3 || format_is_alpha(&format, c)) * format_get_range(&format));
            check_gives("canny sigma=0", input, expected);
        }
    }
}

static void test_hidden_colour_has_no_edges(void)
{
    random_start();
    g_autoptr(Picture) input =
        picture_new_noise(format_make(40, 30, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE));
    picture_fill_channel(input, 3, 0);
    g_autoptr(Picture) expected = picture_new(input->format);
    for (int c = 0; c < 4; c++)
        picture_fill_channel(expected, c, 0);
    check_gives("canny", input, expected);
    check_gives("canny sigma=0 low=1", input, expected);
}

static int64_t count_white(const Picture *picture)
{
    int64_t count = 0;
    FOR_EACH_SAMPLE (picture->format, x, y, c)
        count += picture_get(picture, x, y, c) == 255;
    return count;
}

/* A faint band that winds through the whole picture, with one bright spot at its far end. */
static void test_hysteresis_has_no_limit(void)
{
    enum { SIDE = 400, PITCH = 10, MARGIN = 8 };
    g_autoptr(Picture) input = picture_new(format_gray8(SIDE, SIDE));
    FOR_EACH_SAMPLE (input->format, x, y, c) {
        const gboolean inside =
            x >= MARGIN && x < SIDE - MARGIN && y >= PITCH && y < SIDE - PITCH / 2;
        const gboolean turn =
            y / PITCH % 2 ? x < MARGIN + PITCH / 2 : x >= SIDE - MARGIN - PITCH / 2;
        picture_set(input, x, y, c, inside && (y % PITCH < PITCH / 2 || turn) ? 20 : 0);
    }
    g_autoptr(Run) without = check_parity("canny sigma=0 low=10 high=130", input);
    g_assert_cmpint(count_white(without->output), ==, 0);

    picture_set(input, SIDE / 2, SIDE - PITCH, 0, 60);
    g_autoptr(Run) with = check_parity("canny sigma=0 low=10 high=130", input);
    g_autoptr(Run) all =
        run_chain("canny sigma=0 low=10 high=10", input, (RunOptions){.backend = "cpu"});
    g_assert_cmpint(count_white(all->output), >, 2 * (SIDE - 4 * MARGIN) * (SIDE / PITCH - 2));
    run_assert_bytes(with, all->output);
}

static void test_canny_parity(void)
{
    static const char *const settings[] = {"", "sigma=0", "sigma=0 low=30", "sigma=0.8 high=200",
                                           "sigma=9"};
    FOR_RANDOM_CASES (40) {
        g_autoptr(Picture) input = picture_new_for_reach(4, 4);
        if (input->format.channels > 5)
            continue;
        g_autofree char *chain = g_strdup_printf("canny %s edge=%s", RANDOM_PICK(settings),
                                                 edge_get_name(edge_random()));
        run_free(check_parity(chain, input));
    }
}

static void test_long_pictures(void)
{
    enum { LENGTH = 600000 };
    g_autoptr(Picture) tall = make_step(format_gray8(3, LENGTH));
    g_autoptr(Picture) wide = make_step(format_gray8(LENGTH, 3));
    FOR_EACH_BACKEND (backend) {
        g_autoptr(Run) down = run_chain("canny sigma=0", tall, (RunOptions){.backend = backend});
        g_autoptr(Run) across = run_chain("canny sigma=0", wide, (RunOptions){.backend = backend});
        g_assert_cmpint(count_white(down->output), ==, LENGTH);
        g_assert_cmpint(count_white(across->output), ==, 3);
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/sobel/reference", test_sobel_reference);
    g_test_add_func("/canny/edge-reaches-the-frame", test_edge_reaches_the_frame);
    g_test_add_func("/canny/hidden-colour-has-no-edges", test_hidden_colour_has_no_edges);
    g_test_add_func("/canny/hysteresis-has-no-limit", test_hysteresis_has_no_limit);
    g_test_add_func("/canny/parity", test_canny_parity);
    g_test_add_func("/canny/long-pictures", test_long_pictures);
    return g_test_run();
}
