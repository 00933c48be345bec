/* The radial pass: the mean of several copies of a plane, each turned and scaled about one centre.
 *
 * A copy is read bilinearly at gpubox_radial_move() from the pixel. With mix(a, b, t) for
 * a + t * (b - a) in three roundings, its value is
 *
 *     mix(mix(top left, top right, across), mix(bottom left, bottom right, across), down)
 *
 * With p for the first copy's value, the result is p + sum * (1.0f / count), where `sum` adds up
 * value - p over the others in turn. That leaves a flat picture exactly as it is. */
#pragma once

#include "kernels/common/pixel.h"

enum { GPUBOX_RADIAL_MAX_COPIES = 272 };

/* The complex factor that turns and scales, less 1, so that small moves keep their precision. */
typedef struct {
    float real, imaginary;
} GpuboxRadialCopy;

typedef struct {
    float centre_x, centre_y; /* in the target's plane */
    int32_t shift_x, shift_y; /* from the target's coordinates to the source's */
    int32_t count;
    GpuboxRadialCopy copies[GPUBOX_RADIAL_MAX_COPIES];
} GpuboxRadial;

typedef struct {
    int32_t left, top; /* the first of the four source pixels */
    float across, down;
} GpuboxRadialPlace;

/* Where a copy's pixel (x, y) comes from. */
GPUBOX_INLINE GpuboxRadialPlace gpubox_radial_move(const GpuboxRadial *radial,
                                                   GpuboxRadialCopy copy, int32_t x, int32_t y)
{
    const float u = (float)x - radial->centre_x, v = (float)y - radial->centre_y;
    const float dx = copy.real * u - copy.imaginary * v, dy = copy.imaginary * u + copy.real * v;
    /* The floor, in a form that compilers vectorise. */
    const int32_t left = (int32_t)dx - (dx < (float)(int32_t)dx);
    const int32_t top = (int32_t)dy - (dy < (float)(int32_t)dy);
    const GpuboxRadialPlace place = {x + radial->shift_x + left, y + radial->shift_y + top,
                                     dx - (float)left, dy - (float)top};
    return place;
}

enum { GPUBOX_RADIAL_SIDE = 16 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    int32_t strips;
    GpuboxRadial radial;
} GpuboxRadialArgs;
