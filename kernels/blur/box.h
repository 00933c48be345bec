/* Box: the exact mean of a window of integers.
 *
 * With weighting, colour is sum(colour * alpha) / max(sum(alpha), 1). An integer target has the
 * source's type and gets the mean rounded half up; a float one gets (float)sum / (float)count. */
#pragma once

#include "kernels/point/compare.h"

typedef struct {
    int32_t radius_x, radius_y;
    int32_t keeps_sums; /* for a box_z pass: as GPUBOX_SUM64 if it is wide, else GPUBOX_SUM32 */
    /* On a GPU alone: it goes on as a threshold's compare pass would with its source and the float
     * means, and stores the source's type. */
    int32_t judges;
    GpuboxCompare compare;
} GpuboxBox;

GPUBOX_INLINE uint64_t gpubox_box_area(const GpuboxBox *box)
{
    return (uint64_t)(2 * box->radius_x + 1) * (uint64_t)(2 * box->radius_y + 1);
}

/* Whether a window's sum can pass 32 bits. */
GPUBOX_INLINE int gpubox_box_is_wide(const GpuboxBox *box, const GpuboxSource *source)
{
    return gpubox_largest_term(source) * gpubox_box_area(box) > UINT32_MAX;
}

enum {
    GPUBOX_BOX_THREADS = 256,
    GPUBOX_BOX_PIXELS = 8, /* that a thread owns; half as many with 64-bit sums */
};

enum {
    GPUBOX_BOX_MEANS,   /* the whole filter */
    GPUBOX_BOX_GROUPS,  /* sum each `block_rows` rows into `groups` */
    GPUBOX_BOX_COLUMNS, /* leave the column sums in `columns`, for box_rows */
};

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxBox box;
    int32_t mode;
    int32_t strips, strip_width, block_rows;
    int32_t lead; /* pixels loaded before the strip */
    uint32_t area;
    float inverse_area;
    int32_t has_small_sums; /* below 2^23 / 3, so that one product in float rounds each mean */
    void *groups;           /* or NULL */
    uint64_t *columns;
    /* Where, from a thread's own first one, the prefix sums at each window's two ends are. */
    int32_t ahead[GPUBOX_BOX_PIXELS], behind[GPUBOX_BOX_PIXELS];
} GpuboxBoxArgs;
