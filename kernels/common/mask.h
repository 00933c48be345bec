/* Masks: planes of one bit a pixel, the leftmost pixel lowest. Bits past a row's end are 0. */
#pragma once

#include "kernels/common/plane.h"

enum { GPUBOX_MASK_MAX_SIDE = 1 << 20 };

typedef struct {
    uint32_t *words;
    int32_t width, height;
    int32_t pitch; /* words in a row */
} GpuboxMask;

GPUBOX_INLINE GpuboxMask gpubox_mask(void *words, int32_t width, int32_t height)
{
    const GpuboxMask mask = {(uint32_t *)words, width, height, (width + 31) / 32};
    return mask;
}

GPUBOX_INLINE int64_t gpubox_mask_words(const GpuboxMask *mask)
{
    return (int64_t)mask->pitch * mask->height;
}

/* The bits of a row's word `column` that stand for pixels from `left` to `right`, inclusive. */
GPUBOX_INLINE uint32_t gpubox_mask_between(int32_t column, int32_t left, int32_t right)
{
    const int32_t from = left - 32 * column, to = right - 32 * column;
    if (from > 31 || to < 0)
        return 0;
    return (from > 0 ? ~0u << from : ~0u) & (to < 31 ? (2u << to) - 1 : ~0u);
}

/* A word of the mask, or 0 outside it. */
GPUBOX_INLINE uint32_t gpubox_mask_word(const GpuboxMask *mask, int32_t column, int32_t y)
{
    if ((uint32_t)column >= (uint32_t)mask->pitch || (uint32_t)y >= (uint32_t)mask->height)
        return 0;
    return mask->words[y * mask->pitch + column];
}
