#include "idat.h"

#include "deflate.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A band starts without its predecessor's matches, which costs under 1% at this size. */
enum { BAND_SIZE = 1 << 20 };
enum { CHUNK_HEAD = 8, CHECKSUM_SIZE = 4 };
enum { MARGIN = 8 }; /* zeros before a row, which stand for the pixel left of the first */
enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH, FILTER_COUNT };

/* Deflate with a window of 32 KiB (RFC 1950). */
static const uint8_t zlib_header[] = {0x78, 0x9c};

typedef struct {
    uint8_t *chunk; /* with room for the checksums */
    size_t size;    /* so far */
    size_t raw_size;
    uint32_t adler;
} Part;

typedef struct {
    const GpuboxPngSource *source;
    const GpuboxPngModel *model;
    size_t row_size, band_rows;
    Part *parts;
} Encoder;

/* The types are narrow so that more of them fit a vector. */
static inline uint8_t predict(int filter, uint8_t left, uint8_t up, uint8_t corner)
{
    int16_t across = (int16_t)(up - corner), down = (int16_t)(left - corner);
    int16_t both = (int16_t)(across + down);
    int16_t to_left = MAX(across, (int16_t)-across), to_up = MAX(down, (int16_t)-down),
            to_corner = MAX(both, (int16_t)-both);
    uint8_t other = to_up <= to_corner ? up : corner;
    switch (filter) {
    case FILTER_SUB:
        return left;
    case FILTER_UP:
        return up;
    case FILTER_AVERAGE:
        return (uint8_t)((left + up) / 2);
    case FILTER_PAETH:
        return to_left <= MIN(to_up, to_corner) ? left : other;
    default:
        return 0;
    }
}

/* Returns the sum of the differences' magnitudes. */
static inline uint32_t apply_filter(int filter, const uint8_t *row, const uint8_t *above,
                                    size_t size, size_t step, uint8_t *restrict out)
{
    const uint8_t *left = row - step, *corner = above - step;
    uint32_t cost = 0;
    for (size_t i = 0; i < size; i++) {
        out[i] = (uint8_t)(row[i] - predict(filter, left[i], above[i], corner[i]));
        cost += (uint32_t)abs((uint8_t)(out[i] ^ 128) - 128);
    }
    return cost;
}

/* Chooses as the PNG specification suggests and libpng does: no filter for codes, and otherwise
 * the one with the smallest differences. `trials` has room for a row of each filter. */
static void filter_row(const Encoder *encoder, const uint8_t *row, const uint8_t *above,
                       uint8_t *trials, uint8_t *out)
{
    size_t size = encoder->row_size, step = gpubox_png_measure_row(encoder->model, 1);
    size_t best = FILTER_NONE;
    if (!encoder->model->coded) {
#define TRY(filter) [filter] = apply_filter(filter, row, above, size, step, trials + (filter)*size)
        uint32_t costs[] = {TRY(FILTER_NONE), TRY(FILTER_SUB), TRY(FILTER_UP), TRY(FILTER_AVERAGE),
                            TRY(FILTER_PAETH)};
        for (size_t filter = 1; filter < FILTER_COUNT; filter++)
            best = costs[filter] < costs[best] ? filter : best;
    }
    out[0] = (uint8_t)best;
    memcpy(out + 1, best == FILTER_NONE ? row : trials + best * size, size);
}

/* Writes the rows from `first` up to `end`, each after its filter byte. */
static gboolean filter_rows(const Encoder *encoder, size_t first, size_t end, uint8_t *out)
{
    const GpuboxPngSource *source = encoder->source;
    size_t width = source->image->columns, size = encoder->row_size;
    g_autofree GpuboxPngColor *colors = g_try_new(GpuboxPngColor, width);
    g_autofree uint8_t *rows = g_try_malloc0_n(2, MARGIN + size);
    g_autofree uint8_t *trials = g_try_malloc_n(FILTER_COUNT, size);
    if (!colors || !rows || !trials)
        return gpubox_png_lack_memory(source);

    g_autoptr(CacheView) view = AcquireVirtualCacheView(source->image, source->exception);
    for (size_t y = first > 0 ? first - 1 : 0; y < end; y++) {
        uint8_t *row = rows + MARGIN + y % 2 * (MARGIN + size);
        const uint8_t *above = rows + MARGIN + (y + 1) % 2 * (MARGIN + size);
        if (!gpubox_png_read_row(source, view, y, colors))
            return FALSE;
        gpubox_png_pack_row(encoder->model, colors, width, row);
        if (y >= first)
            filter_row(encoder, row, above, trials, out + (y - first) * (1 + size));
    }
    return TRUE;
}

