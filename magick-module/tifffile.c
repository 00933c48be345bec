#include "tifffile.h"

#include "pixels.h"
#include "rows.h"

#include <math.h>
#include <tiffio.h>

#define FORMAT "gpubox-source:format"
#define BITS "gpubox-source:bits"
#define COMPRESSED "gpubox-source:compressed"

/* ---- Reading ---- */

/* ImageMagick has reported what is wrong with the file, and its own handlers expect its reader. */
static int ignore_message(G_GNUC_UNUSED TIFF *file, G_GNUC_UNUSED void *data,
                          G_GNUC_UNUSED const char *function, G_GNUC_UNUSED const char *format,
                          G_GNUC_UNUSED va_list arguments)
{
    return 1;
}

GArray *gpubox_tiff_list_pages(const char *path)
{
    GArray *pages = g_array_new(FALSE, FALSE, sizeof(GpuboxTiffPage));
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return pages;
    TIFFOpenOptionsSetErrorHandlerExtR(options, ignore_message, NULL);
    TIFFOpenOptionsSetWarningHandlerExtR(options, ignore_message, NULL);
    TIFF *file = TIFFOpenExt(path, "rmO", options);
    TIFFOpenOptionsFree(options);
    if (!file)
        return pages;
    do {
        uint16_t format = SAMPLEFORMAT_UINT, bits = 1, channels = 1;
        TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLEFORMAT, &format);
        TIFFGetFieldDefaulted(file, TIFFTAG_BITSPERSAMPLE, &bits);
        TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLESPERPIXEL, &channels);
        GpuboxTiffPage page = {
            .format = format == SAMPLEFORMAT_INT      ? SignedQuantumFormat
                      : format == SAMPLEFORMAT_IEEEFP ? FloatingPointQuantumFormat
                                                      : UnsignedQuantumFormat,
            .bits = bits,
            .channels = channels,
        };
        g_array_append_val(pages, page);
    } while (TIFFReadDirectory(file));
    TIFFClose(file);
    return pages;
}

gboolean gpubox_tiff_flip_signs(Image *image, size_t bits, ExceptionInfo *exception)
{
    if (!SetImageStorageClass(image, DirectClass GPUBOX_AND_IN_7(exception)))
        return FALSE;
    g_auto(GpuboxRows) rows = gpubox_rows_open(image, exception);
    long sign = 1L << (bits - 1);
    double top = 2.0 * (double)sign - 1, step = (double)QuantumRange / top;
    for (int64_t y = 0; y < rows.format.height; y++) {
        if (!gpubox_rows_read(&rows, y))
            return FALSE;
        for (int64_t x = 0; x < rows.format.width; x++) {
            Quantum *pixel = gpubox_rows_get_pixel(&rows, x);
            for (int c = 0; c < rows.colours; c++) {
                long level = lround(fmin(fmax(pixel[c] / step, 0), top));
                pixel[c] = ClampToQuantum((double)(level ^ sign) * step);
            }
        }
        if (!gpubox_rows_write(&rows, y))
            return FALSE;
    }
    return TRUE;
}

/* ---- Writing ---- */

static EncodeImageHandler *stock_writer;

gboolean gpubox_tiff_needs_two_levels(CompressionType compression)
{
    return compression == FaxCompression || compression == Group4Compression ||
           compression == JBIG1Compression || compression == JBIG2Compression;
}

/* A file holds the images from `first` up to the one that this returns. */
static Image *find_end(const ImageInfo *info, Image *first)
{
    return info->adjoin ? NULL : first->next;
}

/* The format that all pages are to keep, or NULL. The writer takes only one for a file. */
static const char *find_format(const ImageInfo *info, Image *first)
{
    const char *format = GetImageArtifact(first, FORMAT);
    const char *asked = GetImageOption(info, "quantum:format");
    if (!format || (asked && g_ascii_strcasecmp(asked, format) != 0))
        return NULL;
    for (Image *page = first; page != find_end(info, first); page = page->next) {
        if (g_strcmp0(GetImageArtifact(page, FORMAT), format) != 0 ||
            g_ascii_strtoull(GetImageArtifact(page, BITS), NULL, 10) != page->depth)
            return NULL;
    }
    return format;
}

