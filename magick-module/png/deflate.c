/* The stock writer's zlib level is far too slow for photographs, and no one faster coder comes
 * within 5% of its size on all of them. So a sample of each band chooses between three:
 *
 *     zlib's run-length mode   noise and medians, where longer matches are mere chance
 *     libdeflate               smooth pictures
 *     zlib, as the stock has   drawings and patterns, on which it is quick. They gain from
 *                              references to the band before, and libdeflate makes none. */
#include "deflate.h"

#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

enum {
    SAMPLE_SIZE = 48 << 10,  /* more than the window, so that repeated rows show */
    SMOOTH_LEAD_PERCENT = 5, /* by which runs must win the sample of a smooth band */
    HISTORY_PERCENT = 3,     /* the most that a band may lose by starting afresh */
};
enum { STOCK_LEVEL = 7, STOCK_MEMORY_LEVEL = 9 }; /* of zlib */
enum { QUICKEST_LEVEL = 1, USUAL_LEVEL = 5 };     /* of libdeflate */
/* How far a band shrinks. A photograph's is about 2, and reaches these at sigmas of 3, 30 and 80.
 */
enum { SMOOTH_RATIO = 4, VERY_SMOOTH_RATIO = 9, DRAWING_RATIO = 16 };

size_t gpubox_png_deflate_bound(size_t size)
{
    /* Each library falls back on stored blocks, which cost far less than this. */
    return size + size / 8 + 1024;
}

static size_t run_zlib(const GpuboxPngBand *band, int strategy, uint8_t *out)
{
    z_stream stream = {0};
    if (deflateInit2(&stream, STOCK_LEVEL, Z_DEFLATED, -MAX_WBITS, STOCK_MEMORY_LEVEL, strategy) !=
        Z_OK)
        return 0;
    if (strategy != Z_RLE)
        deflateSetDictionary(&stream, band->data - band->history, (uInt)band->history);
    stream.next_in = band->data;
    stream.avail_in = (uInt)band->size;
    stream.next_out = out;
    stream.avail_out = (uInt)gpubox_png_deflate_bound(band->size);
    int status = deflate(&stream, band->last ? Z_FINISH : Z_SYNC_FLUSH);
    size_t size = status >= Z_OK && stream.avail_out > 0 ? stream.total_out : 0;
    deflateEnd(&stream);
    return size;
}

/* Always ends the stream. */
static size_t run_libdeflate(const GpuboxPngBand *band, int level, uint8_t *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor)
        return 0;
    size_t size = libdeflate_deflate_compress(compressor, band->data, band->size, out,
                                              gpubox_png_deflate_bound(band->size));
    libdeflate_free_compressor(compressor);
    return size;
}

/* Makes a finished stream one that can go on, as a sync flush would have: it clears the last
 * block's BFINAL bit, and pads to a byte with an empty stored block (RFC 1951, 3.2.3 and 3.2.4).
 * Only inflating tells where that block lies. It writes the band's own bytes over them. */
static size_t reopen(const GpuboxPngBand *band, uint8_t *out, size_t size)
{
    /* The parts of zlib's data_type. */
    enum { UNUSED_BITS = 63, LAST_BLOCK = 64, BLOCK_END = 128 };
    z_stream stream = {.next_in = out,
                       .avail_in = (uInt)size,
                       .next_out = band->data,
                       .avail_out = (uInt)band->size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return 0;
    size_t start = 0, end = 0; /* of the block, in bits */
    gboolean found = FALSE;
    while (!found && inflate(&stream, Z_BLOCK) == Z_OK && (stream.data_type & BLOCK_END)) {
        start = end;
        end = stream.total_in * 8 - (size_t)(stream.data_type & UNUSED_BITS);
        found = (stream.data_type & LAST_BLOCK) != 0;
    }
    inflateEnd(&stream);
    if (!found)
        return 0;

    static const uint8_t no_length[] = {0, 0, 0xff, 0xff};
    size_t padded = (end + 3 + 7) / 8;
    out[start / 8] &= (uint8_t) ~(1U << start % 8);
    out[end / 8] &= (uint8_t)((1U << end % 8) - 1);
    out[end / 8 + 1] = 0;
    memcpy(out + padded, no_length, sizeof no_length);
    return padded + sizeof no_length;
}

/* The lowest level that stays within 4% of the stock writer on photographs which shrink by this
 * ratio. The smoother they are, the more a deep search finds; in gray ones it finds more still,
 * and has a third of the bytes to look through. */
static int choose_level(size_t ratio, gboolean gray)
{
    return USUAL_LEVEL + (ratio >= SMOOTH_RATIO) + (ratio >= VERY_SMOOTH_RATIO) + (gray ? 1 : 0);
}

/* Estimates the bytes that references to the band before would save. */
static size_t weigh_history(const GpuboxPngBand *band, uint8_t *out)
{
    GpuboxPngBand before = {.data = band->data - band->history, .size = band->history};
    GpuboxPngBand after = {.data = band->data, .size = band->history};
    GpuboxPngBand both = {.data = before.data, .size = 2 * band->history};
    size_t apart =
        run_libdeflate(&before, QUICKEST_LEVEL, out) + run_libdeflate(&after, QUICKEST_LEVEL, out);
    size_t together = run_libdeflate(&both, QUICKEST_LEVEL, out);
    return apart - MIN(together, apart);
}

size_t gpubox_png_deflate(const GpuboxPngBand *band, uint8_t *out)
{
    if (!band->filtered || band->size < 2 * (size_t)SAMPLE_SIZE)
        return run_zlib(band, band->filtered ? Z_FILTERED : Z_DEFAULT_STRATEGY, out);

    GpuboxPngBand sample = {.data = band->data + (band->size - SAMPLE_SIZE) / 2,
                            .size = SAMPLE_SIZE};
    size_t matched = run_libdeflate(&sample, USUAL_LEVEL, out);
    size_t runs = run_zlib(&sample, Z_RLE, out);
    if (!matched || !runs)
        return 0;

    /* On a smooth band, libdeflate does better than the short sample shows. */
    size_t ratio = SAMPLE_SIZE / matched;
    size_t lead = ratio >= SMOOTH_RATIO ? matched * SMOOTH_LEAD_PERCENT / 100 : 0;
    if (runs + lead <= matched && ratio < VERY_SMOOTH_RATIO) {
        /* The rest of the band may repeat itself, though the sample does not. */
        size_t quickest = run_libdeflate(band, QUICKEST_LEVEL, out);
        size_t size = quickest ? run_zlib(band, Z_RLE, out) : 0;
        if (size <= quickest)
            return size;
    }
    size_t saving = band->history ? weigh_history(band, out) : 0;
    size_t size = run_libdeflate(band, choose_level(ratio, band->gray), out);
    if (size && (size * DRAWING_RATIO < band->size || saving * 100 > size * HISTORY_PERCENT))
        return run_zlib(band, Z_FILTERED, out);
    return size && !band->last ? reopen(band, out, size) : size;
}
