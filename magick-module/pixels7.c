/* The pixel adapter for ImageMagick 7. A pixel is a row of Quantums: colours, alpha, a palette
 * index, masks and meta channels, each only if present. The channel map says where they are. */
#include "pixels.h"

#include <string.h>

static const PixelChannel mask_channels[] = {ReadMaskPixelChannel, WriteMaskPixelChannel,
                                             CompositeMaskPixelChannel};

static gboolean has_channel(const Image *image, PixelChannel channel)
{
    return GetPixelChannelTraits(image, channel) != UndefinedPixelTrait;
}

static int count_colours(const Image *image)
{
    if (image->colorspace == GRAYColorspace || image->colorspace == LinearGRAYColorspace)
        return 1;
    return image->colorspace == CMYKColorspace ? 4 : 3;
}

/* The host's name for channel `index` of the format. */
static PixelChannel get_channel(const Image *image, const GpuboxFormat *format, int index)
{
    static const PixelChannel colours[] = {RedPixelChannel, GreenPixelChannel, BluePixelChannel,
                                           BlackPixelChannel};
    int count = count_colours(image);
    if (index < count)
        return colours[index];
    if (format->alpha && index == format->channels - 1)
        return AlphaPixelChannel;
    /* Meta channels come last in a pixel. Their names differ between releases. */
    size_t first = GetPixelChannels(image) - image->number_meta_channels;
    return GetPixelChannelChannel(image, (ssize_t)first + index - count);
}

static size_t get_offset(const Image *image, const GpuboxFormat *format, int index)
{
    return (size_t)GetPixelChannelOffset(image, get_channel(image, format, index));
}

void gpubox_pixels_describe(const Image *image, GpuboxFormat *format)
{
    int colours = count_colours(image);
    format->alpha = image->alpha_trait != UndefinedPixelTrait;
    format->channels = colours + (int)image->number_meta_channels + format->alpha;
    if (image->number_meta_channels > 0)
        format->model = GPUBOX_MODEL_BANDS;
    else if (colours == 1)
        format->model = GPUBOX_MODEL_GRAY;
    else
        format->model = colours == 4 ? GPUBOX_MODEL_CMYK : GPUBOX_MODEL_RGB;
}

void gpubox_pixels_set_extras(Image *image, const GpuboxFormat *format)
{
    if (format->alpha != (image->alpha_trait != UndefinedPixelTrait))
        image->alpha_trait = format->alpha ? BlendPixelTrait : UndefinedPixelTrait;
    if (format->model != GPUBOX_MODEL_BANDS)
        image->number_meta_channels = 0;
}

Image *gpubox_pixels_convert(const Image *image, ColorspaceType space, ExceptionInfo *exception)
{
    Image *copy = CloneImage(image, 0, 0, MagickTrue, exception);
    if (!copy)
        return NULL;
    gpubox_pixels_lift_masks(copy, FALSE);
    ChannelType chosen = SetImageChannelMask(copy, DefaultChannels);
    if (!TransformImageColorspace(copy, space, exception))
        return DestroyImage(copy);
    SetImageChannelMask(copy, chosen);
    return copy;
}

gboolean gpubox_pixels_are_samples(const Image *image, const GpuboxFormat *format)
{
    for (int c = 0; c < format->channels; c++) {
        if (get_offset(image, format, c) != (size_t)c)
            return FALSE;
    }
    return GetPixelChannels(image) == (size_t)format->channels;
}

gboolean gpubox_pixels_hold_index(const Image *image)
{
    return image->storage_class == PseudoClass;
}

uint64_t gpubox_pixels_get_kept(Image *image, const GpuboxFormat *format, const ChannelType *chosen)
{
    ChannelType own = image->channel_mask;
    if (chosen)
        SetPixelChannelMask(image, *chosen);
    uint64_t kept = 0;
    for (int c = 0; c < format->channels; c++) {
        if (!(GetPixelChannelTraits(image, get_channel(image, format, c)) & UpdatePixelTrait))
            kept |= UINT64_C(1) << c;
    }
    if (chosen)
        SetPixelChannelMask(image, own);
    return kept;
}

GpuboxRun gpubox_pixels_locate(Image *image, ExceptionInfo *exception)
{
    MagickSizeType length = 0;
    return (GpuboxRun){.pixels = GetPixelCachePixels(image, &length, exception)};
}

GpuboxRun gpubox_pixels_skip(const Image *image, GpuboxRun run, size_t count)
{
    return (GpuboxRun){.pixels = (Quantum *)run.pixels + count * GetPixelChannels(image)};
}

GpuboxRun gpubox_pixels_fetch(const Image *image, int64_t x, int64_t y, size_t count,
                              ExceptionInfo *exception)
{
    return (GpuboxRun){.pixels = (void *)GetVirtualPixels(image, x, y, count, 1, exception)};
}

GpuboxRun gpubox_pixels_queue(Image *image, int64_t x, int64_t y, size_t count,
                              ExceptionInfo *exception)
{
    return (GpuboxRun){.pixels = QueueAuthenticPixels(image, x, y, count, 1, exception)};
}

