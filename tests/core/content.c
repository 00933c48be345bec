/* What a job learns from its input's pixels before it runs: the range that the data fills, and
 * whether it has two levels. The registry's tests check each filter's use of the first. */
#include <math.h>

#include "harness/check.h"

/* A disc and a band at level `high` on a ground at `low`, with even noise of this width. */
static Picture *make_scene(GpuboxSample sample, double low, double high, double noise)
{
    random_start();
    Picture *picture = picture_new(format_make(200, 120, sample, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (picture->format, x, y, c) {
        const gboolean is_high = hypot((double)x - 60, (double)y - 40) < 25 || y > 90;
        picture_set(picture, x, y, c, (is_high ? high : low) + noise * random_real(-0.5, 0.5));
    }
    return picture;
}

static double run_for_share(GpuboxJob *job, const Picture *input)
{
    g_autoptr(Picture) output = picture_new(input->format);
    const GpuboxImage image = picture_as_image(output);
    g_assert_true(gpubox_job_run(job, &image, 1, NULL));
    return gpubox_job_get_chosen(job, 0, "offset") / 12.75;
}

static GpuboxJob *make_job(const char *chain, const Picture *input)
{
    const GpuboxImage image = picture_as_image(input);
    return run_make_job(chain, &image, 1, &(RunOptions){.backend = "cpu"}, NULL);
}

/* The share of the range that the chain's last threshold takes for the data's. */
static double find_share(const char *chain, const Picture *input)
{
    g_autoptr(GpuboxJob) job = make_job(chain, input);
    return run_for_share(job, input);
}

static void test_shares(void)
{
    static const struct {
        const char *kind;
        GpuboxSample sample;
        double low, high, noise, share;
    } cases[] = {
        {"16 bits", GPUBOX_SAMPLE_U16, 9000, 50000, 300, 1},
        {"dim 16 bits", GPUBOX_SAMPLE_U16, 3000, 20000, 300, 1},
        {"14 bits", GPUBOX_SAMPLE_U16, 3000, 14000, 100, 1.0 / 4},
        {"12 bits", GPUBOX_SAMPLE_U16, 500, 4000, 40, 1.0 / 16},
        {"10 bits", GPUBOX_SAMPLE_U16, 200, 700, 10, 1.0 / 64},
        {"8 bits, not scaled", GPUBOX_SAMPLE_U16, 20, 200, 4, 1.0 / 256},
        {"labels", GPUBOX_SAMPLE_U16, 0, 3, 0, 1.0 / 256},
        {"signed, shifted to the middle", GPUBOX_SAMPLE_U16, 31768, 34268, 30, 1.0 / 16},
        {"a dark 8-bit picture", GPUBOX_SAMPLE_U8, 3, 14, 2, 1},
        {"the same at 16 bits", GPUBOX_SAMPLE_U16, 3 * 257, 14 * 257, 0, 1},
        {"the same in floats", GPUBOX_SAMPLE_F32, 3.0 / 255, 14.0 / 255, 0, 1},
        {"a dark frame", GPUBOX_SAMPLE_U16, 300, 300, 200, 1},
        {"a blank page with a faint stain", GPUBOX_SAMPLE_U16, 60000, 60600, 100, 1},
        {"a flat picture", GPUBOX_SAMPLE_U16, 100, 100, 0, 1},
        {"small floats", GPUBOX_SAMPLE_F32, 2e-5, 2e-4, 1e-6, 1.0 / 4096},
        {"highlights above white", GPUBOX_SAMPLE_F32, 0.3, 40, 0.01, 1},
        {"heights in metres", GPUBOX_SAMPLE_F32, 400, 3000, 5, 4096},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].kind);
        g_autoptr(Picture) input =
            make_scene(cases[i].sample, cases[i].low, cases[i].high, cases[i].noise);
        g_assert_cmpfloat(find_share("threshold 15", input), ==, cases[i].share);
    }
}

static void test_hot_and_hidden_pixels(void)
{
    g_autoptr(Picture) plain = make_scene(GPUBOX_SAMPLE_U16, 500, 4000, 40);
    g_autoptr(Picture) input =
        picture_new(format_make(200, 120, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, TRUE));
    FOR_EACH_SAMPLE (plain->format, x, y, c) {
        const gboolean hidden = x > 150, hot = x == 9 && y % 50 == 0;
        picture_set(input, x, y, 0, hidden || hot ? 65535 : picture_get(plain, x, y, 0));
        picture_set(input, x, y, 1, hidden ? 0 : 65535);
    }
    g_assert_cmpfloat(find_share("threshold 15", input), ==, 1.0 / 16);
}

static void test_in_chains(void)
{
    g_autoptr(Picture) input = make_scene(GPUBOX_SAMPLE_U16, 500, 4000, 40);
    g_assert_cmpfloat(find_share("gaussian 1 median 1 threshold 15", input), ==, 1.0 / 16);
    g_assert_cmpfloat(find_share("canny box 1 threshold 15", input), ==, 1);
}

