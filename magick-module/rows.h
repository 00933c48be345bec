/* An image's samples, a row at a time, for the passes that the module makes outside a job. */
#ifndef GPUBOX_MAGICK_ROWS_H
#define GPUBOX_MAGICK_ROWS_H

#include "host.h"

typedef struct {
    Image *image;
    GpuboxFormat format;
    int colours;      /* the channels before alpha */
    Quantum *samples; /* the row that was read last */
    ExceptionInfo *exception;
} GpuboxRows;

GpuboxRows gpubox_rows_open(Image *image, ExceptionInfo *exception);
void gpubox_rows_clear(GpuboxRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuboxRows, gpubox_rows_clear)

gboolean gpubox_rows_read(GpuboxRows *rows, int64_t y);

/* The image must be DirectClass, and its masks lifted. */
gboolean gpubox_rows_write(GpuboxRows *rows, int64_t y);

static inline Quantum *gpubox_rows_get_pixel(const GpuboxRows *rows, int64_t x)
{
    return rows->samples + x * rows->format.channels;
}

static inline Quantum gpubox_rows_get_alpha(const GpuboxRows *rows, int64_t x)
{
    return rows->format.alpha ? gpubox_rows_get_pixel(rows, x)[rows->colours] : QuantumRange;
}

#endif
