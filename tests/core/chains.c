/* Several filters in one job. */
#include "harness/check.h"

#include <math.h>

enum { MAX_STEPS = 4 };

static Step pick_box(gboolean linear)
{
    const int radius_x = (int)random_scale(1, 25) - 1;
    const int radius_y = random_one_in(2) ? radius_x : (int)random_scale(1, 25) - 1;
    return step_box(radius_x, radius_y, edge_random(), linear);
}

static Step pick_gaussian(gboolean linear)
{
    const double sigma_x = round(random_scale(3, 120)) / 10;
    const double sigma_y = random_one_in(2) ? sigma_x : round(random_scale(1, 120) - 1) / 10;
    return step_gaussian(sigma_x, sigma_y, edge_random(), linear);
}

static Step pick_add(void)
{
    return step_add(random_int(-400, 400) / 4.0);
}

static void check_random_chain(Step (*pick)(void))
{
    Step steps[MAX_STEPS];
    const int count = random_int(2, MAX_STEPS);
    for (int i = 0; i < count; i++)
        steps[i] = pick();
    g_autoptr(Picture) input = picture_new_for_reach(20, 20);
    /* The tests of `add` cover what it does to inks. */
    for (int i = 0; i < count; i++) {
        if (g_str_has_prefix(steps[i].text, "add") && input->format.model == GPUBOX_MODEL_CMYK)
            input->format.model = GPUBOX_MODEL_BANDS;
    }
    check_steps(steps, count, input);
}

static Step pick_encoded(void)
{
    return random_one_in(3)   ? pick_add()
           : random_one_in(2) ? pick_box(FALSE)
                              : pick_gaussian(FALSE);
}

static Step pick_linear(void)
{
    return random_one_in(2) ? pick_box(TRUE) : pick_gaussian(TRUE);
}

/* No Gaussian: a change of light magnifies its allowed error up to 13 times. */
static Step pick_either_light(void)
{
    return random_one_in(4) ? pick_add() : pick_box(random_one_in(2));
}

static void test_encoded(void)
{
    FOR_RANDOM_CASES (70)
        check_random_chain(pick_encoded);
}

static void test_linear(void)
{
    FOR_RANDOM_CASES (25)
        check_random_chain(pick_linear);
}

static void test_mixed_light(void)
{
    FOR_RANDOM_CASES (40)
        check_random_chain(pick_either_light);
}

static void test_keeps_precision(void)
{
    g_autoptr(Picture) input = picture_new_from(format_gray8(3, 1), (const double[]){0, 1, 0});
    check_gives_values("add 0.4 add 0.4", input, (const double[]){1, 2, 1});
    check_gives_values("box 1 add 0.25", input, (const double[]){1, 1, 1});
}

static void test_saturates_midway(void)
{
    g_autoptr(Picture) input = picture_new_from(format_gray8(3, 1), (const double[]){10, 128, 250});
    check_gives_values("add 100 add -100", input, (const double[]){10, 128, 155});
    check_gives_values("add -100 add 100", input, (const double[]){100, 128, 250});
}

/* What lies outside is the edge of the picture so far, not the filtered edge of the input. */
static void test_each_filter_has_its_edge(void)
{
    g_autoptr(Picture) input = picture_new_from(format_gray8(3, 1), (const double[]){0, 0, 0});
    check_gives_values("add 90 box 1 radius-y=0 edge=black", input, (const double[]){60, 90, 60});
    check_gives_values("box 1 radius-y=0 edge=white box 1 radius-y=0 edge=wrap", input,
                       (const double[]){57, 57, 57});
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/chains/keeps-precision", test_keeps_precision);
    g_test_add_func("/chains/saturates-midway", test_saturates_midway);
    g_test_add_func("/chains/each-filter-has-its-edge", test_each_filter_has_its_edge);
    g_test_add_func("/chains/encoded", test_encoded);
    g_test_add_func("/chains/linear", test_linear);
    g_test_add_func("/chains/mixed-light", test_mixed_light);
    return g_test_run();
}
