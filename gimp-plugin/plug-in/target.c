#include "target.h"

#include <string.h>

#include "common/i18n.h"

#define REFERENCE_PARASITE "gpubox-reference"
#define AT(list, index) g_array_index(list, GpuboxDrawable, index)

gboolean gpubox_target_refuse(GError **error, GpuboxDrawable drawable, const char *reason)
{
    /* `reason` may be libgimp's last error, which the next call to GIMP frees. */
    g_autofree char *copy = g_strdup(reason);
    g_autofree char *name = gimp_item_get_name(GPUBOX_AS_ITEM(drawable));

    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, _("Cannot filter \"%s\": %s"), name, copy);
    return FALSE;
}

/* ---- Lists of drawables ---- */

static GArray *new_list(void)
{
    return g_array_new(FALSE, FALSE, sizeof(GpuboxDrawable));
}

/* Returns the list's length if the drawable is not in it. */
static guint find(const GArray *list, GpuboxDrawable drawable)
{
    guint index = 0;

    while (index < list->len && AT(list, index) != drawable)
        index++;
    return index;
}

static gboolean contains(const GArray *list, GpuboxDrawable drawable)
{
    return find(list, drawable) < list->len;
}

/* NOLINTNEXTLINE(misc-no-recursion): groups form a tree */
static GArray *append_layers(GArray *list, GpuboxDocument image, GpuboxItem group, gboolean deep)
{
    int count = 0;
    g_autofree GpuboxItem *items = gpubox_gimp_list_children(image, group, &count);

    for (int i = 0; i < count; i++) {
        if (!gimp_item_is_group(items[i]))
            g_array_append_val(list, items[i]);
        else if (deep)
            append_layers(list, image, items[i], TRUE);
    }
    return list;
}

GArray *gpubox_target_list_all_layers(GpuboxDocument image)
{
    return append_layers(new_list(), image, GPUBOX_NO_ITEM, TRUE);
}

/* The layers that share this one's group, or like it have none; itself included. */
static GArray *list_siblings(GpuboxDocument image, GpuboxDrawable layer)
{
    return append_layers(new_list(), image, gimp_item_get_parent(GPUBOX_AS_ITEM(layer)), FALSE);
}

static GArray *list_given(const GpuboxTarget *target)
{
    return g_array_append_vals(new_list(), target->drawables, (guint)target->count);
}

/* GIMP 2.10 selects one drawable, and its users link layers to it. */
static GArray *list_given_and_linked(const GpuboxTarget *target)
{
    g_autoptr(GArray) all = gpubox_target_list_all_layers(target->image);
    GArray *list = list_given(target);

    for (guint i = 0; i < all->len; i++) {
        if (gpubox_gimp_is_linked(GPUBOX_AS_ITEM(AT(all, i))) && !contains(list, AT(all, i)))
            g_array_append_val(list, AT(all, i));
    }
    return list;
}

/* The layers among `list`, in the order that pages and frames have: from the bottom up. */
static GArray *list_upwards(GpuboxDocument image, const GArray *list)
{
    g_autoptr(GArray) all = gpubox_target_list_all_layers(image);
    GArray *sorted = new_list();

    for (guint i = all->len; i-- > 0;) {
        if (contains(list, AT(all, i)))
            g_array_append_val(sorted, AT(all, i));
    }
    return sorted;
}

/* ---- Checks ---- */

static const char *find_refusal(GpuboxDocument image, GpuboxDrawable drawable)
{
    GpuboxItem item = GPUBOX_AS_ITEM(drawable);
    GeglRectangle rect;

    if (gimp_item_get_image(item) != image)
        return _("it belongs to another image");
    if (gimp_item_is_group(item))
        return _("it is a layer group; select the layers in it");
    if (gimp_drawable_is_indexed(drawable))
        return _("it has indexed colours; convert the image to RGB or grayscale");
    /* This call fails for a drawable that has not been added to its image. */
    gimp_drawable_mask_intersect(drawable, &rect.x, &rect.y, &rect.width, &rect.height);
    return gpubox_gimp_get_error();
}

static gboolean all_exist(const GpuboxTarget *target)
{
    for (size_t i = 0; i < target->count; i++) {
        if (!gimp_item_is_valid(GPUBOX_AS_ITEM(target->drawables[i])))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_target_check(const GpuboxTarget *target, GError **error)
{
    if (target->count == 0 || !all_exist(target)) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                            _("Select a layer, a mask or a channel to filter"));
        return FALSE;
    }
    for (size_t i = 0; i < target->count; i++) {
        const char *refusal = find_refusal(target->image, target->drawables[i]);

        for (size_t j = 0; j < i && !refusal; j++) {
            if (target->drawables[j] == target->drawables[i])
                refusal = _("it is listed twice");
        }
        if (refusal)
            return gpubox_target_refuse(error, target->drawables[i], refusal);
    }
    return TRUE;
}

static gboolean is_layer_of(GpuboxDocument image, GpuboxDrawable drawable)
{
    g_autoptr(GArray) all = gpubox_target_list_all_layers(image);

    return contains(all, drawable);
}

GeglRectangle gpubox_target_get_bounds(GpuboxDrawable drawable)
{
    GeglRectangle bounds = {.width = gimp_drawable_get_width(drawable),
                            .height = gimp_drawable_get_height(drawable)};

    gimp_drawable_get_offsets(drawable, &bounds.x, &bounds.y);
    return bounds;
}

