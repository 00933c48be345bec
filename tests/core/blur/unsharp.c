#include <math.h>

#include "harness/check.h"

/* step->x is sigma, and step->y the amount. The blur's error reaches a colour times the amount,
 * and divided by the blurred alpha; so alpha is kept from getting small, as a quarter at least. */
static void apply_unsharp(const Step *step, Reference *reference)
{
    const GpuboxFormat *format = &reference->format;
    const double range = format_get_range(format);
    Reference blurred = *reference;
    blurred.samples = g_memdup2(reference->samples,
                                sizeof(double) * format->width * format->height * format->channels);
    const Step blur = step_gaussian(step->x, step->x, step->edge, step->linear);
    blur.apply(&blur, &blurred);

    reference->decoded = blurred.decoded;
    reference->tolerance += 1e-6 + FLOAT_TOLERANCE * step->y * (format->alpha ? 4 : 1);
    FOR_EACH_SAMPLE (*format, x, y, c) {
        double *sample = reference_at(reference, x, y) + c;
        if (format_is_alpha(format, c))
            continue;
        const double own = reference_to_working(reference, *sample);
        const double detail =
            own - reference_to_working(reference, reference_at(&blurred, x, y)[c]);
        *sample = reference_from_working(reference, own + step->y * detail);
        if (format->sample != GPUBOX_SAMPLE_F32)
            *sample = CLAMP(*sample, 0, range);
    }
    g_free(blurred.samples);
}

static void test_random(void)
{
    FOR_RANDOM_CASES (60) {
        Step step = {.apply = apply_unsharp, .x = random_scale(0.3, 30)};
        step.y = random_scale(0.1, 4);
        step.linear = random_one_in(3);
        g_autoptr(Picture) input = picture_new_for_reach(4 * step.x, 4 * step.x);
        const GpuboxFormat format = input->format;
        step.edge = random_int(EDGE_CLAMP, format.alpha ? EDGE_WHITE : EDGE_TRANSPARENT);
        FOR_EACH_SAMPLE (format, x, y, c) {
            if (format_is_alpha(&format, c))
                picture_set(input, x, y, c,
                            MAX(picture_get(input, x, y, c), format_get_range(&format) / 4));
        }
        g_snprintf(step.text, sizeof step.text, "unsharp sigma=%.17g amount=%.17g edge=%s light=%s",
                   step.x, step.y, edge_get_name(step.edge), step.linear ? "linear" : "encoded");
        check_step(step, input);
    }
}

/* At sigma 1 the blur moves the samples beside a step of 100 by 30.05, 5.86 and 0.46. */
static void test_threshold(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_gray8(6, 1), (double[]){80, 80, 80, 180, 180, 180});
    check_gives_values("unsharp 1", input, (double[]){80, 74, 50, 210, 186, 180});
    check_gives_values("unsharp 1 threshold=5.8", input, (double[]){80, 74, 50, 210, 186, 180});
    check_gives_values("unsharp 1 threshold=5.9", input, (double[]){80, 80, 50, 210, 180, 180});
    check_gives("unsharp 1 threshold=12%", input, input);
    check_gives("unsharp 1 amount=0", input, input);
    check_gives_values("unsharp 1 amount=4 add 10", input, (double[]){88, 67, 10, 255, 213, 192});
}

static void test_hidden_colour(void)
{
    const GpuboxFormat format = format_make(4, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, TRUE);
    g_autoptr(Picture) input =
        picture_new_from(format, (double[]){100, 255, 100, 90, 250, 0, 250, 0});
    g_autoptr(Run) run = check_parity("unsharp 1 amount=3", input);
    for (int x = 0; x < 4; x++)
        g_assert_cmpfloat(picture_get(run->output, x, 0, 1), ==, picture_get(input, x, 0, 1));
    g_assert_cmpfloat(picture_get(run->output, 0, 0, 0), ==, 100);
    g_assert_cmpfloat(picture_get(run->output, 1, 0, 0), ==, 100);
}

static void test_flat_floats(void)
{
    g_autoptr(Picture) input =
        picture_new(format_make(40, 30, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_fill_channel(input, 0, 0.1);
    check_gives("unsharp 2 amount=100", input, input);
    check_gives("unsharp 20 amount=100", input, input);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/unsharp/random", test_random);
    g_test_add_func("/unsharp/threshold", test_threshold);
    g_test_add_func("/unsharp/hidden-colour", test_hidden_colour);
    g_test_add_func("/unsharp/flat-floats", test_flat_floats);
    return g_test_run();
}
