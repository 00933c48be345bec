/* demons keeps the engine's promises, and finds known fields in made-up pictures. tests/register
 * compares it with ITK and OpenCV, on photographs. */
#include "harness/alignment.h"
#include "harness/check.h"
#include "harness/thirion.h"

#include <math.h>
#include <string.h>

/* From 0.1 to 0.9, with detail at several scales. */
static double texture(double x, double y, double z)
{
    double sum = 0;
    for (int i = 0; i < 10; i++) {
        const double along = x * cos(2.4 * i) + y * sin(2.4 * i) + z * cos(1.3 * i + 0.5);
        sum += sin(0.07 * pow(1.28, i) * along + i * i);
    }
    return 0.5 + 0.04 * sum;
}

/* Adds the slices of the texture as it is seen from `shift` further on. */
static void add_texture(Pictures *list, GpuboxFormat format, int slices, const double *shift)
{
    for (int z = 0; z < slices; z++) {
        Picture *picture = picture_new_laid_out(format, layout_random());
        for (int64_t y = 0; y < format.height; y++) {
            for (int64_t x = 0; x < format.width; x++) {
                const double value =
                    texture((double)x + shift[0], (double)y + shift[1], z + shift[2]);
                for (int c = 0; c < format.channels; c++)
                    picture_set(picture, x, y, c,
                                (format_is_alpha(&format, c) ? 1 : value * (1 - 0.1 * c)) *
                                    format_get_range(&format));
            }
        }
        g_ptr_array_add(list, picture);
    }
}

/* A pair whose field is (x, y, z) everywhere. */
static Pictures *make_pair(GpuboxFormat format, int slices, double x, double y, double z)
{
    Pictures *list = pictures_new();
    add_texture(list, format, slices, (double[]){x, y, z});
    add_texture(list, format, slices, (double[]){0, 0, 0});
    return list;
}

static const float *vector_at(const Alignment *alignment, int64_t x, int64_t y, int64_t z)
{
    const GpuboxFormat *format = &pictures_at(alignment->outputs, 0)->format;
    return &g_array_index(alignment->field, float,
                          ((z * format->height + y) * format->width + x) * alignment->components);
}

/* The mean distance from `shift`, away from the frame. */
static double interior_error(const Alignment *alignment, int margin, const double *shift)
{
    const GpuboxFormat *format = &pictures_at(alignment->outputs, 0)->format;
    const int ends = alignment->components == 3 ? margin : 0;
    double sum = 0, count = 0;
    for (int z = ends; z < (int)alignment->outputs->len - ends; z++) {
        for (int y = margin; y < format->height - margin; y++) {
            for (int x = margin; x < format->width - margin; x++, count++) {
                const float *v = vector_at(alignment, x, y, z);
                sum += hypot(hypot(v[0] - shift[0], v[1] - shift[1]), ends ? v[2] - shift[2] : 0);
            }
        }
    }
    return sum / count;
}

static GpuboxFormat pick_format(int width, int height)
{
    GpuboxFormat format = format_random(width, height);
    while (format.channels > 5)
        format = format_random(width, height);
    return format;
}

static GpuboxFormat format_levels(int width, int height)
{
    GpuboxFormat format = format_make(width, height, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE);
    format.range = 255;
    return format;
}

static void assert_same_picture(const Picture *actual, const Picture *expected)
{
    g_autofree char *difference =
        picture_find_difference(actual, expected, picture_get_bounds(expected));
    g_assert_cmpstr(difference, ==, NULL);
}

/* ---- The same bytes ---- */

