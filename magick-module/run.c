/* One job over a list of images. */
#include "run.h"

#include "picture.h"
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

static MagickSizeType get_spare_memory(void)
{
    MagickSizeType limit = GetMagickResourceLimit(MemoryResource);
    return limit - MIN(limit, GetMagickResource(MemoryResource));
}

gboolean gpubox_run_chain(const char *text, Image **images, char **warning, GError **error)
{
    Image *first = GetFirstImageInList(*images);
    GpuboxCommand command;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    if (!chain || !gpubox_command_read(text, &command, error) ||
        !gpubox_settings_apply_defaults(first, chain, error))
        return FALSE;
    g_autoptr(GpuboxSettings) settings = gpubox_settings_read(first, error);
    if (!settings)
        return FALSE;

    size_t count = GetImageListLength(first);
    g_autofree GpuboxImage *inputs = g_try_new(GpuboxImage, count);
    g_autofree GpuboxImage *outputs = g_try_new(GpuboxImage, count);
    if (!inputs || !outputs) {
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY,
                    _("no memory for a list of %zu images"), count);
        return FALSE;
    }

    /* ImageMagick's own errors gather here, and reach the user as part of our one message. */
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    g_autoptr(GPtrArray) pictures =
        g_ptr_array_new_with_free_func((GDestroyNotify)gpubox_picture_free);
    gboolean may_resize = (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_RESIZES) != 0;
    MagickSizeType spare = get_spare_memory();
    Image *image = first;
    for (size_t i = 0; i < count; i++, image = GetNextImageInList(image)) {
        GpuboxPicture *picture =
            gpubox_picture_open(image, &command, may_resize, &spare, &inputs[i], exception, error);
        if (!picture)
            return FALSE;
        g_ptr_array_add(pictures, picture);
    }

    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, inputs, count, error);
    if (!job)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        if (!gpubox_picture_prepare(pictures->pdata[i], gpubox_job_get_output_format(job, i),
                                    &outputs[i], error))
            return FALSE;
    }
    if (!run_monitored(job, first, outputs, count, error))
        return FALSE;

    const GpuboxReport *report = gpubox_job_get_report(job);
    const char *verbose = GetImageArtifact(first, "verbose");
    if (verbose && ParseCommandOption(MagickBooleanOptions, MagickFalse, verbose) > 0)
        print_report(chain, report);
    *warning = g_strdup(report->warning);

    size_t position = (size_t)GetImageIndexInList(*images);
    for (size_t i = 0; i < count; i++) {
        Image *result = gpubox_picture_commit(pictures->pdata[i]);
        gpubox_settings_publish(result, report->backend, gpubox_job_get_result(job, i));
        if (i == position)
            *images = result;
    }
    return TRUE;
}
