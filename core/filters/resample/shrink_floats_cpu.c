/* For each output row, a block sums a row of columns and then goes across them. */
#include "filters/resample/shrink_floats_cpu.h"

/* A row of GpuboxSum. */
typedef struct {
    float *restrict high, *restrict low;
} Sums;

static Sums sums_take(void **scratch, size_t pitch)
{
    float *high = scratch_take(scratch, 2 * pitch);
    return (Sums){high, high + pitch};
}

GPUBOX_INLINE GpuboxSum sums_get(Sums sums, int64_t i)
{
    return (GpuboxSum){sums.high[i], sums.low[i]};
}

GPUBOX_INLINE void sums_set(Sums sums, int64_t i, GpuboxSum sum)
{
    sums.high[i] = sum.high;
    sums.low[i] = sum.low;
}

static void add_plain(Sums columns, const float *restrict row, int64_t samples, float share)
{
    for (int64_t i = 0; i < samples; i++)
        sums_set(columns, i, gpubox_sum_add(sums_get(columns, i), share, row[i]));
}

GPUBOX_INLINE void add_weighted(Sums columns, Sums totals, const float *restrict row, int32_t width,
                                int channels, GpuboxWeighting weighting, float share,
                                float *restrict weights)
{
    for (int64_t x = 0; x < width; x++) {
        const float weight = gpubox_weight(row[(x + 1) * channels - 1], weighting);
        sums_set(totals, x, gpubox_sum_add(sums_get(totals, x), weight, share));
        for (int c = 0; c < channels; c++)
            weights[x * channels + c] = c < channels - 1 ? weight * share : share;
    }
    for (int64_t i = 0; i < (int64_t)width * channels; i++)
        sums_set(columns, i, gpubox_sum_add(sums_get(columns, i), weights[i], row[i]));
}

typedef struct {
    Sums columns, totals; /* the second has one for each pixel */
    Sums sums, counts;    /* for each sample of the target */
    float *spare;
} Rows;

GPUBOX_INLINE void sum_band(const GpuboxWork *work, const Band *band, Rows rows, int channels)
{
    const GpuboxShrink *shrink = work->settings;
    const GpuboxWeighting weighting = work->source.weighting;
    for (int32_t y = 0; y < band->height; y++) {
        const float *row = (const float *)band_row(band, y);
        if (weighting.opaque == 0.0f)
            add_plain(rows.columns, row, (int64_t)band->width * channels, shrink->share);
        else
            add_weighted(rows.columns, rows.totals, row, band->width, channels, weighting,
                         shrink->share, rows.spare);
    }
    for (int32_t left = 0, i = 0; left < band->width; left += shrink->factor) {
        const int32_t count = MIN(shrink->factor, band->width - left);
        const GpuboxSum area = {(float)(count * band->height) * shrink->share, 0};
        GpuboxSum sums[GPUBOX_PASS_CHANNELS] = {0}, total = {0};
        for (int32_t x = left; x < left + count; x++) {
            for (int c = 0; c < channels; c++)
                sums[c] = gpubox_sum_join(sums[c], sums_get(rows.columns, x * channels + c));
            total = gpubox_sum_join(total, sums_get(rows.totals, x));
        }
        for (int c = 0; c < channels; c++, i++) {
            sums_set(rows.sums, i, sums[c]);
            sums_set(rows.counts, i, weighting.opaque != 0.0f && c < channels - 1 ? total : area);
        }
    }
}

static void divide(Sums sums, Sums counts, int samples, float *restrict means)
{
    for (int i = 0; i < samples; i++)
        means[i] = gpubox_sum_divide(sums_get(sums, i), sums_get(counts, i));
}

void shrink_floats_run(const GpuboxWork *work, void *scratch, size_t pitch)
{
    const int channels = work->target.channels;
    Rows rows;
    rows.columns = sums_take(&scratch, pitch);
    rows.totals = sums_take(&scratch, pitch);
    rows.sums = sums_take(&scratch, pitch);
    rows.counts = sums_take(&scratch, pitch);
    rows.spare = scratch;
    for (int32_t y = 0; y < work->target.height; y++) {
        const Band band = band_of(work, y);
        memset(rows.columns.high, 0, (3 * pitch + band.width) * sizeof(float));
        if (channels == 1)
            sum_band(work, &band, rows, 1);
        else if (channels == 3)
            sum_band(work, &band, rows, 3);
        else if (channels == 4)
            sum_band(work, &band, rows, 4);
        else
            sum_band(work, &band, rows, channels);
        divide(rows.sums, rows.counts, work->target.width * channels, rows.spare);
        row_store(&work->target, y, rows.spare);
    }
}