static gboolean encode_band(void *data, size_t index)
{
    const Encoder *encoder = data;
    size_t stride = 1 + encoder->row_size, height = encoder->source->image->rows;
    size_t first = index * encoder->band_rows, end = MIN(first + encoder->band_rows, height);
    /* The band before has these rows too. Making them again spares us from waiting for it. */
    size_t earlier = MIN(first, (GPUBOX_PNG_WINDOW + stride - 1) / stride);
    size_t size = (end - first) * stride;

    g_autofree uint8_t *filtered = g_try_malloc(earlier * stride + size);
    g_autofree uint8_t *blocks = g_try_malloc(gpubox_png_deflate_bound(size));
    if (!filtered || !blocks)
        return gpubox_png_lack_memory(encoder->source);
    if (!filter_rows(encoder, first - earlier, end, filtered))
        return FALSE;

    GpuboxPngBand band = {.data = filtered + earlier * stride,
                          .size = size,
                          .history = MIN(earlier * stride, GPUBOX_PNG_WINDOW),
                          .filtered = !encoder->model->coded,
                          .gray = encoder->model->channels < 3,
                          .last = end == height};
    Part *part = &encoder->parts[index];
    part->raw_size = size;
    part->adler = libdeflate_adler32(1, band.data, size);
    size_t deflated = gpubox_png_deflate(&band, blocks);
    size_t header_size = index == 0 ? sizeof zlib_header : 0;
    part->size = CHUNK_HEAD + header_size + deflated;
    part->chunk = deflated ? g_try_malloc(part->size + 2 * (size_t)CHECKSUM_SIZE) : NULL;
    if (!part->chunk)
        return gpubox_png_lack_memory(encoder->source);
    memcpy(part->chunk + CHUNK_HEAD, zlib_header, header_size);
    memcpy(part->chunk + CHUNK_HEAD + header_size, blocks, deflated);
    return TRUE;
}

static void append_checksum(Part *part, uint32_t checksum)
{
    gpubox_png_put_number(part->chunk + part->size, checksum);
    part->size += CHECKSUM_SIZE;
}

static GBytes *finish_chunk(Part *part)
{
    static const uint8_t type[] = {'I', 'D', 'A', 'T'};
    gpubox_png_put_number(part->chunk, part->size - CHUNK_HEAD);
    memcpy(part->chunk + 4, type, sizeof type);
    append_checksum(part, libdeflate_crc32(0, part->chunk + 4, part->size - 4));
    return g_bytes_new_take(g_steal_pointer(&part->chunk), part->size);
}

gboolean gpubox_png_make_idat(const GpuboxPngSource *source, const GpuboxPngModel *model,
                              GPtrArray *pieces)
{
    Encoder encoder = {.source = source,
                       .model = model,
                       .row_size = gpubox_png_measure_row(model, source->image->columns)};
    encoder.band_rows = MAX(BAND_SIZE / (1 + encoder.row_size), 1);
    size_t bands = (source->image->rows + encoder.band_rows - 1) / encoder.band_rows;
    g_autofree Part *parts = encoder.parts = g_try_new0(Part, bands);
    if (!parts)
        return gpubox_png_lack_memory(source);

    gboolean made = gpubox_png_run_bands(source, bands, "Save/Image", encode_band, &encoder);
    uLong adler = 1;
    for (size_t i = 0; made && i < bands; i++) {
        adler = adler32_combine(adler, parts[i].adler, (z_off_t)parts[i].raw_size);
        if (i + 1 == bands)
            append_checksum(&parts[i], (uint32_t)adler);
        g_ptr_array_add(pieces, finish_chunk(&parts[i]));
    }
    for (size_t i = 0; i < bands; i++)
        g_free(parts[i].chunk);
    return made;
}
