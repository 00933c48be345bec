#include "picture.h"

#include <math.h>

#include "common/i18n.h"
#include "mask.h"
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

static const char *find_refusal(const GpuboxPicture *picture, GpuboxDocument image)
{
    GpuboxItem item = GPUBOX_AS_ITEM(picture->drawable);
    const GpuboxFormat *format = &picture->output.format;
    GpuboxDrawable mask = picture->moved ? gpubox_mask_find(picture->drawable) : GPUBOX_NO_ITEM;

    if (is_locked(item, gimp_item_get_lock_content))
        return _("its pixels are locked");
    if (mask != GPUBOX_NO_ITEM && gimp_item_get_lock_content(GPUBOX_AS_ITEM(mask)))
        return _("its mask, which would move with it, is locked");
    /* GIMP would turn such a layer into pixels without a word. */
    if (gpubox_gimp_is_generated(item))
        return _("it is a text, vector or link layer; rasterize it, or discard its text "
                 "information, first");
    if (format->model != GPUBOX_MODEL_GRAY && !gimp_drawable_is_rgb(picture->drawable))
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

void gpubox_picture_plan_output(GpuboxPicture *picture, const GpuboxBufferView *output)
{
    GeglRectangle extent = {0, 0, (int)output->format.width, (int)output->format.height};

    picture->resized =
        picture->placed_like || !gegl_rectangle_equal(&extent, &picture->input.extent);
    picture->region = picture->resized ? extent : get_selected(picture->drawable);
    picture->output = *output;
    picture->output.buffer = gegl_buffer_new(
        &extent, picture->gains_alpha ? gpubox_format_add_alpha(picture->input.format)
                                      : picture->input.format);
}

gboolean gpubox_picture_check_output(const GpuboxPicture *picture, GpuboxDocument image,
                                     GError **error)
{
    const char *refusal = find_refusal(picture, image);

    return !refusal || gpubox_target_refuse(error, picture->drawable, refusal);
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
        if ((int64_t)pictures[i].input.extent.width * pictures[i].input.extent.height >
            (int64_t)largest->input.extent.width * largest->input.extent.height)
            largest = &pictures[i];
    }
    return (Scale){largest->region.width / (double)largest->input.extent.width,
                   largest->region.height / (double)largest->input.extent.height};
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
        const GeglRectangle *own = &pictures[i].input.extent;

        if (!scale_layer(pictures[i].drawable, MAX(own->width, 2 * (old_width / width + 1)),
                         MAX(own->height, 2 * (old_height / height + 1))))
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

static void send_to_shadow(GpuboxDrawable drawable, GeglBuffer *pixels, const GeglRectangle *region)
{
    g_autoptr(GeglBuffer) shadow = gimp_drawable_get_shadow_buffer(drawable);
    GeglRectangle tiles;

    /* Writing part of a tile would first fetch it from GIMP. */
    gegl_rectangle_align_to_buffer(&tiles, region, shadow, GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
    gegl_buffer_copy(pixels, &tiles, GEGL_ABYSS_NONE, shadow, &tiles);
    gegl_buffer_flush(shadow);
}

static void fill_shadow(const GpuboxPicture *picture)
{
    send_to_shadow(picture->drawable, picture->output.buffer, &picture->region);
}

/* What is turned keeps its centre, and the image's paths and guides keep their scale. */
static gboolean reframe_layer(const GpuboxPicture *picture)
{
    GpuboxDrawable layer = picture->drawable;
    int width = picture->region.width, height = picture->region.height;
    GeglRectangle own = gpubox_target_get_bounds(layer);
    GeglRectangle frame = {.x = own.x - (width - own.width) / 2,
                           .y = own.y - (height - own.height) / 2};

    if (picture->placed_like)
        frame = gpubox_target_get_bounds(picture->placed_like->drawable);
    /* Resizing cannot move a layer that keeps its size. */
    return gimp_layer_resize(GPUBOX_AS_LAYER(layer), width, height, own.x - frame.x,
                             own.y - frame.y) &&
           gimp_layer_set_offsets(GPUBOX_AS_LAYER(layer), frame.x, frame.y);
}

/* Gives the layers their results' sizes, which their shadows need before they can be filled. */
static gboolean resize(const GpuboxPicture *pictures, size_t count, GpuboxDocument image,
                       GError **error)
{
    gboolean whole = are_all_layers(pictures, count, image);

    gimp_context_set_interpolation(choose_interpolation(pictures, count, image));
    if (whole && !pictures->reframed && !scale_image(pictures, count, image))
        return gpubox_target_refuse(error, pictures[0].drawable, gpubox_gimp_get_error());
    for (size_t i = 0; i < count; i++) {
        const GpuboxPicture *picture = &pictures[i];

        if (picture->region.width == 0 || (!whole && !picture->resized))
            continue;
        if (picture->reframed
                ? !reframe_layer(picture)
                : !scale_layer(picture->drawable, picture->region.width, picture->region.height))
            return gpubox_target_refuse(error, picture->drawable, gpubox_gimp_get_error());
        fill_shadow(picture);
    }
    return !whole || !pictures->reframed || gimp_image_resize_to_layers(image) ||
           gpubox_target_refuse(error, pictures[0].drawable, gpubox_gimp_get_error());
}

/* ---- Merging ---- */

void gpubox_pictures_send(const GpuboxPicture *pictures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pictures[i].region.width > 0 && !gpubox_picture_is_reshaped(&pictures[i]))
            fill_shadow(&pictures[i]);
    }
}

