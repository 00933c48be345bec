/* A courier hands a result to GIMP, on a thread of its own, while the rest is still being computed.
 * Each tile takes two round trips, which need hardly any of our cores. The tiles go to the
 * drawable's shadow, so nothing in the image changes. */
#ifndef GPUBOX_GIMP_COURIER_H
#define GPUBOX_GIMP_COURIER_H

#include "picture.h"

typedef struct GpuboxCourier GpuboxCourier;

/* For a picture that keeps its size. Makes `output`, which is the job's, tell the courier what is
 * written. The courier holds `pipe` for writing as it sends, so fetching tiles goes first. */
GpuboxCourier *gpubox_courier_start(const GpuboxPicture *picture, GpuboxImage *output,
                                    GRWLock *pipe);
/* Once the job has ended: sends all that is left if it `succeeded`, and frees the courier. */
void gpubox_courier_finish(GpuboxCourier *courier, gboolean succeeded);

#endif
