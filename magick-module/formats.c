#include "formats.h"

#include "pixels.h"

#include <math.h>

/* Float arithmetic may move an opaque alpha a little. This is half a level at 16 bits. */
#define ALPHA_SLACK ((double)QuantumRange / 131070)

GpuboxFormat gpubox_formats_describe(const Image *image)
{
    ColorspaceType space = image->colorspace;
    GpuboxFormat format = {
        .width = (int64_t)image->columns,
        .height = (int64_t)image->rows,
        .sample = GPUBOX_HOST_SAMPLE,
        .linear =
            space == RGBColorspace || space == scRGBColorspace || space == LinearGRAYColorspace,
        .range = MAGICKCORE_HDRI_ENABLE ? (float)QuantumRange : 0,
    };
    gpubox_pixels_describe(image, &format);
    return format;
}

ColorspaceType gpubox_formats_get_family(const Image *image)
{
    switch (image->colorspace) {
    case UndefinedColorspace:
    case TransparentColorspace:
    case GRAYColorspace:
        return sRGBColorspace;
    case LinearGRAYColorspace:
        return RGBColorspace;
    default:
        return image->colorspace;
    }
}

static int count_colours(const GpuboxFormat *format)
{
    return format->channels - format->alpha;
}

static void add_colour(GpuboxFormat *format)
{
    if (format->model == GPUBOX_MODEL_GRAY) {
        format->model = GPUBOX_MODEL_RGB;
        format->channels += 2;
    }
}

static void add_alpha(GpuboxFormat *format)
{
    format->channels += !format->alpha;
    format->alpha = TRUE;
}

static const char *name_colourspace(const Image *image)
{
    return CommandOptionToMnemonic(MagickColorspaceOptions, image->colorspace);
}

gboolean gpubox_formats_unite(Image *const *images, size_t count, GpuboxFormat *common,
                              GError **error)
{
    *common = gpubox_formats_describe(images[0]);
    for (size_t i = 1; i < count; i++) {
        if (gpubox_formats_get_family(images[i]) != gpubox_formats_get_family(images[0])) {
            g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                        _("this chain needs one colourspace for all images, but image %zu is %s "
                          "and image %zu is %s; put -colorspace sRGB before -process"),
                        i, name_colourspace(images[i - 1]), i + 1, name_colourspace(images[i]));
            return FALSE;
        }
        GpuboxFormat format = gpubox_formats_describe(images[i]);
        if (format.alpha)
            add_alpha(common);
        if (format.model == GPUBOX_MODEL_RGB)
            add_colour(common);
        if (common->model == GPUBOX_MODEL_RGB)
            add_colour(&format);
        if (format.model != common->model || count_colours(&format) != count_colours(common)) {
            g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                        _("this chain needs the same meta channels in all images, but images %zu "
                          "and %zu differ"),
                        i, i + 1);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean gpubox_formats_match(const GpuboxFormat *a, const GpuboxFormat *b)
{
    return a->model == b->model && a->channels == b->channels && a->alpha == b->alpha;
}

void gpubox_formats_widen(const GpuboxFormat *from, const GpuboxFormat *to, Quantum *samples,
                          size_t count)
{
    if (gpubox_formats_match(from, to))
        return;
    int colours = count_colours(to);
    gboolean gray = from->model == GPUBOX_MODEL_GRAY;
    /* Backwards, so that each sample is read before another lands on it. */
    for (size_t i = count; i-- > 0;) {
        const Quantum *narrow = samples + i * (size_t)from->channels;
        Quantum *wide = samples + i * (size_t)to->channels;
        if (to->alpha)
            wide[colours] = from->alpha ? narrow[from->channels - 1] : QuantumRange;
        for (int c = colours; c-- > 0;)
            wide[c] = narrow[gray ? 0 : c];
    }
}

static gboolean differ(double a, double b)
{
    return a != b && !(isnan(a) && isnan(b));
}

void gpubox_formats_fit(const GpuboxFormat *format, const Quantum *samples, size_t count,
                        GpuboxFormat *needed)
{
    for (size_t i = 0; i < count; i++, samples += format->channels) {
        if (format->model == GPUBOX_MODEL_RGB &&
            (differ(samples[0], samples[1]) || differ(samples[0], samples[2])))
            add_colour(needed);
        if (format->alpha &&
            !(fabs((double)samples[format->channels - 1] - QuantumRange) <= ALPHA_SLACK))
            add_alpha(needed);
    }
}
