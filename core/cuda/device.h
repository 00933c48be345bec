/* GPUs. What one has set up stays until gpubox_release_gpu(), so only the first job pays for it. */
#pragma once

#include <pthread.h>

#include "base/base.h"
#include "cuda/driver.h"
#include "cuda/speed.h"

typedef struct {
    char name[128];
    int handle;
    size_t memory;
    GpuboxDeviceSpecs specs;
    GpuboxDeviceSpeed speed;
} GpuboxDeviceFacts;

typedef struct {
    GpuboxDeviceFacts facts;
    CuContext *context;

    pthread_mutex_t lock; /* for what follows */
    GHashTable *modules, *functions;
    struct GpuboxStream *idle_streams;
} GpuboxDevice;

/* The driver must be started, but the device need not be. */
gboolean gpubox_device_query(int index, GpuboxDeviceFacts *facts, GError **error);

/* The slow calls that make a context and give it back. devices.h says when they are made. */
GpuboxDevice *gpubox_device_start(int index, GError **error);
void gpubox_device_stop(GpuboxDevice *device);

/* Make the device's context current on this thread, and put the host's own back. Leaving keeps
 * an earlier error, and returns whether all went well: pass the outcome so far as `ok`. */
gboolean gpubox_device_enter(GpuboxDevice *device, GError **error);
gboolean gpubox_device_leave(gboolean ok, GError **error);

/* Loads the kernel's module on first use. The context must be current. */
CuFunction *gpubox_device_function(GpuboxDevice *device, const char *module, const char *name,
                                   GError **error);
