#include "filters/hough/interest.h"

enum { LEAST_INSIDE = 128, BAND_BYTES = 1 << 20 };

gboolean gpubox_interest_read(GpuboxAnalysis *analysis, GpuboxInterest *interest, GError **error)
{
    const GpuboxImage *mask = analysis->mask;
    if (!mask)
        return TRUE;
    GpuboxMask *inside = &interest->inside;
    *inside = gpubox_mask(NULL, (int32_t)mask->format.width, (int32_t)mask->format.height);
    const int32_t rows = MAX(BAND_BYTES / inside->width, 1);
    g_autofree uint8_t *band = gpubox_allocate_zeros(rows, inside->width, error);
    if (!band || !(inside->words = gpubox_allocate_zeros(gpubox_mask_words(inside),
                                                         sizeof *inside->words, error)))
        return FALSE;

    int64_t count = 0;
    for (int64_t y = 0; y < inside->height; y++) {
        const GpuboxRect rect = {0, y, inside->width, MIN(rows, inside->height - y)};
        if (y % rows == 0 &&
            (!analysis->advance(analysis, 0, error) ||
             !gpubox_image_copy(mask, GPUBOX_READ, &rect, band, inside->width, error)))
            return FALSE;
        for (int32_t x = 0; x < inside->width; x++) {
            const uint32_t bit = band[y % rows * inside->width + x] >= LEAST_INSIDE;
            inside->words[y * inside->pitch + x / 32] |= bit << x % 32;
            count += bit;
        }
    }
    interest->erased_share = 1 - (double)count / inside->width / inside->height;
    return TRUE;
}

void gpubox_interest_clear(GpuboxInterest *interest)
{
    g_free(interest->inside.words);
}

/* The pixel of a side of `to` that holds position i of a side of `from`. */
static int64_t rescale(double i, int32_t from, int32_t to)
{
    return (int64_t)CLAMP((i + 0.5) * ((double)to / from), 0, to - 1);
}

gboolean gpubox_interest_holds(const GpuboxInterest *interest, double x, double y, int32_t width,
                               int32_t height)
{
    const GpuboxMask *inside = &interest->inside;
    if (!inside->words)
        return TRUE;
    const int64_t column = rescale(x, width, inside->width);
    const int64_t row = rescale(y, height, inside->height);
    return inside->words[row * inside->pitch + column / 32] >> column % 32 & 1;
}

/* A plane on the back end, whose pixels have so many bytes; or with 0, a mask. */
typedef struct {
    uint8_t *pixels;
    int64_t stride;
    int32_t width, height, bytes;
} Plane;

static void erase_row(const GpuboxInterest *interest, const Plane *plane, int32_t y, uint8_t *row)
{
    for (int32_t x = 0; x < plane->width; x++) {
        uint32_t *word = (uint32_t *)row + x / 32;
        const gboolean is_set = plane->bytes ? row[x * plane->bytes] != 0 : *word >> x % 32 & 1;
        if (!is_set || gpubox_interest_holds(interest, x, y, plane->width, plane->height))
            continue;
        if (plane->bytes)
            row[x * plane->bytes] = 0;
        else
            *word &= ~(1u << x % 32);
    }
}

/* The mask is on the host, and only searches that have one pay for this trip. */
static gboolean erase_outside(GpuboxAnalysis *analysis, const GpuboxInterest *interest, Plane plane,
                              GError **error)
{
    if (!interest->inside.words)
        return TRUE;
    const int32_t rows = (int32_t)MAX(BAND_BYTES / plane.stride, 1);
    g_autofree uint8_t *band = gpubox_allocate_zeros(rows, plane.stride, error);
    for (int32_t top = 0; band && top < plane.height; top += rows) {
        const int32_t count = MIN(rows, plane.height - top);
        uint8_t *home = plane.pixels + top * plane.stride;
        if (!analysis->advance(analysis, 0, error) ||
            !gpubox_analysis_fetch(analysis, band, home, count * plane.stride, error))
            return FALSE;
        for (int32_t y = 0; y < count; y++)
            erase_row(interest, &plane, top + y, band + y * plane.stride);
        if (!gpubox_analysis_store(analysis, home, band, count * plane.stride, error))
            return FALSE;
    }
    return band != NULL;
}

gboolean gpubox_interest_confine(GpuboxAnalysis *analysis, const GpuboxInterest *interest,
                                 GpuboxMask edges, GError **error)
{
    const Plane plane = {(uint8_t *)edges.words, edges.pitch * (int64_t)sizeof *edges.words,
                         edges.width, edges.height, 0};
    return erase_outside(analysis, interest, plane, error);
}

gboolean gpubox_interest_find_edges(GpuboxAnalysis *analysis, const GpuboxInterest *interest,
                                    GpuboxEdgeSearch search, const GpuboxSource *ridges,
                                    GpuboxMask edges, GError **error)
{
    const Plane plane = {(uint8_t *)ridges->pixels, ridges->stride, edges.width, edges.height,
                         ridges->channels};
    search.erased_share = interest->erased_share;
    return erase_outside(analysis, interest, plane, error) &&
           gpubox_edges_find(analysis, &search, ridges, edges, error);
}
