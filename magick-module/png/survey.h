/* The few pixels of a picture on which ImageMagick's choice of colour type, depth and palette
 * depends. */
#ifndef GPUBOX_MAGICK_PNG_SURVEY_H
#define GPUBOX_MAGICK_PNG_SURVEY_H

#include "rows.h"

enum {
    GPUBOX_PNG_PALETTE_SIZE = 256,
    GPUBOX_PNG_TRAIT_COUNT = 5,
    GPUBOX_PNG_MAX_WITNESSES = GPUBOX_PNG_PALETTE_SIZE + 1 + GPUBOX_PNG_TRAIT_COUNT,
    GPUBOX_PNG_SLOT_BITS = 11,
};

/* Facts about a pixel that rule out a smaller kind of PNG. */
typedef enum {
    GPUBOX_PNG_COLORED = 1 << 0,
    GPUBOX_PNG_MIDTONE = 1 << 1, /* its red is neither empty nor full */
    GPUBOX_PNG_DEEP = 1 << 2,    /* its colour needs 16 bits */
    GPUBOX_PNG_TRANSPARENT = 1 << 3,
    GPUBOX_PNG_TRANSLUCENT = 1 << 4,
} GpuboxPngTrait;

typedef struct {
    /* The distinct colours in order of appearance, until they overflow a palette; after that,
     * only those that show a new trait. */
    GpuboxPngColor witnesses[GPUBOX_PNG_MAX_WITNESSES];
    size_t count;
    unsigned traits;                           /* of all pixels together */
    uint16_t slots[1 << GPUBOX_PNG_SLOT_BITS]; /* a hash table of witnesses, counted from 1 */
} GpuboxPngSurvey;

gboolean gpubox_png_survey(const GpuboxPngSource *source, GpuboxPngSurvey *survey);

/* The slot that holds `color`, or the empty one where it belongs. */
static inline size_t gpubox_png_find_slot(const GpuboxPngSurvey *survey, GpuboxPngColor color)
{
    /* Fibonacci hashing, with linear probing. */
    size_t slot = (size_t)((color.key * 0x9e3779b97f4a7c15U) >> (64 - GPUBOX_PNG_SLOT_BITS));
    while (survey->slots[slot] && survey->witnesses[survey->slots[slot] - 1].key != color.key)
        slot = (slot + 1) % G_N_ELEMENTS(survey->slots);
    return slot;
}

#endif
