#include "view.h"

#include <math.h>

double gpubox_view_get_scale(const GpuboxView *view, const GeglRectangle *picture)
{
    double fitting =
        MIN((double)view->width / picture->width, (double)view->height / picture->height);

    return view->scale > 0 ? MAX(view->scale, MIN(fitting, 1)) : fitting;
}

static void place(double centre, double scaled_side, int room, int *first, int *length)
{
    int side = (int)MAX(scaled_side + 1e-6, 1);

    *length = MIN(side, room);
    *first = (int)CLAMP(round(centre * side - *length / 2.0), 0, side - *length);
}

GeglRectangle gpubox_view_get_window(const GpuboxView *view, const GeglRectangle *picture)
{
    double scale = gpubox_view_get_scale(view, picture);
    GeglRectangle window;

    place(view->x, picture->width * scale, view->width, &window.x, &window.width);
    place(view->y, picture->height * scale, view->height, &window.y, &window.height);
    return window;
}

GeglRectangle gpubox_view_get_source(const GpuboxView *view, const GeglRectangle *picture)
{
    /* GEGL's scaling reads this many screen pixels further. */
    const double margin = 4, scale = gpubox_view_get_scale(view, picture);
    GeglRectangle window = gpubox_view_get_window(view, picture);
    GeglRectangle source = {(int)floor((window.x - margin) / scale),
                            (int)floor((window.y - margin) / scale),
                            (int)ceil((window.width + 2 * margin) / scale) + 1,
                            (int)ceil((window.height + 2 * margin) / scale) + 1};

    gegl_rectangle_intersect(&source, &source, picture);
    return source;
}

void gpubox_view_move(GpuboxView *view, const GeglRectangle *picture, double x, double y)
{
    double scale = gpubox_view_get_scale(view, picture);
    GeglRectangle window = gpubox_view_get_window(view, picture);

    view->x = (window.x + window.width / 2.0 + x) / (picture->width * scale);
    view->y = (window.y + window.height / 2.0 + y) / (picture->height * scale);
}
