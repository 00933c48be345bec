/* Keeps the GPU running while a person works. */
#ifndef GPUBOX_GIMP_GPU_H
#define GPUBOX_GIMP_GPU_H

#include <glib.h>

/* Says that the GPU is in use, and with `start` that it should be started. About a minute after the
 * last call, the main loop releases it, so that a laptop's card can sleep. */
void gpubox_gpu_touch(gboolean start);

#endif
