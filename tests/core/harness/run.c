#include "run.h"

#include "machine.h"

#include <inttypes.h>
#include <string.h>

/* The host's side of a transfer callback. */
typedef struct {
    const Picture *picture;
    gboolean is_output;
    GThread *thread; /* the only one that may call, or NULL */
    int failing_call;
    gint calls;
} Host;

static void assert_inside(const GpuboxRect *rect, const GpuboxFormat *format)
{
    g_assert_true(rect->x >= 0 && rect->width > 0 && rect->x + rect->width <= format->width);
    g_assert_true(rect->y >= 0 && rect->height > 0 && rect->y + rect->height <= format->height);
}

static gboolean transfer(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                         GError **error)
{
    Host *host = data;
    assert_inside(rect, &host->picture->format);
    g_assert_true(!host->thread || host->thread == g_thread_self());
    if (g_atomic_int_add(&host->calls, 1) + 1 == host->failing_call) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_IO, "the host's disk failed");
        return FALSE;
    }
    const size_t row = rect->width * gpubox_format_get_pixel_size(&host->picture->format);
    for (int64_t y = 0; y < rect->height; y++) {
        guint8 *ours = picture_at(host->picture, rect->x, rect->y + y);
        guint8 *theirs = (guint8 *)pixels + y * stride;
        memcpy(host->is_output ? ours : theirs, host->is_output ? theirs : ours, row);
    }
    return TRUE;
}

static GpuboxImage offer_image(Host *host, Access access)
{
    if (access == ACCESS_MEMORY)
        return picture_as_image(host->picture);
    host->thread = access == ACCESS_CALLBACK ? g_thread_self() : NULL;
    return (GpuboxImage){.format = host->picture->format,
                         .transfer = transfer,
                         .data = host,
                         .concurrent = access == ACCESS_CONCURRENT_CALLBACK};
}

static char *describe(const char *chain, const Picture *input, const RunOptions *options)
{
    static const char *const accesses[] = {"memory", "callback", "concurrent callback"};
    const GpuboxRect *region = &options->region;
    g_autofree char *format = format_describe(&input->format);
    return g_strdup_printf(
        "\"%s\" on %s, stride %td; backend=%s isa=%s threads=%d memory=%zu region=%" PRId64
        "x%" PRId64 "+%" PRId64 "+%" PRId64 ", from %s to %s",
        chain, format, input->stride, options->backend ? options->backend : "default",
        options->isa ? options->isa : "default", options->threads, options->memory, region->width,
        region->height, region->x, region->y, accesses[options->input], accesses[options->output]);
}

static void set_number(GpuboxSettings *settings, const char *key, size_t value)
{
    g_autofree char *text = g_strdup_printf("%zu", value);
    g_assert_true(!value || gpubox_settings_set(settings, key, text, NULL));
}

GpuboxJob *run_make_job(const char *text, const GpuboxImage *inputs, size_t count,
                        const RunOptions *options, GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    if (!chain)
        return NULL;
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(!options->backend ||
                  gpubox_settings_set(settings, "backend", options->backend, NULL));
    set_number(settings, "threads", options->threads);
    set_number(settings, "memory", options->memory);

    if (options->isa)
        g_setenv("GPUBOX_ISA", options->isa, TRUE);
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, inputs, count, error);
    if (options->isa)
        g_unsetenv("GPUBOX_ISA");

    if (!job || (options->region.width && !gpubox_job_set_region(job, 0, &options->region, error)))
        return NULL;
    if (options->progress)
        gpubox_job_set_progress(job, options->progress, options->progress_data);
    return g_steal_pointer(&job);
}

static void check_driver(const Run *run)
{
    const StandinCounters counters = machine_get_counters();
    run_assert_no_problem(run, counters.misuses           ? "the driver was misused"
                               : counters.pushed_contexts ? "a context is still current"
                               : counters.queued          ? "work is still queued on the GPU"
                                                          : NULL);
}

