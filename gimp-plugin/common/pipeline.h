/* A pipeline applies a chain to GEGL buffers. Mostly it is one job of the core. It cuts the chain
 * into stages, a job each with float buffers between them, where the host must step in:
 *
 *   - between linear and encoded filters on a picture whose tone curve is not sRGB's, since the
 *     core knows no other curve and babl does;
 *   - to read what a filter found or how it moved the pixels, since a job keeps only the last. */
#ifndef GPUBOX_GIMP_PIPELINE_H
#define GPUBOX_GIMP_PIPELINE_H

#include "buffer_view.h"
#include "call.h"

typedef enum {
    GPUBOX_PIPELINE_KEEP_SHAPES = 1 << 0, /* for gpubox_pipeline_list_shapes() */
    GPUBOX_PIPELINE_KEEP_MOVES = 1 << 1,  /* for gpubox_pipeline_find_origin() */
    /* Lets filters that must change the size choose it, for which planning runs those before. */
    GPUBOX_PIPELINE_FIT = 1 << 2,
} GpuboxPipelineFlags;

typedef struct GpuboxPipeline GpuboxPipeline;

/* Only plans. The functions that have no comment do what the core's do for a job. */
GpuboxPipeline *gpubox_pipeline_new(const GpuboxChain *chain, const GpuboxSettings *settings,
                                    const GpuboxSource *sources, size_t count,
                                    GpuboxPipelineFlags flags, GError **error);
void gpubox_pipeline_free(GpuboxPipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxPipeline, gpubox_pipeline_free)

/* A view that suits output `index`, at the origin and without a buffer. NULL for a reference. */
const GpuboxBufferView *gpubox_pipeline_get_output(const GpuboxPipeline *pipeline, size_t index);

/* Has finders look only within `mask`, until a filter has resized the picture. */
gboolean gpubox_pipeline_set_mask(GpuboxPipeline *pipeline, size_t index, const GpuboxImage *mask,
                                  GError **error);

/* Serves the first stage. */
void gpubox_pipeline_set_memo(GpuboxPipeline *pipeline, GpuboxMemo *memo);

gboolean gpubox_pipeline_set_region(GpuboxPipeline *pipeline, size_t index,
                                    const GpuboxRect *region, GError **error);
GpuboxRect gpubox_pipeline_get_input_region(const GpuboxPipeline *pipeline, size_t index);
GpuboxRect gpubox_pipeline_get_affected_region(const GpuboxPipeline *pipeline, size_t index,
                                               const GpuboxRect *changed);
void gpubox_pipeline_set_progress(GpuboxPipeline *pipeline, GpuboxProgressFunc progress,
                                  void *data);
char *gpubox_pipeline_describe_device(const GpuboxPipeline *pipeline);

/* Logs each job, for G_MESSAGES_DEBUG=gpubox. */
gboolean gpubox_pipeline_run(GpuboxPipeline *pipeline, const GpuboxImage *outputs, GError **error);

/* The device of the last job, and the warnings of all of them or NULL. */
char *gpubox_pipeline_format_device(const GpuboxPipeline *pipeline);
char *gpubox_pipeline_format_warnings(const GpuboxPipeline *pipeline);
const char *gpubox_pipeline_get_result(const GpuboxPipeline *pipeline, size_t index);
/* Fills in `call->chosen`. */
void gpubox_pipeline_note_chosen(const GpuboxPipeline *pipeline, size_t index, GpuboxCall *call);
/* The GpuboxShapes of every filter whose picture lines up with the output. */
GArray *gpubox_pipeline_list_shapes(const GpuboxPipeline *pipeline, size_t index);

/* Pixel centres are whole numbers, and `z` counts the pipeline's pictures. */
typedef struct {
    double x, y, z;
} GpuboxPosition;

/* Whether the last run turned or warped picture `index`. */
gboolean gpubox_pipeline_has_moved(const GpuboxPipeline *pipeline, size_t index);
/* Where in the sources a pixel of output `index` came from. That may be outside them. */
GpuboxPosition gpubox_pipeline_find_origin(const GpuboxPipeline *pipeline, size_t index, int x,
                                           int y);

#endif
