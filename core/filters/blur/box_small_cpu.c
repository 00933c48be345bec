/* Column sums slide down straight from the source's rows, and each window adds up its own columns.
 * Sums have twice the bits of a sample. */
#include "filters/blur/box_small_cpu.h"

#include "cpu/prefetch.h"

enum {
    MAX_RADIUS = 5,
    /* Sums of bytes then stay below 2^15, where a 16-bit multiplier divides exactly. */
    MAX_AREA = 127,
    AHEAD = 2, /* rows between asking for one and using it */
};

typedef struct {
    int channels, across;
    int samples, outputs; /* in a row, with and without the halo */
    uint32_t area;
    uint16_t multiplier, shift;
    uint8_t *columns;
} Block;

/* How many sums a vector holds. */
GPUBOX_INLINE int lanes_for(int type)
{
    return VEC_BYTES / 2 >> type;
}

gboolean box_small_suits(const GpuboxWork *work)
{
    const GpuboxBox *box = work->settings;
    const GpuboxTarget *target = &work->target;
    return target->type == work->source.type && box->radius_x <= MAX_RADIUS &&
           gpubox_box_area(box) > 1 && gpubox_box_area(box) <= MAX_AREA &&
           target->width * target->channels >= lanes_for(target->type);
}

/* `leaving` may be NULL. */
GPUBOX_INLINE Words slide_vector(const Block *block, int type, const uint8_t *entering,
                                 const uint8_t *leaving, int i)
{
    const Words sums = words_load(block->columns + (2 * i << type));
    if (type == GPUBOX_U8)
        return (Words)((Shorts)sums + shorts_widen(entering + i) -
                       (leaving ? shorts_widen(leaving + i) : (Shorts){0}));
    return sums + words_widen(entering + 2 * i, type) -
           (leaving ? words_widen(leaving + 2 * i, type) : (Words){0});
}

/* A row's last vector overlaps the one before, so it is worked out first. */
GPUBOX_INLINE void slide_down(Block block, int type, const uint8_t *entering,
                              const uint8_t *leaving)
{
    const int last = block.samples - lanes_for(type);
    const Words end = slide_vector(&block, type, entering, leaving, last);
    for (int i = 0; i < last; i += lanes_for(type))
        words_store(block.columns + (2 * i << type),
                    slide_vector(&block, type, entering, leaving, i));
    words_store(block.columns + (2 * last << type), end);
}

GPUBOX_INLINE void store_vector(const Block *block, int type, int across, uint8_t *to, int i)
{
    const uint8_t *column = block->columns + (2 * i << type);
    const int pixel = 2 * block->channels << type;
    Words sums = words_load(column);
    /* Sums of bytes cannot carry into their neighbours. */
    for (int x = 1; x < across; x++)
        sums += words_load(column + x * pixel);
    if (type == GPUBOX_U8) {
        const Shorts rounded = (Shorts)sums + (uint16_t)(block->area / 2);
        shorts_narrow(to + i, shorts_multiply_high(rounded, block->multiplier) >> block->shift);
    } else {
        const float inverse = 1.0f / (float)block->area;
        const Words estimate = words_from_floats(floats_from_words(sums) * inverse);
        words_narrow(to + 2 * i, type,
                     estimate + ((estimate * block->area + block->area / 2 - sums) >> 31));
    }
}

GPUBOX_INLINE void store_across(Block block, int type, int across, uint8_t *to,
                                const uint8_t *next_source, const uint8_t *next_target)
{
    const int last = block.outputs - lanes_for(type);
    for (int i = 0; i < last; i += lanes_for(type)) {
        __builtin_prefetch(next_source + (i << type), 0, 2);
        __builtin_prefetch(next_target + (i << type), 0, 2);
        store_vector(&block, type, across, to, i);
    }
    store_vector(&block, type, across, to, last);
}

GPUBOX_INLINE int32_t run_type(const GpuboxWork *work, Block block, uint8_t *spares[2], int type)
{
    const GpuboxSource *source = &work->source;
    const GpuboxTarget *target = &work->target;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxBox, work)->radius_y,
                  count = block.samples / block.channels;
    const int32_t left = target->x - GPUBOX_SETTINGS(GpuboxBox, work)->radius_x;
    for (int32_t y = -2 * radius; y < target->height; y++) {
        const int32_t bottom = target->y + y + radius;
        const uint8_t *entering = row_fetch(source, left, bottom, count, spares[0]);
        if (source->weighting.opaque != 0.0f &&
            !row_is_opaque(entering, count, block.channels, type))
            return MAX(y, 0);
        if (y > 0)
            slide_down(block, type, entering,
                       row_fetch(source, left, bottom - 2 * radius - 1, count, spares[1]));
        else
            slide_down(block, type, entering, NULL);
        if (y < 0)
            continue;

        uint8_t *to = target_row(target, y);
        const uint8_t *next_source = prefetch_in_source(source, left, bottom + AHEAD, 1).rows[0];
        const uint8_t *next_target = target_row(target, MIN(y + AHEAD, target->height - 1));
        if (block.across == 3)
            store_across(block, type, 3, to, next_source, next_target);
        else if (block.across == 5)
            store_across(block, type, 5, to, next_source, next_target);
        else
            store_across(block, type, block.across, to, next_source, next_target);
    }
    return target->height;
}

int32_t box_small_run(const GpuboxWork *work, void *scratch, size_t pitch)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxBox *box = work->settings;
    Block block = {.channels = target->channels,
                   .across = 2 * box->radius_x + 1,
                   .samples = (target->width + 2 * box->radius_x) * target->channels,
                   .outputs = target->width * target->channels,
                   .area = (uint32_t)gpubox_box_area(box)};
    block.shift = (uint16_t)(g_bit_storage(block.area) - 1);
    block.multiplier = (uint16_t)gpubox_ceil_div((int64_t)1 << (16 + block.shift), block.area);
    block.columns = memset(scratch_take(&scratch, pitch), 0, pitch * sizeof(uint32_t));
    uint8_t *spares[] = {scratch, (uint8_t *)scratch + pitch * sizeof(uint32_t)};
    return target->type == GPUBOX_U8 ? run_type(work, block, spares, GPUBOX_U8)
                                     : run_type(work, block, spares, GPUBOX_U16);
}
