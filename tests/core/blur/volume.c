/* Blurs that reach across slices, and the discrete Gaussian. */
#include "harness/check.h"
#include "harness/strip.h"

#include <math.h>

/* ---- The reference ---- */

typedef struct {
    Taps taps[3];
    Edge edge;
    gboolean linear;
} Window;

static void window_clear(Window *window)
{
    for (int axis = 0; axis < 3; axis++)
        g_free(window->taps[axis].weights);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

static Taps taps_new(int64_t radius)
{
    return (Taps){radius, g_new0(double, 2 * radius + 1)};
}

static Taps taps_flat(int radius)
{
    const Taps taps = taps_new(radius);
    for (int i = 0; i <= 2 * radius; i++)
        taps.weights[i] = 1;
    return taps;
}

static Taps taps_sampled(double sigma)
{
    const Taps taps = taps_new((int64_t)ceil(6 * sigma));
    for (int64_t i = -taps.radius; i <= taps.radius; i++)
        taps.weights[i + taps.radius] = i ? exp(-0.5 * pow((double)i / sigma, 2)) : 1;
    return taps;
}

/* exp(-t) I_n(t), from its integral. The trapezoid rule is exact for so smooth a periodic one. */
static double bessel(double t, int64_t n)
{
    enum { STEPS = 2048 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++)
        sum += exp(t * (cos(2 * G_PI * i / STEPS) - 1)) * cos((double)n * 2 * G_PI * i / STEPS);
    return sum / STEPS;
}

static Taps taps_discrete(double sigma, double max_error, int max_radius)
{
    int radius = 0;
    double total = bessel(sigma * sigma, 0);
    while (sigma > 0 && (radius == 0 || total < 1 - max_error) && radius < max_radius)
        total += 2 * bessel(sigma * sigma, ++radius);
    const Taps taps = taps_new(radius);
    for (int i = -radius; i <= radius; i++)
        taps.weights[i + radius] = bessel(sigma * sigma, i);
    return taps;
}

/* Sums along an axis on which pixels are `step` apart, and returns the sum of the weights. */
static double sum_along(Reference *reference, int64_t size, int64_t step, Taps taps, Edge edge,
                        const double *outside)
{
    const int channels = reference->format.channels;
    const int64_t pixels = reference->format.width * reference->format.height;
    double *sums = g_new0(double, pixels *channels), total = 0;
    for (int64_t k = -taps.radius; k <= taps.radius; k++) {
        const double weight = taps.weights[k + taps.radius];
        total += weight;
        for (int64_t i = 0; i < pixels; i++) {
            const int64_t at = i / step % size, from = edge_map(edge, at + k, size);
            const double *pixel =
                from == size ? outside : reference->samples + (i + (from - at) * step) * channels;
            for (int c = 0; c < channels; c++)
                sums[i * channels + c] += weight * pixel[c];
        }
    }
    g_free(reference->samples);
    reference->samples = sums;
    return total;
}

/* Integers stay whole until the one division, so a box's ties are true ties. */
static Reference *average(const Picture *strip, int slices, const Window *window)
{
    Reference *reference = reference_new(strip);
    const GpuboxFormat *format = &reference->format;
    const int channels = format->channels, colours = channels - format->alpha;
    const int64_t pixels = format->width * format->height;
    reference->weighted = format->alpha;
    reference->decoded = window->linear && !format->linear;

    double outside[GPUBOX_MAX_CHANNELS] = {0};
    for (int c = 0; c < channels; c++)
        outside[c] = edge_get_sample(window->edge, format, c);
    for (int64_t i = 0; i <= pixels; i++) {
        double *pixel = i < pixels ? reference->samples + i * channels : outside;
        for (int c = 0; c < colours; c++)
            pixel[c] = (reference->decoded ? reference_to_working(reference, pixel[c]) : pixel[c]) *
                       (format->alpha ? pixel[colours] : 1);
    }

    const int64_t sizes[] = {format->width, format->height / slices, slices};
    double count = 1;
    for (int64_t axis = 0, step = 1; axis < 3; step *= sizes[axis++]) {
        const double total =
            sum_along(reference, sizes[axis], step, window->taps[axis], window->edge, outside);
        count *= total;
        for (int c = 0; c < channels; c++)
            outside[c] *= total;
    }

    for (double *pixel = reference->samples; pixel < reference->samples + pixels * channels;
         pixel += channels) {
        const double weight = format->alpha ? pixel[colours] : count;
        for (int c = 0; c < colours; c++) {
            const double mean = weight == 0 ? 0 : pixel[c] / weight;
            pixel[c] =
                reference->decoded && weight != 0 ? reference_from_working(reference, mean) : mean;
        }
        if (format->alpha)
            pixel[colours] /= count;
    }
    return reference;
}

static void check_window(const char *filter, const Picture *strip, int slices, const Window *window,
                         double tolerance)
{
    g_autofree char *chain =
        g_strdup_printf("%s edge=%s light=%s", filter, edge_get_name(window->edge),
                        window->linear ? "linear" : "encoded");
    g_autoptr(Picture) output = strip_check_parity(chain, strip, slices);
    g_autoptr(Reference) reference = average(strip, slices, window);
    reference->tolerance = tolerance;
    g_autofree char *difference = reference_find_difference(reference, output);
    if (difference)
        g_error("'%s' on %d slices in %s: %s", chain, slices, format_describe(&strip->format),
                difference);
}

/* ---- Tests ---- */

static Picture *new_strip(int *slices)
{
    *slices = (int)random_scale(1, 60);
    const int64_t width = lround(random_scale(1, random_one_in(5) ? 700 : 50));
    const int64_t height =
        lround(random_scale(1, CLAMP(6000.0 / (double)(width * *slices), 1, 40)));
    return picture_new_random(format_random(width, height * *slices));
}

static int pick_radius(void)
{
    return random_one_in(4) ? 0 : (int)random_scale(1, random_one_in(4) ? 150 : 10);
}

static double pick_sigma(double most)
{
    return random_one_in(4) ? 0 : round(100 * random_scale(0.3, most)) / 100;
}

static void test_box(void)
{
    FOR_RANDOM_CASES (60) {
        int slices = 0;
        g_autoptr(Picture) strip = new_strip(&slices);
        const int x = random_one_in(12) ? 1200 : pick_radius(), y = pick_radius(),
                  z = 1 + pick_radius();
        g_auto(Window)
            window = {{taps_flat(x), taps_flat(y), taps_flat(z)}, edge_random(), random_one_in(5)};
        g_autofree char *filter = g_strdup_printf("box %d radius-y=%d radius-z=%d", x, y, z);
        const gboolean exact = strip->format.sample != GPUBOX_SAMPLE_F32 && !window.linear;
        check_window(filter, strip, slices, &window, exact ? 0 : FLOAT_TOLERANCE);
    }
}

/* The GPU takes gray voxels in fours, and then the rest. */
static void test_gray_box(void)
{
    enum { SLICES = 11, HEIGHT = 3 };
    FOR_RANDOM_CASES (24) {
        const GpuboxSample sample = random_one_in(2) ? GPUBOX_SAMPLE_U8 : GPUBOX_SAMPLE_U16;
        g_autoptr(Picture) strip = picture_new_noise(
            format_make(3 + case_, (int64_t)HEIGHT * SLICES, sample, GPUBOX_MODEL_GRAY, FALSE));
        g_auto(Window) window = {{taps_flat(4), taps_flat(1), taps_flat(2)}, edge_random(), FALSE};
        check_window("box 4 radius-y=1 radius-z=2", strip, SLICES, &window, 0);
    }
}

static void test_sampled(void)
{
    FOR_RANDOM_CASES (40) {
        int slices = 0;
        g_autoptr(Picture) strip = new_strip(&slices);
        const double x = pick_sigma(12), y = pick_sigma(12), z = 0.4 + pick_sigma(30);
        g_auto(Window) window = {
            {taps_sampled(x), taps_sampled(y), taps_sampled(z)}, edge_random(), random_one_in(5)};
        g_autofree char *filter = g_strdup_printf("gaussian %g sigma-y=%g sigma-z=%g", x, y, z);
        check_window(filter, strip, slices, &window, FLOAT_TOLERANCE);
    }
}

/* Up to sigma 4, and above 27, the weights that ITK has or would have are the true ones. */
static void test_discrete(void)
{
    FOR_RANDOM_CASES (50) {
        int slices = 0;
        g_autoptr(Picture) strip = new_strip(&slices);
        const double error = RANDOM_PICK(((double[]){0.1, 0.01, 0.0001, 0.000001}));
        const int most = RANDOM_PICK(((int[]){2, 9, 32, 70}));
        double sigmas[3];
        g_auto(Window) window = {.edge = edge_random(), .linear = random_one_in(5)};
        for (int axis = 0; axis < 3; axis++) {
            sigmas[axis] = random_one_in(6) ? 28
                           : axis == 0      ? 0.3 + pick_sigma(3.5)
                                            : pick_sigma(4);
            window.taps[axis] = taps_discrete(sigmas[axis], error, most);
        }
        g_autofree char *filter = g_strdup_printf(
            "gaussian %g sigma-y=%g sigma-z=%g kernel=discrete max-error=%f max-radius=%d",
            sigmas[0], sigmas[1], sigmas[2], error, most);
        check_window(filter, strip, slices, &window, 5e-6);
    }
}

/* Its sums would pass 63 bits. */
static void test_vast_box(void)
{
    random_start();
    g_autoptr(Picture) strip =
        picture_new_noise(format_make(5, 12, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, TRUE));
    g_auto(Window)
        window = {{taps_flat(2000), taps_flat(2000), taps_flat(2000)}, EDGE_MIRROR, FALSE};
    check_window("box 2000 radius-z=2000", strip, 3, &window, FLOAT_TOLERANCE);
}

/* The other filters of a volume's chain do to each slice what they do to a picture. */
static void test_filters_take_slices(void)
{
    enum { SLICES = 3 };
    random_start();
    const GpuboxFilter *filter = NULL;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        /* Slices must keep one size. */
        const GpuboxFilterFlags reshapes = GPUBOX_FILTER_FITS | GPUBOX_FILTER_RESIZES;
        if (filter->flags & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES) ||
            (filter->flags & reshapes) == reshapes)
            continue;
        g_autoptr(Picture) strip = picture_new_noise(
            format_make(45, 34L * SLICES, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_RGB, i % 2 != 0));
        /* The sigma is too small to change anything. */
        g_autofree char *chain = g_strconcat("gaussian 0 sigma-z=0.01 ", filter->name, NULL);
        g_autoptr(Picture) together = strip_check_parity(chain, strip, SLICES);
        g_autoptr(Picture) apart =
            strip_run(filter->name, strip, SLICES, (RunOptions){.backend = "cpu"});
        g_autofree char *difference =
            picture_find_difference(together, apart, picture_get_bounds(apart));
        if (difference)
            g_error("%s: %s", chain, difference);
    }
}

