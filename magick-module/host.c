/* Facts about the running ImageMagick. Everything here works in every variant. */
#include "host.h"

#include <string.h>

#define WIDE_MASKS "Channel-masks(64-bit)"

#ifdef MAGICKCORE_64BIT_CHANNEL_MASK_SUPPORT
#define BUILT_WITH_WIDE_MASKS TRUE
#else
#define BUILT_WITH_WIDE_MASKS FALSE
#endif

/* Names all that the layout of an Image and its pixels depends on. */
static char *format_variant(size_t version, size_t depth, gboolean hdri, gboolean wide_masks)
{
    return g_strdup_printf("ImageMagick %zx Q%zu%s%s", version >> 8, depth, hdri ? " HDRI" : "",
                           wide_masks ? " with 64-bit channel masks" : "");
}

gboolean gpubox_host_check(GError **error)
{
    size_t version = 0, depth = 0;
    GetMagickVersion(&version);
    GetMagickQuantumDepth(&depth);
    g_autofree char *running = format_variant(version, depth, gpubox_host_has_feature("HDRI"),
                                              gpubox_host_has_feature(WIDE_MASKS));
    g_autofree char *built = format_variant(MagickLibVersion, MAGICKCORE_QUANTUM_DEPTH,
                                            MAGICKCORE_HDRI_ENABLE, BUILT_WITH_WIDE_MASKS);

    /* A program that loads its MagickCore privately hides it from us. Our calls then reach the
     * library that we link, which nobody has started unless it is the same one. */
    gboolean started = IsMagickCoreInstantiated() != MagickFalse;
    if (started && g_str_equal(running, built))
        return TRUE;
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                _("this module was built for %s, but is loaded in %s; install that one's "
                  "development package and build gpubox again"),
                built, started ? running : _("another ImageMagick"));
    return FALSE;
}

gboolean gpubox_host_has_feature(const char *feature)
{
    return strstr(GetMagickFeatures(), feature) != NULL;
}

GpuboxTool gpubox_host_get_tool(void)
{
    /* ImageMagick knows its tools by the start of their names, in any letter case. */
    g_autofree char *name = g_ascii_strdown(GetClientName(), -1);
    if (g_str_has_prefix(name, "mogrify"))
        return GPUBOX_TOOL_MOGRIFY;
    return g_str_has_prefix(name, "convert") ? GPUBOX_TOOL_CONVERT : GPUBOX_TOOL_OTHER;
}

gboolean gpubox_host_find_file(const char *name, struct stat *file, char **path)
{
    g_autofree char *bare = NULL;
    if (stat(name, file) != 0) {
        g_autoptr(GRegex) extras =
            g_regex_new("^[[:alnum:]]+:|\\[[^][]*\\]$", G_REGEX_RAW, 0, NULL);
        bare = g_regex_replace_literal(extras, name, -1, 0, "", 0, NULL);
        if (!bare || stat(bare, file) != 0)
            return FALSE;
    }
    if (path)
        *path = g_strdup(bare ? bare : name);
    return TRUE;
}

Image *gpubox_host_read(ImageInfo *info, const char *name, ExceptionInfo *exception)
{
#if GPUBOX_MAGICK == 7
    return ReadImages(info, name, exception);
#else
    SetImageOption(info, "filename", name);
    CopyMagickString(info->filename, name, sizeof info->filename);
    return ReadImages(info, exception);
#endif
}

gboolean gpubox_host_write(const ImageInfo *info, Image *images, const char *name,
                           ExceptionInfo *exception)
{
    gboolean written = WriteImages(info, images, name, exception) != MagickFalse;
    gpubox_host_gather_messages(images, exception);
    return written && exception->severity < ErrorException;
}

void gpubox_host_gather_messages(G_GNUC_UNUSED Image *images,
                                 G_GNUC_UNUSED ExceptionInfo *exception)
{
#if GPUBOX_MAGICK == 6
    for (Image *image = images; image; image = GetNextImageInList(image)) {
        /* A reader often leaves its last message in both places. */
        if (g_strcmp0(image->exception.reason, exception->reason) != 0)
            InheritException(exception, &image->exception);
        ClearMagickException(&image->exception);
    }
#endif
}

gboolean gpubox_host_fail(const char *failure, const ExceptionInfo *exception, GError **error)
{
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, "%s: %s", failure,
                exception->reason ? exception->reason : _("ImageMagick gives no reason"));
    return FALSE;
}
