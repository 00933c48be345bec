/* Block means. For each output row, a block sums a row of columns and then goes across them. The
 * sums of large integers are doubles, which hold them exactly. */
#include "filters/resample/shrink_floats_cpu.h"
#include "filters/resample/shrink_small_cpu.h"

enum {
    /* Sums of alpha then stay below 2^35, where a mean of integers is either a half or further from
     * one than a double's errors. */
    MAX_ROUNDING_FACTOR = 724,
    RUN = 64, /* pixels between two requests for the next row */
};

typedef struct {
    const GpuboxWork *work;
    Band band;
    double *columns;
    double *sums, *counts; /* for each sample of the target */
    float *means;
} Block;

static int32_t width_for(const GpuboxWork *work)
{
    return MAX(BLOCK_SAMPLES / work->target.channels / GPUBOX_SETTINGS(GpuboxShrink, work)->factor,
               1);
}

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch((int64_t)width_for(work) * GPUBOX_SETTINGS(GpuboxShrink, work)->factor *
                     work->target.channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){width_for(work), 1, 9 * pitch_for(work) * sizeof(float)};
}

/* Adds `count` pixels. Alpha's sums serve as those of the weights. */
GPUBOX_INLINE void add_weighted(const uint8_t *restrict row, int type, int channels, int64_t count,
                                double *restrict columns)
{
    int64_t x = 0;
    for (; 4 % channels == 0 && x * channels + LANES <= count * channels; x += LANES / channels) {
        const Floats v = floats_from_words(words_widen(row + (x * channels << type), type));
        const Floats weight =
            floats_select(alpha_lanes(channels), floats_splat(1.0f), floats_alphas(v, channels));
        for (int half = 0; half < 2; half++) {
            double *sums = columns + x * channels + half * LANES / 2;
            floats_store(sums,
                         (Floats)((Doubles)floats_load(sums) + doubles_from_floats(weight, half) *
                                                                   doubles_from_floats(v, half)));
        }
    }
    for (; x < count; x++) {
        const double alpha = gpubox_sample_load(row, type, (x + 1) * channels - 1);
        for (int64_t i = x * channels; i < (x + 1) * channels - 1; i++)
            columns[i] += alpha * gpubox_sample_load(row, type, i);
        columns[(x + 1) * channels - 1] += alpha;
    }
}

GPUBOX_INLINE void add_row(const Block *block, int32_t y, int type)
{
    const GpuboxWeighting weighting = block->work->source.weighting;
    const uint8_t *first = band_row(&block->band, y), *next = band_row(&block->band, y + 1);
    const int channels = block->work->source.channels;
    for (int64_t x = 0; x < block->band.width; x += RUN) {
        const int64_t count = MIN(RUN, block->band.width - x), offset = x * channels << type;
        for (int64_t at = 0; at < count * channels << type; at += 64)
            __builtin_prefetch(next + offset + at, 0, 2);
        const uint8_t *restrict row = first + offset;
        double *restrict columns = block->columns + x * channels;
        if (weighting.opaque == 0.0f) {
            for (int64_t i = 0; i < count * channels; i++)
                columns[i] += gpubox_sample_load(row, type, i);
        } else if (channels == 4) {
            add_weighted(row, type, 4, count, columns);
        } else if (channels == 2) {
            add_weighted(row, type, 2, count, columns);
        } else if (channels == 5) {
            add_weighted(row, type, 5, count, columns);
        } else {
            add_weighted(row, type, channels, count, columns);
        }
    }
}

GPUBOX_INLINE void add_across(Block block, int channels)
{
    const int32_t factor = GPUBOX_SETTINGS(GpuboxShrink, block.work)->factor;
    const gboolean weighted = block.work->source.weighting.opaque != 0.0f;
    for (int32_t left = 0; left < block.band.width; left += factor) {
        const int32_t count = MIN(factor, block.band.width - left);
        double sums[GPUBOX_PASS_CHANNELS] = {0};
        for (int32_t x = left; x < left + count; x++) {
            for (int c = 0; c < channels; c++)
                sums[c] += block.columns[x * channels + c];
        }
        const double area = count * block.band.height;
        for (int c = 0; c < channels; c++) {
            *block.sums++ = sums[c];
            *block.counts++ = weighted && c < channels - 1 ? MAX(sums[channels - 1], 1) : area;
        }
    }
}

static void store_row(const Block *block, int32_t y)
{
    const GpuboxTarget target = block->work->target;
    const double *restrict sums = block->sums, *restrict counts = block->counts;
    float *restrict means = block->means;
    const int samples = target.width * target.channels;
    if (target.type == GPUBOX_F32) {
        for (int i = 0; i < samples; i++)
            means[i] = (float)sums[i] / (float)counts[i];
    } else if (GPUBOX_SETTINGS(GpuboxShrink, block->work)->factor <= MAX_ROUNDING_FACTOR) {
        for (int i = 0; i < samples; i++)
            means[i] = (float)(int32_t)(sums[i] / counts[i] + 0.5);
    } else {
        for (int i = 0; i < samples; i++)
            means[i] =
                (float)gpubox_mean64((int64_t)sums[i], (int64_t)counts[i], 1.0f / (float)counts[i]);
    }
    row_store(&target, y, means);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const size_t pitch = pitch_for(work);
    const int channels = work->target.channels;
    if (work->source.type == GPUBOX_F32) {
        shrink_floats_run(work, scratch, pitch);
        return;
    }
    int32_t y = shrink_small_run(work, scratch, pitch);
    Block block = {.work = work};
    block.columns = scratch_take(&scratch, 2 * pitch);
    block.sums = scratch_take(&scratch, 2 * pitch);
    block.counts = scratch_take(&scratch, 2 * pitch);
    block.means = scratch;
    for (; y < work->target.height; y++) {
        block.band = band_of(work, y);
        memset(block.columns, 0, sizeof(double) * block.band.width * channels);
        for (int32_t row = 0; row < block.band.height; row++) {
            if (work->source.type == GPUBOX_U8)
                add_row(&block, row, GPUBOX_U8);
            else
                add_row(&block, row, GPUBOX_U16);
        }
        if (channels == 1)
            add_across(block, 1);
        else if (channels == 2)
            add_across(block, 2);
        else if (channels == 3)
            add_across(block, 3);
        else if (channels == 4)
            add_across(block, 4);
        else
            add_across(block, GPUBOX_PASS_CHANNELS);
        store_row(&block, y);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(shrink) = {shape, run};
