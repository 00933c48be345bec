/* As in box_small_cpu.c, column sums slide down and each window adds up its own columns. Each
 * channel has a row of them. */
#include "filters/blur/box_quads_cpu.h"

#include "cpu/prefetch.h"
#include "cpu/quads.h"

enum {
    MAX_RADIUS = 5,
    AHEAD = 2, /* rows between asking for one and using it */
};

typedef struct {
    int32_t count, outputs; /* pixels in a row, with and without the halo */
    uint32_t area;
    uint32_t *columns;
    size_t pitch; /* from one channel's columns to the next's */
} Block;

gboolean box_quads_suits(const GpuboxWork *work)
{
    const GpuboxBox *box = work->settings;
    return quads_suit(work) && box->radius_x <= MAX_RADIUS &&
           gpubox_box_area(box) <= QUADS_MAX_AREA && work->target.width >= LANES;
}

GPUBOX_INLINE Quads columns_load(const Block *block, int64_t x)
{
    Quads sums;
    for (int c = 0; c < 4; c++)
        sums.channels[c] = words_load(block->columns + c * block->pitch + x);
    return sums;
}

GPUBOX_INLINE void columns_store(const Block *block, int64_t x, Quads sums)
{
    for (int c = 0; c < 4; c++)
        words_store(block->columns + c * block->pitch + x, sums.channels[c]);
}

/* `leaving` may be NULL. */
GPUBOX_INLINE Quads slide_vector(const Block *block, const uint8_t *entering,
                                 const uint8_t *leaving, int64_t x)
{
    Quads sums = quads_add(columns_load(block, x), quads_weigh(words_load(entering + 4 * x)));
    const Quads old = leaving ? quads_weigh(words_load(leaving + 4 * x)) : (Quads){0};
    for (int c = 0; c < 4; c++)
        sums.channels[c] -= old.channels[c];
    return sums;
}

/* A row's last vector overlaps the one before, so it is worked out first. */
GPUBOX_INLINE void slide_down(Block block, const uint8_t *entering, const uint8_t *leaving)
{
    const int64_t last = block.count - LANES;
    const Quads end = slide_vector(&block, entering, leaving, last);
    for (int64_t x = 0; x < last; x += LANES)
        columns_store(&block, x, slide_vector(&block, entering, leaving, x));
    columns_store(&block, last, end);
}

GPUBOX_INLINE void store_across(Block block, int across, uint8_t *to, const uint8_t *next_source,
                                const uint8_t *next_target)
{
    for (int64_t start = 0; start < block.outputs; start += LANES) {
        const int64_t x = MIN(start, block.outputs - LANES);
        __builtin_prefetch(next_source + 4 * x, 0, 2);
        __builtin_prefetch(next_target + 4 * x, 0, 2);
        Quads sums = columns_load(&block, x);
        for (int i = 1; i < across; i++)
            sums = quads_add(sums, columns_load(&block, x + i));
        words_store(to + 4 * x, quads_divide(sums, block.area));
    }
}

void box_quads_run(const GpuboxWork *work, void *scratch, size_t pitch)
{
    const GpuboxSource *source = &work->source;
    const GpuboxTarget *target = &work->target;
    const GpuboxBox *box = work->settings;
    Block block = {.count = target->width + 2 * box->radius_x,
                   .outputs = target->width,
                   .area = (uint32_t)gpubox_box_area(box)};
    block.pitch = row_pitch(block.count);
    block.columns =
        memset(scratch_take(&scratch, 4 * pitch), 0, 4 * block.pitch * sizeof(uint32_t));
    uint8_t *spares[] = {scratch, (uint8_t *)scratch + pitch * sizeof(uint32_t)};

    const int32_t radius = box->radius_y, left = target->x - box->radius_x;
    for (int32_t y = -2 * radius; y < target->height; y++) {
        const int32_t bottom = target->y + y + radius;
        const uint8_t *entering = row_fetch(source, left, bottom, block.count, spares[0]);
        if (y > 0)
            slide_down(block, entering,
                       row_fetch(source, left, bottom - 2 * radius - 1, block.count, spares[1]));
        else
            slide_down(block, entering, NULL);
        if (y < 0)
            continue;

        uint8_t *to = target_row(target, y);
        const uint8_t *next_source = prefetch_in_source(source, left, bottom + AHEAD, 1).rows[0];
        const uint8_t *next_target = target_row(target, MIN(y + AHEAD, target->height - 1));
        if (box->radius_x == 1)
            store_across(block, 3, to, next_source, next_target);
        else if (box->radius_x == 2)
            store_across(block, 5, to, next_source, next_target);
        else
            store_across(block, 2 * box->radius_x + 1, to, next_source, next_target);
    }
}
