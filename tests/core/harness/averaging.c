#include "averaging.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static double pick_size(const AveragingFilter *filter, double largest)
{
    if (random_one_in(10))
        return 0;
    const double size = random_scale(filter->whole_sizes ? 1 : 0.2, largest);
    return filter->whole_sizes ? round(size) : round(size * 100) / 100;
}

/* Has `size` along one axis, and the same or an everyday size along the other. */
static Step pick_step(const AveragingFilter *filter, double size, Edge edge)
{
    const gboolean square = random_one_in(size <= filter->small_size ? 2 : 6);
    const double other = square ? size : pick_size(filter, filter->small_size);
    const gboolean linear = random_one_in(4);
    return random_one_in(2) ? filter->make_step(size, other, edge, linear)
                            : filter->make_step(other, size, edge, linear);
}

static Picture *pick_picture(const AveragingFilter *filter, const Step *step)
{
    return picture_new_for_reach(filter->get_reach(step->x), filter->get_reach(step->y));
}

static void check_size(const AveragingFilter *filter, double size)
{
    const Step step = pick_step(filter, size, edge_random());
    g_autoptr(Picture) input = pick_picture(filter, &step);
    check_step(step, input);
}

static void test_small(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (150)
        check_size(filter, pick_size(filter, filter->small_size));
}

static void test_large(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (20)
        check_size(filter, filter->small_size + pick_size(filter, filter->large_size));
}

static void test_largest(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (3)
        check_size(filter, filter->large_size);
}

static void test_boundaries(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (3)
        for (const double *size = filter->boundaries; *size > 0; size++)
            check_size(filter, *size);
}

static void test_identity(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (20) {
        const Edge edge = edge_random();
        const Step step = filter->make_step(0, 0, edge, random_one_in(2));
        g_autoptr(Picture) input = pick_picture(filter, &step);
        check_gives(step.text, input, input);
    }
}

/* An everyday size mostly, with an edge no later in the list than `last_edge`. */
static Step pick_any_step(const AveragingFilter *filter, Edge last_edge)
{
    const double size = pick_size(filter, filter->small_size * (random_one_in(4) ? 10 : 1));
    return pick_step(filter, size, random_int(0, last_edge));
}

/* Weighting by alpha and the sRGB curve round on the way there and back, which only an integer's
 * coarser rounding undoes. */
static gboolean is_converted_float(const Step *step, const Picture *flat)
{
    const GpuboxFormat *format = &flat->format;
    const gboolean translucent =
        format->alpha && picture_get(flat, 0, 0, format->channels - 1) != format_get_range(format);
    return format->sample == GPUBOX_SAMPLE_F32 &&
           (translucent || (step->linear && !format->linear));
}

static void check_stays_flat(Step step, const Picture *input)
{
    g_autoptr(Run) run = run_chain(step.text, input, (RunOptions){.backend = "cpu"});
    g_autoptr(Picture) flat = picture_new(input->format);
    for (int c = 0; c < input->format.channels; c++) {
        const double value = picture_get(run->output, 0, 0, c);
        g_assert_cmpfloat_with_epsilon(value, picture_get(input, 0, 0, c),
                                       8 * FLT_EPSILON * format_get_range(&input->format));
        picture_fill_channel(flat, c, value);
    }
    check_gives(step.text, input, flat);
}

static void test_flat(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (80) {
        const Step step = pick_any_step(filter, EDGE_WRAP);
        g_autoptr(Picture) input = pick_picture(filter, &step);
        const double range = format_get_range(&input->format);
        for (int c = 0; c < input->format.channels; c++)
            picture_fill_channel(input, c,
                                 random_one_in(4) ? range : random_real(range / 255, range));
        if (is_converted_float(&step, input))
            check_stays_flat(step, input);
        else
            check_gives(step.text, input, input);
    }
}

static Picture *add_opaque_alpha(const Picture *picture)
{
    GpuboxFormat format = picture->format;
    format.alpha = TRUE;
    format.channels++;
    Picture *twin = picture_new(format);
    FOR_EACH_SAMPLE (picture->format, x, y, c)
        picture_set(twin, x, y, c, picture_get(picture, x, y, c));
    picture_fill_channel(twin, format.channels - 1, format_get_range(&format));
    return twin;
}

