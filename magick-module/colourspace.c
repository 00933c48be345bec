#include "colourspace.h"

#include "formats.h"
#include "pixels.h"
#include "rows.h"

#include <string.h>

/* Whether the channels are amounts of light or of ink, which the library understands. */
static gboolean is_native(ColorspaceType space)
{
    switch (space) {
    case UndefinedColorspace:
    case TransparentColorspace:
    case sRGBColorspace:
    case RGBColorspace:
    case scRGBColorspace:
    case GRAYColorspace:
    case LinearGRAYColorspace:
    case CMYKColorspace:
#if GPUBOX_MAGICK == 7
    case Adobe98Colorspace:
    case DisplayP3Colorspace:
    case ProPhotoColorspace:
#endif
        return TRUE;
    default:
        return FALSE;
    }
}

gboolean gpubox_colourspace_needs_srgb(Image *image, const GpuboxScope *scope)
{
    static const uint64_t three_colours = 7;
    GpuboxFormat format = gpubox_formats_describe(image);
    return !is_native(image->colorspace) &&
           !(gpubox_pixels_get_kept(image, &format, scope->channels) & three_colours);
}

Image *gpubox_colourspace_convert(Image *image, ColorspaceType space, ExceptionInfo *exception)
{
    Image *copy = gpubox_pixels_convert(image, space, exception);
    if (copy)
        gpubox_pixels_pass_masks(image, copy);
    return copy;
}

static gboolean are_alike(const GpuboxFormat *a, const GpuboxFormat *b)
{
    return a->width == b->width && a->height == b->height && gpubox_formats_match(a, b);
}

/* The way through sRGB rounds, and clips the colours that lie outside it. */
static gboolean keep_unchanged_pixels(Image *original, Image *before, Image *after, Image *result,
                                      ExceptionInfo *exception)
{
    g_auto(GpuboxRows) old = gpubox_rows_open(original, exception);
    g_auto(GpuboxRows) input = gpubox_rows_open(before, exception);
    g_auto(GpuboxRows) output = gpubox_rows_open(after, exception);
    g_auto(GpuboxRows) fresh = gpubox_rows_open(result, exception);
    if (!are_alike(&input.format, &output.format) || !are_alike(&old.format, &fresh.format))
        return TRUE;

    size_t size = (size_t)old.colours * sizeof(Quantum);
    for (int64_t y = 0; y < old.format.height; y++) {
        if (!gpubox_rows_read(&old, y) || !gpubox_rows_read(&input, y) ||
            !gpubox_rows_read(&output, y) || !gpubox_rows_read(&fresh, y))
            return FALSE;
        for (int64_t x = 0; x < old.format.width; x++) {
            if (!memcmp(gpubox_rows_get_pixel(&input, x), gpubox_rows_get_pixel(&output, x), size))
                memcpy(gpubox_rows_get_pixel(&fresh, x), gpubox_rows_get_pixel(&old, x), size);
        }
        if (!gpubox_rows_write(&fresh, y))
            return FALSE;
    }
    return TRUE;
}

Image *gpubox_colourspace_restore(Image *original, Image *before, Image *after,
                                  ExceptionInfo *exception)
{
    g_autoptr(Image) result = gpubox_pixels_convert(after, original->colorspace, exception);
    if (!result || !keep_unchanged_pixels(original, before, after, result, exception))
        return NULL;
    /* Converting drops the colour profile, and resets these. */
    if (!CloneImageProfiles(result, original))
        return NULL;
    result->gamma = original->gamma;
    result->chromaticity = original->chromaticity;
    result->rendering_intent = original->rendering_intent;
    gpubox_pixels_pass_masks(after, result);
    return g_steal_pointer(&result);
}
