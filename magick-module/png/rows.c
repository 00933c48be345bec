#include "rows.h"

#include <stdatomic.h>

/* Both roundings are those of ImageMagick's TIFF writer. */
static inline uint16_t round_sample(Quantum value, int bits)
{
    if (bits == 8 || MAGICKCORE_QUANTUM_DEPTH == 8)
        return (uint16_t)(ScaleQuantumToChar(value) * 257);
#if MAGICKCORE_HDRI_ENABLE
    return value > 0 ? (uint16_t)(((unsigned)(MIN(value, UINT16_MAX) * 2) + 1) / 2) : 0;
#else
    return value;
#endif
}

static inline Quantum to_quantum(uint16_t sample)
{
    int value = MAGICKCORE_QUANTUM_DEPTH == 8 ? sample / 257 : sample;
    return (Quantum)value;
}

#if GPUBOX_MAGICK == 7

gboolean gpubox_png_has_alpha(const Image *image)
{
    return image->alpha_trait != UndefinedPixelTrait;
}

static inline void load(const Image *image, const Quantum *pixels, int bits,
                        GpuboxPngColor *restrict colors)
{
    size_t step = GetPixelChannels(image), count = image->columns;
    /* A gray image has one offset for all three colours. */
    ssize_t red = GetPixelChannelOffset(image, RedPixelChannel),
            green = GetPixelChannelOffset(image, GreenPixelChannel),
            blue = GetPixelChannelOffset(image, BluePixelChannel),
            alpha = GetPixelChannelOffset(image, AlphaPixelChannel);
    gboolean opaque = !gpubox_png_has_alpha(image) ||
                      GetPixelChannelTraits(image, AlphaPixelChannel) == UndefinedPixelTrait;
    for (size_t x = 0; x < count; x++, pixels += step) {
        colors[x].samples[0] = round_sample(pixels[red], bits);
        colors[x].samples[1] = round_sample(pixels[green], bits);
        colors[x].samples[2] = round_sample(pixels[blue], bits);
        colors[x].samples[3] = opaque ? UINT16_MAX : round_sample(pixels[alpha], bits);
    }
}

static void store(const Image *image, const GpuboxPngColor *colors, Quantum *pixels)
{
    for (size_t x = 0; x < image->columns; x++, pixels += GetPixelChannels(image)) {
        SetPixelRed(image, to_quantum(colors[x].samples[0]), pixels);
        SetPixelGreen(image, to_quantum(colors[x].samples[1]), pixels);
        SetPixelBlue(image, to_quantum(colors[x].samples[2]), pixels);
        SetPixelAlpha(image, to_quantum(colors[x].samples[3]), pixels);
    }
}

static gboolean drop_masks(Image *image, ExceptionInfo *exception)
{
    return SetImageMask(image, WritePixelMask, NULL, exception) &&
           SetImageMask(image, CompositePixelMask, NULL, exception);
}

#define TRANSPARENCY alpha

#else

gboolean gpubox_png_has_alpha(const Image *image)
{
    return image->matte != MagickFalse;
}

static inline void load(const Image *image, const PixelPacket *pixels, int bits,
                        GpuboxPngColor *restrict colors)
{
    gboolean opaque = !gpubox_png_has_alpha(image);
    for (size_t x = 0, count = image->columns; x < count; x++) {
        colors[x].samples[0] = round_sample(pixels[x].red, bits);
        colors[x].samples[1] = round_sample(pixels[x].green, bits);
        colors[x].samples[2] = round_sample(pixels[x].blue, bits);
        colors[x].samples[3] =
            opaque ? UINT16_MAX : round_sample((Quantum)GetPixelAlpha(pixels + x), bits);
    }
}

static void store(const Image *image, const GpuboxPngColor *colors, PixelPacket *pixels)
{
    for (size_t x = 0; x < image->columns; x++) {
        pixels[x].red = to_quantum(colors[x].samples[0]);
        pixels[x].green = to_quantum(colors[x].samples[1]);
        pixels[x].blue = to_quantum(colors[x].samples[2]);
        pixels[x].opacity = to_quantum(UINT16_MAX - colors[x].samples[3]);
    }
}

static gboolean drop_masks(Image *image, G_GNUC_UNUSED ExceptionInfo *exception)
{
    return SetImageClipMask(image, NULL) && SetImageMask(image, NULL);
}

#define TRANSPARENCY opacity

#endif

