#include "list.h"

#include "formats.h"
#include "pixels.h"

#include <sys/stat.h>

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

/* `name` may have a format before it and frames after it, as in tif:stack.tif[0-3]. */
static gboolean find_file(const char *name, struct stat *file)
{
    g_autoptr(GRegex) extras = g_regex_new("^[[:alnum:]]+:|\\[[^][]*\\]$", G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(extras, name, -1, 0, "", 0, NULL);
    return stat(name, file) == 0 || (bare && stat(bare, file) == 0);
}

/* Mogrify writes to the first image's name, which -path and -format have changed by now. */
static gboolean check_references_survive(const Image *first, GError **error)
{
    struct stat input, output;
    if (!gpubox_host_is_tool("mogrify") || !find_file(first->magick_filename, &input) ||
        !find_file(first->filename, &output) || input.st_dev != output.st_dev ||
        input.st_ino != output.st_ino)
        return TRUE;
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                _("mogrify would overwrite '%s' without its reference pages; "
                  "give -path another folder"),
                first->filename);
    return FALSE;
}

/* References give no result, so nothing is lost when they take the others' colourspace. */
static gboolean convert_references(GpuboxList *list, GError **error)
{
    ColorspaceType family = gpubox_formats_get_family(list->images[list->count - 1]);
    for (size_t i = 0; i < list->references; i++) {
        if (gpubox_formats_get_family(list->images[i]) == family)
            continue;
        Image *copy = gpubox_pixels_convert(list->images[i], family, list->exception);
        if (!copy)
            return gpubox_host_fail(_("cannot convert the reference"), list->exception, error);
        list->sources[i] = copy;
    }
    return TRUE;
}

GpuboxList *gpubox_list_open(Image *first, const GpuboxChain *chain, const GpuboxSettings *settings,
                             const GpuboxCommand *command, GError **error)
{
    g_autoptr(GpuboxList) list = make_list(first, error);
    if (!list)
        return NULL;

    GpuboxFilterFlags flags = gpubox_chain_get_flags(chain);
    if ((flags & GPUBOX_FILTER_COMBINES) && !find_roles(list, chain, settings, error))
        return NULL;
    if (list->references > 0 && !check_references_survive(first, error))
        return NULL;
    gboolean joined = list->references > 0 || gpubox_chain_is_volume(chain);
    GpuboxFormat common;
    if (joined && !(convert_references(list, error) &&
                    gpubox_formats_unite(list->sources, list->count, &common, error)))
        return NULL;

    GpuboxOpening opening = {
        .command = command,
        .common = joined ? &common : NULL,
        .may_resize = (flags & GPUBOX_FILTER_RESIZES) != 0,
        .spare = get_spare_memory(),
        .exception = list->exception,
    };
    for (size_t i = 0; i < list->count; i++) {
        list->pictures[i] = gpubox_picture_open(list->sources[i], i >= list->references, &opening,
                                                &list->inputs[i], error);
        if (!list->pictures[i])
            return NULL;
    }
    return g_steal_pointer(&list);
}

gboolean gpubox_list_prepare(GpuboxList *list, const GpuboxJob *job, GError **error)
{
    for (size_t i = list->references; i < list->count; i++) {
        if (!gpubox_picture_prepare(list->pictures[i], gpubox_job_get_output_format(job, i),
                                    list->recoloured, &list->outputs[i], error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_list_finish(GpuboxList *list, GError **error)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!gpubox_picture_finish(list->pictures[i], error))
            return FALSE;
    }
    return TRUE;
}

static void drop_copy(GpuboxList *list, size_t index)
{
    if (list->sources[index] != list->images[index])
        DestroyImage(list->sources[index]);
}

void gpubox_list_commit(GpuboxList *list, const GpuboxChain *chain)
{
    /* Only the first image has the name from -path or -format. The others have the input's. */
    char destination[sizeof list->images[0]->filename];
    g_strlcpy(destination, list->images[0]->filename, sizeof destination);

    size_t depth = 0;
    for (size_t i = 0; i < list->count; i++) {
        drop_copy(list, i);
        Image *result = NULL;
        if (i >= list->references) {
            result = gpubox_picture_commit(list->pictures[i]);
            depth = MAX(depth, result->depth);
        } else {
            DeleteImageFromList(&list->images[i]);
        }
        list->images[i] = list->sources[i] = result;
    }

    if (gpubox_host_is_tool("mogrify"))
        g_strlcpy(list->images[list->references]->filename, destination, sizeof destination);

    /* Slices take on each other's values, so each needs the depth of the deepest. */
    if (gpubox_chain_is_volume(chain)) {
        for (size_t i = list->references; i < list->count; i++)
            list->images[i]->depth = depth;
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
