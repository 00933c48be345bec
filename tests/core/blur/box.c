#include "harness/averaging.h"

#include <math.h>

static double get_radius(double radius)
{
    return radius;
}

static const AveragingFilter box = {
    .name = "box",
    .make_step = step_box,
    .small_size = 24,
    .large_size = 2100,
    .whole_sizes = TRUE,
    .get_core = get_radius,
    .get_reach = get_radius,
    .boundaries = (const double[]){1, 2, 3, 4, 7, 8, 9, 16, 17, 63, 64, 127, 128, 255, 256, 400, 0},
};

static void test_block_seams(void)
{
    static const double start[] = {1, 1, 2, 3, 4, 5, 4, 4, 3, 3, 2, 3, 4, 5, 4, 4};
    g_autoptr(Picture) input = picture_new(format_gray8(512, 256));
    FOR_EACH_SAMPLE (input->format, x, y, c)
        picture_set(input, x, y, c, (double)(x % 8));
    random_start();
    check_step(step_box(2, 2, EDGE_CLAMP, FALSE), input);
    g_autoptr(Run) run = check_parity("box 2", input);
    for (int y = 0; y < 256; y++)
        for (int x = 0; x < 16; x++)
            g_assert_cmpfloat(picture_get(run->output, x, y, 0), ==, start[x]);
}

static void test_every_size(void)
{
    const Step step = step_box(2, 2, EDGE_CLAMP, FALSE);
    random_start();
    for (int height = 1; height <= 70; height++) {
        /* A run with fewer random cases takes every eighth size. */
        const int stride = random_is_scaled_down() ? 8 : 1;
        for (int width = 1 + (height - 1) % stride; width <= 70; width += stride) {
            g_autoptr(Picture) input = picture_new_noise(format_gray8(width, height));
            g_autoptr(Reference) reference = reference_new(input);
            reference->only_filter = TRUE;
            step.apply(&step, reference);
            check_gives_values(step.text, input, reference->samples);
        }
    }
}

static void test_no_darkening(void)
{
    static const double levels[] = {1, 128, 255};
    g_autoptr(Picture) input = picture_new(format_gray8(50, 40));
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        picture_fill_channel(input, 0, levels[i]);
        for (int radius = 1; radius <= 4; radius++)
            check_gives(step_box(radius, radius, EDGE_CLAMP, FALSE).text, input, input);
    }
}

static void test_hidden_colour(void)
{
    g_autoptr(Picture) input = picture_new_from(
        format_make(4, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE),
        (const double[]){255, 0, 0, 255, 255, 0, 0, 255, 0, 255, 0, 0, 0, 255, 0, 0});
    check_gives_values("box 1", input,
                       (const double[]){255, 0, 0, 255, 255, 0, 0, 170, 255, 0, 0, 85, 0, 0, 0, 0});
}

