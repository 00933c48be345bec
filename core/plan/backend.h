/* What the executor needs of a back end. A back end knows passes, and no filters or tiles. Its
 * pointers are device addresses unless `host_memory` is set. */
#pragma once

#include "op.h"
#include "plan/image.h"
#include "run/settings.h"

/* One pass on one rectangle of some pictures, each a `slice_stride` after the last. */
typedef struct {
    const GpuboxPass *pass;
    GpuboxSource source;
    GpuboxSource side; /* if the pass has one; never weighted */
    GpuboxTarget target;
    int32_t slices;
    uint8_t *scratch;
    size_t scratch_bytes;
    /* Called between the pieces of a long pass, with the fraction that is done. Fails to cancel. */
    gboolean (*advance)(void *data, double fraction, GError **error);
    void *advance_data;
} GpuboxWork;

/* The same work on `count` of its slices. */
static inline GpuboxWork gpubox_work_slices(GpuboxWork work, int32_t first, int32_t count)
{
    work.source.pixels += first * work.source.slice_stride;
    if (work.pass->has_side)
        work.side.pixels += first * work.side.slice_stride;
    work.target.pixels += first * work.target.slice_stride;
    work.slices = count;
    return work;
}

/* The same work on a rectangle of its target, as far as that lies within it. */
static inline GpuboxWork gpubox_work_rectangle(GpuboxWork work, int32_t left, int32_t top,
                                               int32_t width, int32_t height)
{
    GpuboxTarget *target = &work.target;
    target->pixels += top * target->stride + ((int64_t)left * target->channels << target->type);
    target->x += left;
    target->y += top;
    target->width = MIN(width, target->width - left);
    target->height = MIN(height, target->height - top);
    return work;
}

/* One op on all its items. */
typedef struct {
    GpuboxOp op;
    GpuboxOpHead *args; /* the start of the op's own struct, where a GPU notes its launch's shape */
    /* Called between the pieces of a long op. Fails to cancel. */
    gboolean (*go_on)(void *data, GError **error);
    void *go_on_data;
} GpuboxOpWork;

typedef struct GpuboxBackend GpuboxBackend;

struct GpuboxBackend {
    const char *name;
    char *device;
    gboolean host_memory; /* passes can work on the caller's own pixels */
    int threads;
    double tile_seconds; /* with host memory: about how long a tile should take */
    /* With a watchdog: how many times as long as on an H100 a single item of an op takes. */
    double item_slowness;

    /* Lowers *bytes to what reserve() can give. NULL if that is not known. */
    gboolean (*capacity)(GpuboxBackend *self, size_t *bytes, GError **error);
    /* The scratch that any work up to these pixel counts needs. NULL if none ever does. */
    size_t (*scratch)(const GpuboxWork *largest);
    /* One block for all of a tile's buffers, valid until the next call. */
    uint8_t *(*reserve)(GpuboxBackend *self, size_t bytes, GError **error);
    /* After reserve() has failed: whether asking for less may help. NULL if it never does. */
    gboolean (*is_sound)(GpuboxBackend *self);

    /* These take effect in the order of the calls. A write is complete when it returns. */
    gboolean (*transfer)(GpuboxBackend *self, GpuboxTransfer *transfer, GError **error);
    gboolean (*run)(GpuboxBackend *self, const GpuboxWork *work, GError **error);
    gboolean (*operate)(GpuboxBackend *self, const GpuboxOpWork *work, GError **error);
    /* Reads plain bytes from the host's memory, or writes them there. Complete when it returns. */
    gboolean (*copy)(GpuboxBackend *self, GpuboxDirection direction, void *to, const void *from,
                     size_t bytes, GError **error);
    /* Waits for the passes and ops since the last call, and adds the time that they took. */
    gboolean (*finish)(GpuboxBackend *self, double *seconds, GError **error);

    void (*close)(GpuboxBackend *self);
};

/* The executor's buffers, and their rows, start at multiples of this many bytes. */
enum { GPUBOX_BUFFER_ALIGN = 256, GPUBOX_ROW_ALIGN = 32 };
