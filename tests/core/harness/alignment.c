#include "alignment.h"

#include "machine.h"
#include "random.h"

#include <string.h>

Pictures *pictures_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
}

static void keep_findings(Alignment *alignment, const GpuboxJob *job, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const GpuboxField *field = gpubox_job_get_field(job, i);
        g_assert_cmpint(field != NULL, ==, gpubox_job_get_output_format(job, i) != NULL);
        if (!field)
            continue;
        alignment->components = field->components;
        g_array_append_vals(alignment->field, field->vectors,
                            (guint)(field->width * field->height * field->components));
        g_string_append_printf(alignment->results, "%s\n", gpubox_job_get_result(job, i));
    }
    alignment->warning = g_strdup(gpubox_job_get_report(job)->warning);
    alignment->tiles = gpubox_job_get_report(job)->tiles;
}

Alignment *alignment_try(const char *chain, const Pictures *inputs, RunOptions options)
{
    Alignment *alignment = g_new(Alignment, 1);
    *alignment = (Alignment){.outputs = pictures_new(),
                             .field = g_array_new(FALSE, FALSE, sizeof(float)),
                             .results = g_string_new(NULL)};
    g_autofree GpuboxImage *sources = g_new(GpuboxImage, inputs->len);
    for (guint i = 0; i < inputs->len; i++)
        sources[i] = picture_as_image(pictures_at(inputs, i));
    options.backend = options.backend ? options.backend : "cpu";
    RunOptions whole = options;
    whole.region = (GpuboxRect){0};
    g_autoptr(GpuboxJob) job = run_make_job(chain, sources, inputs->len, &whole, &alignment->error);
    if (!job)
        return alignment;

    g_autofree GpuboxImage *images = g_new0(GpuboxImage, inputs->len);
    for (guint i = 0; i < inputs->len; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(job, i);
        if (!format)
            continue;
        Picture *output = picture_new_laid_out(*format, options.layout);
        g_ptr_array_add(alignment->outputs, output);
        images[i] = picture_as_image(output);
        g_assert_true(!options.region.width ||
                      gpubox_job_set_region(job, i, &options.region, NULL));
    }
    gpubox_job_keep_fields(job, TRUE);
    if (gpubox_job_run(job, images, inputs->len, &alignment->error))
        keep_findings(alignment, job, inputs->len);

    const StandinCounters counters = machine_get_counters();
    g_assert_true(!counters.misuses && !counters.pushed_contexts && !counters.queued);
    for (guint i = 0; i < alignment->outputs->len; i++) {
        const Picture *output = pictures_at(alignment->outputs, i);
        g_assert_true(picture_is_blank_outside(
            output, options.region.width ? options.region : picture_get_bounds(output)));
    }
    return alignment;
}

Alignment *alignment_run(const char *chain, const Pictures *inputs, RunOptions options)
{
    Alignment *alignment = alignment_try(chain, inputs, options);
    if (alignment->error)
        g_error("%s: \"%s\": %s", g_test_get_path(), chain, alignment->error->message);
    return alignment;
}

void alignment_free(Alignment *alignment)
{
    g_clear_error(&alignment->error);
    g_ptr_array_unref(alignment->outputs);
    g_array_unref(alignment->field);
    g_string_free(alignment->results, TRUE);
    g_free(alignment->warning);
    g_free(alignment);
}

double alignment_get(const Alignment *alignment, const char *key)
{
    g_autofree char *label = g_strdup_printf("\"%s\": ", key);
    const char *found = strstr(alignment->results->str, label);
    g_assert_nonnull(found);
    char *end = NULL;
    const double value = g_ascii_strtod(found + strlen(label), &end);
    g_assert_true(end > found + strlen(label));
    return value;
}

static char *find_difference(const Alignment *actual, const Alignment *expected)
{
    for (guint i = 0; i < expected->field->len; i++) {
        const float *got = &g_array_index(actual->field, float, i);
        const float *wanted = &g_array_index(expected->field, float, i);
        if (memcmp((const guint8 *)got, (const guint8 *)wanted, sizeof *got) != 0)
            return g_strdup_printf("float %u of the field is %.9g, not %.9g", i, *got, *wanted);
    }
    if (!g_string_equal(actual->results, expected->results))
        return g_strdup_printf("%s is not %s", actual->results->str, expected->results->str);
    char *difference = NULL;
    for (guint i = 0; !difference && i < expected->outputs->len; i++) {
        const Picture *wanted = pictures_at(expected->outputs, i);
        difference = picture_find_difference(pictures_at(actual->outputs, i), wanted,
                                             picture_get_bounds(wanted));
    }
    return difference;
}

Alignment *alignment_check_parity(const char *chain, const Pictures *inputs)
{
    static const RunOptions ways[] = {{.isa = "baseline"}, {.isa = "avx2"}, {.backend = "cuda"}};
    g_autofree char *format = format_describe(&pictures_at(inputs, 0)->format);
    if (g_getenv("GPUBOX_TEST_TRACE"))
        g_test_message("\"%s\" on %u of %s", chain, inputs->len, format);
    Alignment *expected = alignment_run(chain, inputs, (RunOptions){.threads = 1});
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        RunOptions options = ways[i];
        if (options.backend && !machine_has_cuda())
            continue;
        options.threads = random_int(1, 5);
        options.layout = layout_random();
        g_autoptr(Alignment) actual = alignment_run(chain, inputs, options);
        g_autofree char *difference = find_difference(actual, expected);
        if (difference)
            g_error("%s: \"%s\" on %u of %s, with %s: %s", g_test_get_path(), chain, inputs->len,
                    format, options.isa ? options.isa : options.backend, difference);
    }
    return expected;
}
