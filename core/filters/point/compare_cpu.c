/* The compare pass, a row at a time. */
#include "filters/point/compare_cpu.h"

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / work->target.channels, 1,
                              2 * row_pitch(BLOCK_SAMPLES) * sizeof(float)};
}

/* With the mode and the channels constant, compilers vectorise this. */
GPUBOX_INLINE void compare_pixels(GpuboxCompare op, int32_t mode, int channels, float *restrict row,
                                  const float *restrict average, int32_t width)
{
    for (int64_t x = 0; x < width; x++)
        gpubox_compare(&op, mode, channels, row + x * channels, average + x * channels);
}

GPUBOX_INLINE void compare_row(const GpuboxCompare *op, int32_t mode, int channels, float *row,
                               const float *average, int32_t width)
{
    /* Without alpha, channels that are all treated alike are one long gray row. */
    if (channels == 1 || (mode != GPUBOX_COMPARE_PIXELS && op->colours == channels))
        compare_pixels(*op, mode, 1, row, average, width * channels);
    else if (channels == 3)
        compare_pixels(*op, mode, 3, row, average, width);
    else if (channels == 4)
        compare_pixels(*op, mode, 4, row, average, width);
    else
        compare_pixels(*op, mode, channels, row, average, width);
}

void row_sharpen(const GpuboxCompare *op, int channels, float *row, const float *average,
                 int32_t width)
{
    if (op->colours < channels && 4 % channels != 0) {
        compare_pixels(*op, GPUBOX_COMPARE_SHARPEN, channels, row, average, width);
        return;
    }
    Ints kept = {0};
    if (op->colours < channels)
        kept = channels == 4 ? alpha_lanes(4) : alpha_lanes(channels);
    const Floats gain = floats_splat(op->gain);
    const float threshold = op->threshold, limit = op->limit;
    for (int64_t i = 0; i < (int64_t)width * channels; i += LANES) {
        const Floats value = floats_load(row + i), difference = value - floats_load(average + i);
        Floats sharp = floats_select((Floats)((Words)difference & 0x7fffffffu) < threshold, value,
                                     floats_fma(gain, difference, value));
        if (limit != 0.0f)
            sharp = floats_saturate(sharp, limit);
        floats_store(row + i, floats_select(kept, value, sharp));
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxCompare *op = work->settings;
    const GpuboxTarget *target = &work->target;
    float *row = scratch_take(&scratch, row_pitch(BLOCK_SAMPLES)), *average = scratch;
    for (int32_t y = 0; y < target->height; y++) {
        row_load(&work->source, target->x, target->y + y, target->width, row);
        row_load(&work->sides[0], target->x, target->y + y, target->width, average);
        if (op->mode == GPUBOX_COMPARE_SHARPEN)
            row_sharpen(op, target->channels, row, average, target->width);
        else if (op->mode == GPUBOX_COMPARE_CHANNELS)
            compare_row(op, GPUBOX_COMPARE_CHANNELS, target->channels, row, average, target->width);
        else
            compare_row(op, GPUBOX_COMPARE_PIXELS, target->channels, row, average, target->width);
        row_store(target, y, row);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(compare) = {shape, run};