GpuboxRun gpubox_pixels_edit(Image *image, int64_t x, int64_t y, size_t count,
                             ExceptionInfo *exception)
{
    return (GpuboxRun){.pixels = GetAuthenticPixels(image, x, y, count, 1, exception)};
}

static void copy_channel(const Quantum *restrict from, size_t from_step, Quantum *restrict to,
                         size_t to_step, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i * to_step] = from[i * from_step];
}

void gpubox_pixels_unpack(const Image *image, const GpuboxFormat *format, GpuboxRun from,
                          Quantum *samples, size_t count)
{
    size_t channels = (size_t)format->channels;
    if (gpubox_pixels_are_samples(image, format)) {
        memcpy(samples, from.pixels, count * channels * sizeof(Quantum));
        return;
    }
    for (int c = 0; c < format->channels; c++)
        copy_channel((Quantum *)from.pixels + get_offset(image, format, c), GetPixelChannels(image),
                     samples + c, channels, count);
}

void gpubox_pixels_pack(const Image *image, const GpuboxFormat *format, const Quantum *samples,
                        GpuboxRun to, size_t count)
{
    size_t channels = (size_t)format->channels;
    if (gpubox_pixels_are_samples(image, format)) {
        memcpy(to.pixels, samples, count * channels * sizeof(Quantum));
        return;
    }
    for (int c = 0; c < format->channels; c++)
        copy_channel(samples + c, channels, (Quantum *)to.pixels + get_offset(image, format, c),
                     GetPixelChannels(image), count);
}

void gpubox_pixels_carry(const Image *image, GpuboxRun from, const Image *result, GpuboxRun to,
                         size_t count)
{
    for (size_t i = 0; from.pixels && i < G_N_ELEMENTS(mask_channels); i++) {
        PixelChannel channel = mask_channels[i];
        if (has_channel(result, channel))
            copy_channel((Quantum *)from.pixels + GetPixelChannelOffset(image, channel),
                         GetPixelChannels(image),
                         (Quantum *)to.pixels + GetPixelChannelOffset(result, channel),
                         GetPixelChannels(result), count);
    }
}

GpuboxMask gpubox_pixels_get_mask(const Image *image)
{
    return image->channels & (WriteMaskChannel | CompositeMaskChannel) ? GPUBOX_MASK_INSIDE
                                                                       : GPUBOX_MASK_NONE;
}

gboolean gpubox_pixels_weigh(const Image *image, GpuboxRun run, G_GNUC_UNUSED int64_t x,
                             G_GNUC_UNUSED int64_t y, float *weights, size_t count,
                             G_GNUC_UNUSED ExceptionInfo *exception)
{
    /* White protects in a write mask, and black in a composite mask. */
    const Quantum *pixel = run.pixels;
    for (size_t i = 0; i < count; i++, pixel += GetPixelChannels(image)) {
        if (image->channels & WriteMaskChannel)
            weights[i] *= 1 - (float)GetPixelWriteMask(image, pixel) / (float)QuantumRange;
        if (image->channels & CompositeMaskChannel)
            weights[i] *= (float)GetPixelCompositeMask(image, pixel) / (float)QuantumRange;
    }
    return TRUE;
}

/* A mask acts while an image's mask_trait is UndefinedPixelTrait in 7.1.1, and while it is
 * UpdatePixelTrait in later releases of 7.1.2. Setting a mask shows which. */
static void *probe_masks_act_on_update(G_GNUC_UNUSED void *data)
{
    g_autoptr(ExceptionInfo) ignored = AcquireExceptionInfo();
    g_autoptr(Image) probe = AcquireImage(NULL, ignored);
    probe->columns = probe->rows = 1;
    SetImageRegionMask(probe, WritePixelMask, &(RectangleInfo){.width = 1, .height = 1}, ignored);
    return GINT_TO_POINTER(probe->mask_trait == UpdatePixelTrait);
}

void gpubox_pixels_lift_masks(Image *result, gboolean reshaped)
{
    if (reshaped)
        result->channels &= ~(ReadMaskChannel | WriteMaskChannel | CompositeMaskChannel);
    static GOnce once = G_ONCE_INIT;
    const gboolean act_on_update = g_once(&once, probe_masks_act_on_update, NULL) != NULL;
    result->mask_trait = act_on_update ? UndefinedPixelTrait : UpdatePixelTrait;
}

void gpubox_pixels_pass_masks(Image *image, Image *result)
{
    result->mask_trait = image->mask_trait;
}

void gpubox_pixels_release(Image *copy)
{
    gpubox_pixels_lift_masks(copy, TRUE);
    SetImageChannelMask(copy, DefaultChannels);
}

gboolean gpubox_pixels_confine(const Image *image, Image *copy, const char *region,
                               ExceptionInfo *exception)
{
    SetImageChannelMask(copy, image->channel_mask);
    if (!region || gpubox_pixels_get_mask(image) == GPUBOX_MASK_NONE)
        return TRUE;
    RectangleInfo area = {0};
    ParseGravityGeometry(copy, region, &area, exception);
    return SetImageRegionMask(copy, WritePixelMask, &area, exception) != MagickFalse;
}
