#include "harness/averaging.h"

#include <math.h>

static double get_core(double sigma)
{
    return 2 * sigma;
}

static double get_reach(double sigma)
{
    return sigma > 0 ? 11 * sigma + 2 : 0;
}

static const AveragingFilter gaussian = {
    .name = "gaussian",
    .make_step = step_gaussian,
    .small_size = 16,
    .large_size = 520,
    .get_core = get_core,
    .get_reach = get_reach,
    .boundaries = (const double[]){0.01, 0.3, 3.6,  3.7, 3.8, 3.9, 4,  7.2, 7.5, 7.7, 8,
                                   13,   14,  15.5, 27,  28,  31,  55, 57,  62,  0},
};

static void test_no_darkening(void)
{
    static const double levels[] = {1, 128, 255};
    g_autoptr(Picture) input = picture_new(format_gray8(50, 40));
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        picture_fill_channel(input, 0, levels[i]);
        check_gives("gaussian 0.1", input, input);
        check_gives("gaussian 30", input, input);
    }
}

static void test_no_cap_on_the_kernel(void)
{
    static const struct {
        int x, level;
    } expected[] = {{750, 41}, {999, 127}, {1000, 128}, {1250, 215}};
    g_autoptr(Picture) input = picture_new(format_gray8(2000, 1));
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, x < 1000 ? 0 : 255);
    random_start();
    g_autoptr(Run) run = check_parity("gaussian 250", input);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpfloat(fabs(picture_get(run->output, expected[i].x, 0, 0) - expected[i].level),
                          <=, 1);
}

/* The worst picture for one result is white wherever the core's weight is too high, and it misses
 * by the sum of those excesses. Lone white pixels give the weights, at each phase of a coarse grid.
 * Both axes can miss at once, so each has half of the tolerance. */
static void check_worst_picture(double sigma)
{
    enum { PHASES = 16 };
    const int reach = (int)get_reach(sigma);
    const int centre = reach + random_int(0, reach);
    const Step step = step_gaussian(sigma, 0, EDGE_BLACK, FALSE);
    g_autoptr(Picture) impulses = picture_new(format_make(
        3 * reach + PHASES, 3 * reach + PHASES, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (impulses->format, x, y, c)
        picture_set(impulses, x, y, c, x == y);
    g_autoptr(Reference) reference = reference_new(impulses);
    step.apply(&step, reference);
    g_autoptr(Run) run = run_chain(step.text, impulses, (RunOptions){.backend = "cpu"});

    for (int x = centre; x < centre + PHASES; x++) {
        double excess = 0;
        for (int64_t y = 0; y < impulses->format.height; y++)
            excess += fmax(picture_get(run->output, x, y, 0) - *reference_at(reference, x, y), 0);
        if (excess > FLOAT_TOLERANCE / 2)
            run_assert_no_problem(run, g_strdup_printf("x = %d can be off by %g", x, excess));
    }
}

static void test_worst_picture(void)
{
    FOR_RANDOM_CASES (30)
        check_worst_picture(round(random_scale(50, 2000)) / 100);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/gaussian/no-darkening", test_no_darkening);
    g_test_add_func("/gaussian/no-cap-on-the-kernel", test_no_cap_on_the_kernel);
    g_test_add_func("/gaussian/worst-picture", test_worst_picture);
    averaging_add_tests(&gaussian);
    return g_test_run();
}
