/* Projective matrices. */
#pragma once

#include "kernels/resample/warp.h"
#include "plan/fit.h"

/* Scales, and then shifts. */
GpuboxMatrix gpubox_matrix_scaling(double scale_x, double scale_y, double shift_x, double shift_y);
/* Clockwise about (0, 0), with y pointing down. Quarter turns are exact. */
GpuboxMatrix gpubox_matrix_turning(double degrees);
/* From the unit square's corners, clockwise from (0, 0), to four points. */
GpuboxMatrix gpubox_matrix_onto(const double points[4][2]);

/* What `first` and then `second` do. */
GpuboxMatrix gpubox_matrix_chain(GpuboxMatrix first, GpuboxMatrix second);
/* The inverse. It is not finite if there is none. */
GpuboxMatrix gpubox_matrix_invert(GpuboxMatrix matrix);

/* Moves the point, and returns the multiple. */
static inline double gpubox_matrix_apply(const GpuboxMatrix *matrix, double point[2])
{
    double result[3];
    for (int row = 0; row < 3; row++)
        result[row] =
            matrix->m[row][0] * point[0] + matrix->m[row][1] * point[1] + matrix->m[row][2];
    point[0] = result[0] / result[2];
    point[1] = result[1] / result[2];
    return result[2];
}

/* From coordinates in which a picture's corner is (0, 0) to those in which its first pixel's centre
 * is, on both sides. */
GpuboxMatrix gpubox_matrix_for_centres(GpuboxMatrix matrix);
/* The form that the warp pass takes, of a matrix for centres. */
GpuboxMap gpubox_matrix_to_map(const GpuboxMatrix *matrix);
