#include "monitor.h"

#include <math.h>

/* ImageMagick's monitors expect a call for each row, and print only some of them. */
typedef struct {
    const Image *image;
    char *label;
    MagickOffsetType rows, next;
    double deadline; /* by read_clock() */
} Monitor;

static double read_clock(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* What `-limit time` has left for `image`, whose time runs from when it was made. */
static double count_seconds_left(const Image *image)
{
    /* Releases differ in how they say that there is no limit. */
    MagickSizeType limit = GetMagickResourceLimit(TimeResource);
    if (limit == 0 || limit >= G_MAXINT32)
        return INFINITY;
    /* The image's stamp is in whole seconds, rounded down; or this variable's made-up date. */
    double spent = (double)g_get_real_time() / G_USEC_PER_SEC - (double)image->timestamp - 1;
    return (double)limit - (g_getenv("SOURCE_DATE_EPOCH") ? 0 : fmax(spent, 0));
}

static gboolean report_progress(void *data, double fraction)
{
    Monitor *monitor = data;
    const Image *image = monitor->image;
    while (image->progress_monitor &&
           monitor->next < (MagickOffsetType)(fraction * (double)monitor->rows)) {
        if (!image->progress_monitor(monitor->label, monitor->next++, (MagickSizeType)monitor->rows,
                                     image->client_data))
            return FALSE;
    }
    return read_clock() < monitor->deadline;
}

/* Without outputs, this only fits the job. */
static gboolean watch(GpuboxJob *job, const Image *first, const GpuboxImage *outputs, size_t count,
                      GError **error)
{
    g_autofree char *label = g_strconcat("gpubox/", first->filename, NULL);
    Monitor monitor = {
        .image = first, .label = label, .deadline = read_clock() + count_seconds_left(first)};
    for (size_t i = 0; i < count; i++)
        monitor.rows += outputs[i].format.height;
    if (first->progress_monitor || isfinite(monitor.deadline))
        gpubox_job_set_progress(job, report_progress, &monitor);

    g_autoptr(GError) failure = NULL;
    const gboolean done =
        outputs ? gpubox_job_run(job, outputs, count, &failure) : gpubox_job_fit(job, &failure);
    gpubox_job_set_progress(job, NULL, NULL);
    if (done)
        return TRUE;
    if (g_error_matches(failure, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED) &&
        read_clock() >= monitor.deadline)
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED,
                    _("ImageMagick's time limit of %d s has run out; raise it with -limit time"),
                    (int)GetMagickResourceLimit(TimeResource));
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

gboolean gpubox_monitor_fit(GpuboxJob *job, const Image *first, GError **error)
{
    return watch(job, first, NULL, 0, error);
}

gboolean gpubox_monitor_run(GpuboxJob *job, const Image *first, const GpuboxImage *outputs,
                            size_t count, GError **error)
{
    return watch(job, first, outputs, count, error);
}
