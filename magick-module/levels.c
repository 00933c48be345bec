#include "levels.h"

#include "pixels.h"
#include "rows.h"
#include "tifffile.h"

/* The compression of a source that had 1 bit, which a later chain may come back to. */
#define TWO_LEVEL "gpubox-source:two-level"

/* Whether every pixel is opaque black or opaque white. */
static gboolean has_two_levels(Image *image)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    g_auto(GpuboxRows) rows = gpubox_rows_open(image, exception);
    for (int64_t y = 0; y < rows.format.height; y++) {
        if (!gpubox_rows_read(&rows, y))
            return FALSE;
        gboolean others = FALSE;
        for (int64_t x = 0; x < rows.format.width; x++) {
            const Quantum *pixel = gpubox_rows_get_pixel(&rows, x);
            others |= pixel[0] != 0 && pixel[0] != QuantumRange;
            others |= gpubox_rows_get_alpha(&rows, x) != QuantumRange;
            for (int c = 1; c < rows.colours; c++)
                others |= pixel[c] != pixel[0];
        }
        if (others)
            return FALSE;
    }
    return TRUE;
}

/* The writers of these formats use 1 bit only for an image with a palette. */
static void add_palette_if_needed(Image *image)
{
    static const char *const formats[] = {"BMP", "BMP2", "BMP3", "DCX", "DIB", "PCX", NULL};
    if (!g_strv_contains(formats, image->magick) ||
        gpubox_pixels_get_mask(image) != GPUBOX_MASK_NONE)
        return;
    /* After a failure the pixels are the same, and only the file is larger. */
    G_GNUC_UNUSED g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    QuantizeInfo two = {0};
    GetQuantizeInfo(&two);
    two.number_colors = 2;
    two.colorspace = GRAYColorspace;
    two.dither_method = NoDitherMethod;
    QuantizeImage(&two, image GPUBOX_AND_IN_7(exception));
}

void gpubox_levels_update(Image *image)
{
    if (image->depth == 1 || gpubox_tiff_needs_two_levels(image->compression)) {
        SetImageArtifact(image, TWO_LEVEL,
                         CommandOptionToMnemonic(MagickCompressOptions, image->compression));
        gpubox_tiff_keep_compression(image);
    }
    image->storage_class = DirectClass;
    image->colormap = RelinquishMagickMemory(image->colormap);
    image->colors = 0;

    const char *compression = GetImageArtifact(image, TWO_LEVEL);
    if (compression && image->colorspace != CMYKColorspace && has_two_levels(image)) {
        add_palette_if_needed(image);
        image->type = BilevelType;
        image->depth = 1;
        image->compression = (CompressionType)MAX(
            ParseCommandOption(MagickCompressOptions, MagickFalse, compression), 0);
        return;
    }
    image->type = UndefinedType;
    image->depth = MAX(image->depth, 8);
    if (gpubox_tiff_needs_two_levels(image->compression))
        image->compression = LZWCompression;
}
