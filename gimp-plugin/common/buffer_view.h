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

/* Chooses the narrowest samples that lose nothing of `stored` and suit the chain: in the picture's
 * own colour space, linear if the chain is and the curve is not sRGB's, and encoded otherwise.
 * `coverage` is for masks and channels, whose numbers are not light and so are never converted. */
GpuboxBufferView gpubox_buffer_view_make(const Babl *stored, const GeglRectangle *extent,
                                         const GpuboxChain *chain, gboolean coverage);
/* For the result of `input`, with the same colour model: it may have another size, or no alpha. */
GpuboxBufferView gpubox_buffer_view_make_output(const GpuboxBufferView *input,
                                                const GpuboxFormat *format);

/* The view must outlive the job that these are given to. */
GpuboxImage gpubox_buffer_view_as_input(GpuboxBufferView *view);
GpuboxImage gpubox_buffer_view_as_output(GpuboxBufferView *view);

GpuboxRect gpubox_buffer_view_from_buffer(const GpuboxBufferView *view, const GeglRectangle *rect);
GeglRectangle gpubox_buffer_view_to_buffer(const GpuboxBufferView *view, const GpuboxRect *rect);

/* Logs how the job's last run went, for G_MESSAGES_DEBUG=gpubox. */
void gpubox_buffer_view_log_run(const GpuboxBufferView *view, const GpuboxJob *job,
                                const GeglRectangle *region);

#endif
