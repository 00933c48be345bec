#include "filters/hough/line.h"

#include <math.h>

void gpubox_range_narrow(double *from, double *to, double start, double slope, double low,
                         double high)
{
    if (fabs(slope) < 1e-12) {
        *to = start < low || start > high ? *from - 1 : *to;
        return;
    }
    const double a = (low - start) / slope, b = (high - start) / slope;
    const double least = MIN(a, b), most = MAX(a, b);
    /* An empty range stays near the old one, so that its ends still fit an integer. */
    const double begin = CLAMP(least, *from, *to + 1);
    *to = CLAMP(most, *from - 1, *to);
    *from = begin;
}

void gpubox_line_extend(GpuboxLine *line, const GpuboxMask *mask)
{
    double from = 0, to = (line->steep ? mask->height : mask->width) - 1;
    gpubox_range_narrow(&from, &to, line->offset, line->slope, -0.5,
                        (line->steep ? mask->width : mask->height) - 0.5);
    line->first = (int32_t)ceil(from);
    line->last = (int32_t)floor(to);
}

GpuboxLine gpubox_line_from_polar(const GpuboxMask *mask, double rho, double theta)
{
    const double cosine = cos(theta), sine = sin(theta);
    GpuboxLine line = {.steep = fabs(cosine) > fabs(sine)};
    line.offset = rho / (line.steep ? cosine : sine);
    line.slope = line.steep ? -sine / cosine : -cosine / sine;
    gpubox_line_extend(&line, mask);
    return line;
}

double gpubox_line_secant(const GpuboxLine *line)
{
    return sqrt(1 + line->slope * line->slope);
}

void gpubox_line_point(const GpuboxLine *line, double step, double *x, double *y)
{
    *(line->steep ? y : x) = step;
    *(line->steep ? x : y) = line->offset + line->slope * step;
}
