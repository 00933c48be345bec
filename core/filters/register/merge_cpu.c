/* The merge pass. Ranks come from Batcher's sorting network, whose wires are whole rows of keys. */
#include "cpu/rows.h"
#include "kernels/register/merge.h"

enum { MOST_SAMPLES = 512, SCRATCH_SAMPLES = 1 << 16 };

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const int32_t count = work->source.y.size, channels = work->source.channels;
    const int32_t width = CLAMP(SCRATCH_SAMPLES / count, 64, MOST_SAMPLES) / channels;
    return (GpuboxBlockShape){width, 1,
                              (count + 5) * row_pitch((int64_t)width * channels) * sizeof(float)};
}

/* Loads a picture's row, and beside it what each sample counts for. */
static void load(const GpuboxWork *work, int32_t z, float *row, float *alphas)
{
    const int32_t channels = work->target.channels,
                  colours = GPUBOX_SETTINGS(GpuboxMerge, work)->colours;
    row_load(&work->source, work->target.x, z, work->target.width, row);
    for (int32_t i = 0; i < work->target.width * channels; i += channels) {
        for (int c = 0; c < channels; c++)
            alphas[i + c] = c < colours && colours < channels ? row[i + colours] : 1.0f;
    }
}

static void order(int32_t *restrict low, int32_t *restrict high, int32_t samples)
{
    for (int32_t i = 0; i < samples; i++) {
        const int32_t a = low[i], b = high[i];
        low[i] = MIN(a, b);
        high[i] = MAX(a, b);
    }
}

static void sort(int32_t *keys, size_t pitch, int32_t count, int32_t samples)
{
    for (int32_t run = 1; run < count; run *= 2) {
        for (int32_t gap = run; gap > 0; gap /= 2) {
            for (int32_t start = gap % run; start + gap < count; start += 2 * gap) {
                for (int32_t i = start; i < MIN(start + gap, count - gap); i++) {
                    if (i / (2 * run) == (i + gap) / (2 * run))
                        order(keys + i * pitch, keys + (i + gap) * pitch, samples);
                }
            }
        }
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxMerge merge = *GPUBOX_SETTINGS(GpuboxMerge, work);
    const int32_t count = work->source.y.size, channels = work->target.channels;
    const int32_t samples = work->target.width * channels;
    const size_t pitch = row_pitch(samples);
    float *row = scratch_take(&scratch, pitch), *alphas = scratch_take(&scratch, pitch);
    GpuboxMergeSum *sums = memset(scratch_take(&scratch, 3 * pitch), 0, samples * sizeof *sums);
    int32_t *keys = scratch;
    const gboolean averages = merge.method == GPUBOX_MERGE_MEAN;
    for (int32_t z = 0; z < count; z++) {
        load(work, z, row, alphas);
        for (int32_t i = 0; i < samples; i++)
            keys[z * pitch + i] = gpubox_merge_key(row[i], alphas[i]);
        for (int32_t i = 0; averages && i < samples; i++)
            gpubox_merge_add(&sums[i], row[i], alphas[i]);
    }
    if (!averages || merge.colours < channels)
        sort(keys, pitch, count, samples);
    for (int32_t i = 0, c = 0; i < samples; i++, c = c + 1 < channels ? c + 1 : 0) {
        const int32_t method = c < merge.colours ? merge.method : GPUBOX_MERGE_MAX;
        int32_t present = count;
        while (method != GPUBOX_MERGE_MEAN && present > 0 &&
               keys[(present - 1) * pitch + i] == GPUBOX_MERGE_ABSENT)
            present--;
        row[i] = method == GPUBOX_MERGE_MEAN
                     ? gpubox_merge_mean(sums[i])
                     : gpubox_merge_middle(keys[gpubox_merge_rank(method, present, 0) * pitch + i],
                                           keys[gpubox_merge_rank(method, present, 1) * pitch + i]);
    }
    row_store(&work->target, 0, row);
}

const GpuboxCpuPass GPUBOX_PER_ISA(merge) = {shape, run};
