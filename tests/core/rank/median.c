#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "harness/check.h"

/* NaN comes last, and -0 before 0. */
static int compare_samples(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return a == b ? !!signbit(b) - !!signbit(a) : a < b ? -1 : 1;
}

static double get_sample(const Picture *input, int64_t x, int64_t y, int channel, Edge edge)
{
    const GpuboxFormat *format = &input->format;
    const int64_t column = edge_map(edge, x, format->width),
                  row = edge_map(edge, y, format->height);
    return column < format->width && row < format->height ? picture_get(input, column, row, channel)
                                                          : edge_get_sample(edge, format, channel);
}

static gboolean is_hidden(const Picture *input, int64_t x, int64_t y, Edge edge)
{
    return input->format.alpha && !(get_sample(input, x, y, input->format.channels - 1, edge) > 0);
}

/* The colour of the nearest visible pixel of the picture, within twice the radii; or 0. */
static double borrow_colour(const Picture *input, int64_t x, int64_t y, int channel, int radius_x,
                            int radius_y, Edge edge)
{
    const Edge beyond = edge == EDGE_WRAP ? EDGE_WRAP : EDGE_TRANSPARENT;
    if (edge == EDGE_CLAMP || edge == EDGE_MIRROR) {
        x = edge_map(edge, x, input->format.width);
        y = edge_map(edge, y, input->format.height);
    }
    double colour = 0;
    for (int j = -2 * radius_y, least = G_MAXINT; j <= 2 * radius_y; j++) {
        for (int i = -2 * radius_x; i <= 2 * radius_x; i++) {
            if (i * i + j * j < least && !is_hidden(input, x + i, y + j, beyond)) {
                least = i * i + j * j;
                colour = get_sample(input, x + i, y + j, channel, beyond);
            }
        }
    }
    return colour;
}

static double sort_window(const Picture *input, int64_t x, int64_t y, int channel, int radius_x,
                          int radius_y, double percentile, Edge edge)
{
    const GpuboxFormat *format = &input->format;
    g_autofree double *window = g_new(double, (2 * (size_t)radius_x + 1) * (2 * radius_y + 1));
    const long last = (2L * radius_x + 1) * (2 * radius_y + 1) - 1;
    const long rank = lround(percentile * (double)last / 100);
    size_t count = 0;
    for (int64_t j = y - radius_y; j <= y + radius_y; j++) {
        for (int64_t i = x - radius_x; i <= x + radius_x; i++) {
            if (format_is_alpha(format, channel) || !is_hidden(input, i, j, edge))
                window[count++] = get_sample(input, i, j, channel, edge);
            else if (rank == last)
                window[count++] = 0;
            else
                window[count++] = borrow_colour(input, i, j, channel, radius_x, radius_y, edge);
        }
    }
    qsort(window, count, sizeof *window, compare_samples);
    return window[rank];
}

/* Every run must agree everywhere. Sorting checks all samples, or random ones if that is too slow.
 */
static void check_against_sort(const Picture *input, int radius_x, int radius_y, double percentile,
                               Edge edge)
{
    enum { SORTED_VALUES = 300000, MIN_SAMPLES = 20 };
    g_autofree char *chain =
        g_strdup_printf("median radius=%d radius-y=%d percentile=%.17g edge=%s", radius_x, radius_y,
                        percentile, edge_get_name(edge));
    g_autoptr(Run) run = check_parity(chain, input);

    const GpuboxFormat *format = &input->format;
    const int total = (int)(format->width * format->height * format->channels);
    const int window = (2 * radius_x + 1) * (2 * radius_y + 1);
    /* Each transparent pixel of a window takes a search of its own. */
    const int affordable = format->alpha ? MAX(10 * SORTED_VALUES / window / window, 3)
                                         : MAX(SORTED_VALUES / window, MIN_SAMPLES);
    for (int n = 0; n < MIN(total, affordable); n++) {
        const int i = total <= affordable ? n : random_int(0, total - 1);
        const int c = i % format->channels, x = (int)(i / format->channels % format->width),
                  y = (int)(i / format->channels / format->width);
        if (!format_is_alpha(format, c) && is_hidden(run->output, x, y, edge))
            continue;
        const double expected = sort_window(input, x, y, c, radius_x, radius_y, percentile, edge);
        const double actual = picture_get(run->output, x, y, c);
        if (compare_samples(&actual, &expected) != 0)
            run_assert_no_problem(
                run, g_strdup_printf("channel %d at (%d, %d) is %.9g, and sorting gives %.9g", c, x,
                                     y, actual, expected));
    }
}

