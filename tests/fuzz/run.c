/* Any chain on any list of small pictures is either refused when its job is made, or gives the same
 * bytes and results whatever the instruction set, threads, tiles and region. */
#include "case.h"

#include <string.h>
#include <time.h>

typedef struct {
    GpuboxJob *job;
    GpuboxImage outputs[MAX_PICTURES];
    GpuboxRect regions[MAX_PICTURES];
} Run;

static void clear_run(Run *run)
{
    gpubox_job_free(run->job);
    for (size_t i = 0; i < MAX_PICTURES; i++)
        g_free(run->outputs[i].pixels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, clear_run)

static GpuboxRect choose_region(const Case *test, const GpuboxFormat *format)
{
    GpuboxRect region = {.x = test->region[0] % format->width,
                         .y = test->region[1] % format->height};
    region.width = 1 + test->region[2] % (format->width - region.x);
    region.height = 1 + test->region[3] % (format->height - region.y);
    return region;
}

/* A plain run has one thread, no budget and whole outputs. */
static GpuboxJob *make_job(const GpuboxChain *chain, const Case *test, gboolean plain,
                           GError **error)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_setenv("GPUBOX_ISA", plain ? "avx2" : test->isa, TRUE);
    g_assert_true(gpubox_settings_set(settings, "backend", "cpu", NULL) &&
                  gpubox_settings_set(settings, "threads", plain ? "1" : test->threads, NULL) &&
                  gpubox_settings_set(settings, "memory", plain ? "0" : test->memory, NULL));
    return gpubox_job_new(chain, settings, test->inputs, test->count, error);
}

/* An accumulator as a picture may be far larger than its input. */
static gboolean is_small(const GpuboxJob *job, size_t count)
{
    enum { MAX_PIXELS = 1 << 14 };
    for (size_t i = 0; i < count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(job, i);
        if (format && format->width * format->height > MAX_PIXELS)
            return FALSE;
    }
    return TRUE;
}

/* Some chains are rightly slow, such as thousands of iterations. They test cancelling instead. */
static gboolean is_in_time(void *start, G_GNUC_UNUSED double fraction)
{
    return clock() - *(clock_t *)start < CLOCKS_PER_SEC / 4;
}

/* The two runs start from other bytes, so that a pixel which nothing writes is a difference. */
static gboolean run_job(Run *run, const Case *test, gboolean plain, GError **error)
{
    clock_t start = clock();
    gpubox_job_set_progress(run->job, is_in_time, &start);
    gpubox_job_keep_fields(run->job, TRUE);
    for (size_t i = 0; i < test->count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(run->job, i);
        if (!format)
            continue;
        run->outputs[i] = (GpuboxImage){.format = *format, .pixels = g_malloc(count_bytes(format))};
        memset(run->outputs[i].pixels, plain ? 0x5a : 0xa5, count_bytes(format));
        run->regions[i] = (GpuboxRect){0, 0, format->width, format->height};
        if (!plain && test->region[0] % 2) {
            run->regions[i] = choose_region(test, format);
            g_assert_true(gpubox_job_set_region(run->job, i, &run->regions[i], NULL));
        }
    }
    return gpubox_job_run(run->job, run->outputs, test->count, error);
}

static void compare_pixels(const GpuboxImage *expected, const GpuboxImage *actual,
                           GpuboxRect region)
{
    const size_t pixel = gpubox_format_get_pixel_size(&expected->format);
    for (int64_t y = region.y; y < region.y + region.height; y++) {
        const size_t at = (size_t)(y * expected->format.width + region.x) * pixel;
        g_assert_true(memcmp((uint8_t *)actual->pixels + at, (uint8_t *)expected->pixels + at,
                             region.width * pixel) == 0);
    }
}

static void compare_findings(const GpuboxJob *expected, const GpuboxJob *actual, size_t index)
{
    const char *result = gpubox_job_get_result(expected, index);
    g_assert_cmpstr(gpubox_job_get_result(actual, index), ==, result);
    /* JSON, CSV and SVG have no such numbers. */
    g_assert_false(result && g_regex_match_simple("\\b(nan|inf)\\b", result, 0, 0));

    const GpuboxField *field = gpubox_job_get_field(expected, index);
    const GpuboxField *other = gpubox_job_get_field(actual, index);
    g_assert_true(!field == !other);
    g_assert_true(!field ||
                  memcmp(field->vectors, other->vectors,
                         field->width * field->height * field->components * sizeof(float)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Case) test = case_new(data, size);
    if (g_getenv("GPUBOX_TEST_TRACE"))
        case_print(test);
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(test->text, &error);
    /* A filter's name may also be a choice of the filter before it, and a text may be spoilt. */
    if (!chain && (strstr(error->message, "has two readings") || strchr(test->text, '"')))
        return 0;
    g_assert_no_error(error);

    g_auto(Run) plain = {.job = make_job(chain, test, TRUE, &error)};
    if (!plain.job) {
        g_assert_true(g_error_matches(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN) ||
                      g_error_matches(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE));
        return 0;
    }
    if (!is_small(plain.job, test->count))
        return 0;
    if (!run_job(&plain, test, TRUE, &error)) {
        /* Only a look at the pictures tells whether they can be aligned. */
        const GpuboxFilterFlags aligns = GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_FITS;
        if ((gpubox_chain_get_flags(chain) & aligns) != aligns || error->code != GPUBOX_ERROR_IMAGE)
            g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
        return 0;
    }

    g_auto(Run) varied = {.job = make_job(chain, test, FALSE, &error)};
    g_assert_no_error(error);
    if (!run_job(&varied, test, FALSE, &error)) {
        if (g_str_equal(test->memory, "0") || error->code != GPUBOX_ERROR_MEMORY)
            g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
        return 0;
    }

    g_autoptr(Case) untouched = case_new(data, size);
    for (size_t i = 0; i < test->count; i++) {
        const GpuboxFormat *format = &test->inputs[i].format;
        compare_pixels(&untouched->inputs[i], &test->inputs[i],
                       (GpuboxRect){0, 0, format->width, format->height});
        compare_pixels(&plain.outputs[i], &varied.outputs[i], varied.regions[i]);
        compare_findings(plain.job, varied.job, i);
    }
    return 0;
}
