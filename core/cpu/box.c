/* The exact box mean. A block slides a row of column sums down, and a running sum along each. */
#include "cpu/rows.h"

typedef struct {
    const GpuboxWork *work;
    int channels, samples; /* samples across, halo included */
    gboolean weighted;
    uint8_t *spare;
    uint32_t *entering, *leaving; /* rows of samples, times alpha where weighted */
    void *columns, *windows;      /* rows of 32-bit or 64-bit sums */
} Block;

static size_t pitch_for(const GpuboxWork *work, int32_t width)
{
    return row_pitch((int64_t)(width + 2 * work->pass->box.radius_x + 1) * work->target.channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxBox *box = &work->pass->box;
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
    for (; i + LANES <= samples; i += LANES) {
        Words v = words_widen(from + (i << type), type);
        if (channels)
            v = words_select(alpha_lanes(channels), v, v * words_alphas(v, channels));
        words_store(to + i, v);
    }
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

static void load_row(const Block *block, int32_t y, uint32_t *to)
{
    const GpuboxWork *work = block->work;
    const uint8_t *from = row_fetch(&work->source, work->target.x - work->pass->box.radius_x, y,
                                    block->samples / block->channels, block->spare);
    if (work->source.type == GPUBOX_U8)
        widen_row(block, to, from, GPUBOX_U8);
    else
        widen_row(block, to, from, GPUBOX_U16);
}

/* Defines add_rows, slide_down and slide_across for one width of sum. Going across, a pixel's first
 * four sums are one small vector; what it stores past a pixel, the next pixel repairs. */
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
    static void slide_across_##bits(const Block *block)                                            \
    {                                                                                              \
        typedef uint##bits##_t Four                                                                \
            __attribute__((vector_size((bits) / 2), aligned((bits) / 8), may_alias));              \
        const uint##bits##_t *restrict columns = block->columns;                                   \
        uint##bits##_t *restrict windows = block->windows;                                         \
        const int channels = block->channels, samples = block->work->target.width * channels;      \
        const int span = block->samples - samples;                                                 \
        Four four = {0};                                                                           \
        uint##bits##_t fifth = 0;                                                                  \
        for (int i = 0; i < span; i += channels) {                                                 \
            four += *(const Four *)(columns + i);                                                  \
            fifth += columns[i + 4];                                                               \
        }                                                                                          \
        for (int i = 0; i < samples; i += channels) {                                              \
            const Four in = *(const Four *)(columns + i + span);                                   \
            *(Four *)(windows + i) = four + in;                                                    \
            four += in - *(const Four *)(columns + i);                                             \
        }                                                                                          \
        for (int i = 4; channels > 4 && i < samples; i += channels) {                              \
            windows[i] = fifth += columns[i + span];                                               \
            fifth -= columns[i];                                                                   \
        }                                                                                          \
    }

DEFINE_SLIDES(32)
DEFINE_SLIDES(64)

/* Adds the rows from `y` up to `end` to the columns. The edge repeats rows, and each is loaded once
 * for all its repeats, so a window far taller than the picture costs no more. */
static void add_rows(const Block *block, gboolean wide, int32_t y, int32_t end)
{
    const GpuboxAxis *axis = &block->work->source.y;
    const int32_t period = axis->edge == GPUBOX_EDGE_WRAP     ? axis->size
                           : axis->edge == GPUBOX_EDGE_MIRROR ? 2 * axis->size
                                                              : 0;
    for (const int32_t stop = period ? MIN(end, y + period) : end; y < stop;) {
        int32_t times = 1;
        if (period)
            times = (int32_t)gpubox_ceil_div(end - y, period);
        else if (y < 0 || y >= axis->size)
            times = (y < 0 ? MIN(end, 0) : end) - y;
        load_row(block, y, block->entering);
        (wide ? add_rows_64 : add_rows_32)(block, times);
        y += period ? 1 : times;
    }
}

/* gpubox_mean32() on vectors, for sums below 2^32. With `channels` 2 or 4, colours are weighted. */
GPUBOX_INLINE int divide_vectors(uint8_t *to, int type, const uint32_t *sums, uint32_t area,
                                 int channels, int samples)
{
    int i = 0;
    for (; i + LANES <= samples; i += LANES) {
        const Words sum = words_load(sums + i);
        Words count = words_splat(area);
        if (channels) {
            const Words alpha = words_alphas(sum, channels);
            count = words_select(alpha_lanes(channels), count, alpha - (Words)(alpha == 0));
        }
        /* In halves, since conversion is signed. */
        const Floats half = floats_from_words(sum >> 1) + floats_from_words(sum & 1) * 0.5f;
        const Words estimate = words_from_floats(half * (2.0f / floats_from_words(count)));
        const Ints up = (Ints)(sum - estimate * count) >= (Ints)((count + 1) >> 1);
        words_narrow(to + (i << type), type, estimate - (Words)up);
    }
    return i;
}

GPUBOX_INLINE int divide_row(const Block *block, uint8_t *to, int type, uint32_t area, int samples)
{
    if (!block->weighted)
        return divide_vectors(to, type, block->windows, area, 0, samples);
    if (block->channels == 4)
        return divide_vectors(to, type, block->windows, area, 4, samples);
    return block->channels == 2 ? divide_vectors(to, type, block->windows, area, 2, samples) : 0;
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
    const uint64_t area = gpubox_box_area(&block.work->pass->box);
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
        divide_pixels(*block, TRUE, to, type, 0);
    else if (type == GPUBOX_F32)
        divide_pixels(*block, FALSE, to, type, 0);
    else
        divide_pixels(*block, FALSE, to, type,
                      divide_row(block, to, type, (uint32_t)gpubox_box_area(&work->pass->box),
                                 work->target.width * block->channels));
}

static void store_row(const Block *block, gboolean wide, int32_t y)
{
    const GpuboxTarget *target = &block->work->target;
    if (block->work->pass->box.keeps_sums)
        memcpy(target_row(target, y), block->windows,
               (size_t)target->width * target->channels << target->type);
    else if (target->type == GPUBOX_U8)
        store_as(block, wide, target_row(target, y), GPUBOX_U8);
    else if (target->type == GPUBOX_U16)
        store_as(block, wide, target_row(target, y), GPUBOX_U16);
    else
        store_as(block, wide, target_row(target, y), GPUBOX_F32);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxBox *box = &work->pass->box;
    const gboolean wide = gpubox_box_is_wide(box, &work->source);
    const size_t pitch = pitch_for(work, target->width);
    Block block = {.work = work,
                   .channels = target->channels,
                   .samples = (target->width + 2 * box->radius_x) * target->channels,
                   .weighted = work->source.weighting.opaque != 0.0f};
    block.spare = scratch_take(&scratch, pitch);
    block.entering = scratch_take(&scratch, pitch);
    block.leaving = memset(scratch_take(&scratch, pitch), 0, pitch * sizeof(uint32_t));
    block.columns = memset(scratch_take(&scratch, 2 * pitch), 0, pitch * sizeof(uint64_t));
    block.windows = scratch;

    add_rows(&block, wide, target->y - box->radius_y, target->y + box->radius_y);
    for (int32_t y = 0; y < target->height; y++) {
        load_row(&block, target->y + y + box->radius_y, block.entering);
        if (y > 0)
            load_row(&block, target->y + y - box->radius_y - 1, block.leaving);
        (wide ? slide_down_64 : slide_down_32)(&block);
        (wide ? slide_across_64 : slide_across_32)(&block);
        store_row(&block, wide, y);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(box) = {shape, run};
