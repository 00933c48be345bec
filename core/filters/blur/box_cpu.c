/* The exact box mean. A block slides a row of column sums down, and a running sum along each.
 * Opaque pixels give the same integers without weighting, so it goes without for as long as it can.
 */
#include "cpu/prefetch.h"
#include "cpu/sums.h"
#include "filters/blur/box_quads_cpu.h"
#include "filters/blur/box_small_cpu.h"

/* Pixels between two requests for the rows that come next. */
enum { FETCH_PIXELS = 16 };

typedef struct {
    const GpuboxWork *work;
    int channels, samples; /* samples across, halo included */
    int32_t halo;
    gboolean weighted;
    gboolean needs_opaque; /* there is alpha, but no weighting */
    uint8_t *spare;
    uint32_t *entering, *leaving; /* rows of samples, times alpha where weighted */
    void *columns, *windows;      /* rows of 32-bit or 64-bit sums */
    Prefetch sources, targets;
} Block;

/* The columns to load on each side. Further than the picture is wide, a window only gains the
 * edge's column or whole periods, so one that is far wider than the picture costs no more. */
static int32_t halo_for(const GpuboxWork *work)
{
    const GpuboxAxis *axis = &work->source.x;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxBox, work)->radius_x;
    return radius <= axis->size
               ? radius
               : axis->size + (radius - axis->size) % MAX(gpubox_axis_period(axis), 1);
}

