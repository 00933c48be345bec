/* The CUDA back end. The device's context is current on the job's thread from open to close. */
#include "cuda/backend.h"

#include "cuda/devices.h"
#include "cuda/pieces.h"

typedef struct {
    GpuboxBackend base;
    int index;
    GpuboxStream *stream;
} Cuda;

static GpuboxStream *stream_of(GpuboxBackend *base)
{
    return ((Cuda *)base)->stream;
}

static gboolean capacity(GpuboxBackend *base, size_t *bytes, GError **error)
{
    return gpubox_stream_capacity(stream_of(base), bytes, error);
}

static size_t scratch(const GpuboxWork *largest)
{
    GpuboxWork piece = *largest;
    piece.target.height = gpubox_pieces_most_rows(largest);
    return largest->pass->type->scratch ? largest->pass->type->scratch(&piece) : 0;
}

static uint8_t *reserve(GpuboxBackend *base, size_t bytes, GError **error)
{
    GpuboxStream *stream = stream_of(base);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a device address, which the host never follows */
    return gpubox_stream_reserve(stream, bytes, error) ? (uint8_t *)(uintptr_t)stream->memory
                                                       : NULL;
}

static gboolean transfer(GpuboxBackend *base, GpuboxTransfer *transfer, GError **error)
{
    return gpubox_stream_transfer(stream_of(base), transfer, base->threads, error);
}

/* Kernels take their slices along the grid's second dimension, and hold strides in 32 bits. */
static int32_t slices_at_once(const GpuboxWork *work)
{
    enum { MAX_GRID_Y = 65535 };
    int64_t stride = work->target.slice_stride;
    for (int i = 0; i <= work->pass->side_count; i++)
        stride = MAX(stride, work->inputs[i].slice_stride);
    return work->pass->type->batches_slices && stride <= G_MAXUINT32 ? MAX_GRID_Y : 1;
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    if (work->pass->along_z && MAX(work->source.stride, work->target.stride) > G_MAXUINT32)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE, _("a tile is too large for the GPU"));
    const int32_t batch = slices_at_once(work);
    for (int32_t first = 0; first < work->slices; first += batch) {
        const GpuboxWork part = gpubox_work_slices(*work, first, MIN(batch, work->slices - first));
        if (!work->pass->type->launch(stream, &part, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run(GpuboxBackend *base, const GpuboxWork *work, GError **error)
{
    GpuboxStream *stream = stream_of(base);
    const GpuboxPieces pieces = gpubox_pieces_cut(work, &stream->device->facts);
    for (int64_t i = 0; i < pieces.count; i++) {
        if (i > 0 &&
            (!GPUBOX_CUDA(error, cuStreamSynchronize, stream->handle) ||
             !work->advance.func(work->advance.data, (double)i / (double)pieces.count, error)))
            return FALSE;
        const GpuboxWork piece = gpubox_pieces_get(&pieces, i);
        if (!launch(stream, &piece, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean shape_items(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *args,
                            GpuboxOpLaunch *launch, GError **error)
{
    launch->blocks = gpubox_ceil_div(args->items, GPUBOX_OP_THREADS);
    launch->cost = op->cost * (double)args->items;
    return gpubox_kernel_get(stream, &launch->kernel, GPUBOX_OP_THREADS, error, op->module, "%s",
                             op->kernel);
}

static gboolean operate(GpuboxBackend *base, const GpuboxOpWork *work, GError **error)
{
    GpuboxStream *stream = stream_of(base);
    GpuboxOpLaunch whole;
    if (!(work->op->shape ? work->op->shape : shape_items)(stream, work->op, work->args, &whole,
                                                           error))
        return FALSE;
    const int64_t piece = gpubox_pieces_blocks(&whole, &stream->device->facts);
    for (int64_t first = 0; first < whole.blocks; first += piece) {
        if (first > 0 &&
            (!GPUBOX_CUDA(error, cuStreamSynchronize, stream->handle) ||
             !work->advance.func(work->advance.data, (double)first / (double)whole.blocks, error)))
            return FALSE;
        work->args->first_block = (uint32_t)first;
        if (!gpubox_kernel_launch(stream, &whole.kernel, MIN(piece, whole.blocks - first),
                                  work->args, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean clear(GpuboxBackend *base, uint32_t *words, size_t count, GError **error)
{
    GpuboxStream *stream = stream_of(base);
    return gpubox_stream_start_clock(stream, error) &&
           GPUBOX_CUDA(error, cuMemsetD32Async, (uintptr_t)words, 0, count, stream->handle);
}

static gboolean copy(GpuboxBackend *base, GpuboxDirection direction, void *to, const void *from,
                     size_t bytes, GError **error)
{
    CuStream *stream = stream_of(base)->handle;
    return (direction == GPUBOX_READ
                ? GPUBOX_CUDA(error, cuMemcpyHtoDAsync, (uintptr_t)to, from, bytes, stream)
                : GPUBOX_CUDA(error, cuMemcpyDtoHAsync, to, (uintptr_t)from, bytes, stream)) &&
           GPUBOX_CUDA(error, cuStreamSynchronize, stream);
}

static gboolean finish(GpuboxBackend *base, double *seconds, GError **error)
{
    GpuboxStream *stream = stream_of(base);
    float milliseconds = 0;
    if (!stream->timing)
        return TRUE;
    stream->timing = FALSE;
    if (!GPUBOX_CUDA(error, cuEventRecord, stream->ended, stream->handle) ||
        !GPUBOX_CUDA(error, cuEventSynchronize, stream->ended) ||
        !GPUBOX_CUDA(error, cuEventElapsedTime, &milliseconds, stream->started, stream->ended))
        return FALSE;
    *seconds += milliseconds * 1e-3;
    return TRUE;
}

static void close_cuda(GpuboxBackend *base)
{
    gpubox_stream_release(stream_of(base));
    gpubox_device_leave(TRUE, NULL);
    gpubox_devices_return(((Cuda *)base)->index);
    g_free(base);
}

GpuboxBackend *gpubox_cuda_open(int index, int threads, GError **error)
{
    GpuboxDevice *device = gpubox_devices_borrow(index, error);
    if (!device)
        return NULL;
    const gboolean entered = gpubox_device_enter(device, error);
    GpuboxStream *stream = entered ? gpubox_stream_acquire(device, error) : NULL;
    if (!stream) {
        if (entered)
            gpubox_device_leave(FALSE, error);
        gpubox_devices_return(index);
        return NULL;
    }
    Cuda *cuda = g_new0(Cuda, 1);
    cuda->index = index;
    cuda->stream = stream;
    stream->timing = FALSE;
    cuda->base = (GpuboxBackend){.name = "cuda",
                                 .device = device->facts.name,
                                 .threads = threads,
                                 .item_slowness = device->facts.speed.slowness *
                                                  device->facts.specs.multiprocessors /
                                                  GPUBOX_REFERENCE_MULTIPROCESSORS,
                                 .capacity = capacity,
                                 .scratch = scratch,
                                 .reserve = reserve,
                                 .transfer = transfer,
                                 .run = run,
                                 .operate = operate,
                                 .clear = clear,
                                 .copy = copy,
                                 .finish = finish,
                                 .close = close_cuda};
    return &cuda->base;
}
