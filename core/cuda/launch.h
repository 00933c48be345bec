/* Launching passes: which kernel, and in what shape. Shapes follow from the device's attributes. */
#pragma once

#include "cuda/lane.h"
#include "plan/backend.h"

typedef struct {
    CuFunction *function;
    int threads;
    int64_t resident; /* blocks that the whole device runs at once */
    int32_t slices;   /* that a launch covers, each with all its blocks; at first 1 */
} GpuboxKernel;

/* The most slices of this work that its launcher takes at once. */
int32_t gpubox_launch_slices(const GpuboxWork *work);

gboolean gpubox_kernel_get(GpuboxLane *lane, GpuboxKernel *kernel, int threads, GError **error,
                           const char *name_format, ...) G_GNUC_PRINTF(5, 6);

gboolean gpubox_kernel_launch(GpuboxLane *lane, const GpuboxKernel *kernel, int64_t blocks,
                              void *arguments, GError **error);

/* Rows for each block of a kernel that marches down `strips` strips of each slice, as a multiple of
 * `unit` up to `most`. Blocks start with a halo, so the fewest that fill whole waves are best. */
int32_t gpubox_kernel_block_rows(const GpuboxKernel *kernel, int64_t strips, int32_t height,
                                 int32_t unit, int32_t most);

typedef gboolean GpuboxLaunchFunc(GpuboxLane *lane, const GpuboxWork *work, GError **error);

GpuboxLaunchFunc gpubox_launch_point, gpubox_launch_fir, gpubox_launch_grow, gpubox_launch_box,
    gpubox_launch_mean, gpubox_launch_network, gpubox_launch_rank, gpubox_launch_bilateral,
    gpubox_launch_compare, gpubox_launch_convolve, gpubox_launch_total, gpubox_launch_shrink;

gboolean gpubox_box_takes_slices(const GpuboxWork *work);
size_t gpubox_box_scratch(const GpuboxWork *largest);
size_t gpubox_convolve_scratch(const GpuboxWork *largest);
size_t gpubox_rank_scratch(const GpuboxWork *largest);
