/* A tile writer sends finished tiles to GIMP from a thread of its own, while the rest of the result
 * is still being computed. Sending a tile is mostly waiting for two round trips, so the overlap
 * costs the filter little. The tiles go to the drawable's shadow buffer, and the image does not
 * change until that is merged. */
#ifndef GPUBOX_GIMP_TILE_WRITER_H
#define GPUBOX_GIMP_TILE_WRITER_H

#include "picture.h"

typedef struct GpuboxTileWriter GpuboxTileWriter;

/* For a picture that keeps its size. Wraps the callback of `output`, the job's output, to learn
 * which parts are finished. `pipe` is the lock on the connection to GIMP. It is released after
 * every few tiles, so that threads which fetch input are not held up. */
GpuboxTileWriter *gpubox_tile_writer_start(const GpuboxPicture *picture, GpuboxImage *output,
                                           GRWLock *pipe);
/* Once the job has ended: sends all that is left if it `succeeded`, and frees the writer. */
void gpubox_tile_writer_finish(GpuboxTileWriter *writer, gboolean succeeded);

#endif
