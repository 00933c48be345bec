/* Means of quads: pixels of three bytes of colour and one of alpha. A lane holds a whole pixel, so
 * each channel's sums have a vector of their own, and a pixel takes one division. */
#pragma once

#include "cpu/rows.h"

/* Sums of alpha then stay below 21,000. A quotient's two roundings add up to less than 2.3e-5,
 * which is less than half of one over that. */
enum { QUADS_MAX_AREA = 81 };

typedef struct {
    Words channels[4];
} Quads;

static inline gboolean quads_suit(const GpuboxWork *work)
{
    return G_BYTE_ORDER == G_LITTLE_ENDIAN && work->source.type == GPUBOX_U8 &&
           work->target.type == GPUBOX_U8 && work->target.channels == 4 &&
           work->source.weighting.opaque != 0.0f;
}

/* Colours times alpha, and alpha. */
GPUBOX_INLINE Quads quads_weigh(Words pixels)
{
    const Words alpha = pixels >> 24;
    /* The upper half of a lane is multiplied by 0. */
    const Shorts red_blue = (Shorts)pixels & 0xff, green = (Shorts)pixels >> 8;
    return (Quads){{(Words)(red_blue * (Shorts)alpha), (Words)(green * (Shorts)alpha),
                    (Words)((Shorts)((Words)red_blue >> 16) * (Shorts)alpha), alpha}};
}

GPUBOX_INLINE Quads quads_add(Quads a, Quads b)
{
    for (int c = 0; c < 4; c++)
        a.channels[c] += b.channels[c];
    return a;
}

/* The pixels, from the sums of `area` of them. With half the count and another half added, a sum is
 * never near a multiple of the count, so the quotient can be truncated. */
GPUBOX_INLINE Words quads_divide(Quads sums, uint32_t area)
{
    const Words alpha = sums.channels[3];
    const Floats weight = floats_from_words(alpha), bias = floats_from_words(alpha >> 1) + 0.5f;
    const Floats inverse = 1.0f / floats_at_least(weight, 1.0f);
    Words pixels = words_from_floats((weight + ((float)(area >> 1) + 0.5f)) * (1.0f / (float)area))
                   << 24;
    for (int c = 0; c < 3; c++)
        pixels |= words_from_floats((floats_from_words(sums.channels[c]) + bias) * inverse)
                  << 8 * c;
    return pixels;
}