static double random_percentile(void)
{
    const double usual[] = {0, 50, 50, 100, random_real(0, 100), random_real(0, 100)};
    return RANDOM_PICK(usual);
}

static void test_known_answers(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_gray8(3, 3), (double[]){1, 2, 3, 4, 100, 6, 7, 8, 9});
    check_gives_values("median 1", input, (double[]){2, 3, 3, 4, 6, 6, 7, 8, 9});
    check_gives_values("median 1 percentile=0", input, (double[]){1, 1, 2, 1, 1, 2, 4, 4, 6});
    check_gives_values("median 1 radius-y=0 percentile=100%", input,
                       (double[]){2, 3, 3, 100, 100, 100, 8, 9, 9});
    check_gives("median 0", input, input);
}

/* Red, blue, and transparent pixels whose colour is black, in blocks of any size. */
static Picture *make_red_and_blue(GpuboxSample sample, int block)
{
    const GpuboxFormat format = format_make(40, 30, sample, GPUBOX_MODEL_RGB, TRUE);
    Picture *picture = picture_new(format);
    int kinds[30][40];
    FOR_EACH_SAMPLE (format, x, y, c) {
        if (c == 0)
            kinds[y][x] =
                x % block || y % block ? kinds[y - y % block][x - x % block] : random_int(0, 2);
        const gboolean full = kinds[y][x] != 1 && (c == kinds[y][x] || c == 3);
        picture_set(picture, x, y, c, full * format_get_range(&format));
    }
    return picture;
}

static void test_invents_no_colour(void)
{
    FOR_RANDOM_CASES (18) {
        g_autoptr(Picture) input = make_red_and_blue(case_ % 3, random_int(1, 9));
        const int radius = (int)random_scale(1, 12);
        const Edge edge = random_one_in(2) ? EDGE_TRANSPARENT : random_int(EDGE_CLAMP, EDGE_WRAP);
        check_against_sort(input, radius, radius, random_percentile(), edge);
        g_autofree char *chain = g_strdup_printf("median %d edge=%s", radius, edge_get_name(edge));
        g_autoptr(Run) run = run_chain(chain, input, (RunOptions){.backend = "cpu"});
        FOR_EACH_SAMPLE (input->format, x, y, c) {
            if (c == 3 && picture_get(run->output, x, y, c) > 0)
                g_assert_cmpfloat(picture_get(run->output, x, y, 0) +
                                      picture_get(run->output, x, y, 2),
                                  ==, format_get_range(&input->format));
        }
    }
}

static void test_flat(void)
{
    for (int value = 0; value <= 255; value += 255) {
        g_autoptr(Picture) input = picture_new(format_gray8(40, 30));
        picture_fill_channel(input, 0, value);
        check_gives("median 3", input, input);
        check_gives("median 7", input, input);
    }
}

/* The window holds 66,049 equal samples, which is more than 16 bits can count. */
static void test_large_counts(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(300, 300));
    picture_fill_channel(input, 0, 7);
    check_gives("median 128", input, input);
}

static void test_networks(void)
{
    FOR_RANDOM_CASES (60) {
        const int radius = random_int(1, 2);
        g_autoptr(Picture) input = picture_new_for_reach(radius, radius);
        check_against_sort(input, radius, radius, 50, edge_random());
    }
}

