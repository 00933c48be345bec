/* What every filter promises, whatever it does. Each test runs for each filter in the registry, and
 * knows it by its descriptor alone. The filters' own tests cover the GPU. */
#include <math.h>

#include "harness/check.h"
#include "harness/examples.h"

enum { WIDTH = 96, HEIGHT = 80 };

/* ---- A scene in which every filter finds something ---- */

/* How much of the pixel is inked: rules at a slant of 4 degrees, and a disc. */
static double measure_ink(double x, double y)
{
    const double across = y - 0.07 * x;
    const double rules =
        x > 8 && x < 88 && across > 4 && across < 36 ? 2 - fabs(remainder(across, 8)) : 0;
    return CLAMP(MAX(rules, 14.5 - hypot(x - 48, y - 60)), 0, 1);
}

/* As a share of white. It has a grain that denoising can measure, and the 16-bit levels that it
 * takes are multiples of 64. */
static double get_scene(int64_t x, int64_t y, int channel, int picture)
{
    const double ink = measure_ink((double)x + 0.8 * picture, (double)y - 0.5 * picture);
    const guint32 hash =
        (guint32)(x * 73856093 ^ y * 19349663 ^ (channel + 3 * picture) * 83492791);
    const double grain = (double)(hash * 2654435761u >> 24) / 255 - 0.5;
    return round(1023 * (0.85 - (0.7 - 0.1 * channel) * ink + 0.02 * grain)) * 64 / 65535;
}

/* As many pictures as the filter needs, of one format. */
typedef struct {
    Picture *pictures[2];
    int count;
} Inputs;

static void inputs_clear(Inputs *inputs)
{
    for (int i = 0; i < inputs->count; i++)
        picture_free(inputs->pictures[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

/* Gives a sample of picture 0 or 1, as a share of the range. */
typedef double (*Painter)(const GpuboxFormat *format, int64_t x, int64_t y, int channel,
                          int picture, double option);

static Inputs inputs_new(const GpuboxFilter *filter, GpuboxFormat format, Painter paint,
                         double option)
{
    Inputs inputs = {.count = filter->flags & GPUBOX_FILTER_COMBINES ? 2 : 1};
    for (int i = 0; i < inputs.count; i++) {
        inputs.pictures[i] = picture_new(format);
        FOR_EACH_SAMPLE (format, x, y, c)
            picture_set(inputs.pictures[i], x, y, c,
                        paint(&format, x, y, c, i, option) * format_get_range(&format));
    }
    return inputs;
}

/* ---- Kinds of filter ---- */

static gboolean judges(const GpuboxFilter *filter)
{
    return filter->category == GPUBOX_CATEGORY_FIND || filter->category == GPUBOX_CATEGORY_SCAN;
}

/* Whether the filter finds things, or chooses a number of levels. */
static gboolean measures(const GpuboxFilter *filter)
{
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if ((*param)->unit == GPUBOX_UNIT_LEVELS && ((*param)->automatic || (*param)->initial != 0))
            return TRUE;
    }
    return (filter->flags & GPUBOX_FILTER_REPORTS) != 0;
}

/* ---- Running ---- */

/* Of the last picture. */
typedef struct {
    Picture *output;
    char *result;
} Outcome;

static void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->output, picture_free);
    g_free(outcome->result);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* There is no output if the chain is refused. */
static Outcome try_chain(const char *text, const Inputs *inputs)
{
    GpuboxImage images[2], outputs[2] = {0};
    for (int i = 0; i < inputs->count; i++)
        images[i] = picture_as_image(inputs->pictures[i]);
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxJob) job = run_make_job(text, images, inputs->count,
                                            &(RunOptions){.backend = "cpu", .threads = 1}, &error);
    if (!job)
        return (Outcome){0};

    Inputs results = {.count = inputs->count};
    for (int i = 0; i < inputs->count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(job, i);
        results.pictures[i] = picture_new(format ? *format : format_gray8(1, 1));
        outputs[i] = picture_as_image(results.pictures[i]);
    }
    gpubox_job_run(job, outputs, inputs->count, &error);
    g_assert_no_error(error);
    int last = inputs->count - 1;
    while (!gpubox_job_get_output_format(job, last))
        last--;
    const Outcome outcome = {picture_copy(results.pictures[last]),
                             g_strdup(gpubox_job_get_result(job, last))};
    inputs_clear(&results);
    return outcome;
}

