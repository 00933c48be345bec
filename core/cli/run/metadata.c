#include "metadata.h"

gboolean gpubox_metadata_orient(Image **images, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (Image *image = *images; image; image = GetNextImageInList(image)) {
        if (image->orientation <= TopLeftOrientation)
            continue;
        Image *upright = AutoOrientImage(image, image->orientation, exception);
        if (!upright)
            return gpubox_host_fail(_("cannot make room for the result"), exception, error);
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