static GpuboxFormat pick_format(int64_t width, int64_t height, gboolean alpha)
{
    GpuboxFormat format;
    do
        format = format_random(width, height);
    while (format.alpha != alpha);
    return format;
}

static void test_opaque_twin(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (40) {
        const Step step = pick_any_step(filter, EDGE_WHITE);
        g_autoptr(Picture) plain = picture_new_random(pick_format(71, 45, FALSE));
        g_autoptr(Picture) opaque = add_opaque_alpha(plain);
        g_autoptr(Run) run = run_chain(step.text, plain, (RunOptions){.backend = "cpu"});
        g_autoptr(Picture) expected = add_opaque_alpha(run->output);
        check_gives(step.text, opaque, expected);
    }
}

static void test_all_transparent(const void *data)
{
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (20) {
        const Step step = pick_any_step(filter, EDGE_WRAP);
        if (step.x == 0 && step.y == 0)
            continue;
        g_autoptr(Picture) input = picture_new_random(pick_format(37, 21, TRUE));
        picture_fill_channel(input, input->format.channels - 1, 0);
        g_autoptr(Picture) zeros = picture_new(input->format);
        for (int c = 0; c < input->format.channels; c++)
            picture_fill_channel(zeros, c, 0);
        check_gives(step.text, input, zeros);
    }
}

static void check_spoiled_sample(const AveragingFilter *filter, const Step *step, double poison)
{
    const double reach_x = filter->get_reach(step->x), reach_y = filter->get_reach(step->y);
    const GpuboxFormat format = format_make(lround(reach_x) + 40, lround(reach_y) + 20,
                                            GPUBOX_SAMPLE_F32, GPUBOX_MODEL_RGB, random_one_in(2));
    const int bad_x = random_int(0, 30);
    const int bad_y = random_int(0, 15);
    const int bad_channel = random_int(0, 2);
    g_autoptr(Picture) input = picture_new_noise(format);
    g_autoptr(Run) clean = run_chain(step->text, input, (RunOptions){.backend = "cpu"});
    picture_set(input, bad_x, bad_y, bad_channel, poison);
    g_autoptr(Run) run = check_parity(step->text, input);

    FOR_EACH_SAMPLE (format, x, y, c) {
        const double dx = fabs((double)x - bad_x), dy = fabs((double)y - bad_y);
        const double sample = picture_get(run->output, x, y, c);
        gboolean right = TRUE;
        if (c != bad_channel || dx > reach_x || dy > reach_y)
            right = sample == picture_get(clean->output, x, y, c);
        else if (dx <= filter->get_core(step->x) && dy <= filter->get_core(step->y))
            right = !isfinite(sample);
        if (!right)
            run_assert_no_problem(
                run, g_strdup_printf("with %g in channel %d at (%d, %d), channel %d at (%" PRId64
                                     ", %" PRId64 ") is %.9g",
                                     poison, bad_channel, bad_x, bad_y, c, x, y, sample));
    }
}

static void test_not_a_number(const void *data)
{
    static const double poisons[] = {NAN, -NAN, INFINITY, -INFINITY};
    const AveragingFilter *filter = data;
    FOR_RANDOM_CASES (20) {
        const double size = pick_size(filter, filter->small_size);
        const Step step = pick_step(filter, size, random_one_in(2) ? EDGE_CLAMP : EDGE_BLACK);
        check_spoiled_sample(filter, &step, RANDOM_PICK(poisons));
    }
}

void averaging_add_tests(const AveragingFilter *filter)
{
    static const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {
        {"small", test_small},
        {"large", test_large},
        {"largest", test_largest},
        {"boundaries", test_boundaries},
        {"identity", test_identity},
        {"flat", test_flat},
        {"opaque-twin", test_opaque_twin},
        {"all-transparent", test_all_transparent},
        {"not-a-number", test_not_a_number},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        g_autofree char *path = g_strdup_printf("/%s/%s", filter->name, tests[i].name);
        g_test_add_data_func(path, filter, tests[i].run);
    }
}
