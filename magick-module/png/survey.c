#include "survey.h"

#include <stdatomic.h>

enum { BAND_PIXELS = 1 << 18 };

typedef struct {
    const GpuboxPngSource *source;
    size_t band_rows;
    unsigned possible; /* the traits that a pixel of this picture can have */
    GpuboxPngSurvey *parts;
    atomic_size_t last_needed; /* a band that leaves later ones nothing to add */
} Search;

static inline unsigned get_traits(GpuboxPngColor color)
{
    /* An 8-bit level has two equal bytes. */
    static const GpuboxPngColor low_bytes = {{0xff, 0xff, 0xff, 0}};
    unsigned red = color.samples[0], alpha = color.samples[3];
    return (red != color.samples[1] || red != color.samples[2] ? GPUBOX_PNG_COLORED : 0) |
           (red != 0 && red != UINT16_MAX ? GPUBOX_PNG_MIDTONE : 0) |
           ((color.key ^ color.key >> 8) & low_bytes.key ? GPUBOX_PNG_DEEP : 0) |
           (alpha == 0 ? GPUBOX_PNG_TRANSPARENT : 0) |
           (alpha != 0 && alpha != UINT16_MAX ? GPUBOX_PNG_TRANSLUCENT : 0);
}

static void add_colors(GpuboxPngSurvey *survey, const GpuboxPngColor *colors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (survey->count > GPUBOX_PNG_PALETTE_SIZE && !(get_traits(colors[i]) & ~survey->traits))
            continue;
        size_t slot = gpubox_png_find_slot(survey, colors[i]);
        if (survey->slots[slot])
            continue;
        survey->witnesses[survey->count++] = colors[i];
        survey->slots[slot] = (uint16_t)survey->count;
        survey->traits |= get_traits(colors[i]);
    }
}

static gboolean survey_band(void *data, size_t band)
{
    Search *search = data;
    const GpuboxPngSource *source = search->source;
    const Image *image = source->image;
    GpuboxPngSurvey *part = &search->parts[band];
    if (band > search->last_needed)
        return TRUE;

    g_autofree GpuboxPngColor *colors = g_try_new(GpuboxPngColor, image->columns);
    if (!colors)
        return gpubox_png_lack_memory(source);
    g_autoptr(CacheView) view = AcquireVirtualCacheView(image, source->exception);
    size_t end = MIN((band + 1) * search->band_rows, image->rows);
    for (size_t y = band * search->band_rows; y < end; y++) {
        if (!gpubox_png_read_row(source, view, y, colors))
            return FALSE;
        add_colors(part, colors, image->columns);
        if (part->count > GPUBOX_PNG_PALETTE_SIZE && part->traits == search->possible) {
            search->last_needed = band;
            break;
        }
    }
    return TRUE;
}

gboolean gpubox_png_survey(const GpuboxPngSource *source, GpuboxPngSurvey *survey)
{
    const Image *image = source->image;
    size_t band_rows = MAX(BAND_PIXELS / image->columns, 1);
    size_t bands = (image->rows + band_rows - 1) / band_rows;
    g_autofree GpuboxPngSurvey *parts = g_try_new0(GpuboxPngSurvey, bands);
    if (!parts)
        return gpubox_png_lack_memory(source);
    Search search = {
        .source = source,
        .band_rows = band_rows,
        .possible =
            GPUBOX_PNG_COLORED | GPUBOX_PNG_MIDTONE | (source->bits == 16 ? GPUBOX_PNG_DEEP : 0) |
            (gpubox_png_has_alpha(image) ? GPUBOX_PNG_TRANSPARENT | GPUBOX_PNG_TRANSLUCENT : 0),
        .parts = parts,
        .last_needed = bands,
    };
    if (!gpubox_png_run_bands(source, bands, NULL, survey_band, &search))
        return FALSE;

    *survey = (GpuboxPngSurvey){0};
    for (size_t band = 0; band < bands; band++)
        add_colors(survey, parts[band].witnesses, parts[band].count);
    return TRUE;
}
