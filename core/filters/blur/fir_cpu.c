/* Convolution and decimation. A block keeps a ring of source rows as floats, filters a few
 * output rows at a time down the columns, and then each of those along the row. Differences are
 * taken once and kept, so a tap is one load and one fused multiply-add. */
#include "cpu/prefetch.h"
#include "filters/blur/taps_cpu.h"
#include "filters/point/compare_cpu.h"

enum {
    /* Output rows that share one trip of the ring through the L1 cache. An even number. */
    BATCH = 8,
    DECIMATING_BATCH = 4,
    MAX_TAPS = 2 * GPUBOX_FIR_MAX_RADIUS,
    MAX_RING = (DECIMATING_BATCH - 1) * GPUBOX_FIR_MAX_STEP + MAX_TAPS + 1,
};

G_STATIC_ASSERT(BATCH + MAX_TAPS <= MAX_RING);

static int batch_for(const GpuboxFir *down)
{
    return down->step == 1 ? BATCH : DECIMATING_BATCH;
}

/* The source pixels that `outputs` outputs read. */
static int32_t footprint(const GpuboxFir *fir, int32_t outputs)
{
    return (outputs - 1) * fir->step + fir->taps + 1;
}

/* Rows are filtered two groups at a time. */
static size_t pitch_for(const GpuboxFir *across, int32_t width, int channels)
{
    return row_pitch((int64_t)footprint(across, width) * channels + GROUP_SAMPLES);
}

/* The ring, the batch, a row of differences for each phase, the centres, and the output row. */
static size_t scratch_rows(const GpuboxFirPass *pass)
{
    const int batch = batch_for(&pass->y);
    return (size_t)footprint(&pass->y, batch) + batch + pass->x.step + 2;
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxFirPass *pass = work->settings;
    const int channels = work->target.channels;
    const int32_t width = MIN(BLOCK_SAMPLES / channels / pass->x.step, work->target.width);
    const size_t pitch = pitch_for(&pass->x, width, channels);
    return (GpuboxBlockShape){width, 1 + 4 * pass->y.taps / pass->y.step,
                              scratch_rows(pass) * pitch * sizeof(float)};
}

/* Steps `begin` to `end` for two output rows, which between them keep the multipliers busy. */
GPUBOX_INLINE void accumulate_pair(Floats upper[GROUP], Floats lower[GROUP],
                                   Floats (*differences)[GROUP], int step, const float *weights,
                                   int begin, int end)
{
    for (int t = begin; t < end; t++) {
        const Floats weight = floats_splat(weights[t]);
        for (int g = 0; g < GROUP; g++) {
            upper[g] = floats_fma(weight, differences[t][g], upper[g]);
            lower[g] = floats_fma(weight, differences[t + step][g], lower[g]);
        }
    }
}

GPUBOX_INLINE void filter_columns(const GpuboxFir *fir, int step, const float *const *rows,
                                  int samples, float *out, size_t pitch, int outputs,
                                  const Prefetch *prefetch)
{
    const int taps = fir->taps, centre = taps / 2, count = footprint(fir, outputs);
    Floats differences[MAX_RING - 1][GROUP];
    for (int i = 0; i < samples; i += GROUP_SAMPLES) {
        prefetch_issue(prefetch, i, GROUP_SAMPLES);
        Floats last[GROUP];
        group_load(last, rows[0] + i);
        for (int t = 1; t < count; t++) {
            for (int g = 0; g < GROUP; g++) {
                const Floats next = floats_load(rows[t] + i + g * LANES);
                differences[t - 1][g] = next - last[g];
                last[g] = next;
            }
        }
        for (int j = 0; j < outputs; j += 2) {
            Floats upper[GROUP] = {0}, lower[GROUP] = {0};
            accumulate_pair(upper, lower, differences + j * step, step, fir->weights, 0, centre);
            group_add(upper, rows[j * step + centre] + i);
            group_add(lower, rows[(j + 1) * step + centre] + i);
            accumulate_pair(upper, lower, differences + j * step, step, fir->weights, centre, taps);
            group_store(out + j * pitch + i, upper);
            group_store(out + (j + 1) * pitch + i, lower);
        }
    }
}

/* A block's work along rows: its taps in the order of their turns. */
typedef struct {
    int step, taps, channels;
    int32_t width;
    size_t pitch;
    float *differences; /* a row for each phase */
    float *centres, *out;
    size_t offsets[MAX_TAPS]; /* in the differences */
    float weights[MAX_TAPS];
} Across;

/* Outwards from the centre, right before left, unless it decimates. */
static void order_taps(Across *across, const GpuboxFir *fir)
{
    const int radius = fir->taps / 2, step = fir->step;
    for (int turn = 0; turn < fir->taps; turn++) {
        const int t = step > 1 ? turn : turn % 2 ? radius - 1 - turn / 2 : radius + turn / 2;
        across->offsets[turn] = t % step * across->pitch + t / step * across->channels;
        across->weights[turn] = fir->weights[t];
    }
}

