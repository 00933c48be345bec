#include "shapes.h"

#include <math.h>

/* A guide is horizontal or vertical, so a line gets one only within this slope of that: one degree.
 */
#define GUIDE_SLOPE 0.0175

/* From the layer to the image. The core has pixel centres at whole numbers, and GIMP has corners.
 */
static GpuboxShape place(GpuboxShape shape, int x, int y)
{
    return (GpuboxShape){shape.x1 + x + 0.5, shape.y1 + y + 0.5, shape.x2 + x + 0.5,
                         shape.y2 + y + 0.5, shape.radius};
}

static gboolean add_stroke(GpuboxPath path, GpuboxShape s)
{
    /* Each anchor lies between its two handles. */
    const double points[] = {s.x1, s.y1, s.x1, s.y1, s.x1, s.y1,
                             s.x2, s.y2, s.x2, s.y2, s.x2, s.y2};

    if (s.radius > 0)
        gimp_path_bezier_stroke_new_ellipse(path, s.x1, s.y1, s.radius, s.radius, 0);
    else
        gimp_path_stroke_new_from_points(path, GIMP_PATH_STROKE_TYPE_BEZIER, G_N_ELEMENTS(points),
                                         points, FALSE);
    return !gpubox_gimp_get_error();
}

/* `taken` holds the positions that have a guide. GIMP 2.10 refuses one outside the image. */
static gboolean add_guide(GpuboxDocument image, gboolean horizontal, double at, GHashTable *taken)
{
    int position = (int)floor(at);

    if (position < 0 ||
        position > (horizontal ? gimp_image_get_height(image) : gimp_image_get_width(image)) ||
        !g_hash_table_add(taken, GINT_TO_POINTER(2 * position + horizontal)))
        return TRUE;
    (horizontal ? gimp_image_add_hguide : gimp_image_add_vguide)(image, position);
    return !gpubox_gimp_get_error();
}

/* Both points of a circle are its centre, so it passes both tests and gets two guides. */
static gboolean add_guides(GpuboxDocument image, GpuboxShape s, GHashTable *taken)
{
    double across = fabs(s.x2 - s.x1);
    double down = fabs(s.y2 - s.y1);

    return (down > GUIDE_SLOPE * across || add_guide(image, TRUE, (s.y1 + s.y2) / 2, taken)) &&
           (across > GUIDE_SLOPE * down || add_guide(image, FALSE, (s.x1 + s.x2) / 2, taken));
}

gboolean gpubox_shapes_add(GpuboxDocument image, GpuboxDrawable drawable, const char *name,
                           const GpuboxShape *shapes, size_t count, GpuboxShapesUse use)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    GpuboxPath path;
    int x;
    int y;

    if (count == 0 || use == GPUBOX_SHAPES_NONE)
        return TRUE;
    if (!gimp_drawable_get_offsets(drawable, &x, &y) ||
        (path = gimp_path_new(image, name)) == GPUBOX_NO_ITEM)
        return FALSE;
    /* The path joins the image last, or GIMP would keep an undo step for each stroke. */
    for (size_t i = 0; i < count; i++) {
        GpuboxShape shape = place(shapes[i], x, y);

        if (!add_stroke(path, shape) ||
            (use == GPUBOX_SHAPES_GUIDES && !add_guides(image, shape, taken)))
            return FALSE;
    }
    return gimp_image_insert_path(image, path, GPUBOX_NO_ITEM, 0) &&
           gimp_item_set_visible(GPUBOX_AS_ITEM(path), TRUE);
}