gboolean gpubox_png_read_row(const GpuboxPngSource *source, CacheView *view, size_t y,
                             GpuboxPngColor *colors)
{
    const Image *image = source->image;
    const void *pixels =
        GetCacheViewVirtualPixels(view, 0, (ssize_t)y, image->columns, 1, source->exception);
    /* Each constant gives a loop without a test in it. */
    if (pixels && source->bits == 8)
        load(image, pixels, 8, colors);
    else if (pixels)
        load(image, pixels, 16, colors);
    return pixels != NULL;
}

/* ImageMagick forgets the type, and notes a change, whenever pixels are written. Its PNG writer
 * consults both. */
static gboolean write_row(Image *image, size_t y, const GpuboxPngColor *colors,
                          ExceptionInfo *exception)
{
    ImageType type = image->type;
    MagickBooleanType taint = image->taint;
    if (y == 0 && !drop_masks(image, exception))
        return FALSE;
    void *pixels = GetAuthenticPixels(image, 0, (ssize_t)y, image->columns, 1, exception);
    if (!pixels)
        return FALSE;
    store(image, colors, pixels);
    gboolean stored = SyncAuthenticPixels(image, exception) != MagickFalse;
    image->type = type;
    image->taint = taint;
    return stored;
}

gboolean gpubox_png_fill_column(Image *image, const GpuboxPngColor *colors,
                                ExceptionInfo *exception)
{
    for (size_t y = 0; y < image->rows; y++) {
        if (!write_row(image, y, colors + y, exception))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_png_round(const GpuboxPngSource *source)
{
    Image *image = source->image;
#define ROUND(value) ((value) = to_quantum(round_sample(ClampToQuantum(value), source->bits)))
    for (size_t i = 0; image->colormap && i < image->colors; i++) {
        ROUND(image->colormap[i].red);
        ROUND(image->colormap[i].green);
        ROUND(image->colormap[i].blue);
        ROUND(image->colormap[i].TRANSPARENCY);
    }

    g_autofree GpuboxPngColor *colors = g_try_new0(GpuboxPngColor, image->columns);
    if (!colors)
        return gpubox_png_lack_memory(source);
    g_autoptr(CacheView) view = AcquireVirtualCacheView(image, source->exception);
    for (size_t y = 0; y < image->rows; y++) {
        if (!gpubox_png_read_row(source, view, y, colors) ||
            !write_row(image, y, colors, source->exception))
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    GpuboxPngWork *work;
    void *data;
    size_t bands;
    atomic_size_t next;
    atomic_bool failed;
} Queue;

/* Returns FALSE once there is nothing left to start. */
static gboolean work_once(Queue *queue)
{
    size_t band = queue->next++;
    if (band >= queue->bands || queue->failed)
        return FALSE;
    if (!queue->work(queue->data, band))
        queue->failed = TRUE;
    return TRUE;
}

static void *work_on(void *queue)
{
    while (work_once(queue))
        continue;
    return NULL;
}

/* ImageMagick's monitors expect a call for each row, and print only some of them. */
static gboolean show_progress(const GpuboxPngSource *source, const char *label, size_t *shown,
                              size_t rows)
{
    for (; label && *shown < rows; ++*shown) {
        if (!SetImageProgress(source->image, label, (MagickOffsetType)*shown, source->image->rows))
            return FALSE;
    }
    return TRUE;
}

/* These are not OpenMP's threads, because a cache view has room only for as many of those as
 * ImageMagick's own limit allows. */
gboolean gpubox_png_run_bands(const GpuboxPngSource *source, size_t bands, const char *label,
                              GpuboxPngWork *work, void *data)
{
    Queue queue = {.work = work, .data = data, .bands = bands};
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    for (size_t i = 1; i < MIN((size_t)source->threads, bands); i++) {
        GThread *thread = g_thread_try_new("gpubox-png", work_on, &queue, NULL);
        if (thread)
            g_ptr_array_add(helpers, thread);
    }

    size_t shown = 0, rows = source->image->rows;
    for (gboolean more = TRUE; more && !queue.failed;) {
        more = work_once(&queue);
        if (!show_progress(source, label, &shown, rows * MIN(queue.next, bands) / bands))
            queue.failed = TRUE;
    }
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    return !queue.failed;
}

gboolean gpubox_png_lack_memory(const GpuboxPngSource *source)
{
    ThrowMagickException(source->exception, GetMagickModule(), ResourceLimitError,
                         "MemoryAllocationFailed", "`%s'", source->image->filename);
    return FALSE;
}
