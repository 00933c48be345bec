/* The Sobel pass, down a block with its last three rows at hand. */
#include "cpu/prefetch.h"
#include "kernels/edges/gradient.h"

enum {
    MIN_ROWS = 32,
    RUN = 256, /* samples between two requests for the next rows */
};

static size_t pitch_of(int32_t width, int channels)
{
    return row_pitch((int64_t)(width + 2) * channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const int channels = work->target.channels, width = BLOCK_SAMPLES / channels;
    return (GpuboxBlockShape){width, MIN_ROWS, 4 * pitch_of(width, channels) * sizeof(float)};
}

GPUBOX_INLINE void measure(GpuboxSobel sobel, int32_t output, float *const rows[3], int step,
                           float *restrict out, int begin, int end)
{
    const float *a = rows[0], *b = rows[1], *c = rows[2];
    for (int i = begin; i < end; i++) {
        const GpuboxSobelRow above = gpubox_sobel_row(a[i], a[i + step], a[i + 2 * step]);
        const GpuboxSobelRow middle = gpubox_sobel_row(b[i], b[i + step], b[i + 2 * step]);
        const GpuboxSobelRow below = gpubox_sobel_row(c[i], c[i + step], c[i + 2 * step]);
        out[i] = gpubox_sobel_value(sobel, output, gpubox_sobel_x(above, middle, below),
                                    gpubox_sobel_y(above, below));
    }
}

static void load_seen(const GpuboxWork *work, int32_t x, int32_t y, int32_t count, float *row)
{
    const GpuboxSource *source = &work->source;
    const int last = source->channels - 1;
    const float opaque =
        GPUBOX_SETTINGS(GpuboxSobel, work)->on_paper ? source->weighting.opaque : 0.0f;
    row_load(source, x, y, count, row);
    for (int32_t i = 0; opaque != 0.0f && i < count; i++, row += source->channels) {
        for (int c = 0; c < last; c++)
            row[c] = gpubox_over_white(row[c], row[last], opaque);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxSobel sobel = *GPUBOX_SETTINGS(GpuboxSobel, work);
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, samples = target->width * channels;
    const size_t pitch = pitch_of(target->width, channels);
    float *ring = scratch_take(&scratch, 3 * pitch), *out = scratch;
    memset(out, 0, pitch * sizeof *out);
    for (int32_t y = -2; y < target->height; y++) {
        float *const rows[] = {ring + (y + 3) % 3 * pitch, ring + (y + 4) % 3 * pitch,
                               ring + (y + 5) % 3 * pitch};
        load_seen(work, target->x - 1, target->y + y + 1, target->width + 2, rows[2]);
        if (y < 0)
            continue;
        const PrefetchPair next = prefetch_pair(work, target->y + y + 2, y);
        for (int i = 0; i < samples; i += RUN) {
            const int end = MIN(i + RUN, samples);
            prefetch_issue_pair(&next, i, end - i);
            if (sobel.output == GPUBOX_SOBEL_MAGNITUDE)
                measure(sobel, GPUBOX_SOBEL_MAGNITUDE, rows, channels, out, i, end);
            else if (sobel.output == GPUBOX_SOBEL_DIRECTION)
                measure(sobel, GPUBOX_SOBEL_DIRECTION, rows, channels, out, i, end);
            else if (sobel.output == GPUBOX_SOBEL_X)
                measure(sobel, GPUBOX_SOBEL_X, rows, channels, out, i, end);
            else
                measure(sobel, GPUBOX_SOBEL_Y, rows, channels, out, i, end);
        }
        for (int i = sobel.colours; sobel.colours < channels && i < samples; i += channels)
            out[i] = sobel.keeps_alpha ? rows[1][i + channels] : work->source.weighting.opaque;
        row_store(target, y, out);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(sobel) = {shape, run};
