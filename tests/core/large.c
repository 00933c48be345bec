/* Pictures past the limits of a grid and of 32-bit offsets. */
#include "harness/check.h"

#include <inttypes.h>
#include <string.h>

static void check_line(int64_t width, int64_t height)
{
    const Step steps[] = {step_box(2, 2, EDGE_CLAMP, FALSE), step_gaussian(1, 1, EDGE_WRAP, FALSE)};
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(width, height));
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(Reference) reference = reference_new(input);
        reference->only_filter = TRUE;
        steps[i].apply(&steps[i], reference);
        g_autoptr(Run) run = run_chain(steps[i].text, input, (RunOptions){.backend = "cpu"});
        g_autofree char *difference = reference_find_difference(reference, run->output);
        run_assert_no_problem(run, difference);
        check_gives(steps[i].text, input, run->output);
    }
}

static void test_wide(void)
{
    check_line(600000, 3);
}

static void test_tall(void)
{
    check_line(3, 600000);
}

/* ---- Pictures that are never in memory ----
 *
 * Such a picture repeats a patch of noise. Its result is that of a small model, which has the same
 * phase at each border and one whole period far from all of them. */

enum { PERIOD = 61 };

typedef struct {
    GpuboxFormat format;
    Picture *model, *model_result;
    guint8 *written; /* a bit for each pixel, in rows of whole bytes */
} Giant;

static int64_t get_model_side(int64_t side)
{
    return 3 * (int64_t)PERIOD + side % PERIOD;
}

static int64_t map_to_model(int64_t index, int64_t side)
{
    if (index >= side - PERIOD)
        return index - side + get_model_side(side);
    return index < PERIOD ? index : PERIOD + index % PERIOD;
}

/* The length of the stretch from `x` that lies in one piece in the model. */
static int64_t get_stretch(const GpuboxRect *rect, int64_t x)
{
    return MIN(PERIOD - x % PERIOD, rect->x + rect->width - x);
}

static const guint8 *find_in_model(const Giant *giant, const Picture *model, int64_t x, int64_t y)
{
    /* A stretch that runs into the last period is taken from the model's end as a whole. */
    const int64_t start = x - x % PERIOD, width = giant->format.width;
    const int64_t model_x = start + 2 * (int64_t)PERIOD > width ? x - width + model->format.width
                                                                : map_to_model(x, width);
    return picture_at(model, model_x, map_to_model(y, giant->format.height));
}

static gboolean read_giant(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                           GError **error G_GNUC_UNUSED)
{
    const Giant *giant = data;
    const size_t size = gpubox_format_get_pixel_size(&giant->format);
    for (int64_t y = rect->y; y < rect->y + rect->height; y++)
        for (int64_t x = rect->x; x < rect->x + rect->width; x += get_stretch(rect, x))
            memcpy((guint8 *)pixels + (y - rect->y) * stride + (x - rect->x) * size,
                   find_in_model(giant, giant->model, x, y), get_stretch(rect, x) * size);
    return TRUE;
}

static gboolean verify_giant(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                             GError **error G_GNUC_UNUSED)
{
    const Giant *giant = data;
    const size_t size = gpubox_format_get_pixel_size(&giant->format);
    for (int64_t y = rect->y; y < rect->y + rect->height; y++) {
        for (int64_t x = rect->x; x < rect->x + rect->width; x += get_stretch(rect, x))
            if (memcmp((guint8 *)pixels + (y - rect->y) * stride + (x - rect->x) * size,
                       find_in_model(giant, giant->model_result, x, y),
                       get_stretch(rect, x) * size) != 0)
                g_error("wrong pixels from (%" PRId64 ", %" PRId64 ") on", x, y);
        guint8 *row = giant->written + y * ((giant->format.width + 7) / 8);
        for (int64_t x = rect->x; x < rect->x + rect->width; x++)
            row[x / 8] |= 1 << x % 8;
    }
    return TRUE;
}

static void check_giant_on(const char *backend, const char *text, Giant giant)
{
    const size_t written_size = (giant.format.width + 7) / 8 * giant.format.height;
    g_autofree guint8 *written = giant.written = g_malloc0(written_size);
    const GpuboxImage input = {
        .format = giant.format, .transfer = read_giant, .data = &giant, .concurrent = TRUE};
    const GpuboxImage output = {.format = giant.format, .transfer = verify_giant, .data = &giant};

    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, NULL);
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(gpubox_settings_set(settings, "backend", backend, NULL));
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, &input, 1, &error);
    g_assert_no_error(error);
    gpubox_job_run(job, &output, 1, &error);
    g_assert_no_error(error);

    int64_t pixels = 0;
    for (size_t i = 0; i < written_size; i++)
        pixels += __builtin_popcount(written[i]);
    g_assert_cmpint(pixels, ==, giant.format.width * giant.format.height);
}

/* `step` must be exact, and reach less far than a period. */
static void check_giant(GpuboxFormat format, Step step)
{
    GpuboxFormat model_format = format;
    model_format.width = get_model_side(format.width);
    model_format.height = get_model_side(format.height);
    random_start();
    g_autoptr(Picture) model = picture_new_noise(model_format);
    FOR_EACH_SAMPLE (model_format, x, y, c)
        picture_set(model, x, y, c, picture_get(model, x % PERIOD, y % PERIOD, c));

    g_autoptr(Reference) reference = reference_new(model);
    reference->only_filter = TRUE;
    step.apply(&step, reference);
    g_autoptr(Picture) result = picture_new_from(model_format, reference->samples);
    FOR_EACH_BACKEND (backend)
        check_giant_on(backend, step.text, (Giant){format, model, result, NULL});
}

static void test_scan(void)
{
    check_giant(format_gray8(8601, 7561), step_add(15));
}

static void test_900_megapixels(void)
{
    if (!g_test_slow()) {
        g_test_skip("runs with -m slow");
        return;
    }
    check_giant(format_make(30000, 30000, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, FALSE),
                step_box(2, 2, EDGE_CLAMP, FALSE));
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/large/wide", test_wide);
    g_test_add_func("/large/tall", test_tall);
    g_test_add_func("/large/scan", test_scan);
    g_test_add_func("/large/900-megapixels", test_900_megapixels);
    return g_test_run();
}
