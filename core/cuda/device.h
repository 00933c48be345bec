/* GPUs. What one has set up lives as long as the process, so only the first job pays for it. */
#pragma once

#include "cuda/driver.h"
#include "engine/internal.h"

typedef struct {
    char name[128];
    int multiprocessors;
    size_t memory;
    CuContext *context;

    GMutex lock; /* for what follows */
    GHashTable *modules, *functions;
    GSList *idle_lanes;
} GpuboxDevice;

/* Starts the device if need be. */
GpuboxDevice *gpubox_device_get(int index, GError **error);
/* NULL unless it is running. */
GpuboxDevice *gpubox_device_peek(int index);

/* Make the device's context current on this thread, and put the host's own back. Leaving keeps
 * an earlier error, and returns whether all went well: pass the outcome so far as `ok`. */
gboolean gpubox_device_enter(GpuboxDevice *device, GError **error);
gboolean gpubox_device_leave(gboolean ok, GError **error);

/* Loads the kernel's module on first use. The context must be current. */
CuFunction *gpubox_device_function(GpuboxDevice *device, const char *name, GError **error);
