#include "canvas.h"

#include <math.h>

/* Along one axis. A canvas of 0 has no size of its own. */
typedef struct {
    double size, canvas, offset, density;
} Span;

static Span scale(Span span, double size)
{
    const double factor = size / span.size;
    return (Span){size, floor(factor * span.canvas + 0.5), ceil(factor * span.offset - 0.5),
                  span.density};
}

static Span keep_centre(Span span, double size)
{
    return (Span){size, span.canvas, floor(span.offset + (span.size - size) / 2), span.density};
}

/* A quarter turn takes the canvas along. Returns FALSE if `matrix` is none. */
static gboolean turn(const Span *from, const double *matrix, const double *sizes, Span *to)
{
    if (!matrix || matrix[6] != 0 || matrix[7] != 0)
        return FALSE;
    for (int axis = 0; axis < 2; axis++) {
        const int source = matrix[axis] == 0;
        const double step = matrix[3 * source + axis] / matrix[8];
        if (fabs(step) != 1 || from[source].size != sizes[axis])
            return FALSE;
        to[axis] = from[source];
        if (step < 0 && to[axis].canvas != 0)
            to[axis].offset = to[axis].canvas - to[axis].size - to[axis].offset;
    }
    return TRUE;
}

/* Plans the step on a gray picture, which never runs, to learn its size and its turn. */
static gboolean follow_step(const GpuboxChain *step, const GpuboxSettings *settings, Span *spans)
{
    static guint8 unread;
    const GpuboxImage input = {.format = {.width = (int64_t)spans[0].size,
                                          .height = (int64_t)spans[1].size,
                                          .sample = GPUBOX_SAMPLE_U8,
                                          .model = GPUBOX_MODEL_GRAY,
                                          .channels = 1},
                               .pixels = &unread};
    g_autoptr(GpuboxJob) job = gpubox_job_new(step, settings, &input, 1, NULL);
    if (!job)
        return FALSE;
    const GpuboxFormat *output = gpubox_job_get_output_format(job, 0);
    const double sizes[] = {(double)output->width, (double)output->height};
    const Span before[] = {spans[0], spans[1]};
    const gboolean moves = (gpubox_chain_get_flags(step) & GPUBOX_FILTER_MOVES) != 0;
    if (!turn(before, gpubox_job_get_matrix(job, 0), sizes, spans)) {
        for (int axis = 0; axis < 2; axis++)
            spans[axis] = (moves ? keep_centre : scale)(before[axis], sizes[axis]);
    }
    return TRUE;
}

static gboolean has_room(Span span)
{
    return span.offset != 0 || (span.canvas != 0 && span.canvas != span.size);
}

static void read_spans(const Image *image, Span *spans)
{
    spans[0] = (Span){(double)image->columns, (double)image->page.width, (double)image->page.x,
                      GPUBOX_DENSITY(image, x)};
    spans[1] = (Span){(double)image->rows, (double)image->page.height, (double)image->page.y,
                      GPUBOX_DENSITY(image, y)};
}

static RectangleInfo write_spans(const Span *spans)
{
    return (RectangleInfo){(size_t)spans[0].canvas, (size_t)spans[1].canvas,
                           (ssize_t)spans[0].offset, (ssize_t)spans[1].offset};
}

GpuboxCanvas gpubox_canvas_follow(const Image *image, const GpuboxChain *chain,
                                  const GpuboxSettings *settings)
{
    Span spans[2];
    read_spans(image, spans);
    const GpuboxFilterFlags flags = gpubox_chain_get_flags(chain);
    const gboolean is_layer = has_room(spans[0]) || has_room(spans[1]);
    if (!(flags & GPUBOX_FILTER_MOVES) || !(is_layer || spans[0].density != spans[1].density))
        return (GpuboxCanvas){0};
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        g_autoptr(GpuboxChain) step = gpubox_chain_slice(chain, i, 1);
        if ((gpubox_chain_get_flags(step) & GPUBOX_FILTER_RESIZES) &&
            !follow_step(step, settings, spans))
            return (GpuboxCanvas){0};
    }
    return (GpuboxCanvas){.has_page = is_layer && !(flags & GPUBOX_FILTER_FITS),
                          .is_transposed = spans[0].density != GPUBOX_DENSITY(image, x),
                          .page = write_spans(spans)};
}

GpuboxCanvas gpubox_canvas_of_reference(const Image *reference)
{
    return (GpuboxCanvas){.has_page = TRUE,
                          .page = reference->page,
                          .has_orientation = TRUE,
                          .orientation = reference->orientation,
                          .scales_from = {reference->columns, reference->rows}};
}

void gpubox_canvas_apply(const GpuboxCanvas *canvas, Image *result)
{
    if (canvas->has_page)
        result->page = canvas->page;
    /* An undefined one would leave the result's own in its EXIF profile. */
    if (canvas->has_orientation && result->orientation != canvas->orientation)
        result->orientation = MAX(canvas->orientation, TopLeftOrientation);
    if (canvas->scales_from[0] > 0) {
        const double sizes[] = {(double)result->columns, (double)result->rows};
        Span spans[2];
        read_spans(result, spans);
        for (int axis = 0; axis < 2; axis++) {
            spans[axis].size = (double)canvas->scales_from[axis];
            spans[axis] = scale(spans[axis], sizes[axis]);
        }
        result->page = write_spans(spans);
    }
    if (canvas->is_transposed) {
        const double across = GPUBOX_DENSITY(result, x);
        GPUBOX_DENSITY(result, x) = GPUBOX_DENSITY(result, y);
        GPUBOX_DENSITY(result, y) = across;
    }
}
