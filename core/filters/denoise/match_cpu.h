/* Block matching on the CPU. */
#pragma once

#include "cpu/rows.h"

enum {
    /* A ring of this many rows holds all that one row of references reads. */
    RING_ROWS = 64,
    /* Rows of the guide have this many words before and after them, which may hold anything. */
    GUIDE_MARGIN = 32,
};

/* A word of the guide holds its pixel in the low half, and the next one in the high half. */
typedef struct {
    const uint32_t *ring;
    size_t pitch;
    int32_t width, height; /* of all that passes through the ring */
} Guide;

#define find_matches GPUBOX_PER_ISA(find_matches)

/* The keys of the `count` patches most like the one at (x, y): itself, and then the best first. */
void find_matches(const Guide *guide, int32_t x, int32_t y, int32_t radius, int count,
                  int32_t *matches);