static void test_chains(void)
{
    static const char *const chains[] = {
        "median 1 box 1 radius-z=2 edge=wrap",
        "box 2 radius-z=1 edge=wrap gaussian 1 sigma-z=9 edge=wrap shrink 2",
        "unsharp 1 gaussian 0 sigma-z=1.5 edge=mirror median 3",
    };
    FOR_RANDOM_CASES (9) {
        int slices = 0;
        g_autoptr(Picture) strip = new_strip(&slices);
        picture_free(strip_check_parity(chains[case_ % G_N_ELEMENTS(chains)], strip, slices));
    }
}

static void test_tiled_within_budget(void)
{
    enum { SLICES = 40 };
    const char *chain = "gaussian 2 sigma-z=2 kernel=discrete";
    random_start();
    g_autoptr(Picture) strip = picture_new_noise(
        format_make(64, 48L * SLICES, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE));
    g_autoptr(Picture) whole = strip_run(chain, strip, SLICES, (RunOptions){.backend = "cpu"});
    FOR_EACH_BACKEND (backend) {
        int64_t tiles = 0;
        g_autoptr(Picture) tiled = strip_try(
            chain, strip, SLICES,
            (RunOptions){.backend = backend, .memory = strip->storage_size / 3}, &tiles, NULL);
        g_assert_cmpint(tiles, >=, 8);
        g_assert_null(picture_find_difference(tiled, whole, picture_get_bounds(whole)));
    }
}

