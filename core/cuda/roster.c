#include "cuda/roster.h"

#include <stdlib.h>

#include "base/pool.h"
#include "run/settings.h"

typedef struct {
    GpuboxGpuState state;
    GpuboxDevice *device; /* while it is up or stopping */
    int users;
} Slot;

/* A forked child may find the lock held for good, so it must not come near. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Slot slots[GPUBOX_MAX_DEVICES];
} roster = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void wait_until_steady(const Slot *slot)
{
    while (slot->state == GPUBOX_GPU_STARTING || slot->state == GPUBOX_GPU_STOPPING)
        pthread_cond_wait(&roster.changed, &roster.lock);
}

static void set_device(Slot *slot, GpuboxDevice *device)
{
    slot->device = device;
    slot->state = device ? GPUBOX_GPU_UP : GPUBOX_GPU_DOWN;
    pthread_cond_broadcast(&roster.changed);
}

GpuboxDevice *gpubox_roster_borrow(int index, GError **error)
{
    if (!gpubox_driver_start(error))
        return NULL;
    Slot *slot = &roster.slots[index];
    pthread_mutex_lock(&roster.lock);
    wait_until_steady(slot);
    GpuboxDevice *device = slot->device;
    if (!device) {
        slot->state = GPUBOX_GPU_STARTING;
        pthread_mutex_unlock(&roster.lock);
        device = gpubox_device_start(index, error);
        pthread_mutex_lock(&roster.lock);
        set_device(slot, device);
    }
    slot->users += device != NULL;
    pthread_mutex_unlock(&roster.lock);
    return device;
}

void gpubox_roster_return(int index)
{
    pthread_mutex_lock(&roster.lock);
    roster.slots[index].users--;
    pthread_mutex_unlock(&roster.lock);
}

GpuboxGpuState gpubox_roster_peek(int index, GpuboxDeviceFacts *facts)
{
    if (!gpubox_driver_is_ours())
        return GPUBOX_GPU_DOWN;
    pthread_mutex_lock(&roster.lock);
    const GpuboxGpuState state = roster.slots[index].state;
    if (state == GPUBOX_GPU_UP)
        *facts = roster.slots[index].device->facts;
    pthread_mutex_unlock(&roster.lock);
    return state;
}

/* ---- In the background ---- */

static void wait_before_exit(void)
{
    if (!gpubox_driver_is_ours())
        return;
    pthread_mutex_lock(&roster.lock);
    for (int i = 0; i < GPUBOX_MAX_DEVICES; i++)
        wait_until_steady(&roster.slots[i]);
    pthread_mutex_unlock(&roster.lock);
}

/* The driver must not be taken down under a call. Exit handlers run last to first, so one that is
 * registered before the driver loads is not enough. Needs the lock. */
static gboolean guard_exit(gboolean driver_is_loaded)
{
    static gboolean guarded[2];
    return guarded[driver_is_loaded] = guarded[driver_is_loaded] || atexit(wait_before_exit) == 0;
}

static void *start_slot(void *data)
{
    Slot *slot = data;
    GpuboxDevice *device = NULL;
    if (gpubox_driver_start(NULL)) {
        pthread_mutex_lock(&roster.lock);
        guard_exit(TRUE);
        pthread_mutex_unlock(&roster.lock);
        device = gpubox_device_start((int)(slot - roster.slots), NULL);
    }
    pthread_mutex_lock(&roster.lock);
    set_device(slot, device);
    pthread_mutex_unlock(&roster.lock);
    return NULL;
}

void gpubox_roster_start(int index)
{
    if (!gpubox_driver_claim())
        return;
    Slot *slot = &roster.slots[index];
    pthread_mutex_lock(&roster.lock);
    if (slot->state == GPUBOX_GPU_DOWN && guard_exit(FALSE) &&
        gpubox_thread_start(start_slot, slot))
        slot->state = GPUBOX_GPU_STARTING;
    pthread_mutex_unlock(&roster.lock);
}

void gpubox_roster_settle(void)
{
    if (!gpubox_driver_start(NULL))
        return;
    pthread_mutex_lock(&roster.lock);
    guard_exit(TRUE);
    pthread_mutex_unlock(&roster.lock);
}

static void *stop_slot(void *data)
{
    Slot *slot = data;
    gpubox_device_stop(slot->device);
    pthread_mutex_lock(&roster.lock);
    set_device(slot, NULL);
    pthread_mutex_unlock(&roster.lock);
    return NULL;
}

void gpubox_release_gpu(void)
{
    if (!gpubox_driver_is_ours())
        return;
    pthread_mutex_lock(&roster.lock);
    for (Slot *slot = roster.slots; slot < roster.slots + GPUBOX_MAX_DEVICES; slot++) {
        if (slot->state == GPUBOX_GPU_UP && slot->users == 0 && guard_exit(TRUE) &&
            gpubox_thread_start(stop_slot, slot))
            slot->state = GPUBOX_GPU_STOPPING;
    }
    pthread_mutex_unlock(&roster.lock);
}
