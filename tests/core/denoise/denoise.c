/* denoise on drawn scenes with known noise. tests/bench/quality.py judges it on photographs. */
#include <math.h>
#include <string.h>

#include "harness/check.h"

enum { WIDTH = 160, HEIGHT = 112, AREA = WIDTH * HEIGHT };

static double get_scene(int64_t x, int64_t y, int channel)
{
    const double disc = CLAMP(30 - hypot((double)x - 60, (double)y - 50), 0, 1);
    const double stripes = x > 110 ? 25 * sin((double)(x + 2 * y) / 3) : 0;
    return 70 + 0.3 * (double)y + disc * (80 - 25 * channel) + stripes;
}

static double random_normal(void)
{
    const double size = sqrt(-2 * log(random_real(1e-12, 1)));
    return size * cos(random_real(0, 2 * G_PI));
}

static Picture *make_scene(GpuboxModel model, double noise)
{
    Picture *picture = picture_new(format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_F32, model, FALSE));
    FOR_EACH_SAMPLE (picture->format, x, y, c)
        picture_set(picture, x, y, c, (get_scene(x, y, c) + noise * random_normal()) / 255);
    return picture;
}

/* The root of the mean square, in levels. */
static double measure_error(const Picture *picture)
{
    double squares = 0, count = 0;
    FOR_EACH_SAMPLE (picture->format, x, y, c) {
        squares += pow(255 * picture_get(picture, x, y, c) - get_scene(x, y, c), 2);
        count++;
    }
    return sqrt(squares / count);
}

static double read_noise(const Run *run)
{
    return g_ascii_strtod(strchr(run->result, ':') + 1, NULL);
}

static void test_measures_and_removes(void)
{
    FOR_RANDOM_CASES (6) {
        const double noise = random_scale(5, 40);
        g_autoptr(Picture) input =
            make_scene(random_one_in(2) ? GPUBOX_MODEL_GRAY : GPUBOX_MODEL_RGB, noise);
        g_autoptr(Run) run = run_chain(random_one_in(2) ? "denoise" : "denoise quality=fast", input,
                                       (RunOptions){0});
        g_assert_cmpfloat_with_epsilon(read_noise(run), noise, 0.1 * noise);
        g_assert_cmpfloat(measure_error(run->output), <, 0.3 * noise);
    }
}

/* ---- BM3D as its paper has it, for gray, in doubles ---- */

enum { SIDE = 8, MOST = 16, SEARCH = 15, STEP = 4, CUBE = MOST * SIDE * SIDE };

typedef struct {
    double distance;
    int at;
} Match;

static int compare_matches(const void *a, const void *b)
{
    const double p = ((const Match *)a)->distance, q = ((const Match *)b)->distance;
    return (p > q) - (p < q);
}

static int offset_of(int cell)
{
    return cell / SIDE % SIDE * WIDTH + cell % SIDE;
}

static void find_group(const double *guide, int x, int y, Match *matches)
{
    int count = 0;
    for (int v = MAX(y - SEARCH, 0); v <= MIN(y + SEARCH, HEIGHT - SIDE); v++) {
        for (int u = MAX(x - SEARCH, 0); u <= MIN(x + SEARCH, WIDTH - SIDE); u++) {
            Match match = {0, v * WIDTH + u};
            for (int i = 0; i < SIDE * SIDE; i++) {
                const double step =
                    guide[match.at + offset_of(i)] - guide[y * WIDTH + x + offset_of(i)];
                match.distance += step * step;
            }
            matches[count++] = match;
        }
    }
    qsort(matches, count, sizeof *matches, compare_matches);
}

/* An orthonormal DCT along each of the group's three axes. */
static void transform(double *cube, gboolean inverse)
{
    static double bases[2][MOST][MOST];
    for (int i = 0; i < 2 * MOST * MOST && bases[1][MOST - 1][MOST - 1] == 0; i++) {
        const int through = i / MOST / MOST, k = i / MOST % MOST, n = through ? MOST : SIDE;
        bases[through][k][i % MOST] =
            sqrt((k ? 2.0 : 1.0) / n) * cos(G_PI * k * (i % MOST + 0.5) / n);
    }
    for (int stride = 1; stride <= SIDE * SIDE; stride *= SIDE) {
        const int through = stride == SIDE * SIDE, n = through ? MOST : SIDE;
        double sums[CUBE] = {0};
        for (int i = 0; i < CUBE; i++) {
            for (int k = i / stride % n, j = 0; j < n; j++)
                sums[i] += cube[i + (j - k) * stride] *
                           (inverse ? bases[through][j][k] : bases[through][k][j]);
        }
        memcpy(cube, sums, sizeof sums);
    }
}