static void test_nan_spoils_only_its_windows(void)
{
    enum { SIDE = 25, MIDDLE = SIDE / 2, RADIUS = 9 };
    static const char *const chains[] = {"box 9 radius-z=9",
                                         "gaussian 9 sigma-z=9 kernel=discrete max-radius=9"};
    g_autoptr(Picture) strip = picture_new(
        format_make(SIDE, (int64_t)SIDE * SIDE, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_fill_channel(strip, 0, 0.3f);
    picture_set(strip, MIDDLE, MIDDLE * SIDE + MIDDLE, 0, NAN);
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Picture) output = strip_check_parity(chains[i], strip, SIDE);
        FOR_EACH_SAMPLE (output->format, x, y, c) {
            const int64_t distance =
                MAX(ABS(x - MIDDLE), MAX(ABS(y % SIDE - MIDDLE), ABS(y / SIDE - MIDDLE)));
            g_assert_true(distance <= RADIUS ? isnan(picture_get(output, x, y, c))
                                             : picture_get(output, x, y, c) == 0.3f);
        }
    }
}

/* More slices, and more rows, than a grid has in its second dimension. */
static void test_many_slices(void)
{
    enum { COUNT = 66000 };
    if (!g_getenv("GPUBOX_TEST_REAL_GPU")) {
        g_test_skip("too slow without a real GPU");
        return;
    }
    random_start();
    g_autoptr(Picture) strip = picture_new_noise(format_gray8(3, 2L * COUNT));
    g_auto(Window) window = {{taps_flat(1), taps_flat(1), taps_flat(1)}, EDGE_CLAMP, FALSE};
    check_window("box 1 radius-z=1", strip, COUNT, &window, 0);
    check_window("box 1 radius-z=1", strip, 2, &window, 0);
}

