/* Interpolation. A block keeps a ring of coarse rows, each already upsampled along x. */
#include "cpu/prefetch.h"
#include "filters/blur/taps_cpu.h"
#include "kernels/blur/upsample.h"

enum { LOBES = GPUBOX_FIR_LOBES, MAX_STEP = GPUBOX_FIR_MAX_STEP };

/* Rows are upsampled in whole cells, so they may start and end a cell beyond the block. */
static size_t pitch_for(int32_t width, int channels)
{
    return row_pitch((int64_t)(width + 2 * MAX_STEP + LOBES) * channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const int channels = work->target.channels;
    const int32_t width = MIN(BLOCK_SAMPLES / channels, work->target.width);
    return (GpuboxBlockShape){width,
                              4 * LOBES * GPUBOX_SETTINGS(GpuboxUpsample, work)[GPUBOX_Y].step,
                              (LOBES + MAX_STEP + 1) * pitch_for(width, channels) * sizeof(float)};
}

GPUBOX_INLINE void interpolate_by(int step, GpuboxUpsample upsample, const float *const *taps,
                                  int samples, float *out, size_t pitch, const Prefetch *prefetch)
{
    const float *rows[LOBES];
    memcpy(rows, taps, sizeof rows);
    for (int i = 0; i < samples; i += LANES) {
        if (i % GROUP_SAMPLES == 0)
            prefetch_issue(prefetch, i, GROUP_SAMPLES);
        Floats sums[MAX_STEP], last = floats_load(rows[0] + i);
        for (int phase = 0; phase < step; phase++)
            sums[phase] = floats_load(rows[LOBES / 2 - 1] + i);
        for (int t = 0; t < LOBES - 1; t++) {
            const Floats next = floats_load(rows[t + 1] + i), difference = next - last;
            for (int phase = 0; phase < step; phase++)
                sums[phase] =
                    floats_fma(floats_splat(upsample.weights[phase][t]), difference, sums[phase]);
            last = next;
        }
        for (int phase = 0; phase < step; phase++)
            floats_store(out + phase * pitch + i, sums[phase]);
    }
}

/* Makes every phase, each in a row of `out`, while the rows' samples are in the cache. */
static void interpolate(const GpuboxUpsample *upsample, const float *const *rows, int samples,
                        float *out, size_t pitch, const Prefetch *prefetch)
{
    if (upsample->step == 2)
        interpolate_by(2, *upsample, rows, samples, out, pitch, prefetch);
    else
        interpolate_by(MAX_STEP, *upsample, rows, samples, out, pitch, prefetch);
}

/* Leaves the block's part of coarse row y in `out`, from pixel target->x % step on. */
static void upsample_row(const GpuboxWork *work, int32_t y, float *coarse, float *phases,
                         size_t pitch, float *out)
{
    const GpuboxUpsample *upsample = &GPUBOX_SETTINGS(GpuboxUpsample, work)[GPUBOX_X];
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, step = upsample->step;
    if (step == 1) {
        row_load(&work->source, target->x, y, target->width, out);
        return;
    }
    const int32_t first = target->x / step;
    const int32_t cells = (target->x + target->width - 1) / step - first + 1;
    row_load(&work->source, first + upsample->first, y, cells + LOBES - 1, coarse);
    const float *taps[LOBES];
    for (int t = 0; t < LOBES; t++)
        taps[t] = coarse + t * channels;
    interpolate(upsample, taps, cells * channels, phases, pitch, &(Prefetch){0});
    for (int32_t cell = 0; cell < cells; cell++) {
        for (int phase = 0; phase < step; phase++, out += channels)
            pixel_copy(out, phases + phase * pitch + cell * channels, channels);
    }
    memset(out, 0, LANES * sizeof *out);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxUpsample *upsample = &GPUBOX_SETTINGS(GpuboxUpsample, work)[GPUBOX_Y];
    const GpuboxTarget *target = &work->target;
    const size_t pitch = pitch_for(target->width, target->channels);
    float *ring = scratch_take(&scratch, LOBES * pitch);
    float *phases = scratch_take(&scratch, MAX_STEP * pitch), *coarse = scratch;
    const int skip =
        target->x % GPUBOX_SETTINGS(GpuboxUpsample, work)[GPUBOX_X].step * target->channels;

    if (upsample->step == 1) {
        for (int32_t y = 0; y < target->height; y++) {
            upsample_row(work, target->y + y, coarse, phases, pitch, ring);
            row_store(target, y, ring + skip);
        }
        return;
    }
    int32_t ready = target->y / upsample->step;
    for (int32_t cell = ready; cell * upsample->step < target->y + target->height; cell++) {
        for (; ready < cell + LOBES; ready++)
            upsample_row(work, ready + upsample->first, coarse, phases, pitch,
                         ring + ready % LOBES * pitch);
        const float *rows[LOBES];
        for (int t = 0; t < LOBES; t++)
            rows[t] = ring + (cell + t) % LOBES * pitch + skip;
        const Prefetch stored =
            prefetch_in_target(target, cell * upsample->step - target->y, upsample->step);
        interpolate(upsample, rows, target->width * target->channels, phases, pitch, &stored);
        for (int phase = 0; phase < upsample->step; phase++) {
            const int32_t y = cell * upsample->step + phase - target->y;
            if (y >= 0 && y < target->height)
                row_store(target, y, phases + phase * pitch);
        }
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(upsample) = {shape, run};