/* Without a pilot, this is the stage with the threshold. */
static double *run_stage(const double *noisy, const double *pilot, double sigma)
{
    double *sums = g_new0(double, AREA);
    g_autofree double *weights = g_new0(double, AREA);
    g_autofree Match *matches = g_new(Match, AREA);
    for (int y = 0; y <= HEIGHT - SIDE; y += STEP) {
        for (int x = 0; x <= WIDTH - SIDE; x += STEP) {
            find_group(pilot ? pilot : noisy, x, y, matches);
            double cube[CUBE], judge[CUBE], kept = 1;
            int places[CUBE];
            for (int i = 0; i < CUBE; i++) {
                places[i] = matches[i / (SIDE * SIDE)].at + offset_of(i);
                cube[i] = noisy[places[i]];
                judge[i] = (pilot ? pilot : noisy)[places[i]];
            }
            transform(cube, FALSE);
            transform(judge, FALSE);
            for (int i = 1; i < CUBE; i++) {
                const double square = judge[i] * judge[i] / (sigma * sigma);
                const double gain = pilot ? square / (square + 1) : square > 2.7 * 2.7;
                cube[i] *= gain;
                kept += gain * gain;
            }
            transform(cube, TRUE);
            for (int i = 0; i < CUBE; i++) {
                sums[places[i]] += cube[i] / kept;
                weights[places[i]] += 1 / kept;
            }
        }
    }
    for (int i = 0; i < AREA; i++)
        sums[i] /= weights[i];
    return sums;
}

/* Ours shrinks more softly and at three scales, so the two agree within a part of the noise. */
static void test_against_the_paper(void)
{
    FOR_RANDOM_CASES (2) {
        const double noise = random_scale(10, 40);
        g_autoptr(Picture) input = make_scene(GPUBOX_MODEL_GRAY, noise);
        g_autoptr(Run) run = run_chain("denoise", input, (RunOptions){0});
        g_autofree double *noisy = g_new0(double, AREA);
        FOR_EACH_SAMPLE (input->format, x, y, c)
            noisy[y * WIDTH + x] = picture_get(input, x, y, c);
        g_autofree double *pilot = run_stage(noisy, NULL, noise / 255);
        g_autofree double *theirs = run_stage(noisy, pilot, noise / 255);
        double squares = 0;
        FOR_EACH_SAMPLE (input->format, x, y, c)
            squares += pow(255 * (picture_get(run->output, x, y, c) - theirs[y * WIDTH + x]), 2);
        g_assert_cmpfloat(sqrt(squares / AREA), <, 0.15 * noise);
    }
}

static void test_strength_leaves_grain(void)
{
    random_start();
    g_autoptr(Picture) input = make_scene(GPUBOX_MODEL_RGB, 20);
    g_autoptr(Run) half = run_chain("denoise 20 strength=0.5", input, (RunOptions){0});
    g_assert_cmpfloat_with_epsilon(measure_error(half->output), 10.5, 1);
    check_gives("denoise strength=0", input, input);
    check_gives("denoise 0", input, input);
}

static void test_clean_stays(void)
{
    random_start();
    g_autoptr(Picture) input = make_scene(GPUBOX_MODEL_RGB, 0);
    g_autoptr(Run) run = run_chain("denoise", input, (RunOptions){0});
    g_assert_cmpfloat(measure_error(run->output), <, 0.1);
}

/* The noise that is measured in a gray picture, which `get_level` makes from grain of deviation 1.
 * That is two pixels wide, as sand or a camera's noise is. */
