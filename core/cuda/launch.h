/* Launching passes: which kernel, and in what shape. Shapes follow from the device's attributes. */
#pragma once

#include "cuda/stream.h"
#include "plan/backend.h"

typedef struct {
    CuFunction *function;
    int threads;
    int64_t resident; /* blocks that the whole device runs at once */
    int32_t slices;   /* that a launch covers, each with all its blocks; at first 1 */
} GpuboxKernel;

struct GpuboxOpLaunch {
    GpuboxKernel kernel;
    int64_t blocks;
    double cost; /* nanoseconds for all of them on an H100, with the worst of pictures */
};

/* `module` names the .cu file, as in "blur/box". */
gboolean gpubox_kernel_get(GpuboxStream *stream, GpuboxKernel *kernel, int threads, GError **error,
                           const char *module, const char *name_format, ...) G_GNUC_PRINTF(6, 7);

gboolean gpubox_kernel_launch(GpuboxStream *stream, const GpuboxKernel *kernel, int64_t blocks,
                              void *arguments, GError **error);

/* Rows for each block of a kernel that marches down `strips` strips of each slice, as a multiple of
 * `unit` up to `most`. Blocks start with a halo, so the fewest that fill whole waves are best. */
int32_t gpubox_kernel_block_rows(const GpuboxKernel *kernel, int64_t strips, int32_t height,
                                 int32_t unit, int32_t most);

/* Gets a kernel and launches `blocks` for each of the work's slices, for a shape that does not
 * depend on the device. */
gboolean gpubox_launch(GpuboxStream *stream, const GpuboxWork *work, int threads, int64_t blocks,
                       void *arguments, GError **error, const char *module, const char *name_format,
                       ...) G_GNUC_PRINTF(8, 9);

/* Copies a pass's table to the scratch at `*room`, which then moves past it. Returns where it is.
 */
const void *gpubox_table_send(GpuboxStream *stream, uint8_t **room, const void *table, size_t bytes,
                              GError **error);

/* Starts to time the stream's work, unless that is under way. Each launch does so. */
gboolean gpubox_stream_start_clock(GpuboxStream *stream, GError **error);
