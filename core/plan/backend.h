/* What the executor needs of a back end. A back end runs passes and ops, and knows no filters or
 * tiles. Its pointers are device addresses unless `host_memory` is set. */
#pragma once

#include "plan/image.h"
#include "plan/op.h"

enum { GPUBOX_MAX_DEVICES = 64 };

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

    /* These take effect in the order of the calls. A write is complete when it returns. */
    gboolean (*transfer)(GpuboxBackend *self, GpuboxTransfer *transfer, GError **error);
    gboolean (*run)(GpuboxBackend *self, const GpuboxWork *work, GError **error);
    gboolean (*operate)(GpuboxBackend *self, const GpuboxOpWork *work, GError **error);
    gboolean (*clear)(GpuboxBackend *self, uint32_t *words, size_t count, GError **error);
    /* Reads plain bytes from the host's memory, or writes them there. Complete when it returns. */
    gboolean (*copy)(GpuboxBackend *self, GpuboxDirection direction, void *to, const void *from,
                     size_t bytes, GError **error);
    /* Waits for the passes and ops since the last call, and adds the time that they took. */
    gboolean (*finish)(GpuboxBackend *self, double *seconds, GError **error);

    void (*close)(GpuboxBackend *self);
};

/* The executor's buffers, and their rows, start at multiples of this many bytes. */
enum { GPUBOX_BUFFER_ALIGN = 256, GPUBOX_ROW_ALIGN = 32 };