static double measure_grain(double (*get_level)(double x, double y, double grain))
{
    enum { COLUMNS = 320, ROWS = 240, COUNT = COLUMNS * (ROWS + 1) + 1 };
    g_autofree double *white = g_new(double, COUNT);
    for (int i = 0; i < COUNT; i++)
        white[i] = random_normal();
    g_autoptr(Picture) input =
        picture_new(format_make(COLUMNS, ROWS, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (input->format, x, y, c) {
        const double *at = &white[y * COLUMNS + x];
        const double grain = (at[0] + at[1] + at[COLUMNS] + at[COLUMNS + 1]) / 2;
        picture_set(input, x, y, c, get_level((double)x, (double)y, grain) / 255);
    }
    g_autoptr(Run) run = run_chain("denoise quality=fast", input, (RunOptions){0});
    return read_noise(run);
}

/* Only the sky shows the noise of 3 levels, at a brightness that the rock lacks. */
static double get_rock_and_sky(double x, double y G_GNUC_UNUSED, double grain)
{
    return 30 + 0.6 * x + 3 * pow(2, CLAMP((fabs(x - 160) - 15) / 20, 0, 2.5)) * grain;
}

/* Nothing is flat, but the texture's strength changes from place to place. */
static double get_foliage(double x, double y, double grain)
{
    return 60 + 0.4 * x + 20 * pow(2, 0.7 * (sin(x / 13) + sin(y / 11))) * grain;
}

/* In a picture that was shrunk and sharpened, a lawn is as white as noise. Only a few smooth
 * leaves, of every brightness, show that it is none. */
static double get_lawn_and_leaves(double x, double y, double grain G_GNUC_UNUSED)
{
    const gboolean is_leaf = fmod(x, 40) < 11 && fmod(y, 120) < 11;
    return 60 + 0.4 * x + (is_leaf ? 5 : 14) * random_normal();
}

static void test_texture_is_no_noise(void)
{
    random_start();
    g_assert_cmpfloat(measure_grain(get_lawn_and_leaves), <, 4.5);
    g_assert_cmpfloat(measure_grain(get_rock_and_sky), <, 6);
    g_assert_cmpfloat(measure_grain(get_foliage), <, 4.5);
}

static double get_noisy_foliage(double x, double y, double grain)
{
    return 60 + 0.4 * x + 5 * pow(2, sin(x / 13) + sin(y / 11)) * grain + 12 * random_normal();
}

static void test_texture_hides_no_noise(void)
{
    random_start();
    g_assert_cmpfloat_with_epsilon(measure_grain(get_noisy_foliage), 12, 1.5);
}

/* A scan of a print: ribs that leave no patch level, under a screen and grain of 11.7 levels. */
static double get_print(double x, double y, double grain)
{
    return 128 + 40 * sin(x / 9) + 10 * (cos(1.1 * x + 1.15 * y) + cos(1.15 * x - 1.1 * y)) +
           6 * grain;
}

static void test_screen_is_not_overrated(void)
{
    random_start();
    g_assert_cmpfloat_with_epsilon(measure_grain(get_print), 11.7, 4);
}

/* Its noise grows with brightness from 7 to 13 levels, and is clipped at both ends. */
static double get_clipped_shot(double x, double y G_GNUC_UNUSED, double grain)
{
    return CLAMP(1.1 * x - 40 + (6 + x / 40) * grain, 0, 255);
}

static void test_clipping_hides_no_noise(void)
{
    random_start();
    g_assert_cmpfloat_with_epsilon(measure_grain(get_clipped_shot), 11, 4);
}

static void test_same_bytes(void)
{
    static const char *const chains[] = {"denoise", "denoise quality=fast",
                                         "add 3 denoise 20 quality=fast"};
    FOR_RANDOM_CASES (10) {
        g_autoptr(Picture) input =
            random_one_in(3) ? picture_new_small(260, 12) : picture_new_small(50, 50);
        if (input->format.channels > 5)
            check_refuses("denoise", input, "at most 5 channels");
        else
            run_free(check_parity(RANDOM_PICK(chains), input));
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/denoise/measures-and-removes", test_measures_and_removes);
    g_test_add_func("/denoise/against-the-paper", test_against_the_paper);
    g_test_add_func("/denoise/strength-leaves-grain", test_strength_leaves_grain);
    g_test_add_func("/denoise/clean-stays", test_clean_stays);
    g_test_add_func("/denoise/texture-is-no-noise", test_texture_is_no_noise);
    g_test_add_func("/denoise/texture-hides-no-noise", test_texture_hides_no_noise);
    g_test_add_func("/denoise/screen-is-not-overrated", test_screen_is_not_overrated);
    g_test_add_func("/denoise/clipping-hides-no-noise", test_clipping_hides_no_noise);
    g_test_add_func("/denoise/same-bytes", test_same_bytes);
    return g_test_run();
}
