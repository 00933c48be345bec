/* rotate and perspective against Catmull-Rom interpolation in doubles. */
#include <math.h>

#include "harness/check.h"

static double catmull_rom(double distance)
{
    const double d = fabs(distance);
    return d < 1   ? 1.5 * d * d * d - 2.5 * d * d + 1
           : d < 2 ? -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2
                   : 0;
}

/* Pixels' centres are whole numbers. */
static void interpolate(const Reference *source, double x, double y, Edge edge, double *out)
{
    const GpuboxFormat *format = &source->format;
    const double range = format_get_range(format);
    double pixel[GPUBOX_MAX_CHANNELS];
    for (int c = 0; c < format->channels; c++)
        out[c] = 0;
    for (int tap = 0; tap < 16; tap++) {
        const int64_t u = (int64_t)floor(x) - 1 + tap % 4, v = (int64_t)floor(y) - 1 + tap / 4;
        reference_get_weighted(source, u, v, edge, pixel);
        for (int c = 0; c < format->channels; c++)
            out[c] += catmull_rom(x - (double)u) * catmull_rom(y - (double)v) * pixel[c];
    }
    if (format->alpha)
        out[format->channels - 1] = MAX(out[format->channels - 1], 0);
    reference_unweigh(source, out);
    for (int c = 0; c < format->channels; c++) {
        if (format->sample != GPUBOX_SAMPLE_F32 || format_is_alpha(format, c))
            out[c] = CLAMP(out[c], 0, range);
    }
}

/* `m` takes the result's pixels to the input's. */
static void check_matrix(const char *chain, const Picture *input, const double *m, Edge edge)
{
    g_autoptr(Run) run = check_parity(chain, input);
    g_autoptr(Reference) source = reference_new(input), expected = reference_new(run->output);
    expected->tolerance = FLOAT_TOLERANCE;
    expected->weighted = input->format.alpha;
    for (int y = 0; y < expected->format.height; y++) {
        for (int x = 0; x < expected->format.width; x++) {
            const double w = m[6] * x + m[7] * y + m[8];
            interpolate(source, (m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w,
                        edge, reference_at(expected, x, y));
        }
    }
    g_autofree char *difference = reference_find_difference(expected, run->output);
    run_assert_no_problem(run, difference);
}

static void test_turn(void)
{
    FOR_RANDOM_CASES (40) {
        g_autoptr(Picture) input = picture_new_small(130, 90);
        const double degrees = random_real(-360, 360),
                     scale = random_one_in(2) ? 1 : random_real(1, 1.1);
        const double c = cos(degrees * G_PI / 180) / scale, s = sin(degrees * G_PI / 180) / scale;
        const double x = (double)input->format.width / 2 - 0.5,
                     y = (double)input->format.height / 2 - 0.5;
        /* Far enough that some of the outside always shows. */
        const double to_x = x + 0.6 * (double)input->format.width + 1,
                     to_y = y + random_real(-3, 3);
        Edge edge = edge_random();
        edge = edge == EDGE_TRANSPARENT && !input->format.alpha ? EDGE_WHITE : edge;
        g_autofree char *chain =
            g_strdup_printf("rotate %.17g size=keep scale=%.17g to=%.17g,%.17g edge=%s", degrees,
                            scale, to_x + 0.5, to_y + 0.5, edge_get_name(edge));
        check_matrix(
            chain, input,
            (double[]){c, s, x - c * to_x - s * to_y, -s, c, y + s * to_x - c * to_y, 0, 0, 1},
            edge);
    }
}

/* A matrix is chosen, and the corners follow from it. */
static void test_perspective(void)
{
    FOR_RANDOM_CASES (25) {
        g_autoptr(Picture) input = picture_new_small(60, 60);
        const int width = random_int(60, 150), height = random_int(60, 100);
        const double m[] = {
            0.5, random_real(-0.1, 0.1), random_real(-5, -2),         random_real(-0.1, 0.1),
            0.5, random_real(-5, 5),     random_real(-0.0005, 0.002), random_real(-0.0005, 0.002),
            1};
        g_autoptr(GString) chain = g_string_new("perspective corners=");
        for (int i = 0; i < 4; i++) {
            const double x = (i == 1 || i == 2) * width - 0.5, y = (i >= 2) * height - 0.5;
            const double w = m[6] * x + m[7] * y + m[8];
            g_string_append_printf(chain, "%s%.17g,%.17g", i ? "," : "",
                                   (m[0] * x + m[1] * y + m[2]) / w + 0.5,
                                   (m[3] * x + m[4] * y + m[5]) / w + 0.5);
        }
        g_string_append_printf(chain, " size=%dx%d edge=mirror", width, height);
        check_matrix(chain->str, input, m, EDGE_MIRROR);
    }
}

static void test_quarter_turns(void)
{
    FOR_RANDOM_CASES (20) {
        g_autoptr(Picture) input = picture_new_small(140, 80);
        GpuboxFormat format = input->format;
        format.width = input->format.height;
        format.height = input->format.width;
        g_autoptr(Picture) turned = picture_new(format);
        FOR_EACH_SAMPLE (format, x, y, c)
            picture_set(turned, x, y, c, picture_get(input, y, format.width - 1 - x, c));
        check_gives("rotate 90", input, turned);
        check_gives("rotate -270 size=crop light=linear", input, turned);
        check_gives("rotate 180 size=keep -rotate 270", input, turned);
        check_gives("rotate 360 perspective", input, input);
    }
}

static void test_other_ways_agree(void)
{
    static const char *const chains[] = {
        "rotate 31 filter=robidoux",
        "rotate 44 filter=nearest scale=0.3",
        "rotate 12 scale=0.4 scale-y=0.8 light=linear",
        "rotate 5 background=#20408080",
        "perspective 40%,0,60%,0,100%,100%,0,100% filter=nearest size=40x30",
        "perspective 40%,-5,60%,0,120%,100%,0,100% filter=robidoux"};
    FOR_RANDOM_CASES (24) {
        g_autoptr(Picture) input = picture_new_small(150, 110);
        run_free(check_parity(RANDOM_PICK(chains), input));
    }
}

/* But for `rim` rows at the top and the bottom. */
static void assert_even(const char *chain, const Picture *input, int rim, double level,
                        double tolerance)
{
    g_autoptr(Run) run = run_chain(chain, input, (RunOptions){0});
    FOR_EACH_SAMPLE (run->output->format, x, y, c) {
        if (y >= rim && y < run->output->format.height - rim)
            g_assert_cmpfloat_with_epsilon(picture_get(run->output, x, y, c), level, tolerance);
    }
}

static void test_no_aliasing(void)
{
    g_autoptr(Picture) board = picture_new(format_gray8(600, 600));
    FOR_EACH_SAMPLE (board->format, x, y, c)
        picture_set(board, x, y, c, (x + y) % 2 ? 250 : 0);
    assert_even("rotate 17 scale=0.3 size=crop", board, 0, 125, 1.5);
    assert_even("perspective 200,50,400,60,590,590,10,580 size=90x70", board, 0, 125, 1.5);
    /* A window that the frame cuts short has no equal shares of black and white. */
    assert_even("perspective 5,5,595,20,590,590,10,580 size=600x50", board, 2, 125, 1.5);
}

static void test_crop_shows_no_background(void)
{
    FOR_RANDOM_CASES (30) {
        const int width = random_int(2, 90);
        g_autoptr(Picture) flat = picture_new(format_gray8(width, random_int(2, 90)));
        picture_fill_channel(flat, 0, 100);
        g_autofree char *chain = g_strdup_printf("rotate %.3f size=crop", random_real(-180, 180));
        assert_even(chain, flat, 0, 100, 0.5);
    }
}

static void test_background(void)
{
    static const struct {
        const char *colour;
        int channels;
        double corner[4];
    } cases[] = {{"Gray40", 1, {102}},
                 {"none", 2, {0, 0}},
                 {"'sky blue'", 3, {135, 206, 235}},
                 {"#f80", 3, {255, 136, 0}},
                 {"rgba(255,0,100%,0.2)", 4, {255, 0, 255, 51}},
                 {"clamp", 1, {7}}};
    g_autoptr(Picture) input = picture_new(format_gray8(20, 20));
    picture_fill_channel(input, 0, 7);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *chain = g_strconcat("rotate 45 background=", cases[i].colour, NULL);
        g_autoptr(Run) run = check_parity(chain, input);
        g_assert_cmpint(run->output->format.channels, ==, cases[i].channels);
        for (int c = 0; c < cases[i].channels; c++) {
            g_assert_cmpfloat(picture_get(run->output, 0, 0, c), ==, cases[i].corner[c]);
            g_assert_cmpfloat(picture_get(run->output, 15, 15, c), ==,
                              format_is_alpha(&run->output->format, c) ? 255 : 7);
        }
    }
}

