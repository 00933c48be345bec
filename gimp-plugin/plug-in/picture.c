#include "picture.h"

#include <math.h>

#include "common/i18n.h"
#include "target.h"

/* ---- Planning ---- */

/* A lock covers the layers of a group, and a layer's mask. */
static gboolean is_locked(GpuboxItem item, gboolean (*has_lock)(GpuboxItem item))
{
    while (item != GPUBOX_NO_ITEM && !has_lock(item)) {
        item = gimp_item_is_layer_mask(item)
                   ? GPUBOX_AS_ITEM(gimp_layer_from_mask(GPUBOX_AS_MASK(item)))
                   : gimp_item_get_parent(item);
    }
    return item != GPUBOX_NO_ITEM;
}

static GeglRectangle get_selected(GpuboxDrawable drawable)
{
    GeglRectangle rect;

    if (!gimp_drawable_mask_intersect(drawable, &rect.x, &rect.y, &rect.width, &rect.height))
        return (GeglRectangle){0};
    return rect;
}

static const char *find_refusal(const GpuboxPicture *picture, GpuboxDocument image,
                                const GpuboxFormat *format)
{
    GpuboxItem item = GPUBOX_AS_ITEM(picture->drawable);

    if (is_locked(item, gimp_item_get_lock_content))
        return _("its pixels are locked");
    if (format->model != picture->input.format.model)
        return _("the result is in colour; convert the image to RGB");
    if (!picture->resized)
        return NULL;
    if (!gimp_item_is_layer(item) || !gimp_selection_is_empty(image))
        return _("only a whole layer can change its size");
    if (is_locked(item, gimp_item_get_lock_position))
        return _("its position and size are locked");
    if (MAX(format->width, format->height) > GIMP_MAX_IMAGE_SIZE)
        return _("the result is too large for GIMP");
    return NULL;
}

gboolean gpubox_picture_plan_output(GpuboxPicture *picture, GpuboxDocument image,
                                    const GpuboxFormat *format, GError **error)
{
    GeglRectangle extent = {0, 0, (int)format->width, (int)format->height};
    const char *refusal;

    picture->resized = format->width != picture->input.format.width ||
                       format->height != picture->input.format.height;
    if ((refusal = find_refusal(picture, image, format)))
        return gpubox_target_refuse(error, picture->drawable, refusal);

    picture->region = picture->resized ? extent : get_selected(picture->drawable);
    picture->output = gpubox_buffer_view_make_output(&picture->input, format);
    picture->output.buffer =
        gegl_buffer_new(&extent, gegl_buffer_get_format(picture->input.buffer));
    return TRUE;
}

/* ---- Resizing ---- */

typedef struct {
    double x, y;
} Scale;

/* The scale is taken from the largest layer, whose rounded size gives it most exactly. */
static Scale find_scale(const GpuboxPicture *pictures, size_t count)
{
    const GpuboxPicture *largest = pictures;

    for (size_t i = 1; i < count; i++) {
        if (pictures[i].input.format.width * pictures[i].input.format.height >
            largest->input.format.width * largest->input.format.height)
            largest = &pictures[i];
    }
    return (Scale){largest->region.width / (double)largest->input.format.width,
                   largest->region.height / (double)largest->input.format.height};
}

/* GIMP scales masks, channels and a locked alpha. All else that it scales is then replaced, so the
 * cheapest way will do. */
static GimpInterpolationType choose_interpolation(const GpuboxPicture *pictures, size_t count,
                                                  GpuboxDocument image)
{
    for (size_t i = 0; i < count; i++) {
        GpuboxDrawable layer = pictures[i].drawable;

        if (pictures[i].resized && (gimp_layer_get_mask(GPUBOX_AS_LAYER(layer)) != GPUBOX_NO_ITEM ||
                                    gimp_layer_get_lock_alpha(GPUBOX_AS_LAYER(layer)) ||
                                    gimp_item_get_parent(GPUBOX_AS_ITEM(layer)) != GPUBOX_NO_ITEM))
            return GIMP_INTERPOLATION_LINEAR;
    }
    return gpubox_gimp_has_channels(image) ? GIMP_INTERPOLATION_LINEAR : GIMP_INTERPOLATION_NONE;
}