/* The core compares sizes too, but knows neither names nor positions. */
static gboolean check_bounds(const GArray *layers, GError **error)
{
    GeglRectangle first = gpubox_target_get_bounds(AT(layers, 0));

    for (guint i = 1; i < layers->len; i++) {
        GeglRectangle own = gpubox_target_get_bounds(AT(layers, i));

        if (!gegl_rectangle_equal(&own, &first)) {
            g_autofree char *name = gimp_item_get_name(GPUBOX_AS_ITEM(AT(layers, 0)));
            g_autofree char *reason =
                g_strdup_printf(_("it is %dx%d at %d, %d, but \"%s\" is %dx%d at %d, %d; the "
                                  "layers must have one size and position"),
                                own.width, own.height, own.x, own.y, name, first.width,
                                first.height, first.x, first.y);

            return gpubox_target_refuse(error, AT(layers, i), reason);
        }
    }
    return TRUE;
}

/* ---- The reference ---- */

GpuboxDrawable gpubox_target_get_reference(const GpuboxTarget *target)
{
    g_autoptr(GArray) given = NULL;
    g_autoptr(GArray) sorted = NULL;

    if (target->reference != GPUBOX_NO_ITEM)
        return target->reference;
    given = list_given_and_linked(target);
    if (given->len == 1) {
        g_array_unref(given);
        given = list_siblings(target->image, target->drawables[0]);
    }
    sorted = list_upwards(target->image, given);
    return sorted->len > 0 ? AT(sorted, 0) : GPUBOX_NO_ITEM;
}

/* The parasite has no flags, so GIMP keeps it out of XCF files and the undo history. */
void gpubox_target_remember_reference(const GpuboxTarget *target)
{
    GimpParasite *parasite;
    gint32 id;

    if (target->reference == GPUBOX_NO_ITEM)
        return;
    id = gpubox_gimp_get_id(target->reference);
    parasite = gimp_parasite_new(REFERENCE_PARASITE, 0, sizeof id, &id);
    gimp_image_attach_parasite(target->image, parasite);
    gimp_parasite_free(parasite);
}

void gpubox_target_recall_reference(GpuboxTarget *target)
{
    GimpParasite *parasite = gimp_image_get_parasite(target->image, REFERENCE_PARASITE);
    gint32 id;

    if (!parasite)
        return;
    if (parasite->size == sizeof id) {
        GpuboxDrawable layer;

        memcpy(&id, parasite->data, sizeof id);
        layer = gpubox_gimp_find_drawable(id);
        if (is_layer_of(target->image, layer))
            target->reference = layer;
    }
    gimp_parasite_free(parasite);
}

/* ---- The job's list ---- */

static GArray *list_slices(const GpuboxTarget *target)
{
    g_autoptr(GArray) given = list_given_and_linked(target);
    g_autoptr(GArray) siblings =
        given->len == 1 ? list_siblings(target->image, AT(given, 0)) : NULL;

    return list_upwards(target->image, siblings ? siblings : given);
}

/* Of two volumes, one above the other, the one that holds the reference comes first. */
static GArray *list_volumes_to_align(const GpuboxTarget *target, GpuboxDrawable reference,
                                     GError **error)
{
    g_autoptr(GArray) slices = list_slices(target);
    guint half = slices->len / 2;

    if (!contains(slices, reference)) {
        gpubox_target_refuse(error, reference, _("the reference must be one of the slices"));
        return NULL;
    }
    if (find(slices, reference) >= half) {
        for (guint i = 0; i < half; i++) {
            GpuboxDrawable lower = AT(slices, i);

            AT(slices, i) = AT(slices, half + i);
            AT(slices, half + i) = lower;
        }
    }
    return g_steal_pointer(&slices);
}

static GArray *list_layers_to_align(const GpuboxTarget *target, GpuboxDrawable reference)
{
    GArray *layers = list_given_and_linked(target);

    if (layers->len == 1 && AT(layers, 0) == reference) {
        g_array_unref(layers);
        layers = list_siblings(target->image, reference);
    }
    if (contains(layers, reference))
        g_array_remove_index(layers, find(layers, reference));
    return g_array_prepend_val(layers, reference);
}

static GArray *list_alignment(const GpuboxTarget *target, gboolean volumes, GError **error)
{
    GpuboxDrawable reference = gpubox_target_get_reference(target);

    if (!is_layer_of(target->image, reference)) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                            _("The reference must be a layer of this image, and not a group"));
        return NULL;
    }
    return volumes ? list_volumes_to_align(target, reference, error)
                   : list_layers_to_align(target, reference);
}

GArray *gpubox_target_list(const GpuboxTarget *target, const GpuboxChain *chain, GError **error)
{
    gboolean combines = (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_COMBINES) != 0;
    gboolean volume = gpubox_chain_is_volume(chain);
    gboolean merges = (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_MERGES) != 0;
    g_autoptr(GArray) layers = NULL;

    if (!gpubox_target_check(target, error))
        return NULL;
    if (!combines && !volume && !merges)
        return list_given(target);

    for (size_t i = 0; i < target->count; i++) {
        if (!gimp_item_is_layer(GPUBOX_AS_ITEM(target->drawables[i]))) {
            gpubox_target_refuse(error, target->drawables[i],
                                 _("only layers can be aligned or form a volume"));
            return NULL;
        }
    }
    /* What is merged goes into the last layer, which must be the top one to show. */
    layers = combines && !merges ? list_alignment(target, volume, error) : list_slices(target);
    return layers && ((combines && !volume) || check_bounds(layers, error))
               ? g_steal_pointer(&layers)
               : NULL;
}
