/* One spelling for what libgimp 2.10 and 3 call differently. Images and items are objects in 3 and
 * numbers in 2.10. */
#ifndef GPUBOX_GIMP_COMPAT_H
#define GPUBOX_GIMP_COMPAT_H

#include <libgimp/gimp.h>

#if GIMP_MAJOR_VERSION >= 3

typedef GimpImage *GpuboxDocument;
typedef GimpDrawable *GpuboxDrawable;
typedef GimpItem *GpuboxItem;
typedef GimpPath *GpuboxPath;
#define GPUBOX_NO_ITEM NULL
#define GPUBOX_AS_ITEM(item) GIMP_ITEM(item)
#define GPUBOX_AS_DRAWABLE(item) GIMP_DRAWABLE(item)
#define GPUBOX_AS_LAYER(item) GIMP_LAYER(item)
#define GPUBOX_AS_MASK(item) GIMP_LAYER_MASK(item)

static inline void gpubox_gimp_catch_errors(void)
{
    gimp_plug_in_set_pdb_error_handler(gimp_get_plug_in(), GIMP_PDB_ERROR_HANDLER_PLUGIN);
}

/* Why the last call to GIMP failed, or NULL if it did not. */
static inline const char *gpubox_gimp_get_error(void)
{
    GimpPDB *pdb = gimp_get_pdb();

    return gimp_pdb_get_last_status(pdb) == GIMP_PDB_SUCCESS ? NULL : gimp_pdb_get_last_error(pdb);
}

/* The layers and groups in `group`, or in none, from the top down. */
static inline GpuboxItem *gpubox_gimp_list_children(GpuboxDocument image, GpuboxItem group,
                                                    int *count)
{
    GimpItem **items =
        group ? gimp_item_get_children(group) : (GimpItem **)gimp_image_get_layers(image);

    *count = items ? (int)gimp_core_object_array_get_length((GObject **)items) : 0;
    return items;
}

static inline gboolean gpubox_gimp_has_channels(GpuboxDocument image)
{
    g_autofree GimpChannel **channels = gimp_image_get_channels(image);

    return channels && channels[0];
}

/* GIMP 3 has no linked layers; its users select several instead. */
static inline gboolean gpubox_gimp_is_linked(G_GNUC_UNUSED GpuboxItem item)
{
    return FALSE;
}

/* Whether GIMP draws the layer's pixels from text, a path or a file. */
static inline gboolean gpubox_gimp_is_generated(GpuboxItem item)
{
#if GIMP_CHECK_VERSION(3, 2, 0)
    return GIMP_IS_RASTERIZABLE(item) && !gimp_rasterizable_is_rasterized(GIMP_RASTERIZABLE(item));
#else
    return gimp_item_is_text_layer(item);
#endif
}

#define gpubox_gimp_get_id(drawable) gimp_item_get_id(GIMP_ITEM(drawable))
#define gpubox_gimp_find_drawable(id) gimp_drawable_get_by_id(id)

#else

typedef gint32 GpuboxDocument;
typedef gint32 GpuboxDrawable;
typedef gint32 GpuboxItem;
typedef gint32 GpuboxPath;
#define GPUBOX_NO_ITEM (-1)
#define GPUBOX_AS_ITEM(item) (item)
#define GPUBOX_AS_DRAWABLE(item) (item)
#define GPUBOX_AS_LAYER(item) (item)
#define GPUBOX_AS_MASK(item) (item)

#define gimp_drawable_get_width gimp_drawable_width
#define gimp_drawable_get_height gimp_drawable_height
#define gimp_drawable_get_offsets gimp_drawable_offsets
#define gimp_image_get_width gimp_image_width
#define gimp_image_get_height gimp_image_height
#define gimp_image_insert_path gimp_image_insert_vectors
#define gimp_path_new gimp_vectors_new
#define gimp_path_stroke_new_from_points gimp_vectors_stroke_new_from_points
#define gimp_path_bezier_stroke_new_ellipse gimp_vectors_bezier_stroke_new_ellipse
#define GIMP_PATH_STROKE_TYPE_BEZIER GIMP_VECTORS_STROKE_TYPE_BEZIER

static inline void gpubox_gimp_catch_errors(void)
{
    gimp_plugin_set_pdb_error_handler(GIMP_PDB_ERROR_HANDLER_PLUGIN);
}

static inline const char *gpubox_gimp_get_error(void)
{
    return gimp_get_pdb_status() == GIMP_PDB_SUCCESS ? NULL : gimp_get_pdb_error();
}

static inline GpuboxItem *gpubox_gimp_list_children(GpuboxDocument image, GpuboxItem group,
                                                    int *count)
{
    return group != GPUBOX_NO_ITEM ? gimp_item_get_children(group, count)
                                   : gimp_image_get_layers(image, count);
}

static inline gboolean gpubox_gimp_has_channels(GpuboxDocument image)
{
    int count = 0;

    g_free(gimp_image_get_channels(image, &count));
    return count > 0;
}

#define gpubox_gimp_is_linked gimp_item_get_linked
#define gpubox_gimp_is_generated gimp_item_is_text_layer
#define gpubox_gimp_get_id(drawable) (drawable)
#define gpubox_gimp_find_drawable(id) (gimp_item_is_valid(id) ? (id) : GPUBOX_NO_ITEM)

#endif

#endif
