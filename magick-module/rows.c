#include "rows.h"

#include "formats.h"
#include "pixels.h"

GpuboxRows gpubox_rows_open(Image *image, ExceptionInfo *exception)
{
    GpuboxFormat format = gpubox_formats_describe(image);
    return (GpuboxRows){
        .image = image,
        .format = format,
        .colours = format.channels - format.alpha,
        .samples = g_try_new(Quantum, image->columns * (size_t)format.channels),
        .exception = exception,
    };
}

void gpubox_rows_clear(GpuboxRows *rows)
{
    g_clear_pointer(&rows->samples, g_free);
}

gboolean gpubox_rows_read(GpuboxRows *rows, int64_t y)
{
    size_t width = rows->image->columns;
    GpuboxRun run = gpubox_pixels_fetch(rows->image, 0, y, width, rows->exception);
    if (!run.pixels || !rows->samples)
        return FALSE;
    gpubox_pixels_unpack(rows->image, &rows->format, run, rows->samples, width);
    return TRUE;
}

gboolean gpubox_rows_write(GpuboxRows *rows, int64_t y)
{
    size_t width = rows->image->columns;
    GpuboxRun run = gpubox_pixels_edit(rows->image, 0, y, width, rows->exception);
    if (!run.pixels)
        return FALSE;
    gpubox_pixels_pack(rows->image, &rows->format, rows->samples, run, width);
    return SyncAuthenticPixels(rows->image, rows->exception) != MagickFalse;
}
