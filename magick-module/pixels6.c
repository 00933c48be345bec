/* The pixel adapter for ImageMagick 6. Every pixel is a PixelPacket of blue, green, red and
 * opacity, which is alpha reversed. Gray fills all three colours, the K of CMYK lives in the plane
 * of palette indexes, and masks are images of their own. */
#include "pixels.h"

G_STATIC_ASSERT(sizeof(IndexPacket) == sizeof(Quantum));

static gboolean is_cmyk(const Image *image)
{
    return image->colorspace == CMYKColorspace;
}

void gpubox_pixels_describe(const Image *image, GpuboxFormat *format)
{
    gboolean gray =
        image->colorspace == GRAYColorspace || image->colorspace == LinearGRAYColorspace;
    format->model = gray             ? GPUBOX_MODEL_GRAY
                    : is_cmyk(image) ? GPUBOX_MODEL_CMYK
                                     : GPUBOX_MODEL_RGB;
    format->alpha = image->matte != MagickFalse;
    format->channels = (gray ? 1 : is_cmyk(image) ? 4 : 3) + format->alpha;
}

void gpubox_pixels_set_extras(Image *image, const GpuboxFormat *format)
{
    image->matte = format->alpha ? MagickTrue : MagickFalse;
}

Image *gpubox_pixels_convert(const Image *image, ColorspaceType space, ExceptionInfo *exception)
{
    Image *copy = CloneImage(image, 0, 0, MagickTrue, exception);
    if (!copy)
        return NULL;
    gpubox_pixels_lift_masks(copy, TRUE);
    if (TransformImageColorspace(copy, space))
        return copy;
    InheritException(exception, &copy->exception);
    return DestroyImage(copy);
}

gboolean gpubox_pixels_are_samples(G_GNUC_UNUSED const Image *image,
                                   G_GNUC_UNUSED const GpuboxFormat *format)
{
    return FALSE;
}

gboolean gpubox_pixels_hold_index(G_GNUC_UNUSED const Image *image)
{
    return FALSE;
}

uint64_t gpubox_pixels_get_kept(G_GNUC_UNUSED Image *image, const GpuboxFormat *format,
                                const ChannelType *chosen)
{
    static const ChannelType colours[] = {RedChannel, GreenChannel, BlueChannel, BlackChannel};
    /* The default leaves out opacity, yet the built-in blurs take it to mean every channel. */
    if (!chosen || *chosen == DefaultChannels)
        return 0;
    uint64_t kept = 0;
    for (int c = 0; c < format->channels; c++) {
        gboolean alpha = format->alpha && c == format->channels - 1;
        if (!(*chosen & (alpha ? OpacityChannel : colours[c])))
            kept |= UINT64_C(1) << c;
    }
    return kept;
}

GpuboxRun gpubox_pixels_locate(Image *image, ExceptionInfo *exception)
{
    MagickSizeType length = 0;
    PixelPacket *pixels = GetPixelCachePixels(image, &length, exception);
    if (!pixels || !is_cmyk(image))
        return (GpuboxRun){.pixels = pixels};
    /* The plane of indexes follows the pixels. */
    size_t count = image->columns * image->rows;
    if (length != count * (sizeof(PixelPacket) + sizeof(IndexPacket)))
        return (GpuboxRun){0};
    return (GpuboxRun){pixels, (Quantum *)(pixels + count)};
}

GpuboxRun gpubox_pixels_skip(G_GNUC_UNUSED const Image *image, GpuboxRun run, size_t count)
{
    return (GpuboxRun){(PixelPacket *)run.pixels + count, run.black ? run.black + count : NULL};
}

GpuboxRun gpubox_pixels_fetch(const Image *image, int64_t x, int64_t y, size_t count,
                              ExceptionInfo *exception)
{
    GpuboxRun run = {.pixels = (void *)GetVirtualPixels(image, x, y, count, 1, exception)};
    if (run.pixels && is_cmyk(image))
        run.black = (Quantum *)GetVirtualIndexQueue(image);
    return run;
}

GpuboxRun gpubox_pixels_queue(Image *image, int64_t x, int64_t y, size_t count,
                              ExceptionInfo *exception)
{
    GpuboxRun run = {.pixels = QueueAuthenticPixels(image, x, y, count, 1, exception)};
    if (run.pixels && is_cmyk(image))
        run.black = GetAuthenticIndexQueue(image);
    return run;
}

GpuboxRun gpubox_pixels_edit(Image *image, int64_t x, int64_t y, size_t count,
                             ExceptionInfo *exception)
{
    GpuboxRun run = {.pixels = GetAuthenticPixels(image, x, y, count, 1, exception)};
    if (run.pixels && is_cmyk(image))
        run.black = GetAuthenticIndexQueue(image);
    return run;
}

/* Both converters are inlined with constant `colours` and `alpha`, so that their loops hold no
 * branches and can be vectorised. */