static void test_refusals(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(400, 300));
    check_refuses("rotate 5 scale=1000", input, "too large");
    check_refuses("rotate 30 scale-y=0.001 size=keep", input, "too unevenly");
    g_autoptr(Picture) line = picture_new(format_gray8(72, 1));
    check_refuses("rotate 30 scale-y=0.001", line, "too unevenly");
    check_refuses("rotate 5 background=bleu", input, "expected a colour");
    check_refuses("perspective 0,0 9,0 9,9 0,9", input, "in quotes");
    check_refuses("perspective 0,0,0,9,9,9,9,0", input, "in this order");
    check_refuses("perspective 0,0,9,0,0,9,9,9", input, "in this order");
    check_refuses("perspective to=0,0,5,5,9,9,0,9", input, "one line");
    check_refuses("perspective to=190,200,210,200,400,300,0,300", input, "horizon");
    check_refuses("perspective 0,0,1e12,0,1e12,9,0,9 size=9x9", input, "too large");
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/warp/turn", test_turn);
    g_test_add_func("/warp/perspective", test_perspective);
    g_test_add_func("/warp/quarter-turns", test_quarter_turns);
    g_test_add_func("/warp/other-ways-agree", test_other_ways_agree);
    g_test_add_func("/warp/no-aliasing", test_no_aliasing);
    g_test_add_func("/warp/crop-shows-no-background", test_crop_shows_no_background);
    g_test_add_func("/warp/background", test_background);
    g_test_add_func("/warp/refusals", test_refusals);
    return g_test_run();
}
