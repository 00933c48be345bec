#include "list.h"

#include "canvas.h"
#include "colourspace.h"
#include "formats.h"

static MagickSizeType get_spare_memory(void)
{
    MagickSizeType limit = GetMagickResourceLimit(MemoryResource);
    return limit - MIN(limit, GetMagickResource(MemoryResource));
}

static gboolean fail_for_memory(size_t count, GError **error)
{
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("no memory for a list of %zu images"),
                count);
    return FALSE;
}

static GpuboxList *make_list(Image *first, GError **error)
{
    size_t count = GetImageListLength(first);
    g_autoptr(GpuboxList) list = g_new(GpuboxList, 1);
    *list = (GpuboxList){
        .images = g_try_new0(Image *, count),
        .sources = g_try_new0(Image *, count),
        .pictures = g_try_new0(GpuboxPicture *, count),
        .inputs = g_try_new(GpuboxImage, count),
        .outputs = g_try_new0(GpuboxImage, count),
        .exception = AcquireExceptionInfo(),
    };
    if (!list->images || !list->sources || !list->pictures || !list->inputs || !list->outputs) {
        fail_for_memory(count, error);
        return NULL;
    }
    for (Image *image = first; list->count < count; image = GetNextImageInList(image)) {
        list->images[list->count] = image;
        list->sources[list->count++] = image;
    }
    return g_steal_pointer(&list);
}

/* Plans a job on gray pictures, which never runs, to learn which images are references, and whether
 * results have colours of their own. The formats of the real job depend on both. */
static gboolean find_roles(GpuboxList *list, const GpuboxChain *chain,
                           const GpuboxSettings *settings, GError **error)
{
    static guint8 unread;
    for (size_t i = 0; i < list->count; i++) {
        GpuboxFormat gray = {
            .width = (int64_t)list->images[i]->columns,
            .height = (int64_t)list->images[i]->rows,
            .sample = GPUBOX_SAMPLE_U8,
            .model = GPUBOX_MODEL_GRAY,
            .channels = 1,
        };
        list->inputs[i] = (GpuboxImage){.format = gray, .pixels = &unread};
    }
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, list->inputs, list->count, error);
    if (!job)
        return FALSE;
    const GpuboxFormat *result;
    while (!(result = gpubox_job_get_output_format(job, list->references)))
        list->references++;
    list->recoloured = result->model != GPUBOX_MODEL_GRAY;
    return TRUE;
}

static gboolean convert_source(GpuboxList *list, size_t index, ColorspaceType space, GError **error)
{
    Image *copy = gpubox_colourspace_convert(list->images[index], space, list->exception);
    if (!copy)
        return gpubox_host_fail(_("cannot convert the image"), list->exception, error);
    list->sources[index] = copy;
    return TRUE;
}