static void keep_report(Run *run, const GpuboxReport *report, const char *backend)
{
    run->backend = g_strdup(report->backend);
    run->device = g_strdup(report->device);
    run->warning = g_strdup(report->warning);
    run->tiles = report->tiles;
    if (backend && strcmp(backend, "auto") != 0)
        g_assert_cmpstr(report->backend, ==, backend);
}

Run *run_try(const char *chain, const Picture *input, RunOptions options)
{
    Run *run = g_new0(Run, 1);
    run->description = describe(chain, input, &options);
    if (g_getenv("GPUBOX_TEST_TRACE"))
        g_test_message("%s", run->description);

    g_autoptr(Picture) source = picture_copy(input);
    Host reader = {.picture = source, .failing_call = options.failing_read};
    const GpuboxImage source_image = offer_image(&reader, options.input);
    g_autoptr(GpuboxJob) job = run_make_job(chain, &source_image, 1, &options, &run->error);
    if (!job)
        return run;

    /* The result must not depend on what the job says that it does not need. */
    const GpuboxRect needed = gpubox_job_get_input_region(job, 0);
    assert_inside(&needed, &input->format);
    picture_blank_outside(source, needed);

    g_autoptr(Picture) output =
        picture_new_laid_out(*gpubox_job_get_output_format(job, 0), options.layout);
    Host writer = {.picture = output, .is_output = TRUE, .failing_call = options.failing_write};
    const GpuboxImage output_image = offer_image(&writer, options.output);
    const gboolean succeeded = gpubox_job_run(job, &output_image, 1, &run->error);
    g_assert_cmpint(succeeded, ==, run->error == NULL);

    g_assert_true(succeeded || !gpubox_job_get_result(job, 0));
    check_driver(run);
    run->region = options.region.width ? options.region : picture_get_bounds(output);
    if (picture_find_difference(source, input, needed) || !picture_is_blank_outside(source, needed))
        run_assert_no_problem(run, "the input was written");
    if (!picture_is_blank_outside(output, run->region))
        run_assert_no_problem(run, "bytes outside the output's region were written");
    if (succeeded) {
        keep_report(run, gpubox_job_get_report(job), options.backend);
        run->result = g_strdup(gpubox_job_get_result(job, 0));
        run->output = g_steal_pointer(&output);
    }
    return run;
}

Run *run_chain(const char *chain, const Picture *input, RunOptions options)
{
    Run *run = run_try(chain, input, options);
    run_assert_no_problem(run, run->error ? run->error->message : NULL);
    return run;
}

void run_free(Run *run)
{
    g_free(run->description);
    g_clear_error(&run->error);
    picture_free(run->output);
    g_free(run->result);
    g_free(run->backend);
    g_free(run->device);
    g_free(run->warning);
    g_free(run);
}

void run_assert_no_problem(const Run *run, const char *problem)
{
    if (problem)
        g_error("%s: %s: %s", g_test_get_path(), run->description, problem);
}

void run_assert_bytes(const Run *run, const Picture *expected)
{
    g_autofree char *difference = picture_find_difference(run->output, expected, run->region);
    run_assert_no_problem(run, difference);
}

/* A job's look at the content comes before its work, and its memory. */
static gboolean cancel(void *data G_GNUC_UNUSED, double fraction)
{
    return fraction == 0;
}

size_t run_find_least_memory(const char *chain, const Picture *input, RunOptions options)
{
    options.progress = cancel;
    for (options.memory = 1024;; options.memory *= 2) {
        g_autoptr(Run) run = run_try(chain, input, options);
        if (g_error_matches(run->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED))
            return options.memory;
        if (!g_error_matches(run->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY))
            run_assert_no_problem(run, run->error ? run->error->message : "it was not cancelled");
        g_assert_cmpuint(options.memory, <, G_MAXSIZE / 2);
    }
}
