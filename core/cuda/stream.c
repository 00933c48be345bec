#include "cuda/stream.h"

/* A stream keeps its memory for the next job only up to this share of the device's. */
enum { KEPT_SHARE = 8 };

static gboolean free_memory(GpuboxStream *stream, GError **error)
{
    const CuPointer memory = stream->memory;
    stream->memory = 0;
    stream->bytes = 0;
    return !memory || GPUBOX_CUDA(error, cuMemFree, memory);
}

/* Failures here have nobody to go to, but gpubox_driver_check() still takes note of them. */
static void destroy(GpuboxStream *stream)
{
    free_memory(stream, NULL);
    for (int i = 0; i < 2 * GPUBOX_STREAM_COPIERS; i++) {
        const GpuboxStage *stage = &stream->stages[i / 2][i % 2];
        if (stage->memory)
            GPUBOX_CUDA(NULL, cuMemFreeHost, stage->memory);
        if (stage->done)
            GPUBOX_CUDA(NULL, cuEventDestroy, stage->done);
    }
    if (stream->started)
        GPUBOX_CUDA(NULL, cuEventDestroy, stream->started);
    if (stream->ended)
        GPUBOX_CUDA(NULL, cuEventDestroy, stream->ended);
    if (stream->handle)
        GPUBOX_CUDA(NULL, cuStreamDestroy, stream->handle);
    g_free(stream);
}

static GpuboxStream *take_idle(GpuboxDevice *device)
{
    pthread_mutex_lock(&device->lock);
    GpuboxStream *stream = device->idle_streams;
    if (stream)
        device->idle_streams = stream->next;
    pthread_mutex_unlock(&device->lock);
    return stream;
}

void gpubox_stream_destroy_idle(GpuboxDevice *device, gboolean entered)
{
    for (GpuboxStream *stream; (stream = take_idle(device));) {
        if (entered)
            destroy(stream);
        else
            g_free(stream);
    }
}

GpuboxStream *gpubox_stream_acquire(GpuboxDevice *device, GError **error)
{
    GpuboxStream *stream = take_idle(device);
    if (stream)
        return stream;

    stream = g_new0(GpuboxStream, 1);
    stream->device = device;
    if (GPUBOX_CUDA(error, cuStreamCreate, &stream->handle, CU_STREAM_NON_BLOCKING) &&
        GPUBOX_CUDA(error, cuEventCreate, &stream->started, 0) &&
        GPUBOX_CUDA(error, cuEventCreate, &stream->ended, 0))
        return stream;
    destroy(stream);
    return NULL;
}

void gpubox_stream_release(GpuboxStream *stream)
{
    GpuboxDevice *device = stream->device;
    /* A cancelled job may have left work in the stream. */
    if (!GPUBOX_CUDA(NULL, cuStreamSynchronize, stream->handle) || gpubox_driver_get_obstacle()) {
        destroy(stream);
        return;
    }
    if (stream->bytes > device->facts.memory / KEPT_SHARE)
        free_memory(stream, NULL);
    pthread_mutex_lock(&device->lock);
    stream->next = device->idle_streams;
    device->idle_streams = stream;
    pthread_mutex_unlock(&device->lock);
}

gboolean gpubox_stream_capacity(GpuboxStream *stream, size_t *bytes, GError **error)
{
    if (*bytes <= stream->bytes)
        return TRUE;
    size_t available = 0, total = 0;
    if (!free_memory(stream, error) || !GPUBOX_CUDA(error, cuMemGetInfo, &available, &total))
        return FALSE;
    /* What earlier jobs left for later ones must not be in the way. */
    if (*bytes > available / 4 * 3) {
        gpubox_stream_destroy_idle(stream->device, TRUE);
        if (!GPUBOX_CUDA(error, cuMemGetInfo, &available, &total))
            return FALSE;
    }
    /* The rest is for kernels yet to be loaded, the display, and other programs. */
    *bytes = MIN(*bytes, available / 4 * 3);
    return TRUE;
}

gboolean gpubox_stream_reserve(GpuboxStream *stream, size_t bytes, GError **error)
{
    if (bytes <= stream->bytes)
        return TRUE;
    CuPointer memory = 0;
    if (!free_memory(stream, error) || !GPUBOX_CUDA(error, cuMemAlloc, &memory, bytes))
        return FALSE;
    stream->memory = memory;
    stream->bytes = bytes;
    return TRUE;
}