/* The CPU compiles these. A picture is two of its blocks wide, or two of its batches high. */
static void test_squares(void)
{
    random_start();
    for (int radius = 3; radius <= 5; radius++) {
        for (int sample = GPUBOX_SAMPLE_U8; sample <= GPUBOX_SAMPLE_F32; sample++) {
            g_autoptr(Picture) input = picture_new_noise(
                radius == 3 ? format_make(900 >> sample, 3, sample, GPUBOX_MODEL_CMYK, TRUE)
                            : format_make(13, 37, sample, GPUBOX_MODEL_RGB, FALSE));
            check_against_sort(input, radius, radius, 50, edge_random());
        }
    }
}

/* The CPU builds a network for each window and rank. */
static void test_every_rank(void)
{
    static const int radii[][2] = {{1, 0}, {0, 1}, {1, 1},  {2, 1},
                                   {1, 3}, {3, 2}, {16, 0}, {0, 16}};
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(radii); i++) {
        const int last = (2 * radii[i][0] + 1) * (2 * radii[i][1] + 1) - 1;
        for (int rank = 0; rank <= last; rank += last > 20 ? 2 : 1) {
            g_autoptr(Picture) input =
                picture_new_noise(format_make(12, 9, rank % 3, GPUBOX_MODEL_GRAY, FALSE));
            check_against_sort(input, radii[i][0], radii[i][1], 100.0 * rank / last, EDGE_WRAP);
        }
    }
}

/* Each depth, on both sides of each switch: from networks, between the kernels on bit planes, to
 * histograms, where a window's row passes one, two and four warps or a tile grows, and where counts
 * pass 16 bits. */
static void test_switches(void)
{
    static const int radii[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12,  13,
                                14, 15, 16, 31, 32, 33, 63, 64, 65, 90, 91, 127, 128};
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(radii); i++) {
        for (int sample = GPUBOX_SAMPLE_U8; sample <= GPUBOX_SAMPLE_F32; sample++) {
            g_autoptr(Picture) input =
                picture_new_noise(format_make(35, 19, sample, GPUBOX_MODEL_GRAY, FALSE));
            check_against_sort(input, radii[i], radii[i], 50, EDGE_MIRROR);
        }
    }
}

static void test_small_windows(void)
{
    FOR_RANDOM_CASES (30) {
        g_autoptr(Picture) input = picture_new_small(80, 80);
        const int radius_x = random_int(0, 15), radius_y = random_int(0, 15);
        const double percentile = random_percentile();
        check_against_sort(input, radius_x, radius_y, percentile, edge_random());
    }
}

static void test_large_windows(void)
{
    FOR_RANDOM_CASES (12) {
        const gboolean wide = random_one_in(2);
        g_autoptr(Picture) input = picture_new_small(wide ? 220 : 12, wide ? 12 : 220);
        const int large = random_int(16, 45), other = random_int(0, 20);
        const double percentile = random_percentile();
        check_against_sort(input, wide ? large : other, wide ? other : large, percentile,
                           edge_random());
    }
}

static void test_largest_window(void)
{
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(9, 7));
    check_against_sort(input, 400, 3, 30, EDGE_WRAP);
    check_against_sort(input, 3, 400, 70, EDGE_MIRROR);
}

/* Multiples of 257 take a shorter path, which one other value in a tile must close. The GPU looks
 * at a few samples first, and only one of these two is among them. */
static void test_eight_bits_in_sixteen(void)
{
    random_start();
    g_autoptr(Picture) input =
        picture_new(format_make(40, 20, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, 257 * random_int(100, 140));
    for (int spoiled = 0; spoiled < 3; spoiled++) {
        picture_set(input, 20, 10, 0, 257 * 140 + (spoiled == 1));
        picture_set(input, 2, 10, 0, 257 * 140 + (spoiled == 2));
        check_against_sort(input, 4, 4, 100, EDGE_CLAMP);
        check_against_sort(input, 9, 9, 100, EDGE_CLAMP);
        check_against_sort(input, 17, 2, 100, EDGE_CLAMP);
    }
}

/* The CPU sorts a tile only if it has more than 256 values. */
static void test_few_values(void)
{
    static const int counts[] = {2, 17, 256, 257};
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        for (int sample = GPUBOX_SAMPLE_U16; sample <= GPUBOX_SAMPLE_F32; sample++) {
            g_autoptr(Picture) input =
                picture_new(format_make(32, 24, sample, GPUBOX_MODEL_GRAY, FALSE));
            FOR_EACH_SAMPLE (input->format, x, y, c) {
                const int value = 251 * (int)((y * 32 + x) * 101 % counts[i]);
                picture_set(input, x, y, c, sample == GPUBOX_SAMPLE_F32 ? value / 7e3 - 3 : value);
            }
            for (int percentile = 0; percentile <= 100; percentile += 50) {
                check_against_sort(input, 3, 1, percentile, EDGE_CLAMP);
                check_against_sort(input, 17, 1, percentile, EDGE_CLAMP);
            }
        }
    }
}

