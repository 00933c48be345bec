/* What one job needs on a device: a CUDA stream, with a block of memory and pinned staging buffers.
 * Jobs that run at once have one each, and a finished job's is kept for the next. */
#pragma once

#include "cuda/device.h"
#include "plan/image.h"

/* More threads than this cannot fill the bus any faster. */
enum { GPUBOX_STREAM_COPIERS = 12 };

typedef struct {
    uint8_t *memory;
    CuEvent *done; /* with the last copy to or from it */
} GpuboxStage;

struct GpuboxStream {
    GpuboxDevice *device;
    struct GpuboxStream *next; /* among the idle ones */
    CuStream *handle;
    CuEvent *started, *ended; /* around a tile's kernels */
    gboolean timing;          /* between those two */
    CuPointer memory;
    size_t bytes;
    /* While the bus works on one of a thread's two stages, the thread works on the other. */
    GpuboxStage stages[GPUBOX_STREAM_COPIERS][2];
};

/* All of these need the device's context to be current. */
GpuboxStream *gpubox_stream_acquire(GpuboxDevice *device, GError **error);
void gpubox_stream_release(GpuboxStream *stream);
/* If the context could not be `entered`, this only forgets them. */
void gpubox_stream_destroy_idle(GpuboxDevice *device, gboolean entered);

gboolean gpubox_stream_capacity(GpuboxStream *stream, size_t *bytes, GError **error);
gboolean gpubox_stream_reserve(GpuboxStream *stream, size_t bytes, GError **error);

/* A download is complete on return; an upload may still be in the stream. */
gboolean gpubox_stream_transfer(GpuboxStream *stream, GpuboxTransfer *transfer, int threads,
                                GError **error);
