#include "findings.h"

#include <math.h>

#include "common/i18n.h"

/* Without a sign on 0. */
static double round_to(double value, double steps)
{
    return round(value * steps) / steps + 0.0;
}

/* How the middle of the result has moved. */
static char *describe_move(const GpuboxPipeline *pipeline, size_t index, GpuboxFilterFlags flags,
                           const GeglRectangle *before)
{
    const GpuboxFormat *after = &gpubox_pipeline_get_output(pipeline, index)->format;
    int x = (int)(after->width / 2), y = (int)(after->height / 2);
    GpuboxPosition centre = gpubox_pipeline_find_origin(pipeline, index, x, y);
    GpuboxPosition beside = gpubox_pipeline_find_origin(pipeline, index, x + 1, y);
    double degrees = round_to(atan2(centre.y - beside.y, beside.x - centre.x) * 180 / G_PI, 100);

    if (flags & GPUBOX_FILTER_COMBINES)
        return g_strdup_printf(_("Moved by %.1f and %.1f pixels, and turned by %.2f°"),
                               round_to(x - centre.x - before->x, 10),
                               round_to(y - centre.y - before->y, 10), degrees);
    if (after->width != before->width || after->height != before->height)
        return g_strdup_printf(_("Turned by %.2f°, and now %d × %d pixels"), degrees,
                               (int)after->width, (int)after->height);
    return g_strdup_printf(_("Turned by %.2f°"), degrees);
}

static char *describe(const GpuboxPipeline *pipeline, size_t index, GpuboxFilterFlags flags,
                      const GeglRectangle *before)
{
    const GpuboxFormat *after = &gpubox_pipeline_get_output(pipeline, index)->format;

    if (flags & GPUBOX_FILTER_TRACES) {
        g_autoptr(GArray) shapes = gpubox_pipeline_list_shapes(pipeline, index);

        return shapes->len ? g_strdup_printf(_("Found: %u"), shapes->len)
                           : g_strdup(_("Nothing was found"));
    }
    if (!(flags & GPUBOX_FILTER_FITS))
        return after->width == before->width && after->height == before->height
                   ? g_strdup("")
                   : g_strdup_printf(_("Now %d × %d pixels"), (int)after->width,
                                     (int)after->height);
    return gpubox_pipeline_has_moved(pipeline, index)
               ? describe_move(pipeline, index, flags, before)
               : g_strdup(_("Nothing was found to correct"));
}

char *gpubox_findings_describe(const GpuboxPipeline *pipeline, size_t index,
                               GpuboxFilterFlags flags, const GeglRectangle *before)
{
    g_autofree char *found = describe(pipeline, index, flags, before);
    g_autofree char *warnings = gpubox_pipeline_format_warnings(pipeline);

    return g_strstrip(g_strjoin("\n", found, warnings, NULL));
}
