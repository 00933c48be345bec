/* Decides who writes a picture, and at which depth it is rounded. */
#include "writer.h"

#include "idat.h"
#include "stock.h"

/* Keeps a row's sizes and sums within 32 bits. */
enum { MAX_WIDTH = 1 << 21 };

static GpuboxPngHints process;

void gpubox_png_set_hints(GpuboxPngHints hints)
{
    process = hints;
}

static const char *get_define(const ImageInfo *info, const Image *image, const char *key)
{
    const char *value = GetImageOption(info, key);
    return value ? value : GetImageArtifact(image, key);
}

static const char *get_setting(const ImageInfo *info, const Image *image, const char *key,
                               const char *variable)
{
    const char *value = get_define(info, image, key);
    value = value ? value : g_getenv(variable);
    return value && *value ? value : NULL;
}

/* Without OpenMP the limit is always 1, which says nothing about the user's wishes. */
static gint64 get_thread_limit(void)
{
    gboolean limited = gpubox_host_has_feature("OpenMP") && !process.uses_all_cores;
    return limited ? (gint64)GetMagickResourceLimit(ThreadResource) : 0;
}

static int count_threads(const ImageInfo *info, const Image *image)
{
    const char *setting = get_setting(info, image, "gpubox:threads", "GPUBOX_THREADS");
    gint64 cores = g_get_num_processors();
    gint64 asked = setting ? g_ascii_strtoll(setting, NULL, 10) : get_thread_limit();
    return (int)(asked > 0 ? MIN(asked, cores) : cores);
}

/* Whether the stock writer stores the samples of this colourspace without converting them. */
static gboolean is_stored_as_is(ColorspaceType space)
{
    static const char *const names[] = {"sRGB",       "RGB",         "scRGB",   "Gray",
                                        "LinearGray", "Transparent", "Adobe98", "DisplayP3",
                                        "ProPhoto",   NULL};
    return g_strv_contains(names, CommandOptionToMnemonic(MagickColorspaceOptions, space));
}

static gboolean convert_to_srgb(Image *image, G_GNUC_UNUSED ExceptionInfo *exception)
{
#if GPUBOX_MAGICK == 7
    return TransformImageColorspace(image, sRGBColorspace, exception) != MagickFalse;
#else
    gboolean converted = TransformImageColorspace(image, sRGBColorspace) != MagickFalse;
    if (exception != &image->exception)
        InheritException(exception, &image->exception);
    return converted;
#endif
}

/* What a model does not show: the user's wishes for the compression, and an image's own palette. */
static gboolean needs_stock(const ImageInfo *info, const Image *image)
{
    static const char *const keys[] = {"png:compression-level", "png:compression-strategy",
                                       "png:compression-filter", "png:preserve-colormap"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (get_define(info, image, keys[i]))
            return TRUE;
    }
#if GPUBOX_MAGICK == 7
    /* It counts colours without an inactive alpha channel, and then writes that channel. */
    if (image->alpha_trait == CopyPixelTrait)
        return TRUE;
#endif
    return info->quality != 0 || image->storage_class != DirectClass || image->columns > MAX_WIDTH;
}

/* The image's depth is only a guess at the file's: PNG24 and PNG48 overrule it, and the stock
 * writer takes 8 bits if that loses no colour. So the model has the last word on the rounding. */
static GpuboxPngModel *make_model(GpuboxPngSource *source, const ImageInfo *info)
{
    source->bits = source->image->depth > 8 ? 16 : 8;
    GpuboxPngModel *model = gpubox_png_model_new(source, info);
    if (!model || !model->depth || MAX(model->depth, 8) == source->bits)
        return model;
    source->bits = MAX(model->depth, 8);
    source->image->depth = (size_t)source->bits;
    gpubox_png_model_free(model);
    return gpubox_png_model_new(source, info);
}

/* Appends the pieces of the file. The source's image is ours to change. */
static gboolean encode(GpuboxPngSource *source, const ImageInfo *info, gboolean by_host,
                       GPtrArray *pieces)
{
    Image *image = source->image;
    if (!is_stored_as_is(image->colorspace) && !convert_to_srgb(image, source->exception))
        return FALSE;
    g_autoptr(GpuboxPngModel) model = make_model(source, info);
    if (!model)
        return FALSE;

    if (model->usable && !by_host && !needs_stock(info, image)) {
        InheritException(source->exception, model->warnings);
        g_ptr_array_add(pieces, g_bytes_ref(model->head));
        gboolean made = gpubox_png_make_idat(source, model, pieces);
        g_ptr_array_add(pieces, g_bytes_ref(model->tail));
        return made;
    }
    /* The stock writer rounds down, which leaves a rounded picture as it is. */
    gboolean exact = source->bits >= MAGICKCORE_QUANTUM_DEPTH && !MAGICKCORE_HDRI_ENABLE;
    GBytes *file = exact || gpubox_png_round(source)
                       ? gpubox_png_encode_stock(info, image, source->exception)
                       : NULL;
    if (file)
        g_ptr_array_add(pieces, file);
    return file != NULL;
}

static gboolean write_png(const ImageInfo *info, Image *image, ExceptionInfo *exception)
{
    if (!GetImageArtifact(image, "gpubox:ran"))
        return gpubox_png_call_stock(info, image, exception);

    const char *choice = get_setting(info, image, "gpubox:png", "GPUBOX_PNG");
    gboolean by_host = choice && g_ascii_strcasecmp(choice, "host") == 0;
    if (choice && !by_host && g_ascii_strcasecmp(choice, "gpubox") != 0) {
        ThrowMagickException(exception, GetMagickModule(), OptionError, "InvalidSetting",
                             "gpubox:png=%s (gpubox, host)", choice);
        return FALSE;
    }

    /* Later operators and outputs must get the image as it was, so we work on a clone, which shares
     * its pixels until they are rounded. The stock writer then makes a third copy, for which
     * ImageMagick's limits may have no room, so an image that is done with is used itself. */
    g_autoptr(Image) clone =
        process.writes_last ? NULL : CloneImage(image, 0, 0, MagickTrue, exception);
    GpuboxPngSource source = {.image = process.writes_last ? image : clone,
                              .threads = count_threads(info, image),
                              .exception = exception};
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    return source.image && encode(&source, info, by_host, pieces) &&
           gpubox_png_save(info, image, pieces, exception);
}

#if GPUBOX_MAGICK == 7
static MagickBooleanType encoder(const ImageInfo *info, Image *image, ExceptionInfo *exception)
{
    return write_png(info, image, exception) ? MagickTrue : MagickFalse;
}
#else
static MagickBooleanType encoder(const ImageInfo *info, Image *image)
{
    return write_png(info, image, &image->exception) ? MagickTrue : MagickFalse;
}
#endif

void gpubox_png_install(void)
{
    static gsize installed;
    if (g_once_init_enter(&installed)) {
        gpubox_png_replace_stock(encoder);
        g_once_init_leave(&installed, 1);
    }
}