static void test_no_running_sums(void)
{
    g_autoptr(Picture) zeros =
        picture_new(format_make(40, 1, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    picture_fill_channel(zeros, 0, 0);
    picture_set(zeros, 10, 0, 0, NAN);
    random_start();
    g_autoptr(Run) spoiled = check_parity("box 1", zeros);
    for (int x = 0; x < 40; x++)
        g_assert_cmpint(isnan(picture_get(spoiled->output, x, 0, 0)) != 0, ==, x >= 9 && x <= 11);

    g_autoptr(Picture) spike =
        picture_new_from(format_make(6, 1, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE),
                         (const double[]){1e8, 0.1, 0, 0, 0, 0});
    g_autoptr(Run) run = check_parity("box 1", spike);
    for (int x = 3; x < 6; x++)
        g_assert_cmpfloat(picture_get(run->output, x, 0, 0), ==, 0);
}

static void test_edges(void)
{
    static const double expected[EDGE_COUNT][4] = {
        [EDGE_CLAMP] = {54, 63, 72, 81},     [EDGE_MIRROR] = {72, 63, 72, 108},
        [EDGE_WRAP] = {99, 72, 63, 81},      [EDGE_BLACK] = {54, 63, 63, 63},
        [EDGE_WHITE] = {156, 114, 114, 165}, [EDGE_TRANSPARENT] = {54, 63, 63, 63},
    };
    static const double line[] = {0, 90, 180, 45};
    g_autoptr(Picture) row = picture_new_from(format_gray8(4, 1), line);
    g_autoptr(Picture) column = picture_new_from(format_gray8(1, 4), line);
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        check_gives_values(step_box(2, 0, edge, FALSE).text, row, expected[edge]);
        check_gives_values(step_box(0, 2, edge, FALSE).text, column, expected[edge]);
    }
}

/* The window holds each row, or the edge's, many times over. */
static void test_taller_than_the_picture(void)
{
    static const int radii[] = {5, 6, 7, 13, 14, 10000};
    random_start();
    g_autoptr(Picture) input =
        picture_new_noise(format_make(3, 7, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE));
    for (Edge edge = 0; edge < EDGE_COUNT; edge++)
        for (size_t i = 0; i < G_N_ELEMENTS(radii); i++)
            check_step(step_box(4, radii[i], edge, FALSE), input);
}

static void test_wider_than_the_picture(void)
{
    static const int radii[] = {6, 7, 8, 13, 14, 20, 21, 22, 10000};
    random_start();
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        for (size_t i = 0; i < G_N_ELEMENTS(radii); i++) {
            const int sample = random_int(GPUBOX_SAMPLE_U8, GPUBOX_SAMPLE_U16);
            const GpuboxModel model = random_int(GPUBOX_MODEL_GRAY, GPUBOX_MODEL_CMYK);
            g_autoptr(Picture) input =
                picture_new_noise(format_make(7, 3, sample, model, random_one_in(2)));
            check_step(step_box(radii[i], 1, edge, FALSE), input);
        }
    }
}

static void test_edges_in_ink(void)
{
    g_autoptr(Picture) input =
        picture_new_from(format_make(1, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_CMYK, FALSE),
                         (const double[]){30, 60, 90, 120});
    check_gives_values("box 1 radius-y=0 edge=black", input, (const double[]){10, 20, 30, 210});
    check_gives_values("box 1 radius-y=0 edge=white", input, (const double[]){10, 20, 30, 40});
}

/* A third of white's light is encoded as 156, and two thirds as 213. */
static void test_linear_light(void)
{
    g_autoptr(Picture) input = picture_new_from(format_gray8(2, 1), (const double[]){0, 255});
    check_gives_values("box 1 light=linear", input, (const double[]){156, 213});
    input->format.linear = TRUE;
    check_gives_values("box 1 light=linear", input, (const double[]){85, 170});
}

static void test_floats_are_not_clamped(void)
{
    FOR_RANDOM_CASES (8) {
        const GpuboxModel model = random_one_in(2) ? GPUBOX_MODEL_RGB : GPUBOX_MODEL_CMYK;
        g_autoptr(Picture) input = picture_new(format_make(60, 9, GPUBOX_SAMPLE_F32, model, FALSE));
        FOR_EACH_SAMPLE (input->format, x, y, c)
            picture_set(input, x, y, c, (double)x / 10 - 3 + random_real(0, 1));
        check_step(step_box(2, 1, edge_random(), FALSE), input);
        check_step(step_box(2, 1, edge_random(), TRUE), input);
    }
}

/* The radii at which a window's sum, or that sum doubled for rounding, first needs more bits. */
static void test_sums_outgrow(const void *data)
{
    const GpuboxFormat *format = data;
    const double brightest = pow(format_get_range(format), format->alpha ? 2 : 1);
    static const double limits[] = {0x1p16, 0x1p23 / 3, 0x1p24, 0x1p31, 0x1p32};
    random_start();
    g_autoptr(Picture) input = picture_new(*format);
    FOR_EACH_SAMPLE (*format, x, y, c)
        picture_set(input, x, y, c, format_get_range(format) - random_one_in(2));

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const double most_pixels = limits[i] / brightest;
        const double square = fmax(floor((sqrt(most_pixels) - 1) / 2), 0);
        const double line = fmax(floor((most_pixels - 1) / 2), 0);
        for (int over = 0; over <= 1; over++) {
            check_step(step_box(square + over, square + over, EDGE_MIRROR, FALSE), input);
            if (line < box.large_size) {
                check_step(step_box(line + over, 0, EDGE_MIRROR, FALSE), input);
                check_step(step_box(0, line + over, EDGE_MIRROR, FALSE), input);
            }
        }
    }
}