static void keep_compression(ImageInfo *info, Image *first)
{
    gboolean marked = FALSE;
    for (Image *page = first; page != find_end(info, first); page = page->next)
        marked = marked || GetImageArtifact(page, COMPRESSED);
    if (!marked || info->compression != UndefinedCompression)
        return;
    SetImageOption(info, "tiff:preserve-compression", "true");
    /* Neither a second JPEG compression nor fax compression of grays may lose anything. */
    for (Image *page = first; page != find_end(info, first); page = page->next) {
        if (page->compression == JPEGCompression ||
            (gpubox_tiff_needs_two_levels(page->compression) && page->depth != 1))
            page->compression = LZWCompression;
    }
}

/* The writer stores samples as they are, whatever format it declares. */
static Image *copy_with_signs(const ImageInfo *info, Image *first, ExceptionInfo *exception)
{
    g_autoptr(Image) copies = NULL;
    Image *last = NULL;
    for (Image *page = first; page != find_end(info, first); page = page->next) {
        Image *copy = CloneImage(page, 0, 0, MagickTrue, exception);
        if (!copy)
            return NULL;
        AppendImageToList(last ? &last : &copies, copy);
        last = copy;
        gpubox_pixels_release(copy);
        if (!gpubox_tiff_flip_signs(copy, copy->depth, exception))
            return NULL;
    }
    return g_steal_pointer(&copies);
}

static void swap_blobs(Image *a, Image *b)
{
    BlobInfo *blob = a->blob;
    a->blob = b->blob;
    b->blob = blob;
}

static MagickBooleanType write_pages(const ImageInfo *asked, Image *first, ExceptionInfo *exception)
{
    g_autoptr(ImageInfo) info = CloneImageInfo(asked);
    keep_compression(info, first);
    const char *format = find_format(info, first);
    if (format)
        SetImageOption(info, "quantum:format", format);
    /* Version 6 sets a predictor for floats, which libtiff refuses without compression. */
    if (GPUBOX_MAGICK == 6 && g_strcmp0(format, "FloatingPoint") == 0 &&
        (info->compression != UndefinedCompression ? info->compression : first->compression) ==
            NoCompression)
        info->compression = ZipCompression;
    if (g_strcmp0(format, "Signed") != 0)
        return stock_writer(info, first GPUBOX_AND_IN_7(exception));

    g_autoptr(Image) copies = copy_with_signs(info, first, exception);
    if (!copies)
        return MagickFalse;
    /* The caller looks for the written bytes in the blob of its own image. */
    swap_blobs(first, copies);
    MagickBooleanType written = stock_writer(info, copies GPUBOX_AND_IN_7(exception));
    swap_blobs(first, copies);
    gpubox_host_gather_messages(copies, exception);
    return written;
}

#if GPUBOX_MAGICK == 7
#define write_tiff write_pages
#else
static MagickBooleanType write_tiff(const ImageInfo *info, Image *first)
{
    return write_pages(info, first, &first->exception);
}
#endif

static void install_writer(void)
{
    static const char *const names[] = {"TIFF", "TIF", "TIFF64"};
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        MagickInfo *entry = (MagickInfo *)GetMagickInfo(names[i], exception);
        if (!entry || !entry->encoder || entry->encoder == write_tiff)
            continue;
        /* All the names have one writer. */
        stock_writer = entry->encoder;
        g_atomic_pointer_set(&entry->encoder, write_tiff);
    }
}

void gpubox_tiff_keep_format(Image *image, GpuboxTiffPage page)
{
    g_autofree char *bits = g_strdup_printf("%zu", page.bits);
    install_writer();
    SetImageArtifact(image, BITS, bits);
    SetImageArtifact(image, FORMAT,
                     CommandOptionToMnemonic(MagickQuantumFormatOptions, page.format));
}

void gpubox_tiff_keep_compression(Image *image)
{
    /* Loading the TIFF coder takes time, and without compression there is nothing to keep. */
    if (image->compression == UndefinedCompression || image->compression == NoCompression)
        return;
    install_writer();
    SetImageArtifact(image, COMPRESSED, "true");
}