static void test_unequal_slices(void)
{
    g_autoptr(Picture) first = picture_new(format_gray8(8, 6)),
                       wider = picture_new(format_gray8(9, 6));
    g_autoptr(Picture) deeper =
        picture_new(format_make(8, 6, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE));
    GpuboxImage inputs[] = {picture_as_image(first), picture_as_image(first),
                            picture_as_image(wider)};
    g_autoptr(GError) error = NULL;
    g_assert_null(run_make_job("box radius-z=1", inputs, 3, &(RunOptions){0}, &error));
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
    g_assert_nonnull(strstr(error->message, "the first is 8x6 and number 3 is 9x6"));
    g_clear_error(&error);

    inputs[2] = picture_as_image(deeper);
    g_assert_null(run_make_job("gaussian sigma-z=1", inputs, 3, &(RunOptions){0}, &error));
    g_assert_nonnull(strstr(error->message, "number 3 differs"));
    g_autoptr(GpuboxJob) separate =
        run_make_job("gaussian sigma-z=0", inputs, 3, &(RunOptions){0}, NULL);
    g_assert_nonnull(separate);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/volume/box", test_box);
    g_test_add_func("/volume/gray-box", test_gray_box);
    g_test_add_func("/volume/sampled", test_sampled);
    g_test_add_func("/volume/discrete", test_discrete);
    g_test_add_func("/volume/vast-box", test_vast_box);
    g_test_add_func("/volume/filters-take-slices", test_filters_take_slices);
    g_test_add_func("/volume/chains", test_chains);
    g_test_add_func("/volume/tiled-within-budget", test_tiled_within_budget);
    g_test_add_func("/volume/nan-spoils-only-its-windows", test_nan_spoils_only_its_windows);
    g_test_add_func("/volume/many-slices", test_many_slices);
    g_test_add_func("/volume/unequal-slices", test_unequal_slices);
    return g_test_run();
}