/* The CPU leaves out the weighting until it meets a pixel that is not opaque. */
static void test_nearly_opaque(void)
{
    FOR_RANDOM_CASES (40) {
        const int sample = random_int(GPUBOX_SAMPLE_U8, GPUBOX_SAMPLE_U16);
        const GpuboxModel model = random_int(GPUBOX_MODEL_GRAY, GPUBOX_MODEL_CMYK);
        const int width = random_int(1, 70), height = random_int(1, 30);
        g_autoptr(Picture) input =
            picture_new_noise(format_make(width, height, sample, model, TRUE));
        const int alpha = input->format.channels - 1;
        const double opaque = format_get_range(&input->format);
        picture_fill_channel(input, alpha, opaque);
        /* At 16 bits, these differ from opaque in both bytes, the lower and the upper. */
        const double others[] = {0, opaque - 255, 255};
        const int x = random_int(0, width - 1), y = random_int(0, height - 1);
        picture_set(input, x, y, alpha, RANDOM_PICK(others));
        const int radius_x = random_int(0, 7), radius_y = random_int(1, 7);
        check_step(step_box(radius_x, radius_y, edge_random(), FALSE), input);
    }
}

/* The CPU divides these sums in float up to 81 pixels. Bright pixels leave the least room for
 * error, and dim ones give many ties. */
static void test_translucent_bytes(void)
{
    static const int radii[][2] = {{1, 1}, {2, 2}, {4, 4}, {5, 3}, {5, 4}, {0, 40}, {3, 0}};
    static const int ranges[][2] = {{0, 255}, {253, 255}, {0, 1}};
    random_start();
    g_autoptr(Picture) input =
        picture_new(format_make(53, 11, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE));
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        FOR_EACH_SAMPLE (input->format, x, y, c)
            picture_set(input, x, y, c, random_int(ranges[i][0], ranges[i][1]));
        for (size_t k = 0; k < G_N_ELEMENTS(radii); k++)
            check_step(step_box(radii[k][0], radii[k][1], edge_random(), FALSE), input);
    }
}

int main(int argc, char **argv)
{
    const GpuboxFormat bright[] = {
        format_make(19, 7, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, FALSE),
        format_make(19, 7, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, TRUE),
        format_make(19, 7, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE),
        format_make(19, 7, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, TRUE),
    };
    machine_init(&argc, &argv);
    g_test_add_func("/box/block-seams", test_block_seams);
    g_test_add_func("/box/every-size", test_every_size);
    g_test_add_func("/box/no-darkening", test_no_darkening);
    g_test_add_func("/box/hidden-colour", test_hidden_colour);
    g_test_add_func("/box/nearly-opaque", test_nearly_opaque);
    g_test_add_func("/box/translucent-bytes", test_translucent_bytes);
    g_test_add_func("/box/no-running-sums", test_no_running_sums);
    g_test_add_func("/box/edges", test_edges);
    g_test_add_func("/box/taller-than-the-picture", test_taller_than_the_picture);
    g_test_add_func("/box/wider-than-the-picture", test_wider_than_the_picture);
    g_test_add_func("/box/edges-in-ink", test_edges_in_ink);
    g_test_add_func("/box/linear-light", test_linear_light);
    g_test_add_func("/box/floats-are-not-clamped", test_floats_are_not_clamped);
    g_test_add_data_func("/box/sums-outgrow/u8", &bright[0], test_sums_outgrow);
    g_test_add_data_func("/box/sums-outgrow/u8-alpha", &bright[1], test_sums_outgrow);
    g_test_add_data_func("/box/sums-outgrow/u16", &bright[2], test_sums_outgrow);
    g_test_add_data_func("/box/sums-outgrow/u16-alpha", &bright[3], test_sums_outgrow);
    averaging_add_tests(&box);
    return g_test_run();
}
