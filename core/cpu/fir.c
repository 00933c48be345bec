/* Convolution and decimation. A block keeps a ring of source rows as floats, filters a few
 * output rows at a time down the columns, and then each of those along the row. */
#include "cpu/taps.h"

enum {
    /* Output rows that share one trip of the ring through the L1 cache. */
    BATCH = 4,
    MAX_TAPS = 2 * GPUBOX_FIR_MAX_RADIUS,
    MAX_RING = (BATCH - 1) * GPUBOX_FIR_MAX_STEP + MAX_TAPS + 1,
};

/* The source pixels that `outputs` outputs read. */
static int32_t footprint(const GpuboxFir *fir, int32_t outputs)
{
    return (outputs - 1) * fir->step + fir->taps + 1;
}

/* The ring, the batch, a row for each phase, and the output row. */
static size_t scratch_rows(const GpuboxFir *fir)
{
    return (size_t)footprint(&fir[GPUBOX_Y], BATCH) + BATCH + fir[GPUBOX_X].step + 1;
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxFir *fir = work->pass->fir;
    const int channels = work->target.channels;
    const int32_t width = MIN(BLOCK_SAMPLES / channels / fir[GPUBOX_X].step, work->target.width);
    const size_t pitch = row_pitch((int64_t)footprint(&fir[GPUBOX_X], width) * channels);
    return (GpuboxBlockShape){width, 1 + 4 * fir[GPUBOX_Y].taps / fir[GPUBOX_Y].step,
                              scratch_rows(fir) * pitch * sizeof(float)};
}

static void filter_columns(const GpuboxFir *fir, const float *const *rows, int samples, float *out,
                           size_t pitch, int outputs)
{
    const int centre = fir->taps / 2;
    for (int i = 0; i < samples; i += GROUP_SAMPLES) {
        for (int j = 0; j < outputs; j++) {
            const float *const *window = rows + j * fir->step;
            Floats sums[GROUP] = {0};
            if (fir->taps == 0) {
                group_load(sums, window[0] + i);
            } else {
                taps_accumulate(sums, window, i, fir->weights, 0, centre);
                group_add(sums, window[centre] + i);
                taps_accumulate(sums, window, i, fir->weights, centre, fir->taps);
            }
            group_store(out + j * pitch + i, sums);
        }
    }
}

/* `sums` holds the centre samples. */
GPUBOX_INLINE void accumulate_outwards(Floats sums[GROUP], const float *centre, int channels,
                                       const GpuboxFir *fir)
{
    const int radius = fir->taps / 2;
    Floats right[GROUP], left[GROUP];
    for (int g = 0; g < GROUP; g++)
        right[g] = left[g] = sums[g];
    for (int j = 1; j <= radius; j++) {
        const Floats weight = floats_splat(fir->weights[radius - 1 + j]);
        for (int g = 0; g < GROUP; g++) {
            const Floats after = floats_load(centre + j * channels + g * LANES);
            const Floats before = floats_load(centre - j * channels + g * LANES);
            sums[g] = floats_fma(weight, after - right[g], sums[g]);
            sums[g] = floats_fma(-weight, left[g] - before, sums[g]);
            right[g] = after;
            left[g] = before;
        }
    }
}

/* To decimate, the pixels are first dealt out by phase, so that each tap reads adjacent ones. */
static void filter_row(const GpuboxFir *fir, const float *in, int32_t width, int channels,
                       float *phases, size_t pitch, float *out)
{
    const int step = fir->step;
    for (int phase = 0; step > 1 && phase < step; phase++) {
        const int32_t count = footprint(fir, width) / step;
        float *to = phases + phase * pitch;
        for (int32_t x = 0; x < count; x++)
            pixel_copy(to + x * channels, in + (x * step + phase) * channels, channels);
        memset(to + count * channels, 0, GROUP_SAMPLES * sizeof *to);
    }
    const float *taps[MAX_TAPS + 1] = {0};
    for (int t = 0; t <= fir->taps; t++)
        taps[t] = (step > 1 ? phases + t % step * pitch : in) + t / step * channels;

    for (int i = 0; i < width * channels; i += GROUP_SAMPLES) {
        Floats sums[GROUP];
        group_load(sums, taps[fir->taps / 2] + i);
        if (step == 1)
            accumulate_outwards(sums, taps[fir->taps / 2] + i, channels, fir);
        else
            taps_accumulate(sums, taps, i, fir->weights, 0, fir->taps);
        group_store(out + i, sums);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxFir *across = &work->pass->fir[GPUBOX_X], *down = &work->pass->fir[GPUBOX_Y];
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels;
    const int32_t width = footprint(across, target->width), ring_rows = footprint(down, BATCH);
    const int32_t left = target->x * across->step + across->first;
    const int32_t top = target->y * down->step + down->first;
    const size_t pitch = row_pitch((int64_t)width * channels);
    float *ring = scratch_take(&scratch, ring_rows * pitch);
    float *batch = scratch_take(&scratch, BATCH * pitch);
    float *phases = scratch_take(&scratch, across->step * pitch), *out = scratch;
    memset(batch, 0, BATCH * pitch * sizeof *batch);

    int32_t loaded = 0;
    for (int32_t y = 0; y < target->height; y += BATCH) {
        const int outputs = MIN(BATCH, target->height - y);
        for (; loaded < footprint(down, y + outputs); loaded++)
            row_load(&work->source, left, top + loaded, width, ring + loaded % ring_rows * pitch);
        const float *rows[MAX_RING] = {0};
        for (int i = 0; i < ring_rows; i++)
            rows[i] = ring + (y * down->step + i) % ring_rows * pitch;
        filter_columns(down, rows, width * channels, batch, pitch, outputs);

        for (int j = 0; j < outputs; j++) {
            if (across->taps > 0)
                filter_row(across, batch + j * pitch, target->width, channels, phases, pitch, out);
            row_store(target, y + j, across->taps > 0 ? out : batch + j * pitch);
        }
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(fir) = {shape, run};
