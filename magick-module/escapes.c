#include "escapes.h"

gboolean gpubox_escapes_occur(const char *text)
{
    return g_regex_match_simple("(?<!\\d)%|%\\[|\\\\", text, G_REGEX_RAW, 0);
}

char *gpubox_escapes_expand(const char *text, Image *image, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
#if GPUBOX_MAGICK == 7
    g_autoptr(ImageInfo) info = CloneImageInfo(image->image_info);
#else
    /* Version 6 leaves its complaints with the image, beside those that it has already. */
    g_autoptr(ImageInfo) info = AcquireImageInfo();
    g_autoptr(ExceptionInfo) earlier = AcquireExceptionInfo();
    InheritException(earlier, &image->exception);
    ClearMagickException(&image->exception);
#endif
    /* The first word keeps a leading @ from being taken for a file to read. */
    static const char lead[] = "gpubox ";
    g_autofree char *whole = g_strconcat(lead, text, NULL);
    char *expanded = InterpretImageProperties(info, image, whole GPUBOX_AND_IN_7(exception));
#if GPUBOX_MAGICK == 6
    InheritException(exception, &image->exception);
    ClearMagickException(&image->exception);
    InheritException(&image->exception, earlier);
#endif
    gboolean complete = expanded && exception->severity == UndefinedException;
    char *result = complete ? g_strdup(expanded + sizeof lead - 1) : NULL;
    if (expanded)
        DestroyString(expanded);
    if (result)
        return result;

    g_autofree char *reason =
        g_strjoin(" ", exception->reason ? exception->reason : "", exception->description, NULL);
    /* ImageMagick ends each message with its place in the source. */
    char *place = g_strrstr(reason, " @ ");
    if (place)
        *place = '\0';
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                _("ImageMagick cannot expand a %% in the chain (%s); correct the escape, "
                  "or write a percentage as in 10%%"),
                g_strstrip(reason));
    return NULL;
}
