/* convolve against the plain sum in doubles. */
#include <math.h>

#include "harness/check.h"

typedef struct {
    int width, height, x, y;
    double *weights; /* their sizes sum to 1, or to 2 if some are negative */
    gboolean keeps_alpha;
    double bias;
    Edge edge;
} Kernel;

static void apply_at(const Kernel *k, const Reference *source, int64_t x, int64_t y, double *out)
{
    const GpuboxFormat *format = &source->format;
    const double range = format_get_range(format), *own = reference_at(source, x, y);
    const int last = format->channels - 1;
    const gboolean keeps = k->keeps_alpha && format->alpha;
    double pixel[GPUBOX_MAX_CHANNELS];
    for (int c = 0; c <= last; c++)
        out[c] = 0;
    for (int i = 0; i < k->width * k->height; i++) {
        reference_get_weighted(source, x + k->x - i % k->width, y + k->y - i / k->width, k->edge,
                               pixel);
        for (int c = 0; c <= last; c++)
            out[c] += k->weights[i] *
                      (pixel[c] + (keeps ? (1 - pixel[last] / range) * own[c] / range : 0));
    }
    if (keeps)
        out[last] = range;
    reference_unweigh(source, out);
    for (int c = 0; c <= last; c++) {
        out[c] = keeps && c == last ? own[c] : out[c] + k->bias * range / 255;
        out[c] = format->sample == GPUBOX_SAMPLE_F32 ? out[c] : CLAMP(out[c], 0, range);
    }
}

static void check_kernel(const Kernel *k, const Picture *input)
{
    g_autoptr(GString) chain = g_string_new(NULL);
    g_string_printf(chain, "convolve normalize=false edge=%s alpha=%s bias=%g kernel=%dx%d+%d+%d:",
                    edge_get_name(k->edge), k->keeps_alpha ? "keep" : "filter", k->bias, k->width,
                    k->height, k->x, k->y);
    for (int i = 0; i < k->width * k->height; i++)
        g_string_append_printf(chain, "%s%.17g", i ? "," : "", k->weights[i]);
    g_autoptr(Run) run = check_parity(chain->str, input);
    g_autoptr(Reference) source = reference_new(input), expected = reference_new(input);
    expected->tolerance = FLOAT_TOLERANCE;
    expected->weighted = input->format.alpha;
    for (int64_t y = 0; y < input->format.height; y++) {
        for (int64_t x = 0; x < input->format.width; x++)
            apply_at(k, source, x, y, reference_at(expected, x, y));
    }
    g_autofree char *difference = reference_find_difference(expected, run->output);
    run_assert_no_problem(run, difference);
}

enum { DENSE, SEPARABLE, SYMMETRIC, EVEN, KINDS };

static Kernel make_kernel(int width, int height, int kind, gboolean may_be_signed)
{
    Kernel k = {width,
                height,
                width / 2,
                height / 2,
                g_new(double, (size_t)width *height),
                .edge = edge_random()};
    k.keeps_alpha = may_be_signed && random_one_in(2);
    if (kind <= SEPARABLE) {
        k.x = random_int(0, width - 1);
        k.y = random_int(0, height - 1);
    }
    const double low = k.keeps_alpha ? -1 : 0, a = random_real(1, 3), b = random_real(1, 3);
    double sizes = 0;
    for (int i = 0; i < width * height; i++) {
        const int u = i % width - k.x, v = i / width - k.y;
        k.weights[i] = kind == DENSE       ? random_real(low, 1)
                       : kind == SEPARABLE ? (sin(a * u) + 1.1 + low) * (cos(b * v + 1) + 1.1 + low)
                       : kind == SYMMETRIC ? (cos(a * u) + 1.1) * (cos(b * v) + 1.1)
                                           : 1;
        sizes += fabs(k.weights[i]);
    }
    for (int i = 0; i < width * height; i++)
        k.weights[i] *= (1 - low) / sizes;
    k.bias = k.keeps_alpha ? random_int(0, 128) : 0;
    return k;
}

static void test_random(void)
{
    FOR_RANDOM_CASES (70) {
        const int width = (int)random_scale(1, 40), height = (int)random_scale(1, 30);
        g_autoptr(Picture) input =
            width * height > 150 ? picture_new_small(50, 40) : picture_new_small(150, 70);
        const Kernel k = make_kernel(width, height, random_int(0, KINDS - 1),
                                     input->format.model != GPUBOX_MODEL_CMYK);
        g_autofree double *weights = k.weights;
        check_kernel(&k, input);
    }
}

static void test_largest(void)
{
    random_start();
    g_autoptr(Picture) input =
        picture_new_noise(format_make(9, 7, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE));
    for (int kind = DENSE; kind <= SEPARABLE; kind++) {
        const Kernel k = make_kernel(255, 255, kind, FALSE);
        g_autofree double *weights = k.weights;
        check_kernel(&k, input);
    }
}

static void test_known_answers(void)
{
    g_autoptr(Picture) dot = picture_new_from(format_gray8(5, 1), (double[]){0, 0, 120, 0, 0});
    check_gives_values("convolve '3x1: 1,2,3'", dot, (double[]){0, 20, 40, 60, 0});
    check_gives_values("convolve '3x1: 1 2 3' correlate=true", dot, (double[]){0, 60, 40, 20, 0});
    check_gives_values("convolve 3x1+0+0:1,-,nan", dot, (double[]){0, 0, 120, 0, 0});
    check_gives_values("convolve 3x1:1,0,-1 bias=128", dot, (double[]){128, 248, 128, 8, 128});
    check_gives_values("convolve 2x1:1,1;2x1:1,1 normalize=false gain=0.5", dot,
                       (double[]){0, 0, 30, 60, 30});
}

static void test_flat_stays_flat(void)
{
    g_autoptr(Picture) flat =
        picture_new(format_make(40, 30, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_fill_channel(flat, 0, 0.3f);
    check_gives("convolve Disk:13 convolve Sharpen:0x2 convolve Gaussian:0x9", flat, flat);
}

static void test_refusals(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(4, 3));
    check_refuses("convolve 1,2,3", input, "no square");
    check_refuses("convolve 3x3:1,2,3", input, "needs 9 numbers");
    check_refuses("convolve 2x1+2+0:1,2", input, "origin");
    check_refuses("convolve Disk:600", input, "cells");
    check_refuses("convolve Gaussian:1e300x1", input, "cells");
    check_refuses("convolve Disc:3", input, "Disk");
    check_refuses("convolve 3x3@:1,2,3,4,5,6,7,8,9", input, "no flags");
    check_refuses("convolve 1x1:-", input, "empty");
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/convolve/random", test_random);
    g_test_add_func("/convolve/largest", test_largest);
    g_test_add_func("/convolve/known-answers", test_known_answers);
    g_test_add_func("/convolve/flat-stays-flat", test_flat_stays_flat);
    g_test_add_func("/convolve/refusals", test_refusals);
    return g_test_run();
}
