#include "cuda/lane.h"

/* A lane keeps its memory for the next job only up to this share of the device's. */
enum { KEPT_SHARE = 8 };

static gboolean free_memory(GpuboxLane *lane, GError **error)
{
    const CuPointer memory = lane->memory;
    lane->memory = 0;
    lane->bytes = 0;
    return !memory || GPUBOX_CUDA(error, cuMemFree, memory);
}

/* Failures here have nobody to go to, but gpubox_driver_check() still takes note of them. */
static void destroy(GpuboxLane *lane)
{
    free_memory(lane, NULL);
    for (int i = 0; i < 2 * GPUBOX_LANE_COPIERS; i++) {
        const GpuboxStage *stage = &lane->stages[i / 2][i % 2];
        if (stage->memory)
            GPUBOX_CUDA(NULL, cuMemFreeHost, stage->memory);
        if (stage->done)
            GPUBOX_CUDA(NULL, cuEventDestroy, stage->done);
    }
    if (lane->started)
        GPUBOX_CUDA(NULL, cuEventDestroy, lane->started);
    if (lane->ended)
        GPUBOX_CUDA(NULL, cuEventDestroy, lane->ended);
    if (lane->stream)
        GPUBOX_CUDA(NULL, cuStreamDestroy, lane->stream);
    g_free(lane);
}

static GpuboxLane *take_idle(GpuboxDevice *device)
{
    pthread_mutex_lock(&device->lock);
    GpuboxLane *lane = device->idle_lanes;
    if (lane)
        device->idle_lanes = lane->next;
    pthread_mutex_unlock(&device->lock);
    return lane;
}

void gpubox_lane_destroy_idle(GpuboxDevice *device, gboolean entered)
{
    for (GpuboxLane *lane; (lane = take_idle(device));) {
        if (entered)
            destroy(lane);
        else
            g_free(lane);
    }
}

GpuboxLane *gpubox_lane_acquire(GpuboxDevice *device, GError **error)
{
    GpuboxLane *lane = take_idle(device);
    if (lane)
        return lane;

    lane = g_new0(GpuboxLane, 1);
    lane->device = device;
    if (GPUBOX_CUDA(error, cuStreamCreate, &lane->stream, CU_STREAM_NON_BLOCKING) &&
        GPUBOX_CUDA(error, cuEventCreate, &lane->started, 0) &&
        GPUBOX_CUDA(error, cuEventCreate, &lane->ended, 0))
        return lane;
    destroy(lane);
    return NULL;
}

void gpubox_lane_release(GpuboxLane *lane)
{
    GpuboxDevice *device = lane->device;
    /* A cancelled job may have left work in the stream. */
    if (!GPUBOX_CUDA(NULL, cuStreamSynchronize, lane->stream) || gpubox_driver_get_obstacle()) {
        destroy(lane);
        return;
    }
    if (lane->bytes > device->facts.memory / KEPT_SHARE)
        free_memory(lane, NULL);
    pthread_mutex_lock(&device->lock);
    lane->next = device->idle_lanes;
    device->idle_lanes = lane;
    pthread_mutex_unlock(&device->lock);
}

gboolean gpubox_lane_capacity(GpuboxLane *lane, size_t *bytes, GError **error)
{
    if (*bytes <= lane->bytes)
        return TRUE;
    size_t available = 0, total = 0;
    if (!free_memory(lane, error) || !GPUBOX_CUDA(error, cuMemGetInfo, &available, &total))
        return FALSE;
    /* What earlier jobs left for later ones must not be in the way. */
    if (*bytes > available / 4 * 3) {
        gpubox_lane_destroy_idle(lane->device, TRUE);
        if (!GPUBOX_CUDA(error, cuMemGetInfo, &available, &total))
            return FALSE;
    }
    /* The rest is for kernels yet to be loaded, the display, and other programs. */
    *bytes = MIN(*bytes, available / 4 * 3);
    return TRUE;
}

gboolean gpubox_lane_reserve(GpuboxLane *lane, size_t bytes, GError **error)
{
    if (bytes <= lane->bytes)
        return TRUE;
    CuPointer memory = 0;
    if (!free_memory(lane, error) || !GPUBOX_CUDA(error, cuMemAlloc, &memory, bytes))
        return FALSE;
    lane->memory = memory;
    lane->bytes = bytes;
    return TRUE;
}
