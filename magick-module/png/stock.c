#include "stock.h"

#include <errno.h>

/* MagickCore exports these for its coder modules, but does not install their header. */
enum { WRITE_BINARY_BLOB_MODE = 4 };
MagickBooleanType OpenBlob(const ImageInfo *info, Image *image, int mode, ExceptionInfo *exception);
ssize_t WriteBlob(Image *image, size_t length, const void *data);
MagickBooleanType CloseBlob(Image *image);

static EncodeImageHandler *stock;

void gpubox_png_replace_stock(EncodeImageHandler *encoder)
{
    static const char *const formats[] = {"PNG",   "PNG00", "PNG8", "PNG24",
                                          "PNG32", "PNG48", "PNG64"};
    /* An ImageMagick that lacks or forbids PNG says so when somebody asks it for one. */
    g_autoptr(ExceptionInfo) ignored = AcquireExceptionInfo();
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        MagickInfo *format = (MagickInfo *)GetMagickInfo(formats[i], ignored);
        if (format && !stock)
            stock = format->encoder;
        if (format && stock && format->encoder == stock)
            format->encoder = encoder;
    }
}

gboolean gpubox_png_call_stock(const ImageInfo *info, Image *image,
                               G_GNUC_UNUSED ExceptionInfo *exception)
{
#if GPUBOX_MAGICK == 7
    return stock(info, image, exception) != MagickFalse;
#else
    return stock(info, image) != MagickFalse;
#endif
}

/* Version 6 reports errors on the stock writer's own clone, which it then destroys. */
static void fail_unless_reported(const Image *image, const char *cause, ExceptionInfo *exception)
{
    if (exception->severity < ErrorException)
        ThrowMagickException(exception, GetMagickModule(), FileOpenError, "UnableToWriteFile",
                             "`%s'%s%s", image->filename, cause ? ": " : "", cause ? cause : "");
}

static void free_magick_memory(void *memory)
{
    RelinquishMagickMemory(memory);
}

/* ImageToBlob() would take the file's name out of the writer's warnings. */
GBytes *gpubox_png_encode_stock(const ImageInfo *info, Image *image, ExceptionInfo *exception)
{
    g_autoptr(Image) clone = CloneImage(image, 0, 0, MagickTrue, exception);
    if (!clone)
        return NULL;
    /* The writer grows this block, and leaves it to us since the blob is exempt. */
    void *start = AcquireMagickMemory(1);
    g_autoptr(ImageInfo) to_memory = CloneImageInfo(info);
    SetImageInfoBlob(to_memory, start, 0);
    SetBlobExempt(clone, MagickTrue);
    gboolean written = start && gpubox_png_call_stock(to_memory, clone, exception);
#if GPUBOX_MAGICK == 6
    InheritException(exception, &clone->exception);
#endif
    void *data = GetBlobStreamData(clone) ? GetBlobStreamData(clone) : start;
    if (written)
        return g_bytes_new_with_free_func(data, GetBlobSize(clone), free_magick_memory, data);
    free_magick_memory(data);
    fail_unless_reported(image, NULL, exception);
    return NULL;
}

static gboolean write_pieces(const ImageInfo *info, Image *clone, const GPtrArray *pieces,
                             ExceptionInfo *exception)
{
    /* Without a buffer every failure shows in a write. Some releases lose those of a flush. */
    g_autoptr(ImageInfo) unbuffered = CloneImageInfo(info);
    SetImageOption(unbuffered, "stream:buffer-size", "0");
    if (!OpenBlob(unbuffered, clone, WRITE_BINARY_BLOB_MODE, exception))
        return FALSE;

    gboolean written = TRUE;
    for (guint i = 0; written && i < pieces->len; i++) {
        gsize size = 0;
        const void *data = g_bytes_get_data(pieces->pdata[i], &size);
        errno = 0;
        written = WriteBlob(clone, size, data) == (ssize_t)size;
    }
    int cause = written ? 0 : errno;
    errno = 0;
    /* What CloseBlob() returns differs between releases. */
    CloseBlob(clone);
    written = written && !GetBlobError(clone);
    cause = cause ? cause : errno;
    if (!written)
        fail_unless_reported(clone, cause ? g_strerror(cause) : NULL, exception);
    return written;
}

gboolean gpubox_png_save(const ImageInfo *info, Image *image, const GPtrArray *pieces,
                         ExceptionInfo *exception)
{
    /* Opening numbers the name of a frame. The clone shares the blob, and keeps that to itself. It
     * points into the image's list, so it must be destroyed alone. */
    Image *clone = CloneImage(image, 0, 0, MagickFalse, exception);
    if (!clone)
        return FALSE;
    gboolean written = write_pieces(info, clone, pieces, exception);
    DestroyImage(clone);
    return written;
}
