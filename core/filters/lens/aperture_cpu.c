/* The aperture pass. A block keeps a ring of rows for each channel. For a row of outputs, it sums a
 * few of the aperture's columns at a time into lines that stay in the L1 cache, and then adds those
 * lines, each moved by its distance. */
#include "filters/point/point_cpu.h"
#include "kernels/lens/aperture.h"

enum {
    BLOCK_WIDTH = 512,
    LINES = 8,
    MAX_SIDE = 2 * GPUBOX_APERTURE_MAX_REACH + 1,
};

typedef struct {
    const GpuboxAperture *aperture;
    int32_t width, extent; /* of the outputs, and of what they read */
    size_t pitch;
    float *lines, *inner, *row, *left, *right;
} Sums;

enum { SUMS_ROWS = LINES + 4 };

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch(MIN(work->target.width, BLOCK_WIDTH) +
                     2 * GPUBOX_SETTINGS(GpuboxAperture, work)->reach);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const int32_t side = 2 * GPUBOX_SETTINGS(GpuboxAperture, work)->reach + 1;
    const size_t rows = SUMS_ROWS + (size_t)(side + 2) * work->target.channels;
    return (GpuboxBlockShape){BLOCK_WIDTH, 2 * side, rows * pitch_for(work) * sizeof(float)};
}

/* Runs taps that end with a column, and leaves each column's sums in a line. */
static void sum_columns(const Sums *sums, const float *const *rows, const GpuboxSweepTap *begin,
                        const GpuboxSweepTap *end)
{
    const size_t pitch = sums->pitch;
    for (int32_t x = 0; x < sums->extent; x += GROUP_SAMPLES) {
        Floats inner[GROUP], column[GROUP], row[GROUP];
        for (int g = 0; g < GROUP; g++) {
            column[g] = inner[g] = floats_load(sums->inner + x + g * LANES);
            row[g] = floats_load(sums->row + x + g * LANES);
        }
        float *line = sums->lines + x;
        for (const GpuboxSweepTap *tap = begin; tap < end; tap++) {
            const int flags = tap->flags;
            if (flags & GPUBOX_TAP_LOAD) {
                const float *below = rows[tap->dy] + x, *above = rows[-tap->dy] + x;
                for (int g = 0; g < GROUP; g++)
                    row[g] = floats_load(below + g * LANES);
                for (int g = 0; flags & GPUBOX_TAP_PAIR && g < GROUP; g++)
                    row[g] += floats_load(above + g * LANES);
            }
            for (int g = 0; g < GROUP; g++)
                column[g] = floats_fma(floats_splat(tap->weight), row[g], column[g]);
            for (int g = 0; flags & GPUBOX_TAP_KEEP && g < GROUP; g++)
                inner[g] += row[g];
            if (flags & GPUBOX_TAP_ENDS_COLUMN) {
                for (int g = 0; g < GROUP; g++) {
                    floats_store(line + g * LANES, column[g]);
                    column[g] = inner[g];
                }
                line += pitch;
            }
        }
        for (int g = 0; g < GROUP; g++) {
            floats_store(sums->inner + x + g * LANES, inner[g]);
            floats_store(sums->row + x + g * LANES, row[g]);
        }
    }
}

static void add_lines(float *to, const float *const *lines, int count, int32_t width)
{
    for (int32_t x = 0; x < width && count > 0; x += GROUP_SAMPLES) {
        Floats sum[GROUP];
        for (int g = 0; g < GROUP; g++)
            sum[g] = floats_load(to + x + g * LANES);
        for (int i = 0; i < count; i++) {
            for (int g = 0; g < GROUP; g++)
                sum[g] += floats_load(lines[i] + x + g * LANES);
        }
        for (int g = 0; g < GROUP; g++)
            floats_store(to + x + g * LANES, sum[g]);
    }
}

static void sweep(const Sums *sums, const float *const *rows, const GpuboxSweepTap *tap,
                  const GpuboxSweepTap *end)
{
    memset(sums->inner, 0, sums->pitch * sizeof(float));
    memset(sums->row, 0, sums->pitch * sizeof(float));
    while (tap < end) {
        const GpuboxSweepTap *begin = tap;
        const float *lefts[LINES], *rights[LINES];
        int left_count = 0, right_count = 0;
        for (int line = 0; line < LINES && tap < end; tap++) {
            const float *centre = sums->lines + line * sums->pitch + sums->aperture->reach;
            if (tap->flags & GPUBOX_TAP_LEFT)
                lefts[left_count++] = centre - tap->distance;
            if (tap->flags & GPUBOX_TAP_RIGHT)
                rights[right_count++] = centre + tap->distance;
            line += (tap->flags & GPUBOX_TAP_ENDS_COLUMN) != 0;
        }
        sum_columns(sums, rows, begin, tap);
        add_lines(sums->left, lefts, left_count, sums->width);
        add_lines(sums->right, rights, right_count, sums->width);
    }
}

