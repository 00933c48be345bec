#include "metadata.h"

#include <string.h>

/* The eXIf chunk of a PNG file, or NULL. */
static StringInfo *read_png_exif(const char *path)
{
    enum { SIGNATURE = 8, HEAD = 8, CRC = 4 };
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    const size_t size = bytes ? g_mapped_file_get_length(file) : 0;
    for (size_t at = SIGNATURE; at + HEAD <= size;) {
        guint32 length = 0;
        memcpy(&length, bytes + at, sizeof length);
        length = GUINT32_FROM_BE(length);
        if (length > size - at - HEAD)
            break;
        if (memcmp(bytes + at + sizeof length, "eXIf", 4) == 0)
            return BlobToStringInfo(bytes + at + HEAD, length);
        at += HEAD + (size_t)length + CRC;
    }
    return NULL;
}

/* ImageMagick reads EXIF only behind a JPEG's prefix. */
static OrientationType parse_orientation(const Image *image, const StringInfo *exif,
                                         ExceptionInfo *exception)
{
    static const char prefix[] = "Exif\0";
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

/* Version 6 leaves a WebP's in its EXIF profile, and drops a PNG's EXIF. */
static OrientationType get_orientation(const Image *image, const char *path,
                                       ExceptionInfo *exception)
{
    if (image->orientation != UndefinedOrientation)
        return image->orientation;
    const StringInfo *profile = GetImageProfile(image, "exif");
    if (profile && g_str_equal(image->magick, "WEBP"))
        return parse_orientation(image, profile, exception);
    StringInfo *chunk = g_str_equal(image->magick, "PNG") ? read_png_exif(path) : NULL;
    if (!chunk)
        return UndefinedOrientation;
    const OrientationType orientation = parse_orientation(image, chunk, exception);
    DestroyStringInfo(chunk);
    return orientation;
}

gboolean gpubox_metadata_orient(Image **images, const char *path, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (Image *image = *images; image; image = GetNextImageInList(image)) {
        const OrientationType orientation = get_orientation(image, path, exception);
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