/* A region may hold only the ground, which by itself has another range. */
static void test_any_tiles_and_regions(void)
{
    g_autoptr(Picture) input = make_scene(GPUBOX_SAMPLE_U16, 100, 4000, 40);
    FOR_RANDOM_CASES (3) {
        run_free(check_parity("threshold 3", input));
        run_free(check_parity("bilateral 0.6", input));
    }
    g_autoptr(GpuboxJob) automatic = make_job("threshold 3", input);
    g_autoptr(GpuboxJob) given = make_job("threshold 3 offset=1", input);
    const GpuboxRect corner = {0, 0, 5, 5};
    g_assert_true(gpubox_job_set_region(automatic, 0, &corner, NULL));
    g_assert_true(gpubox_job_set_region(given, 0, &corner, NULL));
    g_assert_cmpint(gpubox_job_get_input_region(automatic, 0).height, ==, 120);
    g_assert_cmpint(gpubox_job_get_input_region(given, 0).height, ==, 8);
}

static void test_each_run_looks_again(void)
{
    g_autoptr(Picture) input = make_scene(GPUBOX_SAMPLE_U16, 500, 4000, 40);
    g_autoptr(GpuboxJob) job = make_job("threshold 15", input);
    g_assert_cmpfloat(run_for_share(job, input), ==, 1.0 / 16);
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, 16 * picture_get(input, x, y, c));
    g_assert_cmpfloat(run_for_share(job, input), ==, 1);
}

static double find_chosen(const char *chain, const Picture *input, const char *name)
{
    g_autoptr(GpuboxJob) job = make_job(chain, input);
    run_for_share(job, input);
    return gpubox_job_get_chosen(job, 0, name);
}

static Picture *make_rules(int width, double ink)
{
    Picture *page = picture_new(format_gray8(400, 300));
    FOR_EACH_SAMPLE (page->format, x, y, c)
        picture_set(page, x, y, c,
                    y % 50 >= 20 && y % 50 < 20 + width && x > 20 && x < 380 ? ink : 200);
    return page;
}

/* A dialog shows these, and starts from them when its user takes over. */
static void test_chosen_values(void)
{
    g_autoptr(Picture) thin = make_rules(3, 150), bold = make_rules(9, 20);
    g_assert_cmpfloat(find_chosen("threshold", thin, "radius"), >, 3);
    g_assert_cmpfloat(find_chosen("threshold", thin, "radius"), <, 9);
    g_assert_cmpfloat(find_chosen("threshold", bold, "radius"), >, 9);
    g_assert_cmpfloat(find_chosen("threshold", thin, "offset"), >, 1);
    g_assert_cmpfloat(find_chosen("threshold", thin, "offset"), <, 50);
    g_assert_cmpfloat(find_chosen("threshold offset=3", thin, "radius"), ==, 15);
    g_assert_true(isnan(find_chosen("threshold 4", thin, "radius")));

    /* A line needs a quarter of the best one's 360 pixels; a bare peak needs half. */
    g_assert_cmpfloat_with_epsilon(find_chosen("hough-lines", bold, "threshold"), 90, 10);
    g_assert_cmpfloat_with_epsilon(find_chosen("hough-lines refine=false", bold, "threshold"), 180,
                                   10);
    g_assert_cmpfloat(find_chosen("hough-lines segments=true", bold, "min-length"), ==, 20);
    g_assert_true(isnan(find_chosen("hough-lines 50", bold, "threshold")));
}

static int count_grays(const char *chain, const Picture *input)
{
    g_autoptr(Run) run = check_parity(chain, input);
    g_assert_true(g_str_has_suffix(run->result, "\"rotated\": true}"));
    int count = 0;
    FOR_EACH_SAMPLE (input->format, x, y, c)
        count += (int)picture_get(run->output, x, y, c) % 255 != 0;
    return count;
}

static void test_two_levels_stay(void)
{
    g_autoptr(Picture) page = picture_new(format_gray8(150, 120));
    FOR_EACH_SAMPLE (page->format, x, y, c)
        picture_set(page, x, y, c, fmod((double)y + 0.1 * (double)x, 12) < 3 ? 0 : 255);
    g_assert_cmpint(count_grays("deskew", page), ==, 0);
    /* One gray pixel, in the last place that is looked at, is data to keep. */
    picture_set(page, 149, 119, 0, 254);
    g_assert_cmpint(count_grays("deskew", page), >, 1000);
    g_assert_cmpint(count_grays("threshold deskew", page), ==, 0);
    g_assert_cmpint(count_grays("threshold box 1 deskew", page), >, 1000);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/content/shares", test_shares);
    g_test_add_func("/content/hot-and-hidden-pixels", test_hot_and_hidden_pixels);
    g_test_add_func("/content/in-chains", test_in_chains);
    g_test_add_func("/content/any-tiles-and-regions", test_any_tiles_and_regions);
    g_test_add_func("/content/each-run-looks-again", test_each_run_looks_again);
    g_test_add_func("/content/two-levels-stay", test_two_levels_stay);
    g_test_add_func("/content/chosen-values", test_chosen_values);
    return g_test_run();
}