/* Copies every `step`th pixel. */
static void deal(const Across *across, const float *from, int32_t count, float *to)
{
    const int channels = across->channels, stride = across->step * channels;
    for (int32_t x = 0; x < count; x++)
        pixel_copy(to + x * channels, from + x * stride, channels);
    memset(to + count * channels, 0, 2 * GROUP_SAMPLES * sizeof *to);
}

/* To decimate, the differences are dealt out by phase, so that each tap reads adjacent ones. */
static void filter_row(const Across *across, const float *in, const Prefetch *prefetch)
{
    const int step = across->step, taps = across->taps, channels = across->channels;
    const int32_t count = (across->width - 1) * step + taps;
    float *out = across->out, *differences = step > 1 ? out : across->differences;
    for (int i = 0; i < count * channels; i += LANES)
        floats_store(differences + i, floats_load(in + i + channels) - floats_load(in + i));
    const float *centres = in + taps / 2 * channels;
    if (step > 1) {
        for (int phase = 0; phase < step; phase++)
            deal(across, differences + phase * channels, (count - phase + step - 1) / step,
                 across->differences + phase * across->pitch);
        deal(across, centres, across->width, across->centres);
        centres = across->centres;
    }

    for (int i = 0, samples = across->width * channels; i < samples; i += 2 * GROUP_SAMPLES) {
        prefetch_issue(prefetch, i, 2 * GROUP_SAMPLES);
        Floats sums[2 * GROUP];
        group_load(sums, centres + i);
        group_load(sums + GROUP, centres + i + GROUP_SAMPLES);
        for (int turn = 0; turn < taps; turn++) {
            const Floats weight = floats_splat(across->weights[turn]);
            const float *source = across->differences + i + across->offsets[turn];
            for (int g = 0; g < 2 * GROUP; g++)
                sums[g] = floats_fma(weight, floats_load(source + g * LANES), sums[g]);
        }
        group_store(out + i, sums);
        group_store(out + i + GROUP_SAMPLES, sums + GROUP);
    }
}

/* Stores row `y` of the target. */
static void sharpen_row(const GpuboxWork *work, int32_t y, float *blurred, float *row)
{
    const GpuboxFirPass *pass = work->settings;
    const GpuboxTarget *target = &work->target;
    GpuboxSource source = work->source;
    source.weighting = (GpuboxWeighting){0};
    row_load(&source, target->x, target->y + y, target->width, row);
    row_unweigh(blurred, target->width, target->channels, pass->unweigh);
    row_sharpen(&pass->compare, target->channels, row, blurred, target->width);
    row_store(target, y, row);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxFirPass *pass = work->settings;
    const GpuboxFir *fir = &pass->x, *down = &pass->y;
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, batch_rows = batch_for(down);
    const int32_t width = footprint(fir, target->width), ring_rows = footprint(down, batch_rows);
    const int32_t left = target->x * fir->step + fir->first;
    const int32_t top = target->y * down->step + down->first;
    const size_t pitch = pitch_for(fir, target->width, channels);
    float *ring = scratch_take(&scratch, ring_rows * pitch);
    /* Stale bytes in the padding could be denormals, which are slow. */
    memset(scratch, 0, (scratch_rows(pass) - ring_rows) * pitch * sizeof(float));
    float *batch = scratch_take(&scratch, batch_rows * pitch);
    Across across = {.step = fir->step,
                     .taps = fir->taps,
                     .channels = channels,
                     .width = target->width,
                     .pitch = pitch};
    across.differences = scratch_take(&scratch, fir->step * pitch);
    across.centres = scratch_take(&scratch, pitch);
    across.out = scratch;
    order_taps(&across, fir);

    int32_t loaded = 0;
    for (int32_t y = 0; y < target->height; y += batch_rows) {
        const int outputs = MIN(batch_rows, target->height - y);
        for (; loaded < footprint(down, y + outputs); loaded++)
            row_load(&work->source, left, top + loaded, width, ring + loaded % ring_rows * pitch);
        /* An odd number of outputs gets one more, from the last row repeated. */
        const float *rows[MAX_RING] = {0};
        for (int i = 0; i < ring_rows; i++)
            rows[i] = ring + MIN(y * down->step + i, loaded - 1) % ring_rows * pitch;
        const Prefetch sources =
            prefetch_in_source(&work->source, left, top + loaded, batch_rows * down->step);
        const int even = outputs + outputs % 2;
        if (down->taps > 0 && down->step == 1)
            filter_columns(down, 1, rows, width * channels, batch, pitch, even, &sources);
        else if (down->taps > 0)
            filter_columns(down, down->step, rows, width * channels, batch, pitch, even, &sources);

        for (int j = 0; j < outputs; j++) {
            float *row = down->taps > 0 ? batch + j * pitch : ring + (y + j) % ring_rows * pitch;
            const Prefetch stored = prefetch_in_target(target, y + j, 1);
            if (fir->taps > 0)
                filter_row(&across, row, &stored);
            if (pass->sharpens)
                sharpen_row(work, y + j, across.out, across.centres);
            else
                row_store(target, y + j, fir->taps > 0 ? across.out : row);
        }
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(fir) = {shape, run};