static char *pick_chain(gboolean volume)
{
    static const char *const variants[] = {"classic", "symmetric", "diffeomorphic"};
    static const char *const matches[] = {"none", "linear", "histogram", "local", "local"};
    static const char *const outputs[] = {
        "warped",     "warped interpolation=cubic", "warped interpolation=nearest", "field",
        "difference", "grid grid-spacing=5"};
    /* Each radius that has a kernel of its own, and wider ones. */
    static const char *const sigmas[] = {"0", "0.5", "1", "1.7", "2.4", "3", "3.6", "4.5", "16"};
    static const char *const update_sigmas[] = {"0", "0", "1.5"};
    static guint turn;
    turn++;
    return g_strdup_printf("demons %d variant=%s match=%s output=%s sigma=%s update-sigma=%s %s",
                           random_int(1, 3), RANDOM_PICK(variants), RANDOM_PICK(matches),
                           outputs[turn % G_N_ELEMENTS(outputs)],
                           sigmas[turn % G_N_ELEMENTS(sigmas)], RANDOM_PICK(update_sigmas),
                           volume ? "volume=true spacing-z=1.3" : "");
}

static void test_parity(void)
{
    FOR_RANDOM_CASES (18) {
        g_autofree char *chain = pick_chain(FALSE);
        const gboolean wide = random_one_in(4);
        const GpuboxFormat format = wide ? pick_format(random_int(510, 600), random_int(2, 36))
                                         : pick_format(random_int(100, 140), random_int(20, 50));
        g_autoptr(Pictures) inputs = make_pair(format, 1, 1.5, -0.7, 0);
        alignment_free(alignment_check_parity(chain, inputs));
    }
}

static void test_parity_in_volumes(void)
{
    FOR_RANDOM_CASES (9) {
        g_autofree char *chain = pick_chain(TRUE);
        g_autoptr(Pictures) inputs = make_pair(pick_format(random_int(48, 55), random_int(1, 18)),
                                               random_int(1, 18), 1, -0.7, 0.6);
        alignment_free(alignment_check_parity(chain, inputs));
    }
}

/* Tiny, thin and unrelated pictures, with NaNs and holes. The field stays finite. */
static void test_parity_on_anything(void)
{
    FOR_RANDOM_CASES (36) {
        const int slices = random_one_in(3) ? random_int(2, 4) : 1;
        g_autofree char *chain = pick_chain(slices > 1);
        const GpuboxFormat format = pick_format((int)random_scale(1, 60), (int)random_scale(1, 60));
        g_autoptr(Pictures) inputs = pictures_new();
        for (int i = 0; i < 2 * slices; i++)
            g_ptr_array_add(inputs, picture_new_random(format));
        g_autoptr(Alignment) alignment = alignment_check_parity(chain, inputs);
        for (guint i = 0; i < alignment->field->len; i++)
            g_assert_true(isfinite(g_array_index(alignment->field, float, i)));
    }
}

/* ---- Known answers ---- */

static void check_against_doubles(int width, int height, int slices, int update_sigma)
{
    g_autoptr(Pictures) inputs = make_pair(format_levels(width, height), slices, 1.6, -1.1, 0.7);
    const int points = width * height * slices, axes = slices > 1 ? 3 : 2;
    g_autofree double *levels = g_new(double, 2 * (size_t)points);
    for (int i = 0; i < 2 * points; i++)
        levels[i] =
            picture_get(pictures_at(inputs, i / width / height), i % width, i / width % height, 0);
    g_autofree double *expected = thirion_register(
        &(Thirion){{width, height, slices}, axes, levels, levels + points, 1, update_sigma, 20});

    g_autofree char *chain = g_strdup_printf("demons variant=classic levels=1 iterations=20 "
                                             "sigma=1 update-sigma=%d match=none volume=%s",
                                             update_sigma, slices > 1 ? "true" : "false");
    g_autoptr(Alignment) alignment = alignment_run(chain, inputs, (RunOptions){0});
    g_assert_cmpfloat(alignment_get(alignment, "iterations"), ==, 20);
    double error = 0, length = 0;
    for (int i = 0; i < points * axes; i++) {
        error += fabs(g_array_index(alignment->field, float, i) - expected[i]) / points;
        length += fabs(expected[i]) / points;
    }
    g_assert_cmpfloat(length, >, 1);
    g_assert_cmpfloat(error, <, 1e-4);
}

