/* The passes that bleed colour into transparent pixels. A row without any costs one look. */
#include "cpu/rows.h"
#include "kernels/rank/bleed.h"

enum { BLOCK_WIDTH = 512, MAX_COUNT = BLOCK_WIDTH + 2 * GPUBOX_BLEED_MAX_REACH };

typedef struct {
    float pixels[MAX_COUNT * GPUBOX_PASS_CHANNELS];
    uint32_t keys[BLOCK_WIDTH];
    uint8_t visible[MAX_COUNT];
} Scratch;

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, 1, sizeof(Scratch)};
}

GPUBOX_INLINE int32_t mark_typed(const uint8_t *row, int type, int channels, int32_t count,
                                 uint8_t *restrict visible)
{
    int32_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        visible[i] = gpubox_is_visible(gpubox_sample_load(row, type, (i + 1) * channels - 1));
        total += visible[i];
    }
    return total;
}

/* Notes which pixels are visible, and counts them. */
static int32_t mark_visible(const GpuboxSource *source, const uint8_t *row, int32_t count,
                            uint8_t *visible)
{
    if (source->channels != 4)
        return mark_typed(row, source->type, source->channels, count, visible);
    if (source->type == GPUBOX_U8)
        return mark_typed(row, GPUBOX_U8, 4, count, visible);
    if (source->type == GPUBOX_U16)
        return mark_typed(row, GPUBOX_U16, 4, count, visible);
    return mark_typed(row, GPUBOX_F32, 4, count, visible);
}

/* `visible` starts `reach` pixels before the notes. */
static void note_row(const uint8_t *visible, int32_t reach, int32_t width, uint16_t *notes)
{
    for (int32_t x = -reach, distance = reach + 1; x < width; x++) {
        distance = visible[x + reach] ? 0 : distance + 1;
        if (x >= 0)
            notes[x] = distance <= reach ? gpubox_bleed_note(distance, 0) : GPUBOX_BLEED_NO_NOTE;
    }
    for (int32_t x = width + reach - 1, distance = reach + 1; x >= 0; x--) {
        distance = visible[x + reach] ? 0 : distance + 1;
        if (x < width && distance <= reach)
            notes[x] = MIN(notes[x], gpubox_bleed_note(distance, 1));
    }
}

static void run_across(const GpuboxWork *work, void *scratch)
{
    Scratch *s = scratch;
    const GpuboxBleed *bleed = work->settings;
    const GpuboxTarget *target = &work->target;
    const int32_t count = target->width + 2 * bleed->reach_x;
    for (int32_t y = 0; y < target->height; y++) {
        const uint8_t *row = row_fetch(&work->source, target->x - bleed->margin - bleed->reach_x,
                                       target->y + y - bleed->margin, count, (uint8_t *)s->pixels);
        uint16_t *notes = (uint16_t *)target_row(target, y);
        const int32_t visible = mark_visible(&work->source, row, count, s->visible);
        if (visible == count || visible == 0)
            memset(notes, visible ? 0 : 0xff, target->width * sizeof *notes);
        else
            note_row(s->visible, bleed->reach_x, target->width, notes);
    }
}

/* Lowers the keys of row y by the notes `dy` rows further down, and returns the greatest. */
static uint32_t lower_keys(const GpuboxWork *work, int32_t y, int32_t dy, Scratch *s)
{
    const int32_t width = work->target.width;
    const uint16_t *notes = (const uint16_t *)row_fetch(&work->sides[0], work->target.x, y + dy,
                                                        width, (uint8_t *)s->pixels);
    uint32_t *restrict keys = s->keys;
    uint32_t greatest = 0;
    for (int32_t x = 0; x < width; x++) {
        const uint32_t key = gpubox_bleed_key(notes[x], dy);
        keys[x] = MIN(keys[x], key);
        greatest = MAX(greatest, keys[x]);
    }
    return greatest;
}

static void run_down(const GpuboxWork *work, void *scratch)
{
    Scratch *s = scratch;
    const GpuboxBleed *bleed = work->settings;
    const GpuboxTarget *target = &work->target;
    const size_t pixel = (size_t)target->channels << target->type;
    for (int32_t y = target->y; y < target->y + target->height; y++) {
        uint8_t *to = target_row(target, y - target->y);
        memmove(to,
                row_fetch(&work->source, target->x - bleed->margin, y - bleed->margin,
                          target->width, to),
                target->width * pixel);
        for (int32_t i = 0; target->type == GPUBOX_F32 && i < target->width * target->channels; i++)
            gpubox_sample_store(to, GPUBOX_F32, i, gpubox_sample_load(to, GPUBOX_F32, i));
        if (mark_visible(&work->source, to, target->width, s->visible) == target->width)
            continue;

        memset(s->keys, 0xff, sizeof s->keys);
        uint32_t greatest = GPUBOX_BLEED_NO_KEY;
        for (int32_t d = 0;
             bleed->has_notes && d <= bleed->reach_y && gpubox_bleed_may_beat(d, greatest); d++) {
            lower_keys(work, y, -d, s);
            greatest = lower_keys(work, y, d, s);
        }
        for (int32_t x = 0; x < target->width; x++) {
            if (!s->visible[x])
                gpubox_bleed_colour(bleed, &work->source, &work->sides[0], target->x + x, y,
                                    s->keys[x], to + x * pixel);
        }
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(bleed_across) = {shape, run_across};
const GpuboxCpuPass GPUBOX_PER_ISA(bleed_down) = {shape, run_down};
