/* deconvolve against Richardson and Lucy's iteration in doubles, and what its defaults promise. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/check.h"

static void blur(Reference *reference, double sigma)
{
    const int radius = (int)ceil((sigma > 3.6 ? 6 : 3.3) * sigma);
    g_autofree double *weights = g_new(double, 2 * radius + 1);
    for (int i = -radius; i <= radius; i++)
        weights[i + radius] = exp(-0.5 * i * i / (sigma * sigma));
    const Taps taps = {radius, weights};
    reference_average(reference, taps, taps, EDGE_MIRROR, FALSE);
}

static void test_plain(void)
{
    FOR_RANDOM_CASES (20) {
        const int width = random_int(1, 120), rounds = random_int(1, 6);
        const GpuboxFormat format =
            format_make(width, random_int(1, 40), random_int(0, 2),
                        random_one_in(2) ? GPUBOX_MODEL_GRAY : GPUBOX_MODEL_RGB, FALSE);
        g_autoptr(Picture) input = picture_new(format);
        FOR_EACH_SAMPLE (format, x, y, c)
            picture_set(input, x, y, c, random_real(0.1, 0.4) * format_get_range(&format));
        const double sigma = random_scale(0.4, 5);
        g_autofree char *chain =
            g_strdup_printf("deconvolve %.17g iterations=%d damping=0", sigma, rounds);
        g_autoptr(Run) run = check_parity(chain, input);

        g_autoptr(Reference) estimate = reference_new(input), work = reference_new(input);
        for (int i = 0; i < rounds; i++) {
            blur(work, sigma);
            FOR_EACH_SAMPLE (format, x, y, c)
                reference_at(work, x, y)[c] =
                    picture_get(input, x, y, c) / reference_at(work, x, y)[c];
            blur(work, sigma);
            FOR_EACH_SAMPLE (format, x, y, c)
                reference_at(work, x, y)[c] = reference_at(estimate, x, y)[c] *=
                    reference_at(work, x, y)[c];
        }
        estimate->tolerance = rounds * FLOAT_TOLERANCE;
        g_autofree char *difference = reference_find_difference(estimate, run->output);
        run_assert_no_problem(run, difference);
    }
}

static void test_any_format(void)
{
    FOR_RANDOM_CASES (16) {
        g_autoptr(Picture) input = picture_new_small(90, 50);
        if (input->format.channels > 5)
            check_refuses("deconvolve", input, "at most 5 channels");
        else
            run_free(check_parity(random_one_in(2) ? "deconvolve iterations=2"
                                                   : "deconvolve 1 iterations=3 light=linear",
                                  input));
    }
}

/* Its tiles take less memory than the measurement's counters, which need room of their own. */
static void test_one_pixel(void)
{
    g_autoptr(Picture) input =
        picture_new(format_make(34, 16, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_fill_channel(input, 0, 0.25);
    FOR_EACH_BACKEND (backend) {
        g_autoptr(Run) run = run_chain("deconvolve iterations=0 damping=0 light=encoded", input,
                                       (RunOptions){.backend = backend, .region = {0, 0, 1, 1}});
        g_assert_cmpfloat(picture_get(run->output, 0, 0, 0), ==, 0.25);
    }
}

enum { DARK = 60, BRIGHT = 190, EDGE_X = 100 };

/* A blurred step, with even noise of this size. */
static Picture *make_step(double sigma, double noise)
{
    Picture *picture =
        picture_new(format_make(200, 100, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (picture->format, x, y, c) {
        const double share =
            (1 + erf(((double)x - EDGE_X + 0.02 * (double)y) / (sigma * G_SQRT2))) / 2;
        picture_set(picture, x, y, c,
                    (DARK + share * (BRIGHT - DARK) + random_real(-noise, noise)) / 255);
    }
    return picture;
}

static double level_at(const Picture *picture, int64_t x, int64_t y)
{
    return 255 * picture_get(picture, x, y, 0);
}

static double read_sigma(const Run *run)
{
    return g_ascii_strtod(strchr(run->result, ':') + 1, NULL);
}

static void test_sharpens_without_halos(void)
{
    random_start();
    g_autoptr(Picture) input = make_step(1.8, 0);
    g_autoptr(Run) run = run_chain("deconvolve", input, (RunOptions){0});
    g_assert_cmpfloat_with_epsilon(read_sigma(run), 1.7, 0.15);
    g_assert_cmpfloat(level_at(run->output, EDGE_X + 1, 0) - level_at(run->output, EDGE_X - 1, 0),
                      >, 1.4 * (level_at(input, EDGE_X + 1, 0) - level_at(input, EDGE_X - 1, 0)));
    /* In its mirror image at the frame, the slanting edge makes a corner. */
    FOR_EACH_SAMPLE (input->format, x, y, c) {
        if (y >= 8 && y < input->format.height - 8)
            g_assert_cmpfloat_with_epsilon(level_at(run->output, x, y), (DARK + BRIGHT) / 2.0,
                                           (BRIGHT - DARK) / 2.0 + 0.5);
    }
}

static double measure_noise(const Picture *picture)
{
    double squares = 0;
    for (int i = 0; i < 80 * 100; i++)
        squares += pow(level_at(picture, i % 80, i / 80) - DARK, 2);
    return sqrt(squares / (80 * 100));
}

static void test_leaves_noise_alone(void)
{
    random_start();
    g_autoptr(Picture) input = make_step(1, 6);
    g_autoptr(Run) damped = run_chain("deconvolve 1", input, (RunOptions){0});
    g_autoptr(Run) plain = run_chain("deconvolve 1 damping=0", input, (RunOptions){0});
    g_assert_cmpfloat(measure_noise(damped->output), <, 1.25 * measure_noise(input));
    g_assert_cmpfloat(measure_noise(plain->output), >, 1.8 * measure_noise(input));
}

/* A camera's noise has little of the finest grain. */
static void test_leaves_coarse_noise_alone(void)
{
    random_start();
    g_autoptr(Picture) input = make_step(1.5, 20);
    g_autoptr(Reference) grain = reference_new(input);
    blur(grain, 0.8);
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, reference_at(grain, x, y)[c]);
    g_autoptr(Run) run = run_chain("deconvolve 1.7", input, (RunOptions){0});
    g_assert_cmpfloat(measure_noise(run->output), <, 1.25 * measure_noise(input));
}

/* The mean rise over the two pixels about an upright edge. */
static double measure_step(const Picture *picture)
{
    double sum = 0;
    for (int y = 0; y < picture->format.height; y++)
        sum += level_at(picture, EDGE_X + 1, y) - level_at(picture, EDGE_X - 1, y);
    return sum / (double)picture->format.height;
}

/* A camera's grain is strongest in the shadows, which may be the smaller part of the picture. */
static void test_leaves_uneven_noise_alone(void)
{
    static const double sigmas[] = {0.5, 0.8, 1.2};
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(sigmas); i++) {
        g_autoptr(Picture) white =
            picture_new(format_make(280, 100, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
        FOR_EACH_SAMPLE (white->format, x, y, c)
            picture_set(white, x, y, c, random_real(-1, 1));
        g_autoptr(Reference) grain = reference_new(white);
        blur(grain, 0.5);
        g_autoptr(Picture) input = picture_new(white->format);
        FOR_EACH_SAMPLE (input->format, x, y, c) {
            const double share = (1 + erf(((double)x - EDGE_X) / (sigmas[i] * G_SQRT2))) / 2;
            const double noise = (14 - 9 * share) * reference_at(grain, x, y)[c];
            picture_set(input, x, y, c, (DARK + share * (BRIGHT - DARK) + noise) / 255);
        }
        g_autofree char *chain = g_strdup_printf("deconvolve %g", sigmas[i]);
        g_autoptr(Run) run = run_chain(chain, input, (RunOptions){0});
        g_assert_cmpfloat(measure_noise(run->output), <, 1.1 * measure_noise(input));
        g_assert_cmpfloat(measure_step(run->output), >, 1.02 * measure_step(input));
    }
}

/* The sigma that is measured on a blurred disc, with even noise, and with an error for each block
 * of 8 by 8 as JPEG has. */
static double measure_disc(double sigma, double contrast, double noise, double blocks)
{
    enum { SIDE = 128, BLOCKS = SIDE / 8 };
    double errors[BLOCKS * BLOCKS];
    for (int i = 0; i < BLOCKS * BLOCKS; i++)
        errors[i] = random_real(-blocks, blocks);
    g_autoptr(Picture) input = picture_new(format_gray8(SIDE, SIDE));
    FOR_EACH_SAMPLE (input->format, x, y, c) {
        const double inside = 50 - hypot((double)x - 63.3, (double)y - 64.1);
        const double level = DARK + contrast * (1 + erf(inside / (sigma * G_SQRT2))) / 2;
        picture_set(input, x, y, c,
                    round(level + random_real(-noise, noise) + errors[y / 8 * BLOCKS + x / 8]));
    }
    g_autoptr(Run) run = check_parity("deconvolve iterations=1", input);
    return read_sigma(run);
}

static void test_measures_through_noise(void)
{
    random_start();
    g_assert_cmpfloat_with_epsilon(measure_disc(2, 100, 8, 0), 1.85, 0.25);
    g_assert_cmpfloat_with_epsilon(measure_disc(2, 100, 2, 3), 1.85, 0.25);
    g_assert_cmpfloat_with_epsilon(measure_disc(1.2, 25, 1, 0), 1.05, 0.25);
    g_assert_cmpfloat(measure_disc(0.4, 100, 8, 3), <, 0.3);
    g_assert_cmpfloat(measure_disc(2, 0, 30, 0), ==, 0);
}

/* A large picture is only sampled, and an upright edge must not slip between the samples. */
static void test_finds_any_edge(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(800, 700));
    for (int edge = 400; edge < 403; edge++) {
        FOR_EACH_SAMPLE (input->format, x, y, c)
            picture_set(input, x, y, c, round(128 + 60 * erf(((double)x - edge) / 2)));
        g_autoptr(Run) run = run_chain("deconvolve iterations=0 damping=0", input, (RunOptions){0});
        g_assert_cmpfloat_with_epsilon(read_sigma(run), 1.35, 0.1);
    }
}

/* Slices that are each flat give what one row of their levels does. */
static void test_across_slices(void)
{
    enum { SLICES = 12 };
    static const double levels[SLICES] = {20, 22, 40, 90, 150, 100, 45, 30, 60, 64, 30, 20};
    static const char *const backends[] = {"cpu", "cuda"};
    g_autoptr(Picture) row = picture_new_from(format_gray8(SLICES, 1), levels);
    g_autoptr(Run) expected = run_chain("deconvolve 1 damping=0", row, (RunOptions){0});
    for (int backend = 0; backend < 1 + machine_has_cuda(); backend++) {
        guint8 in[SLICES][4], out[SLICES][4];
        GpuboxImage inputs[SLICES], outputs[SLICES];
        for (int z = 0; z < SLICES; z++) {
            inputs[z] = (GpuboxImage){format_gray8(2, 2),
                                      .pixels = memset(in[z], (int)levels[z], sizeof in[z])};
            outputs[z] = (GpuboxImage){format_gray8(2, 2), .pixels = out[z]};
        }
        g_autoptr(GpuboxJob) job = run_make_job("deconvolve 1 sigma-z=1 damping=0", inputs, SLICES,
                                                &(RunOptions){.backend = backends[backend]}, NULL);
        g_assert_true(gpubox_job_run(job, outputs, SLICES, NULL));
        for (int z = 0; z < SLICES; z++)
            g_assert_cmpfloat_with_epsilon(out[z][3], picture_get(expected->output, z, 0, 0), 1.5);
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/deconvolve/plain", test_plain);
    g_test_add_func("/deconvolve/any-format", test_any_format);
    g_test_add_func("/deconvolve/one-pixel", test_one_pixel);
    g_test_add_func("/deconvolve/sharpens-without-halos", test_sharpens_without_halos);
    g_test_add_func("/deconvolve/leaves-noise-alone", test_leaves_noise_alone);
    g_test_add_func("/deconvolve/leaves-coarse-noise-alone", test_leaves_coarse_noise_alone);
    g_test_add_func("/deconvolve/leaves-uneven-noise-alone", test_leaves_uneven_noise_alone);
    g_test_add_func("/deconvolve/measures-through-noise", test_measures_through_noise);
    g_test_add_func("/deconvolve/finds-any-edge", test_finds_any_edge);
    g_test_add_func("/deconvolve/across-slices", test_across_slices);
    return g_test_run();
}