static gboolean merge_shadow(GpuboxDrawable drawable, const GeglRectangle *rect)
{
    return gimp_drawable_merge_shadow(drawable, TRUE) &&
           gimp_drawable_update(drawable, rect->x, rect->y, rect->width, rect->height);
}

/* A layer's shape moves with its pixels even if its alpha is locked, as with GIMP's own tools. */
static gboolean merge_picture(const GpuboxPicture *picture)
{
    GpuboxDrawable drawable = picture->drawable;
    gboolean unlock = picture->moved && gimp_item_is_layer(GPUBOX_AS_ITEM(drawable)) &&
                      gimp_layer_get_lock_alpha(GPUBOX_AS_LAYER(drawable));

    if ((unlock && !gimp_layer_set_lock_alpha(GPUBOX_AS_LAYER(drawable), FALSE)) ||
        !merge_shadow(drawable, &picture->region) ||
        (unlock && !gimp_layer_set_lock_alpha(GPUBOX_AS_LAYER(drawable), TRUE)))
        return FALSE;
    if (!picture->moved_mask)
        return TRUE;
    send_to_shadow(gpubox_mask_find(drawable), picture->moved_mask, &picture->region);
    return merge_shadow(gpubox_mask_find(drawable), &picture->region);
}

gboolean gpubox_pictures_merge(const GpuboxPicture *pictures, size_t count, GpuboxDocument image,
                               GError **error)
{
    gboolean resized = FALSE;

    for (const GpuboxPicture *picture = pictures; picture < pictures + count; picture++) {
        resized |= picture->resized;
        if (!picture->gains_alpha || picture->region.width == 0)
            continue;
        if (!gimp_layer_add_alpha(GPUBOX_AS_LAYER(picture->drawable)))
            return gpubox_target_refuse(error, picture->drawable, gpubox_gimp_get_error());
        if (!picture->resized)
            fill_shadow(picture);
    }
    if (resized) {
        gimp_context_push();
        resized = resize(pictures, count, image, error);
        gimp_context_pop();
        if (!resized)
            return FALSE;
    }
    for (size_t i = 0; i < count; i++) {
        if (pictures[i].region.width > 0 && !merge_picture(&pictures[i]))
            return gpubox_target_refuse(error, pictures[i].drawable, gpubox_gimp_get_error());
    }
    return TRUE;
}
