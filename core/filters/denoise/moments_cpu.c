/* The guided filter's moments. A block keeps a ring of rows, each with a line for every mean, every
 * variance and the weight, so that a vector is one channel of neighbouring pixels. */
#include "cpu/rows.h"
#include "kernels/denoise/guided.h"

/* Source pixels across a block, which keep the ring in the L2 cache. */
enum { BLOCK_PIXELS = 512, MAX_COUNT = GPUBOX_GUIDED_MAX_STEP };

static int32_t block_width(const GpuboxWork *work)
{
    return MIN(BLOCK_PIXELS / GPUBOX_SETTINGS(GpuboxMoments, work)->step, work->target.width);
}

/* Leaves room for the inputs of whole vectors of outputs. */
static size_t pitch_for(const GpuboxWork *work)
{
    const GpuboxMoments *moments = work->settings;
    return row_pitch(gpubox_round_up(block_width(work), LANES) * moments->step + moments->count);
}

/* The ring, the columns, the same by phase, the results, and two rows' room for whole pixels. */
static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const GpuboxMoments *moments = work->settings;
    const size_t lines = (size_t)(moments->count + 5) * (2 * moments->colours + 1);
    return (GpuboxBlockShape){block_width(work), moments->step > 1 ? 1 : 4 * moments->count,
                              lines * pitch_for(work) * sizeof(float)};
}

/* gpubox_moments_add() over the taps, and gpubox_moments_finish(). */
GPUBOX_INLINE void merge(const GpuboxMoments *moments, const float *const *taps, gboolean varies,
                         size_t pitch, int32_t width, float *out)
{
    const size_t variances = moments->colours * pitch, weights = 2 * variances;
    const int32_t count = moments->count;
    const Floats zero = {0};
    Floats tap_weights[MAX_COUNT], started[MAX_COUNT];
    for (int32_t x = 0; x < width; x += LANES) {
        Floats total = zero;
        for (int32_t t = 0; t < count; t++) {
            started[t] = (Floats)(total > 0.0f);
            tap_weights[t] = floats_load(taps[t] + weights + x) * gpubox_moments_tap(moments, t);
            total += tap_weights[t];
        }
        floats_store(out + weights + x, total);
        const Floats inverse = floats_select(total > GPUBOX_MIN_WEIGHT, 1.0f / total, zero);
        for (size_t at = x; at < variances; at += pitch) {
            Floats pivot = zero, first = zero, second = zero;
            for (int32_t t = 0; t < count; t++) {
                const Floats mean = floats_load(taps[t] + at);
                pivot = floats_select((Ints)started[t], pivot, mean);
                const Floats difference = mean - pivot, weighted = tap_weights[t] * difference;
                first += weighted;
                second = floats_fma(weighted, difference, second);
                if (varies)
                    second =
                        floats_fma(tap_weights[t], floats_load(taps[t] + variances + at), second);
            }
            const Floats offset = first * inverse;
            floats_store(out + at, pivot + offset);
            floats_store(out + variances + at,
                         floats_at_least(floats_fma(-offset, offset, second * inverse), 0.0f));
        }
    }
}

static void load_row(const GpuboxWork *work, int32_t y, int32_t count, float *pixels, float *row,
                     size_t pitch)
{
    const GpuboxMoments *moments = work->settings;
    const int colours = moments->colours;
    row_load(&work->source, work->target.x * moments->step + moments->first, y, count, pixels);
    row_split(pixels, count, work->source.channels, row, pitch);
    if (moments->reads_cells)
        return;
    const gboolean has_alpha = work->source.channels > colours;
    for (int32_t x = 0; x < count; x += LANES) {
        Floats weight = floats_splat(1.0f);
        if (has_alpha) {
            const Floats alpha = floats_load(row + colours * pitch + x), zero = {0};
            weight =
                floats_select(alpha > 0.0f, factors_of(alpha, moments->weighting, FALSE), zero);
            for (float *at = row + x; at < row + colours * pitch; at += pitch)
                floats_store(at, floats_select(weight > 0.0f, floats_load(at), zero));
        }
        floats_store(row + 2 * colours * pitch + x, weight);
    }
}

/* Deals the columns out by their place in a cell, so that each tap reads adjacent ones. */
static void deal(const float *columns, int32_t step, int32_t width, float *phases)
{
    const int64_t length = gpubox_round_up(width, LANES);
    for (int32_t t = 0; t < step; t++) {
        for (int32_t x = 0; x < width; x++)
            phases[t * length + x] = columns[x * step + t];
    }
}

static void store_windows(const GpuboxMoments *moments, const float *results, size_t pitch,
                          int32_t width, int channels, float *restrict lines, float *to)
{
    const float *totals = results + 2 * moments->colours * pitch, epsilon = moments->epsilon;
    for (int pair = 0; pair < channels / 2; pair++) {
        const float *means = results + MIN(pair, moments->colours - 1) * pitch;
        const float *variances = means + moments->colours * pitch;
        for (int64_t x = 0; x < width; x++) {
            lines[2 * x] = gpubox_guided_pull(totals[x], variances[x], epsilon);
            lines[2 * x + 1] = lines[2 * x] * means[x];
        }
        for (int64_t x = 0; x < width; x++)
            memcpy(to + x * channels + 2 * pair, lines + 2 * x, 2 * sizeof *to);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxMoments *moments = work->settings;
    const GpuboxTarget *target = &work->target;
    const int32_t step = moments->step, count = moments->count, lines = 2 * moments->colours + 1;
    const int32_t extent = (target->width - 1) * step + count;
    const size_t pitch = pitch_for(work), row_size = lines * pitch;
    float *ring = scratch_take(&scratch, count * row_size);
    /* Stale bytes in the padding could be denormals, which are slow. */
    memset(scratch, 0, 3 * row_size * sizeof(float));
    for (int32_t line = 0; line < count * lines; line++)
        memset(ring + line * pitch + extent, 0, LANES * sizeof(float));
    float *columns = scratch_take(&scratch, row_size), *phases = scratch_take(&scratch, row_size);
    float *results = scratch_take(&scratch, row_size), *pixels = scratch;

    const float *down[MAX_COUNT] = {0}, *along[MAX_COUNT] = {0};
    for (int32_t t = 0; t < count; t++)
        along[t] = step > 1 ? phases + t * gpubox_round_up(target->width, LANES) : columns + t;
    for (int32_t y = 0, loaded = 0; y < target->height; y++) {
        for (; loaded < y * step + count; loaded++)
            load_row(work, target->y * step + moments->first + loaded, extent, pixels,
                     ring + loaded % count * row_size, pitch);
        for (int32_t t = 0; t < count; t++)
            down[t] = ring + (y * step + t) % count * row_size;
        if (moments->reads_cells)
            merge(moments, down, TRUE, pitch, extent, columns);
        else
            merge(moments, down, FALSE, pitch, extent, columns);
        for (int32_t line = 0; step > 1 && line < lines; line++)
            deal(columns + line * pitch, step, target->width, phases + line * pitch);
        merge(moments, along, TRUE, pitch, target->width, results);

        float *to = (float *)target_row(target, y);
        if (step > 1)
            row_join(results, pitch, target->width, lines, to);
        else
            store_windows(moments, results, pitch, target->width, target->channels, pixels, to);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(moments) = {shape, run};