static gboolean has_param(const GpuboxFilter *filter, const char *name)
{
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if (g_str_equal((*param)->name, name))
            return TRUE;
    }
    return FALSE;
}

/* With the defaults that the ImageMagick module gives. */
static Outcome run_example(const GpuboxFilter *filter, const Inputs *inputs)
{
    g_autofree char *example = example_chain(filter);
    g_autofree char *chain =
        g_strconcat(example, has_param(filter, "light") ? " light=encoded" : "",
                    has_param(filter, "transparency") ? " transparency=opaque" : "", NULL);
    const Outcome outcome = try_chain(chain, inputs);
    g_assert_nonnull(outcome.output);
    return outcome;
}

/* ---- Comparing ---- */

static double get_seen(const Picture *picture, int64_t x, int64_t y, int colour)
{
    double pixel[GPUBOX_MAX_CHANNELS] = {0};
    for (int c = 0; c < picture->format.channels; c++)
        pixel[c] = picture_get(picture, x, y, c);
    return pixel_get_seen(&picture->format, pixel,
                          picture->format.model == GPUBOX_MODEL_GRAY ? 0 : colour);
}

/* The first picture's data is `scale` times the second's. What a filter paints, such as edges or a
 * background, keeps its levels. A pixel on the verge of a threshold may tip either way. */
static void assert_look_alike(const Picture *actual, const Picture *expected, double scale)
{
    static const double LEVELS = 2.0 / 255, ROUNDING = 1.0 / 65535, MOST_UNLIKE = 0.005;
    const GpuboxFormat *format = &expected->format;
    g_assert_cmpint(actual->format.width, ==, format->width);
    g_assert_cmpint(actual->format.height, ==, format->height);
    int unlike = 0;
    for (int64_t i = 0; i < format->width * format->height * 3; i++) {
        const int64_t x = i / 3 % format->width, y = i / 3 / format->width;
        const double a = get_seen(actual, x, y, (int)(i % 3)),
                     b = get_seen(expected, x, y, (int)(i % 3));
        unlike += !(fabs(a - scale * b) <= scale * LEVELS + ROUNDING || fabs(a - b) <= LEVELS);
    }
    g_assert_cmpfloat(unlike, <=, MOST_UNLIKE * 3 * (double)(format->width * format->height));
}

/* The texts are equal but for their numbers. Each of those is nearly equal; or, if it is in levels
 * or their squares, follows the data's `scale`. */
static void assert_found_alike(const char *actual, const char *expected, double scale)
{
    g_assert_true(!actual == !expected);
    for (const char *a = actual, *b = expected; a && (*a || *b);) {
        gboolean alike = *a == *b;
        if (g_ascii_isdigit(*b) || (*b == '-' && g_ascii_isdigit(b[1]))) {
            const double value = g_ascii_strtod(a, (char **)&a),
                         wanted = g_ascii_strtod(b, (char **)&b);
            alike = FALSE;
            for (int power = 0; power <= 2; power++)
                alike |= fabs(value / pow(scale, power) - wanted) <= 0.1 + 0.02 * fabs(wanted);
        } else {
            a++, b++;
        }
        if (!alike)
            g_error("found %s, not %s", actual, expected);
    }
}

/* Whether it lays strokes or a background over the picture. Their soft rims depend on how the two
 * are stored, so such a filter is judged by what it finds. */
static gboolean blends(const GpuboxFilter *filter)
{
    return (filter->flags & (GPUBOX_FILTER_TRACES | GPUBOX_FILTER_MOVES)) &&
           (filter->flags & GPUBOX_FILTER_REPORTS);
}