/* rows[dy] is one channel, from the first pixel that is read. */
static void average_row(const Sums *sums, const float *const *rows, float *restrict means)
{
    const GpuboxAperture aperture = *sums->aperture;
    memset(sums->left, 0, sums->pitch * sizeof(float));
    memset(sums->right, 0, sums->pitch * sizeof(float));
    for (int i = 0; i < GPUBOX_APERTURE_SWEEPS; i++)
        sweep(sums, rows, aperture.taps + (i ? aperture.ends[i - 1] : 0),
              aperture.taps + aperture.ends[i]);
    const float *left = sums->left, *right = sums->right, *centres = rows[0] + aperture.reach;
    for (int32_t x = 0; x < sums->width; x++)
        means[x] = gpubox_aperture_mean(left[x] + right[x], centres[x], aperture.inverse_area,
                                        aperture.rounding);
}

/* The curve on a channel that stands alone. */
static void apply_curve(const GpuboxPoint *point, int channel, float *samples, int32_t count)
{
    if (channel < point->colours)
        point_apply(point, samples, count);
}

static void weigh_planes(float *planes, size_t pitch, int32_t count, int channels,
                         GpuboxWeighting weighting, gboolean inverse)
{
    for (int32_t x = 0; x < count && weighting.opaque != 0.0f; x += LANES) {
        const Floats factors =
            factors_of(floats_load(planes + (channels - 1) * pitch + x), weighting, inverse);
        for (int c = 0; c < channels - 1; c++)
            floats_store(planes + c * pitch + x, floats_load(planes + c * pitch + x) * factors);
    }
}

static gboolean is_all(const float *samples, int32_t count, float value)
{
    int differs = 0;
    for (int32_t x = 0; x < count; x++)
        differs |= samples[x] != value;
    return !differs;
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxAperture *aperture = work->settings;
    const GpuboxTarget *target = &work->target;
    const int32_t reach = aperture->reach, side = 2 * reach + 1;
    const int channels = target->channels;
    const size_t pitch = pitch_for(work), row_size = pitch * channels;
    /* Stale bytes in the padding could be denormals, which are slow. */
    memset(scratch, 0, shape(work).scratch);
    Sums sums = {aperture, target->width, target->width + 2 * reach, pitch,
                 .lines = scratch_take(&scratch, LINES * pitch)};
    sums.inner = scratch_take(&scratch, pitch);
    sums.row = scratch_take(&scratch, pitch);
    sums.left = scratch_take(&scratch, pitch);
    sums.right = scratch_take(&scratch, pitch);
    float *pixels = scratch_take(&scratch, row_size), *means = scratch_take(&scratch, row_size);
    float *ring = scratch;

    const float opaque = aperture->before.weigh.opaque;
    for (int32_t y = -2 * reach, opaque_rows = 0; y < target->height; y++) {
        float *newest = ring + (y + 2 * reach) % side * row_size;
        row_load(&work->source, target->x - reach, target->y + y + reach, sums.extent, pixels);
        row_split(pixels, sums.extent, channels, newest, pitch);
        for (int c = 0; c < channels; c++)
            apply_curve(&aperture->before, c, newest + c * pitch, sums.extent);
        weigh_planes(newest, pitch, sums.extent, channels, aperture->before.weigh, FALSE);
        const float *alphas = newest + (channels - 1) * pitch;
        opaque_rows = opaque != 0.0f && is_all(alphas, sums.extent, opaque) ? opaque_rows + 1 : 0;
        if (y < 0)
            continue;

        const float *rows[MAX_SIDE] = {0};
        for (int32_t i = 0, slot = y % side; i < side; i++, slot = slot + 1 < side ? slot + 1 : 0)
            rows[i] = ring + slot * row_size;
        for (int c = 0; c < channels; c++) {
            /* Most layers are opaque, and the mean of a flat window is its value to the bit. */
            if (c == channels - 1 && opaque_rows >= side)
                memcpy(means + c * pitch, alphas, sums.width * sizeof *means);
            else
                average_row(&sums, rows + reach, means + c * pitch);
            for (int32_t i = 0; i < side; i++)
                rows[i] += pitch;
        }
        weigh_planes(means, pitch, sums.width, channels, aperture->after.unweigh, TRUE);
        for (int c = 0; c < channels; c++)
            apply_curve(&aperture->after, c, means + c * pitch, sums.width);
        row_join(means, pitch, sums.width, channels, pixels);
        row_store(target, y, pixels);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(aperture) = {shape, run};
