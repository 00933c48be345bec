/* A lane is what one job needs on a device: a stream, a block of memory, and pinned staging
 * buffers. Jobs that run at once have a lane each, and a finished job's waits for the next. */
#pragma once

#include "cuda/device.h"
#include "plan/image.h"

/* More threads than this cannot fill the bus any faster. */
enum { GPUBOX_LANE_COPIERS = 12 };

typedef struct {
    uint8_t *memory;
    CuEvent *done; /* with the last copy to or from it */
} GpuboxStage;

typedef struct GpuboxLane {
    GpuboxDevice *device;
    struct GpuboxLane *next; /* among the idle ones */
    CuStream *stream;
    CuEvent *started, *ended; /* around a tile's kernels */
    gboolean timing;          /* between those two */
    CuPointer memory;
    size_t bytes;
    /* While the bus works on one of a thread's two stages, the thread works on the other. */
    GpuboxStage stages[GPUBOX_LANE_COPIERS][2];
} GpuboxLane;

/* All of these need the device's context to be current. */
GpuboxLane *gpubox_lane_acquire(GpuboxDevice *device, GError **error);
void gpubox_lane_release(GpuboxLane *lane);
/* If the context could not be `entered`, this only forgets them. */
void gpubox_lane_destroy_idle(GpuboxDevice *device, gboolean entered);

gboolean gpubox_lane_capacity(GpuboxLane *lane, size_t *bytes, GError **error);
gboolean gpubox_lane_reserve(GpuboxLane *lane, size_t bytes, GError **error);

/* A download is complete on return; an upload may still be in the stream. */
gboolean gpubox_lane_transfer(GpuboxLane *lane, GpuboxTransfer *transfer, int threads,
                              GError **error);