#define SPECIALISED static inline __attribute__((always_inline))
#define FOR_FORMAT(format, convert, ...)                                                           \
    do {                                                                                           \
        if ((format)->model == GPUBOX_MODEL_GRAY)                                                  \
            (format)->alpha ? convert(1, TRUE, __VA_ARGS__) : convert(1, FALSE, __VA_ARGS__);      \
        else if ((format)->model == GPUBOX_MODEL_RGB)                                              \
            (format)->alpha ? convert(3, TRUE, __VA_ARGS__) : convert(3, FALSE, __VA_ARGS__);      \
        else                                                                                       \
            (format)->alpha ? convert(4, TRUE, __VA_ARGS__) : convert(4, FALSE, __VA_ARGS__);      \
    } while (0)

SPECIALISED void unpack(int colours, gboolean alpha, const PixelPacket *restrict pixels,
                        const Quantum *restrict black, Quantum *restrict samples, size_t count)
{
    for (size_t i = 0; i < count; i++, samples += colours + alpha) {
        samples[0] = pixels[i].red;
        if (colours >= 3) {
            samples[1] = pixels[i].green;
            samples[2] = pixels[i].blue;
        }
        if (colours == 4)
            samples[3] = black ? black[i] : 0;
        if (alpha)
            samples[colours] = (Quantum)(QuantumRange - pixels[i].opacity);
    }
}

SPECIALISED void pack(int colours, gboolean alpha, const Quantum *restrict samples,
                      PixelPacket *restrict pixels, Quantum *restrict black, size_t count)
{
    for (size_t i = 0; i < count; i++, samples += colours + alpha) {
        pixels[i].red = samples[0];
        pixels[i].green = samples[colours >= 3 ? 1 : 0];
        pixels[i].blue = samples[colours >= 3 ? 2 : 0];
        if (colours == 4)
            black[i] = samples[3];
        if (alpha)
            pixels[i].opacity = (Quantum)(QuantumRange - samples[colours]);
    }
}

void gpubox_pixels_unpack(G_GNUC_UNUSED const Image *image, const GpuboxFormat *format,
                          GpuboxRun from, Quantum *samples, size_t count)
{
    FOR_FORMAT(format, unpack, from.pixels, from.black, samples, count);
}

void gpubox_pixels_pack(G_GNUC_UNUSED const Image *image, const GpuboxFormat *format,
                        const Quantum *samples, GpuboxRun to, size_t count)
{
    FOR_FORMAT(format, pack, samples, to.pixels, to.black, count);
}

void gpubox_pixels_carry(G_GNUC_UNUSED const Image *image, GpuboxRun from, const Image *result,
                         GpuboxRun to, size_t count)
{
    /* `-alpha off` only hides opacity, and `-alpha on` expects to find it again. */
    if (result->matte)
        return;
    const PixelPacket *old = from.pixels;
    PixelPacket *pixels = to.pixels;
    for (size_t i = 0; i < count; i++)
        pixels[i].opacity = old ? old[i].opacity : OpaqueOpacity;
}

GpuboxMask gpubox_pixels_get_mask(const Image *image)
{
    return image->clip_mask || image->mask ? GPUBOX_MASK_OUTSIDE : GPUBOX_MASK_NONE;
}

/* White protects, and so does the space beyond a mask that is smaller than its image. */
static gboolean weigh(const Image *mask, int64_t x, int64_t y, float *weights, size_t count,
                      ExceptionInfo *exception)
{
    if (!mask)
        return TRUE;
    const PixelPacket *pixels = GetVirtualPixels(mask, x, y, count, 1, exception);
    if (!pixels)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        gboolean inside = (size_t)x + i < mask->columns && (size_t)y < mask->rows;
        /* The weights of luma need not add up to exactly 1, and white must protect fully. */
        const PixelPacket *pixel = &pixels[i];
        gboolean gray = pixel->red == pixel->green && pixel->red == pixel->blue;
        float level = gray ? (float)pixel->red : (float)GetPixelIntensity(mask, pixel);
        weights[i] *= inside ? 1 - level / (float)QuantumRange : 0;
    }
    return TRUE;
}

gboolean gpubox_pixels_weigh(const Image *image, G_GNUC_UNUSED GpuboxRun run, int64_t x, int64_t y,
                             float *weights, size_t count, ExceptionInfo *exception)
{
    return weigh(image->clip_mask, x, y, weights, count, exception) &&
           weigh(image->mask, x, y, weights, count, exception);
}

void gpubox_pixels_lift_masks(Image *result, G_GNUC_UNUSED gboolean reshaped)
{
    g_clear_pointer(&result->clip_mask, DestroyImage);
    g_clear_pointer(&result->mask, DestroyImage);
}

void gpubox_pixels_pass_masks(Image *image, Image *result)
{
    result->clip_mask = image->clip_mask ? ReferenceImage(image->clip_mask) : NULL;
    result->mask = image->mask ? ReferenceImage(image->mask) : NULL;
}

void gpubox_pixels_release(Image *copy)
{
    gpubox_pixels_lift_masks(copy, TRUE);
}

gboolean gpubox_pixels_confine(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED Image *copy,
                               G_GNUC_UNUSED const char *region,
                               G_GNUC_UNUSED ExceptionInfo *exception)
{
    return TRUE;
}
