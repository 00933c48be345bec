/* Straight lines across a mask. */
#pragma once

#include "base/base.h"
#include "kernels/common/mask.h"

/* A line takes steps along the axis that it is nearer to. At step u, the other coordinate is
 * offset + slope * u. */
typedef struct {
    gboolean steep; /* u is y */
    double offset, slope;
    int32_t first, last; /* steps */
} GpuboxLine;

/* The part of x cos theta + y sin theta = rho that lies in the mask; theta is in radians. */
GpuboxLine gpubox_line_from_polar(const GpuboxMask *mask, double rho, double theta);
/* Makes it reach as far as the mask does. It is empty if last < first. */
void gpubox_line_extend(GpuboxLine *line, const GpuboxMask *mask);
/* A distance from the line, times this, is the distance along the other axis. */
double gpubox_line_secant(const GpuboxLine *line);
void gpubox_line_point(const GpuboxLine *line, double step, double *x, double *y);

/* Narrows [*from, *to] to the u for which start + slope * u is from `low` to `high`. */
void gpubox_range_narrow(double *from, double *to, double start, double slope, double low,
                         double high);
