/* Moving rows between planes and a block's scratch. Scratch rows are padded, so loops over them
 * may run on to a whole number of groups; planes are never touched past the pixels asked for. */
#pragma once

#include "cpu/pass.h"
#include "cpu/vec.h"
#include "kernels/common/finish.h"

enum {
    /* Vectors that a loop works on at once: enough to hide the latency of a chain of sums. */
    GROUP = 4,
    GROUP_SAMPLES = GROUP * LANES,
    /* Across a block. Its rows stay in the L2 cache, and are long enough to stream from memory. */
    BLOCK_SAMPLES = 3072,
};

/* The length to give a scratch row. An odd number of cache lines keeps rows in different sets. */
static inline size_t row_pitch(int64_t samples)
{
    return (size_t)gpubox_round_up(samples + GROUP_SAMPLES, 64) + 16;
}

/* Takes `count` 4-byte samples from the scratch. */
static inline void *scratch_take(void **scratch, size_t count)
{
    float *taken = *scratch;
    *scratch = taken + count;
    return taken;
}

static inline uint8_t *target_row(const GpuboxTarget *target, int32_t row)
{
    return target->pixels + row * target->stride;
}

/* gpubox_weight(), or gpubox_inverse_weight(). */
GPUBOX_INLINE Floats factors_of(Floats alphas, GpuboxWeighting weighting, gboolean inverse)
{
    const Floats one = floats_splat(1.0f);
    const Floats weights =
        floats_select(alphas == weighting.opaque, one, alphas * weighting.inverse);
    const Floats size = (Floats)((Words)weights & 0x7fffffffu);
    return inverse ? floats_select((size >= GPUBOX_MIN_WEIGHT) & (size <= GPUBOX_MAX_WEIGHT),
                                   one / weights, floats_splat(0.0f))
                   : weights;
}

#define row_fetch GPUBOX_PER_ISA(row_fetch)
#define row_is_opaque GPUBOX_PER_ISA(row_is_opaque)
#define row_load GPUBOX_PER_ISA(row_load)
#define row_weigh GPUBOX_PER_ISA(row_weigh)
#define row_unweigh GPUBOX_PER_ISA(row_unweigh)
#define row_finish GPUBOX_PER_ISA(row_finish)
#define row_split GPUBOX_PER_ISA(row_split)
#define row_join GPUBOX_PER_ISA(row_join)
#define row_store GPUBOX_PER_ISA(row_store)

/* `count` pixels from (x, y) on, through the edges and in the source's type. They are in the plane
 * itself if they lie so there, and otherwise are gathered in `spare`. */
const uint8_t *row_fetch(const GpuboxSource *source, int32_t x, int32_t y, int32_t count,
                         uint8_t *spare);

/* Whether the last channel of `count` pixels of integers has its largest value in all of them. */
gboolean row_is_opaque(const uint8_t *row, int32_t count, int channels, int type);

/* row_fetch()'s pixels as floats, with the source's weighting. */
void row_load(const GpuboxSource *source, int32_t x, int32_t y, int32_t count, float *row);

void row_weigh(float *row, int32_t count, int channels, GpuboxWeighting weighting);
void row_unweigh(float *row, int32_t count, int channels, GpuboxWeighting weighting);
void row_finish(float *row, int32_t count, int channels, GpuboxFinish finish);

/* From whole pixels to a row for each channel, `pitch` floats apart; and back. */
void row_split(const float *pixels, int32_t count, int channels, float *planes, size_t pitch);
void row_join(const float *planes, size_t pitch, int32_t count, int channels, float *pixels);

/* Stores row `y` of the target, counted from its corner, with its weighting. Spoils `row`. */
void row_store(const GpuboxTarget *target, int32_t y, float *row);