static void test_classic(void)
{
    random_start();
    check_against_doubles(61, 47, 1, 0);
    check_against_doubles(530, 35, 1, 1);
    check_against_doubles(21, 17, 13, 0);
    check_against_doubles(17, 13, 11, 2);
}

static void test_identical(void)
{
    FOR_RANDOM_CASES (4) {
        g_autoptr(Pictures) inputs = make_pair(pick_format(129, 97), 1, 0, 0, 0);
        g_autoptr(Alignment) alignment = alignment_run("demons", inputs, (RunOptions){0});
        g_assert_cmpuint(alignment->field->len, ==, 129 * 97 * 2);
        g_assert_cmpfloat(interior_error(alignment, 0, (double[]){0, 0, 0}), ==, 0);
        assert_same_picture(pictures_at(alignment->outputs, 0), pictures_at(inputs, 1));
        g_assert_cmpfloat(alignment_get(alignment, "metric-after"), ==, 0);
        g_assert_null(alignment->warning);
    }
}

static void test_shift(void)
{
    random_start();
    g_autoptr(Pictures) inputs = make_pair(format_gray8(129, 97), 1, 3, -2, 0);
    g_autoptr(Alignment) alignment = alignment_check_parity("demons", inputs);
    g_assert_cmpfloat(interior_error(alignment, 8, (double[]){3, -2, 0}), <, 0.25);
    g_assert_cmpfloat(alignment_get(alignment, "metric-after"), <,
                      alignment_get(alignment, "metric-before") / 100);
    g_assert_null(alignment->warning);
    /* Its four levels would take 750 iterations if none stopped when the field had settled. */
    g_assert_cmpfloat(alignment_get(alignment, "iterations"), <=, 250);

    g_autoptr(Pictures) volumes = make_pair(format_gray8(50, 44), 36, 3, -2, 2.5);
    g_autoptr(Alignment) deep = alignment_run("demons volume=true", volumes, (RunOptions){0});
    g_assert_cmpuint(deep->outputs->len, ==, 36);
    g_assert_cmpfloat(interior_error(deep, 8, (double[]){3, -2, 2.5}), <, 0.25);
}

/* A half turn, and a bright block in one picture. */
static void test_second_tries(void)
{
    random_start();
    const GpuboxFormat format = format_gray8(150, 130);
    g_autoptr(Picture) grain = picture_new_laid_out(format_gray8(64, 64), layout_random());
    for (int i = 0; i < 64 * 64; i++)
        picture_set(grain, i % 64, i / 64, 0, (i * i * 31 + i / 7 * 113) % 201);
    g_autoptr(Pictures) inputs = make_pair(format, 1, 0, 0, 0);
    for (int64_t y = 0; y < format.height; y++) {
        for (int64_t x = 0; x < format.width; x++) {
            const gboolean in_block = x / 20 == 4 && y / 20 == 3;
            picture_set(pictures_at(inputs, 0), x, y, 0,
                        picture_get(grain, (149 - x) / 4, (129 - y) / 4, 0));
            picture_set(pictures_at(inputs, 1), x, y, 0,
                        in_block ? 255 : picture_get(grain, x / 4, y / 4, 0));
        }
    }
    g_autoptr(Alignment) alignment = alignment_check_parity("demons", inputs);
    for (int64_t y = 20; y < 110; y += 10) {
        for (int64_t x = 20; x < 130; x += 10) {
            const float *vector = vector_at(alignment, x, y, 0);
            g_assert_cmpfloat(
                hypot(vector[0] - (149 - 2.0 * (double)x), vector[1] - (129 - 2.0 * (double)y)), <,
                0.5);
        }
    }
}

