#include <math.h>

#include "harness/check.h"

/* How much brighter than its mean a sample is over white paper, or its whole pixel, as a share of
 * the range. */
static double measure_excess(const Picture *input, const Reference *means, int64_t x, int64_t y,
                             int channel, gboolean apart)
{
    static const double luma[GPUBOX_MAX_CHANNELS] = {0.2126, 0.7152, 0.0722};
    const GpuboxFormat *format = &input->format;
    double pixel[GPUBOX_MAX_CHANNELS] = {0};
    for (int c = 0; c < format->channels; c++)
        pixel[c] = picture_get(input, x, y, c);
    const double *mean = reference_at(means, x, y);
    const int colours = format->channels - format->alpha;
    /* An ink is judged as the light that it leaves. */
    GpuboxFormat lights = *format;
    double mean_lights[GPUBOX_MAX_CHANNELS] = {0};
    for (int c = 0; c < format->channels; c++) {
        const gboolean ink = format->model == GPUBOX_MODEL_CMYK && c < colours;
        pixel[c] = ink ? format_get_range(format) - pixel[c] : pixel[c];
        mean_lights[c] = ink ? format_get_range(format) - mean[c] : mean[c];
    }
    lights.model = GPUBOX_MODEL_BANDS;
    double excess = 0;
    for (int c = 0; c < colours; c++) {
        const double share = apart || colours == 1 ? c == channel : luma[c];
        excess +=
            share * (pixel_get_seen(&lights, pixel, c) - pixel_get_seen(&lights, mean_lights, c));
    }
    return excess;
}

static void test_random(void)
{
    int64_t judged = 0, ties = 0;
    FOR_RANDOM_CASES (60) {
        const int radius = (int)random_scale(1, 300);
        const double offset = random_real(-30, 30);
        const Edge edge = edge_random();
        gboolean apart = random_one_in(2);
        g_autoptr(Picture) input = picture_new_for_reach(radius, radius);
        const GpuboxFormat *format = &input->format;
        g_autofree char *chain =
            g_strdup_printf("threshold %d offset=%.17g edge=%s channels=%s", radius, offset,
                            edge_get_name(edge), apart ? "apart" : "together");
        g_autoptr(Run) run = check_parity(chain, input);
        /* The registry's tests compare these with RGB. */
        if (format->model == GPUBOX_MODEL_CMYK && !apart)
            continue;

        g_autoptr(Reference) means = reference_new(input);
        const Step box = step_box(radius, radius, edge, FALSE);
        box.apply(&box, means);
        apart = apart || format->model == GPUBOX_MODEL_BANDS;
        FOR_EACH_SAMPLE (*format, x, y, c) {
            const double actual = picture_get(run->output, x, y, c);
            if (format_is_alpha(format, c)) {
                g_assert_cmpfloat(actual, ==, picture_get(input, x, y, c));
                continue;
            }
            const double margin = measure_excess(input, means, x, y, c, apart) + offset / 255;
            double expected = edge_get_sample(margin > 0 ? EDGE_WHITE : EDGE_BLACK, format, c);
            if (apart && margin <= 0 && format->model == GPUBOX_MODEL_CMYK)
                expected = format_get_range(format);
            judged++;
            if (actual != expected && fabs(margin) < FLOAT_TOLERANCE)
                ties++;
            else if (actual != expected)
                run_assert_no_problem(
                    run, g_strdup_printf("channel %d at (%d, %d) is %g, with a margin of %g", c,
                                         (int)x, (int)y, actual, margin));
        }
    }
    g_assert_cmpint(ties * 1000, <=, judged);
}

/* The means are 60, 90, 130, 140 and 150. A pixel must be above its threshold, not on it. */
static void test_known_answers(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_gray8(5, 1), (double[]){30, 120, 120, 150, 150});
    check_gives_values("threshold 1 offset=0", input, (double[]){0, 255, 0, 255, 0});
    check_gives_values("threshold 1 offset=10", input, (double[]){0, 255, 0, 255, 255});
    check_gives_values("threshold 1 offset=10.5", input, (double[]){0, 255, 255, 255, 255});
    check_gives_values("threshold 1 offset=-10", input, (double[]){0, 255, 0, 0, 0});
}

/* These windows' sums are too large for a float to hold exactly. */
static void test_flat_is_a_tie(void)
{
    FOR_RANDOM_CASES (100) {
        const GpuboxSample sample = random_one_in(2) ? GPUBOX_SAMPLE_U8 : GPUBOX_SAMPLE_U16;
        const GpuboxFormat format = format_make(1, 1, sample, GPUBOX_MODEL_GRAY, FALSE);
        const double level = random_int(0, (int)format_get_range(&format));
        g_autoptr(Picture) input = picture_new_from(format, &level);
        g_autofree char *chain = g_strdup_printf("threshold %d offset=0", random_int(130, 200));
        check_gives_values(chain, input, (double[]){0});
    }
}

/* The paper in the shade is darker than the ink in the light, so no one level parts them. */
static void test_uneven_light(void)
{
    const GpuboxFormat format = format_make(400, 40, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, FALSE);
    g_autoptr(Picture) page = picture_new(format);
    g_autoptr(Picture) clean = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c) {
        const gboolean ink = x % 20 >= 17 && y > 8 && y < 30;
        picture_set(page, x, y, c, (70 + 0.45 * (double)x) * (ink ? 0.5 : 1) * (1 - 0.1 * c));
        picture_set(clean, x, y, c, ink ? 0 : 255);
    }
    check_gives("threshold", page, clean);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/threshold/random", test_random);
    g_test_add_func("/threshold/known-answers", test_known_answers);
    g_test_add_func("/threshold/flat-is-a-tie", test_flat_is_a_tie);
    g_test_add_func("/threshold/uneven-light", test_uneven_light);
    return g_test_run();
}
