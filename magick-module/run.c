/* One job over a list of images. */
#include "run.h"

#include "fields.h"
#include "settings.h"

/* ImageMagick's monitors expect a call for each row, and print only some of them. */
typedef struct {
    const Image *image;
    char *label;
    MagickOffsetType rows, next;
} Monitor;

static gboolean report_progress(void *data, double fraction)
{
    Monitor *monitor = data;
    const Image *image = monitor->image;
    while (monitor->next < (MagickOffsetType)(fraction * (double)monitor->rows)) {
        if (!image->progress_monitor(monitor->label, monitor->next++, (MagickSizeType)monitor->rows,
                                     image->client_data))
            return FALSE;
    }
    return TRUE;
}

static gboolean run_monitored(GpuboxJob *job, const Image *first, const GpuboxImage *outputs,
                              size_t count, GError **error)
{
    g_autofree char *label = g_strconcat("gpubox/", first->filename, NULL);
    Monitor monitor = {.image = first, .label = label};
    for (size_t i = 0; i < count; i++)
        monitor.rows += outputs[i].format.height;
    if (first->progress_monitor)
        gpubox_job_set_progress(job, report_progress, &monitor);
    return gpubox_job_run(job, outputs, count, error);
}

static void print_report(const GpuboxChain *chain, const GpuboxReport *report)
{
    g_autofree char *text = gpubox_chain_to_string(chain);
    FormatLocaleFile(stderr,
                     "gpubox: %s\n"
                     "gpubox: ran on %s (%s): %s\n"
                     "gpubox: %.1f ms in %" G_GINT64_FORMAT " tile%s: start-up %.1f, read %.1f, "
                     "compute %.1f, write %.1f\n",
                     text, report->backend, report->device, report->reason, report->seconds * 1e3,
                     report->tiles, report->tiles == 1 ? "" : "s", report->startup_seconds * 1e3,
                     report->read_seconds * 1e3, report->compute_seconds * 1e3,
                     report->write_seconds * 1e3);
}

static gboolean is_verbose(const Image *image)
{
    const char *verbose = GetImageArtifact(image, "verbose");
    return verbose && ParseCommandOption(MagickBooleanOptions, MagickFalse, verbose) > 0;
}

/* All that can fail once the job is planned. `field` is where its fields go, or NULL. */
static gboolean compute(GpuboxList *list, const GpuboxChain *chain, GpuboxJob *job,
                        const char *field, GError **error)
{
    g_autoptr(GpuboxFields) fields =
        field ? gpubox_fields_plan(field, list, chain, job, error) : NULL;
    return (!field || fields) && gpubox_list_prepare(list, job, error) &&
           run_monitored(job, list->images[0], list->outputs, list->count, error) &&
           gpubox_list_finish(list, error) && (!fields || gpubox_fields_write(fields, job, error));
}

gboolean gpubox_run_chain(const char *text, Image **images, gssize runs_left, char **warning,
                          GError **error)
{
    Image *first = GetFirstImageInList(*images);
    GpuboxCommand command;
    if (!gpubox_command_read(text, first, &command, error))
        return FALSE;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    if (!chain || !gpubox_settings_apply_defaults(first, chain, error))
        return FALSE;
    g_autoptr(GpuboxSettings) settings = gpubox_settings_read(first, error);
    if (!settings)
        return FALSE;
    g_autofree char *field = gpubox_settings_get_field(first, chain);

    g_autoptr(GpuboxList) list = gpubox_list_open(first, chain, settings, &command, error);
    if (!list)
        return FALSE;
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, list->inputs, list->count, error);
    if (!job)
        return FALSE;
    if (runs_left >= 0)
        gpubox_job_expect_more(job, (size_t)runs_left);
    if (!compute(list, chain, job, field, error))
        return FALSE;

    const GpuboxReport *report = gpubox_job_get_report(job);
    if (is_verbose(first))
        print_report(chain, report);
    *warning = g_strdup(report->warning);

    /* The caller's place in the list moves on if it was at a reference. */
    size_t position = (size_t)GetImageIndexInList(*images);
    gpubox_list_commit(list, chain);
    *images = list->images[MAX(position, list->references)];
    for (size_t i = list->references; i < list->count; i++)
        gpubox_settings_publish(list->images[i], report->backend, gpubox_job_get_result(job, i),
                                field);
    return TRUE;
}
