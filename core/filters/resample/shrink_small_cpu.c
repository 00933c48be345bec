/* Opaque pixels give the same integers without weighting, so a block goes without for as long as it
 * can. */
#include "filters/resample/shrink_small_cpu.h"

#include "cpu/quads.h"
#include "cpu/sums.h"

typedef uint32_t Four __attribute__((vector_size(16), aligned(4), may_alias));

typedef struct {
    const GpuboxWork *work;
    int32_t factor;
    int channels;
    uint32_t *columns, *sums;
} Block;

GPUBOX_INLINE uint32_t load_integer(const uint8_t *row, int type, int i)
{
    return type == GPUBOX_U8 ? row[i] : ((const uint16_t *)row)[i];
}

/* `weighted` is the number of channels if colour is weighted, and otherwise 0. */
GPUBOX_INLINE uint32_t load_sample(const uint8_t *row, int type, int weighted, int i)
{
    const int alpha = i | (weighted - 1);
    const uint32_t weight = weighted && i != alpha ? load_integer(row, type, alpha) : 1;
    return weight * load_integer(row, type, i);
}

/* Sums one or two rows from row `y` on, and adds the sums of those before. */
GPUBOX_INLINE void add_rows(const Block *block, const Band *band, int32_t y, int count, int type,
                            int weighted)
{
    const uint8_t *rows[] = {band_row(band, y), band_row(band, y + 1)};
    const uint8_t *next[] = {band_row(band, y + count), band_row(band, y + count + 1)};
    uint32_t *columns = block->columns;
    const int samples = band->width * block->channels, line = 64 >> type;
    int i = 0;
    for (; i + line <= samples; i += line) {
        for (int r = 0; r < count; r++)
            __builtin_prefetch(next[r] + (i << type), 0, 2);
        for (int v = 0; v < line; v += LANES) {
            Words sums = y ? words_load(columns + i + v) : (Words){0};
            for (int r = 0; r < count; r++)
                sums += words_widen_weighted(rows[r] + ((i + v) << type), type, weighted);
            words_store(columns + i + v, sums);
        }
    }
    if (y == 0)
        memset(columns + i, 0, (samples - i) * sizeof *columns);
    for (int r = 0; r < count; r++) {
        for (int k = i; k < samples; k++)
            columns[k] += load_sample(rows[r], type, weighted, k);
    }
}

/* A pixel's first four sums are one small vector; what it stores past a pixel, the next repairs. */
GPUBOX_INLINE void add_pixels(Block block, int32_t factor, int32_t width)
{
    const int channels = block.channels;
    for (int32_t x = 0; x < width; x++, block.sums += channels) {
        Four four = {0};
        uint32_t fifth = 0;
        for (int32_t i = 0; i < factor; i++, block.columns += channels) {
            four += *(const Four *)block.columns;
            fifth += block.columns[4];
        }
        *(Four *)block.sums = four;
        if (channels > 4)
            block.sums[4] = fifth;
    }
}

/* Compilers turn this into shuffles. */
GPUBOX_INLINE void add_pairs(const uint32_t *restrict columns, uint32_t *restrict sums,
                             int channels, int64_t width)
{
    for (int64_t x = 0; x < width; x++) {
        for (int c = 0; c < channels; c++)
            sums[x * channels + c] =
                columns[2 * x * channels + c] + columns[(2 * x + 1) * channels + c];
    }
}

static void add_across(const Block *block, const Band *band)
{
    const int32_t factor = block->factor, width = block->work->target.width;
    const int channels = block->channels;
    memset(block->columns + band->width * channels, 0,
           (size_t)(width * factor - band->width) * channels * sizeof(uint32_t));
    if (factor == 2 && channels == 1)
        add_pairs(block->columns, block->sums, 1, width);
    else if (factor == 2 && channels == 2)
        add_pairs(block->columns, block->sums, 2, width);
    else if (factor == 2 && channels == 4)
        add_pairs(block->columns, block->sums, 4, width);
    else if (factor == 2)
        add_pixels(*block, 2, width);
    else if (factor == 3)
        add_pixels(*block, 3, width);
    else if (factor == 4)
        add_pixels(*block, 4, width);
    else
        add_pixels(*block, factor, width);
}

/* The source pixels of target pixel `x`. */
static uint32_t area_of(const Block *block, const Band *band, int32_t x)
{
    return band->height * MIN(block->factor, band->width - x * block->factor);
}

static gboolean is_opaque(const Block *block, const Band *band)
{
    const GpuboxWork *work = block->work;
    uint64_t total = 0;
    for (int32_t x = 1; x <= work->target.width; x++)
        total += block->sums[x * block->channels - 1];
    return total == (uint64_t)gpubox_type_max(work->source.type) * band->width * band->height;
}

