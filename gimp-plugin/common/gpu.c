#include "gpu.h"

#include <gpubox/gpubox.h>

#define IDLE_SECONDS 60

static GMutex lock;
static guint timer;
static gboolean is_asked; /* to start, since it was last released */

static gboolean release(G_GNUC_UNUSED void *data)
{
    g_mutex_lock(&lock);
    if (!g_source_is_destroyed(g_main_current_source())) {
        timer = 0;
        is_asked = FALSE;
        gpubox_release_gpu();
    }
    g_mutex_unlock(&lock);
    return G_SOURCE_REMOVE;
}

void gpubox_gpu_touch(gboolean start)
{
    g_mutex_lock(&lock);
    g_clear_handle_id(&timer, g_source_remove);
    timer = g_timeout_add_seconds(IDLE_SECONDS, release, NULL);
    if (start && !is_asked)
        gpubox_prepare_gpu(NULL);
    is_asked |= start;
    g_mutex_unlock(&lock);
}