static size_t pitch_for(const GpuboxWork *work, int32_t width)
{
    return row_pitch((int64_t)(width + 2 * GPUBOX_SETTINGS(GpuboxBox, work)->radius_x + 1) *
                     work->target.channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxBox *box = work->settings;
    const int32_t width =
        MIN(MAX(BLOCK_SAMPLES / work->target.channels, 12 * box->radius_x), work->target.width);
    return (GpuboxBlockShape){width, 1 + 4 * box->radius_y,
                              7 * pitch_for(work, width) * sizeof(uint32_t)};
}

/* With `channels` 2 or 4, also weighs. */
GPUBOX_INLINE int widen_vectors(uint32_t *to, const uint8_t *from, int type, int channels,
                                int samples)
{
    int i = 0;
    for (; i + LANES <= samples; i += LANES)
        words_store(to + i, words_widen_weighted(from + (i << type), type, channels));
    return i;
}

GPUBOX_INLINE void widen_row(const Block *block, uint32_t *to, const uint8_t *from, int type)
{
    const int channels = block->channels, samples = block->samples;
    int i = 0;
    if (!block->weighted)
        i = widen_vectors(to, from, type, 0, samples);
    else if (channels == 4)
        i = widen_vectors(to, from, type, 4, samples);
    else if (channels == 2)
        i = widen_vectors(to, from, type, 2, samples);

    for (int k = i; k < samples; k++)
        to[k] = type == GPUBOX_U8 ? from[k] : ((const uint16_t *)from)[k];
    for (; block->weighted && i < samples; i += channels) {
        for (int c = 0; c < channels - 1; c++)
            to[i + c] *= to[i + channels - 1];
    }
}

/* Returns the row as the source has it. */
static const uint8_t *load_row(const Block *block, int32_t y, uint32_t *to)
{
    const GpuboxWork *work = block->work;
    const uint8_t *from = row_fetch(&work->source, work->target.x - block->halo, y,
                                    block->samples / block->channels, block->spare);
    if (work->source.type == GPUBOX_U8)
        widen_row(block, to, from, GPUBOX_U8);
    else
        widen_row(block, to, from, GPUBOX_U16);
    return from;
}

/* Fails if the row needs weighting that the block goes without. */
static gboolean enter_row(const Block *block, int32_t y)
{
    const uint8_t *row = load_row(block, y, block->entering);
    return !block->needs_opaque || row_is_opaque(row, block->samples / block->channels,
                                                 block->channels, block->work->source.type);
}

/* Defines add_rows, slide_down, sum_beyond and slide_across for one width of sum. Going across, a
 * pixel's first four sums are one small vector; what it stores past a pixel, the next pixel
 * repairs. */
#define DEFINE_SLIDES(bits)                                                                        \
    static void add_rows_##bits(const Block *block, uint32_t times)                                \
    {                                                                                              \
        uint##bits##_t *restrict columns = block->columns;                                         \
        const uint32_t *restrict entering = block->entering;                                       \
        for (int i = 0, samples = block->samples; i < samples; i++)                                \
            columns[i] += (uint##bits##_t)entering[i] * times;                                     \
    }                                                                                              \
                                                                                                   \
    static void slide_down_##bits(const Block *block)                                              \
    {                                                                                              \
        uint##bits##_t *restrict columns = block->columns;                                         \
        const uint32_t *restrict entering = block->entering, *restrict leaving = block->leaving;   \
        for (int i = 0, samples = block->samples; i < samples; i++)                                \
            columns[i] += (uint##bits##_t)entering[i] - leaving[i];                                \
    }                                                                                              \
                                                                                                   \
    /* What each window of a channel holds beyond the halo. */                                     \
    static uint##bits##_t sum_beyond_##bits(const Block *block, int channel)                       \
    {                                                                                              \
        const uint##bits##_t *columns = (const uint##bits##_t *)block->columns + channel;          \
        const uint32_t beyond = GPUBOX_SETTINGS(GpuboxBox, block->work)->radius_x - block->halo;   \
        const int32_t period = gpubox_axis_period(&block->work->source.x);                         \
        if (period == 0)                                                                           \
            return beyond * (columns[0] + columns[block->samples - block->channels]);              \
        uint##bits##_t sum = 0;                                                                    \
        for (int32_t x = 0; beyond > 0 && x < period; x++)                                         \
            sum += columns[x * block->channels];                                                   \
        return 2 * beyond / period * sum;                                                          \
    }                                                                                              \
                                                                                                   \
    static void slide_across_##bits(const Block *block)                                            \
    {                                                                                              \
        typedef uint##bits##_t Four                                                                \
            __attribute__((vector_size((bits) / 2), aligned((bits) / 8), may_alias));              \
        const uint##bits##_t *restrict columns = block->columns;                                   \
        uint##bits##_t *restrict windows = block->windows;                                         \
        const int channels = block->channels, samples = block->work->target.width * channels;      \
        const int span = block->samples - samples;                                                 \
        uint##bits##_t beyond[GPUBOX_PASS_CHANNELS] = {0};                                         \
        for (int c = 0; c < channels; c++)                                                         \
            beyond[c] = sum_beyond_##bits(block, c);                                               \
        Four four = *(const Four *)beyond;                                                         \
        uint##bits##_t fifth = beyond[4];                                                          \
        for (int i = 0; i < span; i += channels) {                                                 \
            four += *(const Four *)(columns + i);                                                  \
            fifth += columns[i + 4];                                                               \
        }                                                                                          \
        for (int i = 0; i < samples;) {                                                            \
            const int end = MIN(i + FETCH_PIXELS * channels, samples);                             \
            prefetch_issue(&block->sources, i + span, end - i);                                    \
            prefetch_issue(&block->targets, i, end - i);                                           \
            for (; i < end; i += channels) {                                                       \
                const Four in = *(const Four *)(columns + i + span);                               \
                *(Four *)(windows + i) = four + in;                                                \
                four += in - *(const Four *)(columns + i);                                         \
            }                                                                                      \
        }                                                                                          \
        for (int i = 4; channels > 4 && i < samples; i += channels) {                              \
            windows[i] = fifth += columns[i + span];                                               \
            fifth -= columns[i];                                                                   \
        }                                                                                          \
    }

DEFINE_SLIDES(32)
DEFINE_SLIDES(64)

/* Adds the rows from `y` up to `end` to the columns. */
static gboolean add_rows(const Block *block, gboolean wide, int32_t y, int32_t end)
{
    const GpuboxAxis *axis = &block->work->source.y;
    for (GpuboxRepeats rows = gpubox_repeats_first(axis, y, end); rows.times;
         rows = gpubox_repeats_next(rows, axis)) {
        if (!enter_row(block, rows.at))
            return FALSE;
        (wide ? add_rows_64 : add_rows_32)(block, rows.times);
    }
    return TRUE;
}

GPUBOX_INLINE int divide_row(const Block *block, uint8_t *to, int type, uint32_t area, int samples)
{
    if (!block->weighted)
        return divide_vectors(to, type, block->windows, area, 0, samples);
    if (block->channels == 4)
        return divide_vectors(to, type, block->windows, area, 4, samples);
    return block->channels == 2 ? divide_vectors(to, type, block->windows, area, 2, samples) : 0;
}

/* Exact, for a sum below 2^52. Compilers vectorise this, and not a cast. */
GPUBOX_INLINE double double_from_sum(uint64_t sum)
{
    double value;
    sum |= 0x4330000000000000u;
    memcpy(&value, &sum, sizeof value);
    return value - 0x1p52;
}

/* With `channels` 2 or 4, colours are weighted. */
GPUBOX_INLINE void divide_doubles(uint8_t *restrict to, int type, const uint64_t *restrict sums,
                                  uint64_t area, int channels, int samples)
{
    for (int i = 0; i < samples; i += MAX(channels, 1)) {
        const double weight = channels ? double_from_sum(sums[i + channels - 1]) : 0;
        for (int c = 0; c < MAX(channels, 1); c++) {
            const double sum = double_from_sum(sums[i + c]);
            const double count = c < channels - 1 ? MAX(weight, 1) : double_from_sum(area);
            if (type == GPUBOX_F32)
                ((float *)to)[i + c] = (float)sum / (float)count;
            else if (type == GPUBOX_U16)
                ((uint16_t *)to)[i + c] = (uint16_t)(int32_t)(sum / count + 0.5);
            else
                to[i + c] = (uint8_t)(int32_t)(sum / count + 0.5);
        }
    }
}

/* Returns the samples that it has done. With a count below 2^35, a mean is either a half or further
 * from one than a double's errors. */
GPUBOX_INLINE int divide_wide_row(const Block *block, uint8_t *to, int type)
{
    const uint64_t area = gpubox_box_area(block->work->settings);
    const int channels = block->channels, samples = block->work->target.width * channels;
    const uint64_t most = block->work->source.type == GPUBOX_U8 ? 255 : 65535;
    if ((block->weighted ? area * most : area) >> 35 || (block->weighted && 4 % channels != 0))
        return 0;
    if (!block->weighted)
        divide_doubles(to, type, block->windows, area, 0, samples);
    else if (channels == 4)
        divide_doubles(to, type, block->windows, area, 4, samples);
    else
        divide_doubles(to, type, block->windows, area, 2, samples);
    return samples;
}

GPUBOX_INLINE uint64_t window_at(const Block *block, gboolean wide, int i)
{
    return wide ? ((const uint64_t *)block->windows)[i] : ((const uint32_t *)block->windows)[i];
}

/* Any format, a pixel at a time, from sample `first` on. */
GPUBOX_INLINE void divide_pixels(Block block, gboolean wide, uint8_t *restrict to, int type,
                                 int first)
{
    const int channels = block.channels, samples = block.work->target.width * channels;
    const int colours = block.weighted ? channels - 1 : 0;
    const uint64_t area = gpubox_box_area(block.work->settings);
    const float inverse_area = 1.0f / (float)area;
    for (int i = first / channels * channels; i < samples; i += channels) {
        const uint64_t weight = colours ? MAX(window_at(&block, wide, i + colours), 1) : 1;
        const float inverse_weight = 1.0f / (float)(int64_t)weight;
        for (int c = 0; c < channels; c++) {
            const uint64_t sum = window_at(&block, wide, i + c),
                           count = c < colours ? weight : area;
            const float inverse = c < colours ? inverse_weight : inverse_area;
            if (type == GPUBOX_F32)
                ((float *)to)[i + c] = (float)(int64_t)sum / (float)(int64_t)count;
            else if (type == GPUBOX_U16)
                ((uint16_t *)to)[i + c] = (uint16_t)gpubox_mean64(sum, count, inverse);
            else
                to[i + c] = (uint8_t)gpubox_mean64(sum, count, inverse);
        }
    }
}

GPUBOX_INLINE void store_as(const Block *block, gboolean wide, uint8_t *to, int type)
{
    const GpuboxWork *work = block->work;
    if (wide)
        divide_pixels(*block, TRUE, to, type, divide_wide_row(block, to, type));
    else
        divide_pixels(*block, FALSE, to, type,
                      divide_row(block, to, type, (uint32_t)gpubox_box_area(work->settings),
                                 work->target.width * block->channels));
}

static void store_row(const Block *block, gboolean wide, int32_t y)
{
    const GpuboxTarget *target = &block->work->target;
    if (GPUBOX_SETTINGS(GpuboxBox, block->work)->keeps_sums)
        memcpy(target_row(target, y), block->windows,
               (size_t)target->width * target->channels << target->type);
    else if (target->type == GPUBOX_U8)
        store_as(block, wide, target_row(target, y), GPUBOX_U8);
    else if (target->type == GPUBOX_U16)
        store_as(block, wide, target_row(target, y), GPUBOX_U16);
    else
        store_as(block, wide, target_row(target, y), GPUBOX_F32);
}

/* Returns the rows that it has made: all, unless it lacks the weighting that one needs. */
static int32_t slide(const GpuboxWork *work, void *scratch, gboolean weighted)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxBox *box = work->settings;
    GpuboxSource seen = work->source;
    if (!weighted)
        seen.weighting.opaque = 0.0f;
    const gboolean wide = gpubox_box_is_wide(box, &seen);
    const size_t pitch = pitch_for(work, target->width);
    Block block = {.work = work,
                   .channels = target->channels,
                   .halo = halo_for(work),
                   .samples = (target->width + 2 * halo_for(work)) * target->channels,
                   .weighted = weighted,
                   .needs_opaque = !weighted && work->source.weighting.opaque != 0.0f};
    block.spare = scratch_take(&scratch, pitch);
    block.entering = scratch_take(&scratch, pitch);
    block.leaving = memset(scratch_take(&scratch, pitch), 0, pitch * sizeof(uint32_t));
    block.columns = memset(scratch_take(&scratch, 2 * pitch), 0, pitch * sizeof(uint64_t));
    block.windows = scratch;

    if (!add_rows(&block, wide, target->y - box->radius_y, target->y + box->radius_y))
        return 0;
    for (int32_t y = 0; y < target->height; y++) {
        if (!enter_row(&block, target->y + y + box->radius_y))
            return y;
        if (y > 0)
            load_row(&block, target->y + y - box->radius_y - 1, block.leaving);
        (wide ? slide_down_64 : slide_down_32)(&block);
        block.sources = prefetch_in_source(&work->source, target->x - block.halo,
                                           target->y + y + box->radius_y + 1, 1);
        block.targets = prefetch_in_target(target, y, 1);
        (wide ? slide_across_64 : slide_across_32)(&block);
        store_row(&block, wide, y);
    }
    return target->height;
}

static void run(const GpuboxWork *work, void *scratch)
{
    int32_t done = 0;
    if (box_small_suits(work))
        done = box_small_run(work, scratch, pitch_for(work, work->target.width));
    else if (work->source.weighting.opaque == 0.0f || work->target.type == work->source.type)
        done = slide(work, scratch, FALSE);
    if (done == work->target.height)
        return;
    GpuboxWork rest = *work;
    rest.target.pixels = target_row(&work->target, done);
    rest.target.y += done;
    rest.target.height -= done;
    if (box_quads_suits(work))
        box_quads_run(&rest, scratch, pitch_for(work, work->target.width));
    else
        slide(&rest, scratch, TRUE);
}

const GpuboxCpuPass GPUBOX_PER_ISA(box) = {shape, run};
