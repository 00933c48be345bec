#include "gpu.h"

#include <gpubox/gpubox.h>

/* Every piece of a redraw counts as use, so one timer ticks while there is any, and a use only
 * resets its count. */
enum { TICK_SECONDS = 10, IDLE_TICKS = 6 };

static GMutex lock;
static int ticks_left;    /* 0 while there is no timer */
static gboolean is_asked; /* to start, since it was last released */

static gboolean tick(G_GNUC_UNUSED void *data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (--ticks_left > 0)
        return G_SOURCE_CONTINUE;
    is_asked = FALSE;
    gpubox_release_gpu();
    return G_SOURCE_REMOVE;
}

void gpubox_gpu_touch(gboolean start)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (ticks_left == 0)
        g_timeout_add_seconds(TICK_SECONDS, tick, NULL);
    ticks_left = IDLE_TICKS;
    if (start && !is_asked)
        gpubox_prepare_gpu(NULL);
    is_asked |= start;
}
