/* However heavy a filter is, the host gets a chance to stop it after a bounded amount of work. Work
 * is the processor time of one thread, which other programs on the machine do not add to. */
#include <time.h>

#include "harness/examples.h"
#include "harness/machine.h"
#include "harness/random.h"
#include "harness/run.h"

static const double MOST_SECONDS_BETWEEN_CALLS = 0.5;
/* Long enough to get past a filter's set-up and into its main work. */
static const double SECONDS_TO_WATCH = 0.3;

typedef struct {
    double start, last, longest;
} Watch;

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static gboolean observe(void *data, double fraction G_GNUC_UNUSED)
{
    Watch *watch = data;
    const double now = processor_seconds();
    watch->longest = MAX(watch->longest, now - watch->last);
    watch->last = now;
    return now - watch->start < SECONDS_TO_WATCH;
}

static void check_stops(const char *chain, size_t count)
{
    static Picture *input;
    if (!input) {
        random_start();
        input =
            picture_new_noise(format_make(2400, 1600, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, FALSE));
    }
    const GpuboxImage inputs[] = {picture_as_image(input), picture_as_image(input)};
    Watch watch = {0};
    const RunOptions options = {
        .backend = "cpu", .threads = 1, .progress = observe, .progress_data = &watch};
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxJob) job = run_make_job(chain, inputs, count, &options, &error);
    g_assert_no_error(error);
    GpuboxImage outputs[2] = {0};
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(job, i);
        if (!format)
            continue;
        outputs[i].format = *format;
        outputs[i].pixels =
            g_malloc_n(format->width * format->height, gpubox_format_get_pixel_size(format));
        g_ptr_array_add(buffers, outputs[i].pixels);
    }

    watch.start = watch.last = processor_seconds();
    if (!gpubox_job_run(job, outputs, count, &error))
        g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
    observe(&watch, 1);
    g_test_message("%s: at most %.3f s between calls", chain, watch.longest);
    g_assert_cmpfloat(watch.longest, <, MOST_SECONDS_BETWEEN_CALLS);
}

/* Its example; and at its greatest size, if that is what its first parameter gives. */
static void test_filter(const void *data)
{
    const GpuboxFilter *filter = data;
    const size_t count = filter->flags & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES) ? 2 : 1;
    const GpuboxParam *first = filter->params[0];
    g_autofree char *example = example_chain(filter);
    check_stops(example, count);
    if (first && first->unit == GPUBOX_UNIT_PIXELS && !(filter->flags & GPUBOX_FILTER_TRACES)) {
        g_autofree char *chain = g_strdup_printf("%s %d", filter->name, (int)first->max);
        check_stops(chain, count);
    }
}

int main(int argc, char **argv)
{
    machine_hide_settings();
    g_test_init(&argc, &argv, NULL);
    const GpuboxFilter *filter = NULL;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        g_autofree char *path = g_strconcat("/stopping/", filter->name, NULL);
        g_test_add_data_func(path, filter, test_filter);
    }
    return g_test_run();
}
