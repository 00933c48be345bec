#include "depth.h"

#include <stdlib.h>

static gboolean leaves_pixels(const GpuboxArgument *argument)
{
    static const char *const names[] = {"background", "comment", "compress",  "define", "density",
                                        "endian",     "format",  "interlace", "label",  "monitor",
                                        "path",       "quality", "quiet",     "repage", "set",
                                        "strip",      "units",   "verbose",   "adjoin"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (gpubox_argument_is(argument, names[i]))
            return TRUE;
    }
    /* Without a value, these widen what -depth works on. */
    return argument->count == 1 &&
           (gpubox_argument_is(argument, "channel") || gpubox_argument_is(argument, "region"));
}

/* The value of the -depth that follows, or 0. */
static unsigned long find_depth(const GpuboxArgument *call)
{
    const GpuboxCommand *command = gpubox_command_get();
    const GpuboxArgument *next = call + 1, *end = command->arguments + command->count;
    while (next < end && leaves_pixels(next))
        next++;
    gboolean found = next < end && gpubox_argument_is(next, "depth") && next->count > 1;
    return found ? strtoul(next->words[1], NULL, 10) : 0;
}

/* The least value that rounds down to the level nearest to `value`. */
static inline Quantum round_to_level(Quantum value, uint32_t top)
{
    const uint32_t white = (uint32_t)QuantumRange;
    uint32_t level = ((uint32_t)value * top + white / 2) / white;
    uint32_t least = (level * white + top - 1) / top;
    return (Quantum)least;
}

/* A write mask and -channel hold here as they do for -depth. */
static gboolean round_image(Image *image, const Quantum *levels, ExceptionInfo *exception)
{
    for (ssize_t y = 0; y < (ssize_t)image->rows; y++) {
        Quantum *samples = (Quantum *)GetAuthenticPixels(image, 0, y, image->columns, 1, exception);
        if (!samples)
            return FALSE;
#if GPUBOX_MAGICK == 7
        size_t step = GetPixelChannels(image);
        for (size_t offset = 0; offset < step; offset++) {
            PixelChannel channel = GetPixelChannelChannel(image, (ssize_t)offset);
            if (!(GetPixelChannelTraits(image, channel) & UpdatePixelTrait))
                continue;
            for (size_t i = offset; i < image->columns * step; i += step)
                samples[i] = levels[(size_t)samples[i]];
        }
#else
        for (size_t i = 0; i < image->columns * sizeof(PixelPacket) / sizeof(Quantum); i++)
            samples[i] = levels[(size_t)samples[i]];
#endif
        if (!SyncAuthenticPixels(image, exception))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_depth_round_ahead(const GpuboxArgument *call, Image *images, GError **error)
{
    unsigned long depth = MAGICKCORE_HDRI_ENABLE ? 0 : find_depth(call);
    if (depth == 0 || depth >= MAGICKCORE_QUANTUM_DEPTH)
        return TRUE;

    size_t count = (size_t)QuantumRange + 1;
    g_autofree Quantum *levels = g_new(Quantum, count);
    for (size_t value = 0; value < count; value++)
        levels[value] = round_to_level((Quantum)value, (1U << depth) - 1);

    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (Image *image = GetFirstImageInList(images); image; image = GetNextImageInList(image)) {
        /* With this setting, version 7's -depth spreads the error, and needs all of it. */
        const char *dither = GPUBOX_MAGICK == 7 ? GetImageArtifact(image, "dither") : NULL;
        if (dither && g_ascii_strcasecmp(dither, "FloydSteinberg") == 0)
            continue;
        if (!round_image(image, levels, exception))
            return gpubox_host_fail(_("cannot write the result"), exception, error);
    }
    return TRUE;
}
