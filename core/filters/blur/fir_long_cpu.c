/* Convolution with a long table. Going down, a block keeps its window of rows in a ring. */
#include "cpu/rows.h"
#include "kernels/blur/fir_long.h"

/* Going down, rows are short, so that the ring stays in the L2 cache. */
enum { VERTICAL_SAMPLES = 512 };

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const int32_t radius = GPUBOX_SETTINGS(GpuboxFirLong, work)->radius,
                  channels = work->target.channels;
    if (GPUBOX_SETTINGS(GpuboxFirLong, work)->vertical)
        return (GpuboxBlockShape){VERTICAL_SAMPLES / channels, 16,
                                  (2 * radius + 2) * row_pitch(VERTICAL_SAMPLES) * sizeof(float)};
    return (GpuboxBlockShape){BLOCK_SAMPLES / channels, 1,
                              2 * row_pitch(BLOCK_SAMPLES + 2 * radius * channels) * sizeof(float)};
}

/* Tap t, from 0 to twice the radius, starts at taps + (first + t) % period * step. */
static void filter(const GpuboxFirLong *convolve, const float *taps, int32_t first, size_t step,
                   int samples, float *out)
{
    const int32_t radius = convolve->radius, period = 2 * radius + 1;
    for (int i = 0; i < samples; i += GROUP_SAMPLES) {
        Floats centre[GROUP], sums[GROUP] = {0};
        for (int g = 0; g < GROUP; g++)
            centre[g] = floats_load(taps + (first + radius) % period * step + i + g * LANES);
        int32_t before = first, after = (first + 2 * radius) % period;
        for (int32_t j = radius; j > 0; j--) {
            const Floats weight = floats_splat(convolve->weights[j]);
            for (int g = 0; g < GROUP; g++) {
                const Floats later = floats_load(taps + after * step + i + g * LANES);
                const Floats earlier = floats_load(taps + before * step + i + g * LANES);
                sums[g] = floats_fma(weight, (later - centre[g]) + (earlier - centre[g]), sums[g]);
            }
            before = before + 1 == period ? 0 : before + 1;
            after = (after == 0 ? period : after) - 1;
        }
        for (int g = 0; g < GROUP; g++)
            floats_store(out + i + g * LANES, centre[g] + sums[g]);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxFirLong *convolve = work->settings;
    const GpuboxTarget *target = &work->target;
    const int32_t radius = convolve->radius, period = 2 * radius + 1;
    const int samples = target->width * target->channels;
    const size_t pitch = row_pitch(samples);
    float *out = scratch_take(&scratch, pitch), *taps = scratch;

    for (int32_t y = 0, loaded = 0; y < target->height; y++) {
        if (convolve->vertical) {
            for (; loaded < y + period; loaded++)
                row_load(&work->source, target->x, target->y - radius + loaded, target->width,
                         taps + loaded % period * pitch);
            filter(convolve, taps, y % period, pitch, samples, out);
        } else {
            row_load(&work->source, target->x - radius, target->y + y, target->width + 2 * radius,
                     taps);
            filter(convolve, taps, 0, target->channels, samples, out);
        }
        row_store(target, y, out);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(fir_long) = {shape, run};