/* Fails if the row needs weighting that it goes without. */
GPUBOX_INLINE gboolean make_row(const Block *block, int32_t y, int type, int weighted)
{
    const GpuboxWork *work = block->work;
    const Band band = band_of(work, y);
    for (int32_t row = 0; row + 1 < band.height; row += 2)
        add_rows(block, &band, row, 2, type, weighted);
    if (band.height % 2)
        add_rows(block, &band, band.height - 1, 1, type, weighted);
    add_across(block, &band);
    if (!weighted && work->source.weighting.opaque != 0.0f && !is_opaque(block, &band))
        return FALSE;

    uint8_t *to = target_row(&work->target, y);
    const int channels = block->channels;
    int i = divide_vectors(to, type, block->sums, area_of(block, &band, 0), weighted,
                           band.width / block->factor * channels);
    for (; i < work->target.width * channels; i++) {
        const int alpha = i | (weighted - 1);
        const uint64_t count = MAX(
            weighted && i != alpha ? block->sums[alpha] : area_of(block, &band, i / channels), 1);
        gpubox_sample_store(to, type, i,
                            (float)gpubox_mean64(block->sums[i], count, 1.0f / (float)count));
    }
    return TRUE;
}

GPUBOX_INLINE int32_t make_rows(const Block *block, int32_t y, int type, int weighted)
{
    const uint64_t most = type == GPUBOX_U8 && !weighted ? 255 : 65535;
    if (most * block->factor * block->factor > UINT32_MAX)
        return y;
    while (y < block->work->target.height && make_row(block, y, type, weighted))
        y++;
    return y;
}

/* LANES means of 2 by 2 quads. */
GPUBOX_INLINE Words halve_quads(const uint8_t *upper, const uint8_t *lower)
{
    Words pixels[4];
    for (int i = 0; i < 4; i++) {
        const uint8_t *row = i < 2 ? upper : lower;
        pixels[i] = words_alternate(words_load(row), words_load(row + VEC_BYTES), i % 2);
    }
    if (words_any(~(pixels[0] & pixels[1] & pixels[2] & pixels[3]) >> 24)) {
        Quads sums = {0};
        for (int i = 0; i < 4; i++)
            sums = quads_add(sums, quads_weigh(pixels[i]));
        return quads_divide(sums, 4);
    }
    Shorts evens = (Shorts){0} + 2, odds = evens;
    for (int i = 0; i < 4; i++) {
        evens += (Shorts)pixels[i] & 0xff;
        odds += (Shorts)pixels[i] >> 8;
    }
    return (Words)(evens >> 2 | odds >> 2 << 8);
}

/* Doubling every pixel changes no mean, so a row or a column that is missing is the one before. */
static void halve_row(const GpuboxWork *work, int32_t y)
{
    const Band band = band_of(work, y);
    const uint8_t *upper = band_row(&band, 0), *lower = band_row(&band, band.height - 1);
    const uint8_t *next[] = {band_row(&band, 2), band_row(&band, 3)};
    uint8_t *to = target_row(&work->target, y);
    int64_t x = 0;
    for (; x + 2 * LANES <= band.width; x += 2 * LANES) {
        for (int at = 0; at < 2 * VEC_BYTES; at += 64) {
            __builtin_prefetch(next[0] + 4 * x + at, 0, 2);
            __builtin_prefetch(next[1] + 4 * x + at, 0, 2);
        }
        words_store(to + 2 * x, halve_quads(upper + 4 * x, lower + 4 * x));
    }
    uint8_t rest[2][2 * VEC_BYTES];
    for (int i = 0; i < 2 * LANES; i++) {
        memcpy(rest[0] + 4 * i, upper + 4 * MIN(x + i, band.width - 1), 4);
        memcpy(rest[1] + 4 * i, lower + 4 * MIN(x + i, band.width - 1), 4);
    }
    const Words means = halve_quads(rest[0], rest[1]);
    memcpy(to + 2 * x, &means, 4 * (work->target.width - x / 2));
}

int32_t shrink_small_run(const GpuboxWork *work, void *scratch, size_t pitch)
{
    const Block block = {work, GPUBOX_SETTINGS(GpuboxShrink, work)->factor, work->target.channels,
                         scratch, (uint32_t *)scratch + pitch};
    const int type = work->source.type;
    if (work->target.type != type)
        return 0;
    if (block.factor == 2 && quads_suit(work)) {
        for (int32_t y = 0; y < work->target.height; y++)
            halve_row(work, y);
        return work->target.height;
    }
    if (type == GPUBOX_U16)
        return make_rows(&block, 0, GPUBOX_U16, 0);
    const int32_t done = make_rows(&block, 0, GPUBOX_U8, 0);
    return block.channels == 4   ? make_rows(&block, done, GPUBOX_U8, 4)
           : block.channels == 2 ? make_rows(&block, done, GPUBOX_U8, 2)
                                 : done;
}
