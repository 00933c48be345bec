#include "metadata.h"

/* Version 6 leaves a WebP's in its EXIF profile, which it reads only behind a JPEG's prefix. */
static OrientationType get_orientation(const Image *image, ExceptionInfo *exception)
{
    static const char prefix[] = "Exif\0";
    const StringInfo *exif = GetImageProfile(image, "exif");
    if (image->orientation != UndefinedOrientation || !exif || !g_str_equal(image->magick, "WEBP"))
        return image->orientation;
    g_autoptr(Image) probe = CloneImage(image, 1, 1, MagickTrue, exception);
    if (!probe)
        return UndefinedOrientation;
    StringInfo *prefixed = BlobToStringInfo(prefix, sizeof prefix);
    ConcatenateStringInfo(prefixed, exif);
    SetImageProfile(probe, "exif", prefixed GPUBOX_AND_IN_7(exception));
    DestroyStringInfo(prefixed);
    const char *tag = GetImageProperty(probe, "exif:Orientation" GPUBOX_AND_IN_7(exception));
    guint64 value = UndefinedOrientation;
    (void)g_ascii_string_to_unsigned(tag ? tag : "", 10, 0, LeftBottomOrientation, &value, NULL);
    return (OrientationType)value;
}

gboolean gpubox_metadata_orient(Image **images, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (Image *image = *images; image; image = GetNextImageInList(image)) {
        const OrientationType orientation = get_orientation(image, exception);
        if (orientation <= TopLeftOrientation)
            continue;
        Image *upright = AutoOrientImage(image, orientation, exception);
        if (!upright)
            return gpubox_host_fail(_("cannot make room for the result"), exception, error);
        /* A fax's oblong pixels turn too. */
        if (orientation >= LeftTopOrientation) {
            GPUBOX_DENSITY(upright, x) = GPUBOX_DENSITY(image, y);
            GPUBOX_DENSITY(upright, y) = GPUBOX_DENSITY(image, x);
        }
        ReplaceImageInList(&image, upright);
        *images = GetFirstImageInList(image);
    }
    return TRUE;
}

static void strip_profiles(Image *image)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    ResetImageProfileIterator(image);
    for (const char *name; (name = GetNextImageProfile(image));) {
        if (!g_str_equal(name, "icc"))
            g_ptr_array_add(names, g_strdup(name));
    }
    for (guint i = 0; i < names->len; i++)
        DeleteImageProfile(image, names->pdata[i]);
}

/* Coders write properties as text. JPEG's own say how to encode. */
static void strip_properties(Image *image)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    ResetImagePropertyIterator(image);
    for (const char *name; (name = GetNextImageProperty(image));) {
        if (!g_str_has_prefix(name, "jpeg:"))
            g_ptr_array_add(names, g_strdup(name));
    }
    for (guint i = 0; i < names->len; i++)
        DeleteImageProperty(image, names->pdata[i]);
}

void gpubox_metadata_strip(Image *images)
{
    for (Image *image = images; image; image = GetNextImageInList(image)) {
        strip_profiles(image);
        strip_properties(image);
    }
}