/* The top left corner stays where it is. */
static gboolean scale_layer(GpuboxDrawable layer, int width, int height)
{
    int x;
    int y;

    if (width == gimp_drawable_get_width(layer) && height == gimp_drawable_get_height(layer))
        return TRUE;
    return gimp_drawable_get_offsets(layer, &x, &y) &&
           gimp_layer_scale(GPUBOX_AS_LAYER(layer), width, height, TRUE) &&
           gimp_layer_set_offsets(GPUBOX_AS_LAYER(layer), x, y);
}

static int scale_side(int side, double scale)
{
    return (int)CLAMP(round(side * scale), 1, GIMP_MAX_IMAGE_SIZE);
}

/* Scaling the image takes positions, channels, paths and guides along. */
static gboolean scale_image(const GpuboxPicture *pictures, size_t count, GpuboxDocument image)
{
    Scale scale = find_scale(pictures, count);
    int old_width = gimp_image_get_width(image);
    int old_height = gimp_image_get_height(image);
    int width = scale_side(old_width, scale.x);
    int height = scale_side(old_height, scale.y);

    /* GIMP deletes a layer that scaling makes narrower than a pixel, so small layers are first
     * enlarged until two pixels of them will remain. */
    for (size_t i = 0; i < count; i++) {
        const GpuboxFormat *own = &pictures[i].input.format;

        if (!scale_layer(pictures[i].drawable, (int)MAX(own->width, 2 * (old_width / width + 1)),
                         (int)MAX(own->height, 2 * (old_height / height + 1))))
            return FALSE;
    }
    return gimp_image_scale(image, width, height);
}

static gboolean are_all_layers(const GpuboxPicture *pictures, size_t count, GpuboxDocument image)
{
    g_autoptr(GArray) layers = gpubox_target_list_all_layers(image);

    for (size_t i = 0; i < count; i++) {
        if (pictures[i].region.width == 0 ||
            !gimp_item_is_layer(GPUBOX_AS_ITEM(pictures[i].drawable)))
            return FALSE;
    }
    return count == layers->len;
}

static void fill_shadow(const GpuboxPicture *picture)
{
    g_autoptr(GeglBuffer) shadow = gimp_drawable_get_shadow_buffer(picture->drawable);
    GeglRectangle tiles;

    /* Writing part of a tile would first fetch it from GIMP. */
    gegl_rectangle_align_to_buffer(&tiles, &picture->region, shadow,
                                   GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
    gegl_buffer_copy(picture->output.buffer, &tiles, GEGL_ABYSS_NONE, shadow, &tiles);
    gegl_buffer_flush(shadow);
}

/* Gives the layers their results' sizes, which their shadows need before they can be filled. */
static gboolean resize(const GpuboxPicture *pictures, size_t count, GpuboxDocument image,
                       GError **error)
{
    gboolean whole = are_all_layers(pictures, count, image);

    gimp_context_set_interpolation(choose_interpolation(pictures, count, image));
    if (whole && !scale_image(pictures, count, image))
        return gpubox_target_refuse(error, pictures[0].drawable, gpubox_gimp_get_error());
    for (size_t i = 0; i < count; i++) {
        const GpuboxPicture *picture = &pictures[i];

        if (!whole && !picture->resized)
            continue;
        if (!scale_layer(picture->drawable, picture->region.width, picture->region.height))
            return gpubox_target_refuse(error, picture->drawable, gpubox_gimp_get_error());
        fill_shadow(picture);
    }
    return TRUE;
}

/* ---- Merging ---- */

void gpubox_pictures_send(const GpuboxPicture *pictures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pictures[i].region.width > 0 && !pictures[i].resized)
            fill_shadow(&pictures[i]);
    }
}

static gboolean merge_shadow(const GpuboxPicture *picture)
{
    const GeglRectangle *rect = &picture->region;

    return gimp_drawable_merge_shadow(picture->drawable, TRUE) &&
           gimp_drawable_update(picture->drawable, rect->x, rect->y, rect->width, rect->height);
}

gboolean gpubox_pictures_merge(const GpuboxPicture *pictures, size_t count, GpuboxDocument image,
                               GError **error)
{
    gboolean resized = FALSE;

    for (size_t i = 0; i < count; i++)
        resized |= pictures[i].resized;
    if (resized) {
        gimp_context_push();
        resized = resize(pictures, count, image, error);
        gimp_context_pop();
        if (!resized)
            return FALSE;
    }
    for (size_t i = 0; i < count; i++) {
        if (pictures[i].region.width > 0 && !merge_shadow(&pictures[i]))
            return gpubox_target_refuse(error, pictures[i].drawable, gpubox_gimp_get_error());
    }
    return TRUE;
}