/* Each further picture is aligned to the first, as if it were alone. */
static void test_several(void)
{
    random_start();
    const GpuboxFormat format = format_gray8(70, 60);
    g_autoptr(Pictures) inputs = make_pair(format, 1, 2, 1, 0);
    add_texture(inputs, format, 1, (double[]){4, 0, 0});
    g_autoptr(Alignment) all = alignment_run("demons", inputs, (RunOptions){0});
    g_ptr_array_remove_index(inputs, 1);
    g_autoptr(Alignment) last = alignment_run("demons", inputs, (RunOptions){0});
    assert_same_picture(pictures_at(all->outputs, 1), pictures_at(last->outputs, 0));
    g_assert_cmpfloat(interior_error(last, 8, (double[]){-2, 1, 0}), <, 0.25);
}

/* A hole in either picture is bridged, and what it hides does not matter. */
static void test_holes(void)
{
    random_start();
    const GpuboxFormat format = format_make(100, 80, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, TRUE);
    g_autoptr(Pictures) inputs = make_pair(format, 1, 3, -2, 0);
    static const double holes[][2] = {{NAN, 1}, {INFINITY, 1}, {0.5, NAN}, {1, 0}, {-7, 0}};
    g_autoptr(GArray) first = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(holes); i++) {
        for (int k = 0; k < 2 * 15 * 15; k++) {
            const int c = k % 2, x = k / 2 % 15, y = k / 30;
            picture_set(pictures_at(inputs, 0), 20 + x, 20 + y, c, holes[i][c]);
            picture_set(pictures_at(inputs, 1), 60 + x, 45 + y, c, holes[i][c]);
        }
        g_autoptr(Alignment) alignment = alignment_run("demons", inputs, (RunOptions){0});
        g_assert_cmpfloat(interior_error(alignment, 8, (double[]){3, -2, 0}), <, 0.25);
        g_assert_cmpfloat(alignment_get(alignment, "metric-after"), <, 1);
        first = first ? first : g_array_ref(alignment->field);
        g_assert_cmpmem(alignment->field->data, alignment->field->len * sizeof(float), first->data,
                        first->len * sizeof(float));

        /* The hole moves with its picture, and hidden colour stays hidden. */
        const Picture *output = pictures_at(alignment->outputs, 0);
        if (holes[i][1] != 0)
            continue;
        g_assert_cmpfloat(picture_get(output, 58, 60, 1), ==, 0);
        FOR_EACH_SAMPLE (format, x, y, c) {
            if (picture_get(output, x, y, 1) > 0.001)
                g_assert_cmpfloat_with_epsilon(picture_get(output, x, y, 0), 0.5, 0.4);
        }
    }
}

static void assert_pixel(const Alignment *alignment, int x, int y, const double *values,
                         double slack)
{
    const Picture *output = pictures_at(alignment->outputs, 0);
    for (int c = 0; c < output->format.channels; c++)
        g_assert_cmpfloat_with_epsilon(picture_get(output, x, y, c), values[c], slack);
}

