/* Buffer views: GEGL buffers as the core's pictures. Pixels go straight between GEGL's tiles and
 * the core's staging memory, and babl converts them on the way, on the core's threads. */
#ifndef GPUBOX_GIMP_BUFFER_VIEW_H
#define GPUBOX_GIMP_BUFFER_VIEW_H

#include <gegl.h>
#include <gpubox/gpubox.h>

typedef struct {
    GeglBuffer *buffer;  /* not owned; needed only while a job runs */
    int x, y;            /* where the picture's top left pixel is in the buffer */
    const Babl *samples; /* what the core sees */
    GpuboxFormat format; /* the same, in the core's terms */
    GRWLock *lock;       /* if set, each transfer holds it for reading */
} GpuboxBufferView;

/* A picture as the host has it. */
typedef struct {
    GeglBuffer *buffer; /* not owned; NULL if jobs are only planned */
    const Babl *format; /* as it is stored, which gives its tone curve */
    GeglRectangle extent;
    gboolean
        coverage;  /* a mask or a channel, whose numbers are not light and are never converted */
    GRWLock *lock; /* if set, each transfer holds it for reading */
} GpuboxSource;

/* Whether the core would be wrong to take the source's encoded samples for sRGB's. */
gboolean gpubox_source_has_own_curve(const GpuboxSource *source);
/* A job's output of that format as the source of another job, still without a buffer. Alpha that
 * the source lacks is dropped, unless it `gains_alpha`. */
GpuboxSource gpubox_source_make_next(const GpuboxSource *source, const GpuboxFormat *format,
                                     gboolean gains_alpha);
/* The same channels and tone curve, as floats. */
const Babl *gpubox_format_to_float(const Babl *stored);
/* The same samples and tone curve, with alpha. */
const Babl *gpubox_format_add_alpha(const Babl *stored);

/* Chooses the narrowest samples that lose nothing, in the picture's own colour space. They are
 * linear for a chain that works in `linear_light` if the curve is not sRGB's, and encoded
 * otherwise. The view can be made to have `alpha`, and to have `floats`. */
GpuboxBufferView gpubox_buffer_view_make(const GpuboxSource *source, gboolean linear_light,
                                         gboolean alpha, gboolean floats);
/* For the result of `input`, with the same colour model: it may have another size, or no alpha. */
GpuboxBufferView gpubox_buffer_view_make_output(const GpuboxBufferView *input,
                                                const GpuboxFormat *format);

/* The view must outlive the job that these are given to. */
GpuboxImage gpubox_buffer_view_as_input(GpuboxBufferView *view);
GpuboxImage gpubox_buffer_view_as_output(GpuboxBufferView *view);

GpuboxRect gpubox_buffer_view_from_buffer(const GpuboxBufferView *view, const GeglRectangle *rect);
GeglRectangle gpubox_buffer_view_to_buffer(const GpuboxBufferView *view, const GpuboxRect *rect);

#endif