static gboolean convert_sources(GpuboxList *list, const GpuboxScope *scope, GError **error)
{
    for (size_t i = list->references; i < list->count; i++) {
        if (gpubox_colourspace_needs_srgb(list->images[i], scope) &&
            !convert_source(list, i, sRGBColorspace, error))
            return FALSE;
    }
    /* References give no result, so nothing is lost when they take the others' colourspace. */
    ColorspaceType family = gpubox_formats_get_family(list->sources[list->count - 1]);
    for (size_t i = 0; i < list->references; i++) {
        if (gpubox_formats_get_family(list->images[i]) != family &&
            !convert_source(list, i, family, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_list_is_joined(const GpuboxChain *chain)
{
    return (gpubox_chain_get_flags(chain) & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES)) ||
           gpubox_chain_is_volume(chain);
}

GpuboxList *gpubox_list_open(Image *first, const GpuboxChain *chain, const GpuboxSettings *settings,
                             const GpuboxScope *scope, GError **error)
{
    g_autoptr(GpuboxList) list = make_list(first, error);
    if (!list)
        return NULL;

    GpuboxFilterFlags flags = gpubox_chain_get_flags(chain);
    if ((flags & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES)) &&
        !find_roles(list, chain, settings, error))
        return NULL;
    gboolean joined = gpubox_list_is_joined(chain);
    GpuboxFormat common;
    if (!convert_sources(list, scope, error) ||
        (joined && !gpubox_formats_unite(list->sources, list->count, &common, error)))
        return NULL;

    /* Alpha that `align` has given stays. */
    const GpuboxFilterFlags reshapes = GPUBOX_FILTER_FITS | GPUBOX_FILTER_RESIZES;
    GpuboxOpening opening = {
        .scope = scope,
        .common = joined ? &common : NULL,
        .lends_alpha = (flags & GPUBOX_FILTER_COMBINES) && !(flags & GPUBOX_FILTER_MERGES) &&
                       (flags & reshapes) != reshapes && !gpubox_chain_is_volume(chain),
        .may_resize = (flags & (GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_FITS)) != 0,
        .spare = get_spare_memory(),
        .exception = list->exception,
    };
    for (size_t i = 0; i < list->count; i++) {
        /* A converted copy's old pixels are still needed once it has a result. */
        gboolean may_overwrite = i >= list->references && list->sources[i] == list->images[i];
        list->pictures[i] =
            gpubox_picture_open(list->sources[i], may_overwrite, &opening, &list->inputs[i], error);
        if (!list->pictures[i])
            return NULL;
    }
    return g_steal_pointer(&list);
}

gboolean gpubox_list_may_fit(const GpuboxList *list, const GpuboxChain *chain)
{
    /* Under -channel, -region or a mask, a filter keeps the size if it can do without. */
    const GpuboxFilterFlags flags = gpubox_chain_get_flags(chain);
    for (size_t i = 0; i < list->count && !(flags & GPUBOX_FILTER_RESIZES); i++) {
        if (gpubox_picture_is_protected(list->pictures[i]))
            return FALSE;
    }
    return (flags & GPUBOX_FILTER_FITS) != 0;
}

gboolean gpubox_list_prepare(GpuboxList *list, GpuboxJob *job, GError **error)
{
    for (size_t i = list->references; i < list->count; i++) {
        if (!gpubox_picture_give_mask(list->pictures[i], job, i, error) ||
            !gpubox_picture_prepare(list->pictures[i], gpubox_job_get_output_format(job, i),
                                    list->recoloured, &list->outputs[i], error))
            return FALSE;
    }
    return TRUE;
}

/* Converting back may fail, so a copy's result is committed early, where nobody sees it. */
static gboolean convert_result(GpuboxList *list, size_t index, GError **error)
{
    g_autoptr(Image) before = CloneImage(list->sources[index], 0, 0, MagickTrue, list->exception);
    if (!before)
        return gpubox_host_fail(_("cannot convert the image"), list->exception, error);
    Image *after = list->sources[index] = gpubox_picture_commit(list->pictures[index]);
    if (list->recoloured)
        return TRUE;
    Image *result = gpubox_colourspace_restore(list->images[index], before, after, list->exception);
    if (!result)
        return gpubox_host_fail(_("cannot convert the image"), list->exception, error);
    DestroyImage(after);
    list->sources[index] = result;
    return TRUE;
}

gboolean gpubox_list_finish(GpuboxList *list, GError **error)
{
    for (size_t i = 0; i < list->count; i++) {
        gboolean converted = i >= list->references && list->sources[i] != list->images[i];
        if (!gpubox_picture_finish(list->pictures[i], error) ||
            (converted && !convert_result(list, i, error)))
            return FALSE;
    }
    return TRUE;
}

static void drop_copy(GpuboxList *list, size_t index)
{
    if (list->sources[index] != list->images[index])
        DestroyImage(list->sources[index]);
}

void gpubox_list_commit(GpuboxList *list, const GpuboxChain *chain, const GpuboxSettings *settings)
{
    const gboolean aligns =
        (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_COMBINES) && !gpubox_chain_is_volume(chain);
    const GpuboxCanvas shared =
        aligns ? gpubox_canvas_of_reference(list->images[0]) : (GpuboxCanvas){0};
    size_t depth = 0;
    for (size_t i = 0; i < list->count; i++) {
        Image *result = NULL;
        const GpuboxCanvas canvas =
            aligns ? shared : gpubox_canvas_follow(list->images[i], chain, settings);
        if (i < list->references) {
            drop_copy(list, i);
            DeleteImageFromList(&list->images[i]);
        } else if (list->sources[i] != list->images[i]) {
            result = list->sources[i];
            ReplaceImageInList(&list->images[i], result);
        } else {
            result = gpubox_picture_commit(list->pictures[i]);
        }
        if (result)
            gpubox_canvas_apply(&canvas, result);
        depth = MAX(depth, result ? result->depth : 0);
        list->images[i] = list->sources[i] = result;
    }

    /* Slices take on each other's values, so each needs the depth of the deepest. */
    if (gpubox_chain_is_volume(chain)) {
        for (size_t i = 0; i < list->count; i++) {
            if (list->images[i])
                list->images[i]->depth = depth;
        }
    }
}

void gpubox_list_free(GpuboxList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        g_clear_pointer(&list->pictures[i], gpubox_picture_free);
        drop_copy(list, i);
    }
    DestroyExceptionInfo(list->exception);
    g_free(list->images);
    g_free(list->sources);
    g_free(list->pictures);
    g_free(list->inputs);
    g_free(list->outputs);
    g_free(list);
}
