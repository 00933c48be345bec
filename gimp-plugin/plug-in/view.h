/* The part of a picture that a preview shows. It holds for a result of any size. */
#ifndef GPUBOX_GIMP_VIEW_H
#define GPUBOX_GIMP_VIEW_H

#include <gegl.h>

typedef struct {
    int width, height; /* on the screen */
    double x, y;       /* the centre, from 0 to 1 across the picture */
    double scale;      /* screen pixels for each of the picture's; 0 fits it in */
} GpuboxView;

double gpubox_view_get_scale(const GpuboxView *view, const GeglRectangle *picture);
/* What is shown of the scaled picture. It may be smaller than the view. */
GeglRectangle gpubox_view_get_window(const GpuboxView *view, const GeglRectangle *picture);
/* The pixels of the picture that this needs. */
GeglRectangle gpubox_view_get_source(const GpuboxView *view, const GeglRectangle *picture);
/* Moves the centre by screen pixels, as far as the picture reaches. */
void gpubox_view_move(GpuboxView *view, const GeglRectangle *picture, double x, double y);

#endif