static void test_drawings(void)
{
    random_start();
    const GpuboxFormat format = format_make(80, 70, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, TRUE);
    static const struct {
        double x, y, colour[3];
    } wheel[] = {{3, 0, {255, 0, 0}},
                 {-1.5, 2.598, {0, 255, 0}},
                 {-1.5, -2.598, {0, 0, 255}},
                 {-1.5, 0, {128, 255, 255}},
                 {0, 0, {255, 255, 255}}};
    for (size_t i = 0; i < G_N_ELEMENTS(wheel); i++) {
        g_autoptr(Pictures) inputs = make_pair(format, 1, wheel[i].x, wheel[i].y, 0);
        g_autoptr(Alignment) field =
            alignment_run("demons output=field field-range=3", inputs, (RunOptions){0});
        g_assert_cmpint(pictures_at(field->outputs, 0)->format.channels, ==, 3);
        assert_pixel(field, 40, 35, wheel[i].colour, 12);
    }

    g_autoptr(Pictures) inputs = make_pair(format, 1, 3, -2, 0);
    g_autoptr(Alignment) grid = alignment_run("demons output=grid", inputs, (RunOptions){0});
    assert_pixel(grid, 32 - 3, 40, (double[]){0, 255}, 20);
    assert_pixel(grid, 40, 32 + 2, (double[]){0, 255}, 20);
    assert_pixel(grid, 32, 32, (double[]){255, 255}, 0.5);

    /* Without iterations, both the difference and the metric are the inputs' own. */
    g_autoptr(Alignment) still =
        alignment_run("demons 0 match=none output=difference", inputs, (RunOptions){0});
    double squares = 0;
    for (int i = 0; i < 80 * 70; i++) {
        const double difference = fabs(picture_get(pictures_at(inputs, 0), i % 80, i / 80, 0) -
                                       picture_get(pictures_at(inputs, 1), i % 80, i / 80, 0));
        assert_pixel(still, i % 80, i / 80, (double[]){difference, 255}, 0.5);
        squares += difference * difference / (80 * 70);
    }
    g_assert_cmpfloat_with_epsilon(alignment_get(still, "metric-before"), squares, 1e-5 * squares);
    g_assert_cmpfloat_with_epsilon(alignment_get(still, "metric-after"), squares, 1e-5 * squares);
}

/* ---- Texts, errors and the engine ---- */

static Pictures *make_rows(const double *fixed, const double *moving, int width)
{
    Pictures *list = pictures_new();
    g_ptr_array_add(list, picture_new_from(format_levels(width, 1), fixed));
    g_ptr_array_add(list, picture_new_from(format_levels(width, 1), moving));
    return list;
}

static void test_texts(void)
{
    /* The middle pixel moves half a pixel the wrong way, from 20 to 60. */
    g_autoptr(Pictures) inputs = make_rows((double[]){20, 10, 0}, (double[]){20, 20, 100}, 3);
    const char *chain = "demons 1 variant=classic levels=1 match=none";
    g_autoptr(Alignment) worse = alignment_run(chain, inputs, (RunOptions){0});
    g_assert_cmpstr(worse->results->str, ==,
                    "{\"iterations\": 1, \"metric-before\": 3366.67, \"metric-after\": 4166.67}\n");
    g_assert_nonnull(strstr(worse->warning, "rose from 3366.67 to 4166.67"));

    g_autofree char *csv = g_strconcat(chain, " format=csv", NULL);
    g_autoptr(Alignment) table = alignment_run(csv, inputs, (RunOptions){0});
    g_assert_cmpstr(table->results->str, ==,
                    "iterations,metric-before,metric-after\n1,3366.67,4166.67\n\n");

    g_autoptr(Pictures) apart = make_rows((double[]){NAN, 1}, (double[]){1, NAN}, 2);
    g_autoptr(Alignment) none = alignment_run("demons 1", apart, (RunOptions){0});
    g_assert_nonnull(strstr(none->results->str, "\"metric-after\": null}"));
    g_assert_nonnull(strstr(none->warning, "nothing was aligned"));
}

static void test_blank(void)
{
    random_start();
    const GpuboxFormat format = format_make(50, 40, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, TRUE);
    static const char *const clues[] = {
        "picture 1: nothing was aligned, since the reference is blank",
        "picture 2: nothing was aligned, since the picture is blank"};
    for (int i = 0; i < 4; i++) {
        const int blank = i % 2, has_shapes_in_alpha = i / 2;
        g_autoptr(Pictures) inputs = make_pair(format, 1, 2, 1, 0);
        FOR_EACH_SAMPLE (format, x, y, c)
            picture_set(pictures_at(inputs, blank), x, y, c,
                        c == 1 && has_shapes_in_alpha && (x / 9 + y / 9) % 2 ? 100 : 255);
        g_autoptr(Alignment) alignment = alignment_check_parity("demons", inputs);
        g_assert_cmpfloat(interior_error(alignment, 0, (double[]){0, 0, 0}), ==, 0);
        assert_same_picture(pictures_at(alignment->outputs, 0), pictures_at(inputs, 1));
        g_assert_cmpfloat(alignment_get(alignment, "metric-before"), >, 1000);
        g_assert_cmpfloat(alignment_get(alignment, "metric-after"), ==,
                          alignment_get(alignment, "metric-before"));
        g_assert_nonnull(strstr(alignment->warning, clues[blank]));
    }
}

