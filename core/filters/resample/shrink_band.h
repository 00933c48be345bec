/* The source pixels that one row of a shrink's target stands for. */
#pragma once

#include "cpu/rows.h"
#include "kernels/resample/shrink.h"

typedef struct {
    const GpuboxSource *source;
    int64_t offset; /* in bytes, within a row */
    int32_t top, width, height;
} Band;

static inline Band band_of(const GpuboxWork *work, int32_t y)
{
    const GpuboxSource *source = &work->source;
    const int32_t factor = GPUBOX_SETTINGS(GpuboxShrink, work)->factor;
    const int32_t left = work->target.x * factor, top = (work->target.y + y) * factor;
    return (Band){source,
                  (int64_t)gpubox_axis_index(&source->x, left) * source->channels << source->type,
                  top, MIN(work->target.width * factor, source->x.size - left),
                  MIN(factor, source->y.size - top)};
}

/* Rows past the band's are good for prefetching. */
static inline const uint8_t *band_row(const Band *band, int32_t row)
{
    const GpuboxSource *source = band->source;
    return source->pixels + gpubox_axis_index(&source->y, band->top + row) * source->stride +
           band->offset;
}
