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

#else

typedef gint32 GpuboxDocument;
typedef gint32 GpuboxDrawable;
typedef gint32 GpuboxItem;
typedef gint32 GpuboxPath;
#define GPUBOX_NO_ITEM (-1)
#define GPUBOX_AS_ITEM(item) (item)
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

#endif

#endif
