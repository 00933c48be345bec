#include "harness/check.h"

static Picture *make_every_value(GpuboxSample sample, int side)
{
    Picture *picture = picture_new(format_make(side, side, sample, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (picture->format, x, y, c)
        picture_set(picture, x, y, c, (double)(y * side + x));
    return picture;
}

static void test_identity(void)
{
    g_autoptr(Picture) input = make_every_value(GPUBOX_SAMPLE_U16, 256);
    check_gives("add 0", input, input);
}

/* At 16 bits, 0.107 levels is 27.499 and -0.893 is -229.501. Added to a large sample in float,
 * neither can be told from a half. */
static void test_rounding(void)
{
    static const double levels[] = {0.5, -0.5, 0.499999, -0.500001, 0.107, -0.893, 255, -255};
    g_autoptr(Picture) narrow = make_every_value(GPUBOX_SAMPLE_U8, 16);
    g_autoptr(Picture) wide = make_every_value(GPUBOX_SAMPLE_U16, 256);
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        check_step(step_add(levels[i]), narrow);
        check_step(step_add(levels[i]), wide);
    }
}

static void test_saturates_and_spares_alpha(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_make(3, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, TRUE),
                         (const double[]){5, 0, 100, 100, 250, 255});
    check_gives_values("add 15", input, (const double[]){20, 0, 115, 100, 255, 255});
    check_gives_values("add -20%", input, (const double[]){0, 0, 49, 100, 199, 255});
}

static void test_floats_are_not_clamped(void)
{
    g_autoptr(Picture) input = picture_new_from(
        format_make(2, 1, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE), (const double[]){0.25, 3});
    check_gives_values("add 255", input, (const double[]){1.25, 4});
    check_gives_values("add -50%", input, (const double[]){-0.25, 2.5});
}

/* Gray in black, gray in the other inks, gray in both, and red. Each gains a fifth of white in
 * light, and keeps its way of printing gray. */
static void test_brightens_inks(void)
{
    g_autoptr(Picture) input = picture_new_from(
        format_make(4, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_CMYK, FALSE),
        (const double[]){0, 0, 0, 153, 153, 153, 153, 0, 102, 102, 102, 85, 0, 255, 255, 0});
    check_gives_values(
        "add 20%", input,
        (const double[]){0, 0, 0, 102, 102, 102, 102, 0, 58, 58, 58, 57, 0, 204, 204, 0});
}

static void test_random(void)
{
    FOR_RANDOM_CASES (80) {
        g_autoptr(Picture) input = picture_new_for_reach(0, 0);
        const Step step = step_add(random_int(-255000, 255000) / 1000.0);
        if (input->format.model == GPUBOX_MODEL_CMYK)
            run_free(check_parity(step.text, input));
        else
            check_step(step, input);
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/add/identity", test_identity);
    g_test_add_func("/add/rounding", test_rounding);
    g_test_add_func("/add/saturates-and-spares-alpha", test_saturates_and_spares_alpha);
    g_test_add_func("/add/floats-are-not-clamped", test_floats_are_not_clamped);
    g_test_add_func("/add/brightens-inks", test_brightens_inks);
    g_test_add_func("/add/random", test_random);
    return g_test_run();
}
