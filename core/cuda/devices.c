#include "cuda/devices.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/pool.h"
#include "plan/backend.h"

typedef struct {
    GpuboxGpuState state;
    GpuboxDevice *device; /* while it is up or stopping */
    int users;
    int lock_file; /* during a start in the background; negative if there is none */
} Slot;

/* A forked child may find the lock held for good, so it must not come near. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Slot slots[GPUBOX_MAX_DEVICES];
} devices = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void wait_until_steady(const Slot *slot)
{
    while (slot->state == GPUBOX_GPU_STARTING || slot->state == GPUBOX_GPU_STOPPING)
        pthread_cond_wait(&devices.changed, &devices.lock);
}

static void set_device(Slot *slot, GpuboxDevice *device)
{
    slot->device = device;
    slot->state = device ? GPUBOX_GPU_UP : GPUBOX_GPU_DOWN;
    pthread_cond_broadcast(&devices.changed);
}

GpuboxDevice *gpubox_devices_borrow(int index, GError **error)
{
    if (!gpubox_driver_start(error))
        return NULL;
    Slot *slot = &devices.slots[index];
    pthread_mutex_lock(&devices.lock);
    wait_until_steady(slot);
    GpuboxDevice *device = slot->device;
    if (!device) {
        slot->state = GPUBOX_GPU_STARTING;
        pthread_mutex_unlock(&devices.lock);
        device = gpubox_device_start(index, error);
        pthread_mutex_lock(&devices.lock);
        set_device(slot, device);
    }
    slot->users += device != NULL;
    pthread_mutex_unlock(&devices.lock);
    return device;
}

void gpubox_devices_return(int index)
{
    pthread_mutex_lock(&devices.lock);
    devices.slots[index].users--;
    pthread_mutex_unlock(&devices.lock);
}

GpuboxGpuState gpubox_devices_peek(int index, GpuboxDeviceFacts *facts)
{
    if (!gpubox_driver_is_ours())
        return GPUBOX_GPU_DOWN;
    pthread_mutex_lock(&devices.lock);
    const GpuboxGpuState state = devices.slots[index].state;
    if (state == GPUBOX_GPU_UP)
        *facts = devices.slots[index].device->facts;
    pthread_mutex_unlock(&devices.lock);
    return state;
}

/* ---- In the background ---- */

static void wait_before_exit(void)
{
    if (!gpubox_driver_is_ours())
        return;
    pthread_mutex_lock(&devices.lock);
    for (int i = 0; i < GPUBOX_MAX_DEVICES; i++)
        wait_until_steady(&devices.slots[i]);
    pthread_mutex_unlock(&devices.lock);
}

/* The driver must not be taken down under a call. Exit handlers run last to first, so one that is
 * registered before the driver loads is not enough. Needs the lock. */
static gboolean guard_exit(gboolean driver_is_loaded)
{
    static gboolean guarded[2];
    return guarded[driver_is_loaded] = guarded[driver_is_loaded] || atexit(wait_before_exit) == 0;
}

/* Fails only if another process holds the lock. Where there can be no such file, nobody waits. */
static gboolean lock_start(Slot *slot)
{
    g_autofree char *path = g_build_filename(g_get_user_runtime_dir(), "gpubox-start.lock", NULL);
    slot->lock_file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (slot->lock_file < 0 || flock(slot->lock_file, LOCK_EX | LOCK_NB) == 0 ||
        errno != EWOULDBLOCK)
        return TRUE;
    close(slot->lock_file);
    return FALSE;
}

/* Closing alone would leave the lock to a child that was forked meanwhile. */
static void unlock_start(const Slot *slot)
{
    if (slot->lock_file >= 0) {
        flock(slot->lock_file, LOCK_UN);
        close(slot->lock_file);
    }
}

static void *start_slot(void *data)
{
    Slot *slot = data;
    GpuboxDevice *device = NULL;
    if (gpubox_driver_start(NULL)) {
        pthread_mutex_lock(&devices.lock);
        guard_exit(TRUE);
        pthread_mutex_unlock(&devices.lock);
        device = gpubox_device_start((int)(slot - devices.slots), NULL);
    }
    pthread_mutex_lock(&devices.lock);
    unlock_start(slot);
    set_device(slot, device);
    pthread_mutex_unlock(&devices.lock);
    return NULL;
}

gboolean gpubox_devices_start(int index)
{
    if (!gpubox_driver_claim())
        return TRUE;
    Slot *slot = &devices.slots[index];
    pthread_mutex_lock(&devices.lock);
    const gboolean is_down = slot->state == GPUBOX_GPU_DOWN,
                   is_our_turn = !is_down || lock_start(slot);
    if (is_down && is_our_turn) {
        if (guard_exit(FALSE) && gpubox_thread_start(start_slot, slot))
            slot->state = GPUBOX_GPU_STARTING;
        else
            unlock_start(slot);
    }
    pthread_mutex_unlock(&devices.lock);
    return is_our_turn;
}

void gpubox_devices_settle(void)
{
    if (!gpubox_driver_start(NULL))
        return;
    pthread_mutex_lock(&devices.lock);
    guard_exit(TRUE);
    pthread_mutex_unlock(&devices.lock);
}

static void *stop_slot(void *data)
{
    Slot *slot = data;
    gpubox_device_stop(slot->device);
    pthread_mutex_lock(&devices.lock);
    set_device(slot, NULL);
    pthread_mutex_unlock(&devices.lock);
    return NULL;
}

void gpubox_release_gpu(void)
{
    if (!gpubox_driver_is_ours())
        return;
    pthread_mutex_lock(&devices.lock);
    for (Slot *slot = devices.slots; slot < devices.slots + GPUBOX_MAX_DEVICES; slot++) {
        if (slot->state == GPUBOX_GPU_UP && slot->users == 0 && guard_exit(TRUE) &&
            gpubox_thread_start(stop_slot, slot))
            slot->state = GPUBOX_GPU_STOPPING;
    }
    pthread_mutex_unlock(&devices.lock);
}
