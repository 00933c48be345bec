/* Exact means from 32-bit sums, on vectors. */
#pragma once

#include "cpu/vec.h"

/* Loads LANES samples. With `channels` 2 or 4, colours are multiplied by alpha. */
GPUBOX_INLINE Words words_widen_weighted(const uint8_t *from, int type, int channels)
{
    const Words v = words_widen(from, type);
    if (!channels)
        return v;
    const Words weights =
        words_select(alpha_lanes(channels), words_splat(1), words_alphas(v, channels));
    return type == GPUBOX_U8 ? (Words)((Shorts)v * (Shorts)weights) : v * weights;
}

/* In halves, since conversion is signed. It rounds once. */
GPUBOX_INLINE Floats floats_from_sums(Words sums)
{
    return floats_from_words(sums >> 16) * 65536.0f + floats_from_words(sums & 0xffff);
}

/* gpubox_mean32() on vectors, for sums below 2^32. With `channels` 2 or 4, colours are weighted.
 * Returns the samples that it has done. */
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
        if (type == GPUBOX_F32) {
            floats_store(to + (i << type), floats_from_sums(sum) / floats_from_words(count));
            continue;
        }
        const Words estimate =
            words_from_floats(floats_from_sums(sum) * (1.0f / floats_from_words(count)));
        const Ints up = (Ints)(sum - estimate * count) >= (Ints)((count + 1) >> 1);
        words_narrow(to + (i << type), type, estimate - (Words)up);
    }
    return i;
}
