#include "cpu/rows.h"
#include "kernels/lens/bloom.h"

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / work->target.channels, 1,
                              row_pitch(BLOCK_SAMPLES) * sizeof(float)};
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxBloom bloom = *GPUBOX_SETTINGS(GpuboxBloom, work);
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels;
    float *row = scratch;
    for (int32_t y = 0; y < target->height; y++) {
        row_load(&work->source, target->x, target->y + y, target->width, row);
        for (int32_t x = 0; x < target->width; x++)
            gpubox_bloom_pixel(&bloom, row + x * channels, channels);
        row_store(target, y, row);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(bloom) = {shape, run};