static void test_warnings_name_pictures(void)
{
    random_start();
    g_autoptr(Pictures) inputs = make_rows((double[]){1, 2}, (double[]){1, 2}, 2);
    static const double rows[][2] = {{NAN, NAN}, {1, 2}, {NAN, NAN}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_ptr_array_add(inputs, picture_new_from(format_levels(2, 1), rows[i]));
    g_autoptr(Alignment) five = alignment_run("demons", inputs, (RunOptions){0});
    g_assert_true(g_regex_match_simple("^demons: picture 3: .*\ndemons: picture 5: .*$",
                                       five->warning, 0, 0));

    g_ptr_array_remove_index(inputs, 3);
    g_autoptr(Alignment) volume = alignment_run("demons volume=true", inputs, (RunOptions){0});
    g_assert_true(g_str_has_prefix(volume->warning, "demons: pictures 3 to 4: nothing"));
}

static void assert_refused(const char *chain, const Pictures *inputs, size_t memory,
                           GpuboxError code, const char *clue)
{
    g_autoptr(Alignment) alignment = alignment_try(chain, inputs, (RunOptions){.memory = memory});
    g_assert_error(alignment->error, GPUBOX_ERROR, (int)code);
    if (!strstr(alignment->error->message, clue))
        g_error("\"%s\" lacks \"%s\"", alignment->error->message, clue);
}

static void test_errors(void)
{
    random_start();
    g_autoptr(Pictures) inputs = pictures_new();
    g_ptr_array_add(inputs, picture_new_noise(format_gray8(90, 80)));
    assert_refused("demons", inputs, 0, GPUBOX_ERROR_IMAGE, "two pictures or more");
    assert_refused("demons volume=true", inputs, 0, GPUBOX_ERROR_IMAGE, "two pictures or more");
    add_texture(inputs, format_gray8(90, 80), 2, (double[]){0, 0, 0});
    assert_refused("demons volume=true", inputs, 0, GPUBOX_ERROR_IMAGE, "there are 3");
    assert_refused("box radius-z=1 demons", inputs, 0, GPUBOX_ERROR_CHAIN,
                   "give demons volume=true");
    assert_refused("demons 10001", inputs, 0, GPUBOX_ERROR_CHAIN, "10000");
    assert_refused("demons", inputs, 100000, GPUBOX_ERROR_MEMORY, "memory setting");
    g_ptr_array_add(inputs, picture_new_noise(format_gray8(90, 81)));
    assert_refused("demons", inputs, 0, GPUBOX_ERROR_IMAGE, "90x81");

    /* Planning reads no pixels. */
    guint8 pixel = 0;
    const GpuboxImage huge = {.format = format_gray8(32768, 32769), .pixels = &pixel};
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("demons", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(gpubox_job_new(chain, NULL, (GpuboxImage[]){huge, huge}, 2, &error));
    g_assert_nonnull(strstr(error->message, "up to 2^30"));
}

/* Filters before it see both pictures. Those after it are tiled, and work on regions. */
static void test_in_a_chain(void)
{
    random_start();
    const char *chain = "box 1 demons 2 levels=2 gaussian 3 unsharp 4 box 2";
    /* Tiles reuse the survey's scratch, so it takes three planes of four floats to outgrow it. */
    const GpuboxFormat format = format_make(150, 120, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_CMYK, FALSE);
    g_autoptr(Pictures) inputs = make_pair(format, 1, 1, 1, 0);
    g_autoptr(Alignment) whole = alignment_check_parity(chain, inputs);
    FOR_EACH_BACKEND (backend) {
        RunOptions options = {.backend = backend, .memory = 1 << 19, .region = {3, 5, 140, 111}};
        g_autoptr(Alignment) tiled = alignment_try(chain, inputs, options);
        while (g_error_matches(tiled->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY)) {
            alignment_free(tiled);
            options.memory += 1 << 14;
            tiled = alignment_try(chain, inputs, options);
        }
        g_assert_no_error(tiled->error);
        g_assert_cmpint(tiled->tiles, >, 1);
        g_autofree char *difference = picture_find_difference(
            pictures_at(tiled->outputs, 0), pictures_at(whole->outputs, 0), options.region);
        g_assert_cmpstr(difference, ==, NULL);
    }
}

typedef struct {
    double last, stop;
    int rises;
} Watcher;

static gboolean watch(void *data, double fraction)
{
    Watcher *watcher = data;
    g_assert_cmpfloat(watcher->last, <, watcher->stop);
    g_assert_cmpfloat(fraction, >=, watcher->last);
    g_assert_cmpfloat(fraction, <, watcher->last + 0.2);
    watcher->rises += fraction > watcher->last;
    watcher->last = fraction;
    return fraction < watcher->stop;
}

static void test_progress(void)
{
    random_start();
    g_autoptr(Pictures) inputs = make_pair(format_gray8(40, 20), 1, 1, 1, 0);
    FOR_EACH_BACKEND (backend) {
        Watcher watcher = {.stop = 0.5};
        const RunOptions options = {
            .backend = backend, .progress = watch, .progress_data = &watcher};
        g_autoptr(Alignment) cancelled = alignment_try("demons 60", inputs, options);
        g_assert_error(cancelled->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
        g_assert_cmpint(watcher.rises, >=, 25);
    }
}

/* A further iteration is one launch, and nothing crosses the bus for it. */
static void test_stays_on_the_device(void)
{
    if (!machine_require_standin())
        return;
    random_start();
    g_autoptr(Pictures) inputs = make_pair(format_gray8(40, 20), 1, 1, 1, 0);
    const RunOptions options = {.backend = "cuda"};
    const StandinCounters start = machine_get_counters();
    alignment_free(alignment_run("demons 5 levels=1", inputs, options));
    const StandinCounters middle = machine_get_counters();
    alignment_free(alignment_run("demons 25 levels=1", inputs, options));
    const StandinCounters end = machine_get_counters();
    g_assert_cmpint(end.launches - middle.launches, ==, middle.launches - start.launches + 20);
    g_assert_cmpint(end.bytes_to_host - middle.bytes_to_host, ==,
                    middle.bytes_to_host - start.bytes_to_host);
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/demons/parity", test_parity);
    g_test_add_func("/demons/parity-in-volumes", test_parity_in_volumes);
    g_test_add_func("/demons/parity-on-anything", test_parity_on_anything);
    g_test_add_func("/demons/classic", test_classic);
    g_test_add_func("/demons/identical", test_identical);
    g_test_add_func("/demons/shift", test_shift);
    g_test_add_func("/demons/second-tries", test_second_tries);
    g_test_add_func("/demons/several", test_several);
    g_test_add_func("/demons/holes", test_holes);
    g_test_add_func("/demons/drawings", test_drawings);
    g_test_add_func("/demons/texts", test_texts);
    g_test_add_func("/demons/blank", test_blank);
    g_test_add_func("/demons/warnings-name-pictures", test_warnings_name_pictures);
    g_test_add_func("/demons/errors", test_errors);
    g_test_add_func("/demons/in-a-chain", test_in_a_chain);
    g_test_add_func("/demons/progress", test_progress);
    g_test_add_func("/demons/stays-on-the-device", test_stays_on_the_device);
    return g_test_run();
}