static void assert_alike(const GpuboxFilter *filter, const Outcome *actual, const Outcome *expected,
                         double scale)
{
    assert_found_alike(actual->result, expected->result, scale);
    if (!blends(filter))
        assert_look_alike(actual->output, expected->output, scale);
}

/* ---- Colour under alpha 0 ---- */

/* A cut-out with a soft rim, holes and stray pixels. `hidden` is the colour of what is transparent.
 */
static double paint_cut_out(const GpuboxFormat *format, int64_t x, int64_t y, int channel,
                            int picture, double hidden)
{
    const int64_t across = x - format->width / 2, down = y - format->height / 2;
    const double rim = 0.45 * (double)format->width - hypot((double)across, (double)down);
    const double alpha = (7 * x + 13 * y) % 41 == 0 ? rim < 0 : CLAMP(round(rim) / 2, 0, 1);
    if (format_is_alpha(format, channel))
        return alpha;
    return alpha > 0 ? get_scene(2 * x, 2 * y, channel, picture)
                     : fabs(hidden - (double)((x / 3 + y / 5 + channel) % 2));
}

static void check_hidden_colour(const GpuboxFilter *filter, const char *chain, int turn)
{
    static const GpuboxModel models[] = {GPUBOX_MODEL_RGB, GPUBOX_MODEL_GRAY, GPUBOX_MODEL_RGB,
                                         GPUBOX_MODEL_CMYK};
    const GpuboxFormat format =
        format_make(WIDTH / 2, HEIGHT / 2, turn % 3, models[turn % 4], TRUE);
    g_auto(Inputs) first = inputs_new(filter, format, paint_cut_out, 0);
    g_auto(Inputs) second = inputs_new(filter, format, paint_cut_out, 1);
    g_auto(Outcome) a = try_chain(chain, &first);
    g_auto(Outcome) b = try_chain(chain, &second);
    /* A choice may need another parameter's value. */
    g_assert_true(a.output || turn > 0);
    if (!a.output)
        return;
    if (g_strcmp0(a.result, b.result) != 0)
        g_error("%s: found %s, and then %s", chain, a.result, b.result);
    const GpuboxFormat *result = &a.output->format;
    FOR_EACH_SAMPLE (*result, x, y, c) {
        const gboolean shows = !result->alpha || format_is_alpha(result, c) ||
                               picture_get(a.output, x, y, result->channels - 1) > 0;
        if (shows && picture_get(a.output, x, y, c) != picture_get(b.output, x, y, c))
            g_error("%s on %s: channel %d at (%d, %d) depends on hidden colour", chain,
                    format_describe(&format), c, (int)x, (int)y);
    }
}

/* With the defaults at each depth, and then with each other choice in turn. */
static void test_hidden_colour(const void *data)
{
    const GpuboxFilter *filter = data;
    g_autofree char *example = example_chain(filter);
    int turn = 0;
    while (turn < 4)
        check_hidden_colour(filter, example, turn++);
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        for (int i = 0; (*param)->choices && (*param)->choices[i].name; i++) {
            g_autofree char *chain =
                g_strdup_printf("%s %s=%s", example, (*param)->name, (*param)->choices[i].name);
            if (i != (int)(*param)->initial)
                check_hidden_colour(filter, chain, turn++);
        }
    }
}

/* ---- Ink on transparency ---- */

/* Dark blue ink, on transparency or on white. */
static double paint_ink(const GpuboxFormat *format, int64_t x, int64_t y, int channel, int picture,
                        double option G_GNUC_UNUSED)
{
    const double alpha = measure_ink((double)x + picture, (double)y), colour = 0.2 * (channel == 2);
    if (format->alpha)
        return channel == 3 ? alpha : colour;
    return alpha * colour + (1 - alpha);
}

