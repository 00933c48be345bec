/* The float mean along one axis. A sweep advances many lanes at once: all the samples of a block's
 * row when it goes down, and the channels of a pixel when it goes across. */
#include "cpu/prefetch.h"
#include "kernels/blur/mean.h"

/* Going down, blocks are tall, so they must be narrow for threads to have one each. */
enum { VERTICAL_SAMPLES = 512 };

/* Rows between asking for one and using it. */
enum { AHEAD = 2 };

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxMean *mean = work->settings;
    const int channels = work->target.channels;
    if (mean->vertical)
        return (GpuboxBlockShape){VERTICAL_SAMPLES / channels, 8 * mean->radius,
                                  row_pitch(VERTICAL_SAMPLES) * sizeof(float)};
    const int32_t width = MIN(MAX(BLOCK_SAMPLES, 8 * mean->radius), work->target.width);
    return (GpuboxBlockShape){
        width, 1, 2 * row_pitch((int64_t)(width + 2 * mean->radius) * channels) * sizeof(float)};
}

/* The source's samples at a position on the line. Going across, `row` holds the whole line. */
GPUBOX_INLINE const float *samples_at(const GpuboxWork *work, gboolean vertical, float *row,
                                      int lanes, int32_t position)
{
    const GpuboxTarget *target = &work->target;
    if (!vertical)
        return row +
               (int64_t)(position - target->x + GPUBOX_SETTINGS(GpuboxMean, work)->radius) * lanes;
    row_load(&work->source, target->x, position, target->width, row);
    return row;
}

/* Both are rows of the plane. */
static void fetch_rows(const GpuboxWork *work, int32_t source_y, int32_t target_y)
{
    const GpuboxTarget *target = &work->target;
    const PrefetchPair next = prefetch_pair(work, source_y, target_y - target->y);
    prefetch_issue_pair(&next, 0, target->width * target->channels);
}

GPUBOX_INLINE void add_samples(const float *restrict in, const float *restrict pivot, float inverse,
                               int lanes, float *restrict high, float *restrict low)
{
    for (int i = 0; i < lanes; i++) {
        const GpuboxSum sum =
            gpubox_sum_add((GpuboxSum){high[i], low[i]}, in[i] - pivot[i], inverse);
        high[i] = sum.high;
        low[i] = sum.low;
    }
}

/* `pivot` and the sums' two parts have room for the lanes. */
GPUBOX_INLINE void sweep(const GpuboxWork *work, gboolean vertical, float *row, int lanes,
                         uint8_t *line, float *restrict pivot, float *restrict high,
                         float *restrict low)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxMean, work)->radius, n = 2 * radius + 1;
    const int32_t origin = vertical ? target->y : target->x;
    const int32_t limit = origin + (vertical ? target->height : target->width);
    const int64_t step = vertical ? target->stride : lanes * (int64_t)sizeof(float);
    const float inverse = 1.0f / (float)n;

    for (int32_t group = origin / n * n; group < limit; group += n) {
        const int32_t begin = MAX(group, origin), end = MIN(group + n, limit);
        const float *restrict in = samples_at(work, vertical, row, lanes, group + radius);
        for (int i = 0; i < lanes; i++) {
            pivot[i] = in[i];
            high[i] = low[i] = 0;
        }
        for (int32_t j = group + n - 1; j >= begin; j--) {
            in = samples_at(work, vertical, row, lanes, j - radius);
            if (vertical)
                fetch_rows(work, j - AHEAD - radius, j - AHEAD);
            add_samples(in, pivot, inverse, lanes, high, low);
            for (int i = 0; j < end && i < lanes; i++)
                ((float *)(line + (j - origin) * step))[i] = high[i] + low[i];
        }
        for (int i = 0; i < lanes; i++)
            high[i] = low[i] = 0;
        for (int32_t j = group; j < end; j++) {
            if (j > group) {
                in = samples_at(work, vertical, row, lanes, j + radius);
                if (vertical)
                    fetch_rows(work, j + AHEAD + radius, -1);
                add_samples(in, pivot, inverse, lanes, high, low);
            }
            if (j < begin)
                continue;
            float *restrict out = (float *)(line + (j - origin) * step);
            /* Going across, storing the row makes its NaNs alike. */
            for (int i = 0; i < lanes; i++) {
                const float mean = (pivot[i] + out[i]) + (high[i] + low[i]);
                out[i] = vertical ? gpubox_canonical(mean) : mean;
            }
        }
    }
}

GPUBOX_INLINE void sweep_rows(const GpuboxWork *work, float *row, int channels)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxMean, work)->radius;
    float *out = row + row_pitch((int64_t)(target->width + 2 * radius) * channels);
    float pivot[GPUBOX_PASS_CHANNELS], high[GPUBOX_PASS_CHANNELS], low[GPUBOX_PASS_CHANNELS];
    for (int32_t y = 0; y < target->height; y++) {
        row_load(&work->source, target->x - radius, target->y + y, target->width + 2 * radius, row);
        sweep(work, FALSE, row, channels, (uint8_t *)out, pivot, high, low);
        row_store(target, y, out);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const int channels = work->target.channels;
    if (GPUBOX_SETTINGS(GpuboxMean, work)->vertical) {
        float pivot[VERTICAL_SAMPLES], high[VERTICAL_SAMPLES], low[VERTICAL_SAMPLES];
        sweep(work, TRUE, scratch, work->target.width * channels, work->target.pixels, pivot, high,
              low);
    } else if (channels == 1) {
        sweep_rows(work, scratch, 1);
    } else if (channels == 3) {
        sweep_rows(work, scratch, 3);
    } else if (channels == 4) {
        sweep_rows(work, scratch, 4);
    } else {
        /* Without the bound, GCC warns of vectors that would pass the ends of the sums. */
        sweep_rows(work, scratch, MIN(channels, GPUBOX_PASS_CHANNELS));
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(mean) = {shape, run};
