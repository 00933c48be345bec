/* The passes of deconvolution. A block keeps its window of rows in a ring. */
#include "cpu/rows.h"
#include "kernels/denoise/lucy.h"
#include "kernels/denoise/softness.h"

enum { BLOCK_WIDTH = 512, MAX_RADIUS = GPUBOX_LUCY_MAX_RADIUS, RING = 2 * MAX_RADIUS + 1 };

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch((int64_t)(BLOCK_WIDTH + 2 * MAX_RADIUS) * work->target.channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, 1 + 6 * GPUBOX_SETTINGS(GpuboxLucy, work)->reach,
                              (RING + 3) * pitch_for(work) * sizeof(float)};
}

/* taps[j] is the row of samples that lie j pixels from the centre, either way. */
static void blur(const GpuboxLucyTuning *tuning, int32_t radius, const float *const *taps,
                 int32_t samples, float *out)
{
    for (int32_t i = 0; i < samples; i += GROUP_SAMPLES) {
        Floats twice[GROUP], sums[GROUP] = {0};
        for (int g = 0; g < GROUP; g++)
            twice[g] = 2.0f * floats_load(taps[0] + i + g * LANES);
        for (int32_t j = radius; j > 0; j--) {
            const Floats weight = floats_splat(tuning->weights[j]);
            for (int g = 0; g < GROUP; g++) {
                const Floats pair =
                    floats_load(taps[j] + i + g * LANES) + floats_load(taps[-j] + i + g * LANES);
                sums[g] = floats_fma(weight, pair - twice[g], sums[g]);
            }
        }
        for (int g = 0; g < GROUP; g++)
            floats_store(out + i + g * LANES, floats_load(taps[0] + i + g * LANES) + sums[g]);
    }
}

static void combine(GpuboxLucy lucy, float doubt, const float *restrict others, int32_t samples,
                    float *restrict row)
{
    if (lucy.mode == GPUBOX_LUCY_COMPARE) {
        for (int32_t i = 0; i < samples; i++)
            row[i] = gpubox_lucy_compare(lucy.least, row[i], others[i]);
    } else {
        for (int32_t i = 0; i < samples; i++)
            row[i] = gpubox_lucy_update(doubt, row[i], others[i]);
    }
}

static void iterate(const GpuboxWork *work, void *scratch)
{
    const GpuboxLucy *lucy = work->settings;
    const GpuboxLucyTuning *tuning = (const GpuboxLucyTuning *)work->sides[1].pixels;
    const GpuboxTarget *target = &work->target;
    const int32_t radius = MIN(tuning->radius, lucy->reach), channels = target->channels;
    const int32_t period = 2 * radius + 1, wide = target->width + 2 * radius;
    g_assert(period > 0);
    const size_t pitch = pitch_for(work);
    float *tall = scratch_take(&scratch, pitch), *row = scratch_take(&scratch, pitch);
    float *others = scratch_take(&scratch, pitch), *ring = scratch;
    const float *down[RING] = {0}, *across[RING] = {0};
    for (int32_t j = 0; j < period; j++)
        across[j] = tall + j * channels;
    for (int32_t y = 0, loaded = 0; y < target->height; y++) {
        for (; loaded < y + period; loaded++)
            row_load(&work->source, target->x - radius, target->y - radius + loaded, wide,
                     ring + loaded % period * pitch);
        for (int32_t j = 0; j < period; j++)
            down[j] = ring + (y + j) % period * pitch;
        blur(tuning, radius, down + radius, wide * channels, tall);
        blur(tuning, radius, across + radius, target->width * channels, row);
        row_load(&work->sides[0], target->x, target->y + y, target->width, others);
        combine(*lucy, tuning->doubt, others, target->width * channels, row);
        row_store(target, y, row);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxLucy lucy = *GPUBOX_SETTINGS(GpuboxLucy, work);
    const GpuboxTarget *target = &work->target;
    if (lucy.mode <= GPUBOX_LUCY_UPDATE) {
        iterate(work, scratch);
        return;
    }
    float *rows[GPUBOX_PASS_INPUTS];
    g_assert(work->pass->side_count < GPUBOX_PASS_INPUTS);
    for (int k = 0; k < GPUBOX_PASS_INPUTS; k++)
        rows[k] =
            memset(scratch_take(&scratch, pitch_for(work)), 0, pitch_for(work) * sizeof(float));
    float *row = scratch;
    for (int32_t y = 0; y < target->height; y++) {
        for (int k = 0; k <= work->pass->side_count; k++)
            row_load(&work->inputs[k], target->x, target->y + y, target->width, rows[k]);
        /* At the end, the source lacks alpha. */
        const float *source = rows[0];
        for (int32_t x = 0, i = 0; x < target->width; x++, source += work->source.channels) {
            for (int c = 0; c < target->channels; c++, i++)
                row[i] = gpubox_lucy_other(&lucy, lucy.mode, c, source[c], rows[1][i], rows[2][i]);
        }
        row_store(target, y, row);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(lucy) = {shape, run};
GPUBOX_CPU_OP(softness);
