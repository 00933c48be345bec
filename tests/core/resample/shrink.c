#include "harness/check.h"

#include <float.h>
#include <math.h>

/* Integers stay whole until the one division, so ties are true ties. */
static Reference *shrink(const Picture *input, int factor, gboolean linear)
{
    const GpuboxFormat *format = &input->format;
    GpuboxFormat small = *format;
    small.width = (small.width + factor - 1) / factor;
    small.height = (small.height + factor - 1) / factor;
    g_autoptr(Picture) blank = picture_new(small);
    Reference *reference = reference_new(blank);
    reference->weighted = format->alpha;
    reference->decoded = linear && !format->linear;

    FOR_EACH_SAMPLE (small, x, y, c) {
        const gboolean colour = !format_is_alpha(format, c), decoded = colour && reference->decoded;
        double sum = 0, total = 0;
        for (int64_t v = y * factor; v < MIN((y + 1) * factor, format->height); v++) {
            for (int64_t u = x * factor; u < MIN((x + 1) * factor, format->width); u++) {
                const double weight =
                    colour && format->alpha ? picture_get(input, u, v, format->channels - 1) : 1;
                const double sample = picture_get(input, u, v, c);
                sum += weight * (decoded ? reference_to_working(reference, sample) : sample);
                total += weight;
            }
        }
        const double mean = total == 0 ? 0 : sum / total;
        reference_at(reference, x, y)[c] = decoded ? reference_from_working(reference, mean) : mean;
    }
    return reference;
}

static void check_shrink(const Picture *input, int factor, gboolean linear)
{
    g_autofree char *chain =
        g_strdup_printf("shrink %d light=%s", factor, linear ? "linear" : "encoded");
    g_autoptr(Run) run = check_parity(chain, input);
    g_autoptr(Reference) reference = shrink(input, factor, linear);
    reference->tolerance =
        input->format.sample == GPUBOX_SAMPLE_F32 || linear ? FLOAT_TOLERANCE : 0;
    g_assert_cmpint(run->output->format.width, ==, reference->format.width);
    g_assert_cmpint(run->output->format.height, ==, reference->format.height);
    g_autofree char *difference = reference_find_difference(reference, run->output);
    run_assert_no_problem(run, difference);
}

static void test_partial_blocks_and_ties(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_gray8(3, 3), (const double[]){0, 1, 10, 1, 0, 21, 100, 200, 255});
    g_autoptr(Picture) expected =
        picture_new_from(format_gray8(2, 2), (const double[]){1, 16, 150, 255});
    check_gives("shrink", input, expected);
    check_gives("shrink 1", input, input);
}

static void test_hidden_colour_does_not_bleed(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_make(2, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE),
                         (const double[]){255, 0, 0, 255, 0, 255, 0, 0});
    g_autoptr(Picture) expected =
        picture_new_from(format_make(1, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE),
                         (const double[]){255, 0, 0, 128});
    check_gives("shrink 2", input, expected);
}

static void test_largest_sums(void)
{
    g_autoptr(Picture) input =
        picture_new(format_make(1030, 1025, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, TRUE));
    picture_fill_channel(input, 0, 65535);
    picture_fill_channel(input, 1, 65535);
    random_start();
    check_shrink(input, 1024, FALSE);
}

/* Sums have 32 bits up to a factor of 256 or 257. */
static void test_largest_narrow_sums(void)
{
    random_start();
    for (int i = 0; i < 4; i++) {
        const GpuboxSample sample = i < 2 ? GPUBOX_SAMPLE_U8 : GPUBOX_SAMPLE_U16;
        const gboolean alpha = i % 2;
        g_autoptr(Picture) input =
            picture_new(format_make(258, 258, sample, GPUBOX_MODEL_GRAY, alpha));
        picture_fill_channel(input, 0, format_get_range(&input->format));
        if (alpha)
            picture_fill_channel(input, 1, sample == GPUBOX_SAMPLE_U8 ? 254 : 65535);
        for (int factor = 256; factor <= 258; factor++)
            check_shrink(input, factor, FALSE);
    }
}

/* The CPU goes without weighting until it meets a pixel that is not opaque. Sizes are odd, so that
 * the last blocks are partial. */
static void test_opaque_at_first(void)
{
    static const GpuboxModel models[] = {GPUBOX_MODEL_GRAY, GPUBOX_MODEL_RGB, GPUBOX_MODEL_CMYK};
    random_start();
    for (int i = 0; i < 27; i++) {
        const int factor = 2 + i / 9;
        g_autoptr(Picture) input = picture_new_noise(
            format_make(factor == 2 ? 811 : 101, 13, i % 3, models[i / 3 % 3], TRUE));
        const GpuboxFormat *format = &input->format;
        FOR_EACH_SAMPLE (*format, x, y, c) {
            if (format_is_alpha(format, c) && (y < 5 || (y < 9 && x != 40)))
                picture_set(input, x, y, c, format_get_range(format));
        }
        check_shrink(input, factor, FALSE);
    }
}

/* Each has kernels of its own, for halving and for other factors. */
static void test_every_format(void)
{
    random_start();
    for (int i = 0; i < 3 * 3 * 2; i++) {
        g_autoptr(Picture) input = picture_new_noise(format_make(533, 5, i % 3, i / 3 % 3, i / 9));
        check_shrink(input, 2, FALSE);
        check_shrink(input, 3, FALSE);
    }
}

/* Maps use the most negative float for missing data. */
static void test_flat_floats(void)
{
    FOR_RANDOM_CASES (40) {
        const int factor = (int)random_scale(2, 300);
        GpuboxFormat format = format_make(factor + random_int(1, factor), factor + 1,
                                          GPUBOX_SAMPLE_F32, GPUBOX_MODEL_RGB, case_ % 2);
        g_autoptr(Picture) input = picture_new(format);
        format.width = format.height = 2;
        g_autoptr(Picture) expected = picture_new(format);
        for (int c = 0; c < format.channels; c++) {
            const double value = c == 0 && !format.alpha ? -FLT_MAX : random_scale(1e-3, 1);
            picture_fill_channel(input, c, value);
            picture_fill_channel(expected, c, value);
        }
        g_autofree char *chain = g_strdup_printf("shrink %d", factor);
        check_gives(chain, input, expected);
    }
}

static void test_random(void)
{
    FOR_RANDOM_CASES (60) {
        const int factor = (int)random_scale(2, random_one_in(4) ? 1024 : 12);
        g_autoptr(Picture) input = picture_new_for_reach(factor, factor);
        check_shrink(input, factor, random_one_in(5));
    }
}

static void test_chains(void)
{
    FOR_RANDOM_CASES (12) {
        g_autoptr(Picture) input = picture_new_for_reach(9, 9);
        run_free(check_parity(case_ % 2 ? "box 2 edge=wrap shrink 3 gaussian 1 edge=wrap"
                                        : "shrink 2 median 1 shrink 2 unsharp 1",
                              input));
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/shrink/partial-blocks-and-ties", test_partial_blocks_and_ties);
    g_test_add_func("/shrink/hidden-colour-does-not-bleed", test_hidden_colour_does_not_bleed);
    g_test_add_func("/shrink/largest-sums", test_largest_sums);
    g_test_add_func("/shrink/largest-narrow-sums", test_largest_narrow_sums);
    g_test_add_func("/shrink/opaque-at-first", test_opaque_at_first);
    g_test_add_func("/shrink/every-format", test_every_format);
    g_test_add_func("/shrink/flat-floats", test_flat_floats);
    g_test_add_func("/shrink/random", test_random);
    g_test_add_func("/shrink/chains", test_chains);
    return g_test_run();
}