static void test_paper(const void *filter)
{
    const GpuboxFormat clear =
        format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, TRUE);
    const GpuboxFormat flat =
        format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, FALSE);
    g_auto(Inputs) ink = inputs_new(filter, clear, paint_ink, 0);
    g_auto(Inputs) page = inputs_new(filter, flat, paint_ink, 0);
    g_auto(Outcome) actual = run_example(filter, &ink);
    g_auto(Outcome) expected = run_example(filter, &page);
    /* Where alpha is left alone, the colours are the result. */
    FOR_EACH_SAMPLE (actual.output->format, x, y, c) {
        const gboolean is_level =
            picture_get(actual.output, x, y, 0) == picture_get(expected.output, x, y, 0);
        if (c == 3 && is_level)
            picture_set(actual.output, x, y, c, 65535);
    }
    assert_alike(filter, &actual, &expected, 1);
}

/* ---- CMYK ---- */

enum { INKS_BLACK, INKS_COLOURS, INKS_BOTH };

/* The scene in RGB, or printed: in gray with black alone, with the other three, or with black for
 * all of each colour's gray. */
static double paint_print(const GpuboxFormat *format, int64_t x, int64_t y, int channel,
                          int picture, double inks)
{
    double lights[3];
    for (int c = 0; c < 3; c++)
        lights[c] = get_scene(x, y, inks == INKS_BLACK ? 0 : c, picture);
    if (format->model == GPUBOX_MODEL_RGB)
        return lights[channel];
    const double top = inks == INKS_COLOURS ? 1 : MAX(MAX(lights[0], lights[1]), lights[2]);
    return channel == 3 ? 1 - top : 1 - lights[channel] / top;
}

/* Averages keep a separation, by taking each ink as it is. That agrees with RGB where black does
 * not mix with the other inks. */
static void test_cmyk(const void *filter)
{
    const GpuboxFormat rgb = format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, FALSE);
    const GpuboxFormat cmyk =
        format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_CMYK, FALSE);
    /* One that tells colours apart by their distance counts black once, and gray in RGB thrice. */
    const int first = measures(filter) && !judges(filter) ? INKS_COLOURS : INKS_BLACK;
    for (int inks = first; inks <= (judges(filter) ? INKS_BOTH : INKS_COLOURS); inks++) {
        g_test_message("inks %d", inks);
        g_auto(Inputs) print = inputs_new(filter, cmyk, paint_print, inks);
        g_auto(Inputs) screen = inputs_new(filter, rgb, paint_print, inks);
        g_auto(Outcome) actual = run_example(filter, &print);
        g_auto(Outcome) expected = run_example(filter, &screen);
        assert_alike(filter, &actual, &expected, 1);
    }
}

/* ---- Data that fills part of the range ---- */

static double paint_scaled(const GpuboxFormat *format G_GNUC_UNUSED, int64_t x, int64_t y,
                           int channel, int picture, double scale)
{
    return scale * get_scene(x, y, channel, picture);
}

static void test_part_of_the_range(const void *filter)
{
    static const double scales[] = {1.0 / 16, 1.0 / 64};
    const GpuboxFormat formats[] = {
        format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_GRAY, FALSE),
        format_make(WIDTH, HEIGHT, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_RGB, FALSE)};
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
        g_auto(Inputs) full = inputs_new(filter, formats[f], paint_scaled, 1);
        g_auto(Outcome) expected = run_example(filter, &full);
        for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
            g_test_message("format %zu, scale %g", f, scales[i]);
            g_auto(Inputs) part = inputs_new(filter, formats[f], paint_scaled, scales[i]);
            g_auto(Outcome) actual = run_example(filter, &part);
            assert_alike(filter, &actual, &expected, scales[i]);
        }
    }
}

static void add_test(const GpuboxFilter *filter, const char *promise, GTestDataFunc test)
{
    g_autofree char *path = g_strdup_printf("/registry/%s/%s", filter->name, promise);
    g_test_add_data_func(path, filter, test);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        add_test(filter, "hidden-colour", test_hidden_colour);
        add_test(filter, "cmyk", test_cmyk);
        if (judges(filter))
            add_test(filter, "paper", test_paper);
        if (measures(filter))
            add_test(filter, "part-of-the-range", test_part_of_the_range);
    }
    return g_test_run();
}
