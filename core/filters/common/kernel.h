/* Kernels as ImageMagick writes them: "Disk:2.5", "3x1+0+0: 1,2,-", or nine bare numbers. Several,
 * with semicolons between them, apply in turn. */
#pragma once

#include "chain/arguments.h"

enum { GPUBOX_KERNEL_MAX_SIDE = 16383, GPUBOX_KERNEL_MAX_CELLS = 1 << 20, GPUBOX_MAX_KERNELS = 16 };

typedef struct {
    int32_t size[2], origin[2];
    double cells[]; /* row by row; NaN where a cell is no part of it */
} GpuboxKernelGrid;

static inline int32_t gpubox_grid_count(const GpuboxKernelGrid *grid)
{
    return grid->size[0] * grid->size[1];
}

/* A grid of zeros with its origin in the middle, unless that would pass the limits. */
GpuboxKernelGrid *gpubox_grid_new(double width, double height, GError **error);
/* Turns it by half a turn about its origin. */
void gpubox_grid_reflect(GpuboxKernelGrid *grid);

/* A list of GpuboxKernelGrid, which it owns. */
GPtrArray *gpubox_kernels_parse(const char *text, GError **error);
/* A GpuboxCheckFunc. */
gboolean gpubox_kernels_check(const char *text, GError **error);

/* One of ImageMagick's named kernels. */
GpuboxKernelGrid *gpubox_grid_from_name(const char *name, const GpuboxArguments *arguments,
                                        GError **error);