static void test_special_floats(void)
{
    static const double values[] = {NAN,   -NAN,   INFINITY, -INFINITY, 0.0, -0.0,
                                    1e-42, -1e-42, 1,        -1,        3e38};
    static const int radii[] = {1, 2, 3, 16};
    random_start();
    g_autoptr(Picture) input =
        picture_new(format_make(23, 17, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, RANDOM_PICK(values));
    for (size_t i = 0; i < G_N_ELEMENTS(radii); i++) {
        check_against_sort(input, radii[i], radii[i], 50, EDGE_CLAMP);
        check_against_sort(input, radii[i], 1, 90, EDGE_WRAP);
    }
}

/* Rounding keeps the order of samples, so a median may come before it or after it. */
static void test_in_chains(void)
{
    FOR_RANDOM_CASES (12) {
        const int sample = random_int(GPUBOX_SAMPLE_U8, GPUBOX_SAMPLE_F32);
        g_autoptr(Picture) input =
            picture_new_random(format_make(60, 24, sample, GPUBOX_MODEL_RGB, FALSE));
        g_autofree char *median = g_strdup_printf("median %d edge=wrap", (int)random_scale(1, 20));
        const char *first = random_one_in(2) ? "box 1" : median,
                   *second = first == median ? "box 1" : median;
        g_autoptr(Run) half = run_chain(first, input, (RunOptions){.backend = "cpu"});
        g_autoptr(Run) apart = run_chain(second, half->output, (RunOptions){.backend = "cpu"});
        g_autofree char *chain = g_strjoin(" ", first, second, NULL);
        g_autoptr(Run) together = check_parity(chain, input);
        run_assert_bytes(together, apart->output);
    }
}

static long get_peak_kilobytes(void)
{
    struct rusage usage;
    g_assert_cmpint(getrusage(RUSAGE_SELF, &usage), ==, 0);
    return usage.ru_maxrss;
}

/* Each thread would sort its own 10 MB. This runs first, as an earlier peak would hide that. */
static void test_keeps_to_the_budget(void)
{
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(128, 128));
    const long before = get_peak_kilobytes();
    run_free(run_chain("median 400", input,
                       (RunOptions){.backend = "cpu", .threads = 16, .memory = 16 << 20}));
    g_assert_cmpint(get_peak_kilobytes() - before, <, 24 << 10);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/median/keeps-to-the-budget", test_keeps_to_the_budget);
    g_test_add_func("/median/known-answers", test_known_answers);
    g_test_add_func("/median/invents-no-colour", test_invents_no_colour);
    g_test_add_func("/median/flat", test_flat);
    g_test_add_func("/median/large-counts", test_large_counts);
    g_test_add_func("/median/networks", test_networks);
    g_test_add_func("/median/squares", test_squares);
    g_test_add_func("/median/every-rank", test_every_rank);
    g_test_add_func("/median/switches", test_switches);
    g_test_add_func("/median/small-windows", test_small_windows);
    g_test_add_func("/median/large-windows", test_large_windows);
    g_test_add_func("/median/largest-window", test_largest_window);
    g_test_add_func("/median/eight-bits-in-sixteen", test_eight_bits_in_sixteen);
    g_test_add_func("/median/few-values", test_few_values);
    g_test_add_func("/median/special-floats", test_special_floats);
    g_test_add_func("/median/in-chains", test_in_chains);
    return g_test_run();
}
