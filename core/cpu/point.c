/* The point pass, one step at a time along a row that stays in the L1 cache. */
#include "cpu/rows.h"

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / work->target.channels, 1,
                              2 * row_pitch(BLOCK_SAMPLES) * sizeof(float)};
}

GPUBOX_INLINE void apply_curve(GpuboxPoint point, int32_t curve, float *restrict row, int samples)
{
    for (int i = 0; i < samples; i++)
        row[i] = gpubox_point_curve(&point, curve, row[i]);
}

/* Treats every sample as a colour. */
static void apply(const GpuboxPoint *point, float *row, int samples)
{
    if (point->curve == GPUBOX_CURVE_DECODE)
        apply_curve(*point, GPUBOX_CURVE_DECODE, row, samples);
    else if (point->curve == GPUBOX_CURVE_ENCODE)
        apply_curve(*point, GPUBOX_CURVE_ENCODE, row, samples);
    for (int i = 0; point->offset != 0.0f && i < samples; i += LANES)
        floats_store(row + i, floats_load(row + i) + point->offset);
    for (int i = 0; point->limit != 0.0f && i < samples; i += LANES)
        floats_store(row + i, floats_saturate(floats_load(row + i), point->limit));
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxPoint *point = &work->pass->point;
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, samples = target->width * channels;
    float *row = scratch_take(&scratch, row_pitch(samples)), *before = scratch;
    const gboolean saves_alpha =
        point->colours < channels &&
        (point->curve != GPUBOX_CURVE_NONE || point->offset != 0.0f || point->limit != 0.0f);
    for (int32_t y = 0; y < target->height; y++) {
        row_load(&work->source, target->x, target->y + y, target->width, row);
        row_unweigh(row, target->width, channels, point->unweigh);
        if (saves_alpha)
            memcpy(before, row, samples * sizeof *row);
        apply(point, row, samples);
        for (int i = point->colours; saves_alpha && i < samples; i += channels)
            row[i] = before[i];
        row_weigh(row, target->width, channels, point->weigh);
        row_store(target, y, row);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(point) = {shape, run};
