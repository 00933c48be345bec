/* Bleeding: each wholly transparent pixel takes the colour of the nearest visible one, or 0 if
 * there is none within reach. Alpha stays, and the target has the source's type.
 *
 * The first pass notes for each pixel the nearest visible one in its row, as a u16. The second
 * looks up and down those notes, which are its side plane. Of two pixels that are equally near, the
 * upper one wins, and then the left one. */
#pragma once

#include "kernels/common/alpha.h"
#include "kernels/common/pixel.h"

typedef struct {
    int32_t reach_x, reach_y;
    int32_t margin;    /* the target's (margin, margin) is the source's corner; may be negative */
    int32_t has_notes; /* without them, nothing is within reach */
} GpuboxBleed;

enum {
    GPUBOX_BLEED_MAX_REACH = 1000,
    GPUBOX_BLEED_NO_NOTE = 0xffff,
    GPUBOX_BLEED_ROW_BITS = 11, /* of a key; the squared distance fits above them */
    GPUBOX_BLEED_THREADS = 256,
};

#define GPUBOX_BLEED_NO_KEY 0xffffffffu

GPUBOX_INLINE uint32_t gpubox_bleed_note(int32_t distance, int32_t is_on_the_right)
{
    return (uint32_t)(2 * distance + is_on_the_right);
}

/* The nearest pixel has the least key. `note` is from `dy` rows further down. */
GPUBOX_INLINE uint32_t gpubox_bleed_key(uint32_t note, int32_t dy)
{
    const uint32_t dx = note >> 1;
    const uint32_t key = (dx * dx + (uint32_t)(dy * dy)) << GPUBOX_BLEED_ROW_BITS |
                         (uint32_t)(dy + GPUBOX_BLEED_MAX_REACH);
    return note == GPUBOX_BLEED_NO_NOTE ? GPUBOX_BLEED_NO_KEY : key;
}

/* Whether a row this far away can hold a pixel that beats `key`. */
GPUBOX_INLINE int gpubox_bleed_may_beat(int32_t distance, uint32_t key)
{
    return (uint32_t)(distance * distance) <= key >> GPUBOX_BLEED_ROW_BITS;
}

/* Through the source's edges. */
GPUBOX_INLINE float gpubox_bleed_load(const GpuboxSource *source, int32_t x, int32_t y,
                                      int32_t channel)
{
    const int32_t column = gpubox_axis_index(&source->x, x), row = gpubox_axis_index(&source->y, y);
    return (column | row) < 0
               ? source->fill[channel]
               : gpubox_sample_load(source->pixels + row * source->stride, source->type,
                                    (int64_t)column * source->channels + channel);
}

/* Stores at `to` the colour that `key` leads to from the target's (x, y). */
GPUBOX_INLINE void gpubox_bleed_colour(const GpuboxBleed *bleed, const GpuboxSource *source,
                                       const GpuboxSource *notes, int32_t x, int32_t y,
                                       uint32_t key, uint8_t *to)
{
    if (key != GPUBOX_BLEED_NO_KEY) {
        y += (int32_t)(key & ((1u << GPUBOX_BLEED_ROW_BITS) - 1)) - GPUBOX_BLEED_MAX_REACH;
        const int32_t note = (int32_t)gpubox_bleed_load(notes, x, y, 0);
        x += note & 1 ? note >> 1 : -(note >> 1);
    }
    for (int32_t c = 0; c < source->channels - 1; c++)
        gpubox_sample_store(
            to, source->type, c,
            key == GPUBOX_BLEED_NO_KEY
                ? 0.0f
                : gpubox_bleed_load(source, x - bleed->margin, y - bleed->margin, c));
}

typedef struct {
    GpuboxSource source, notes;
    GpuboxTarget target;
    GpuboxBleed bleed;
    int32_t strips;
} GpuboxBleedArgs;
