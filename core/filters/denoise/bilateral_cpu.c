/* The bilateral pass. A block keeps a ring of rows with their channels apart, so that a vector is
 * one channel of neighbouring pixels. */
#include "cpu/prefetch.h"
#include "kernels/denoise/bilateral.h"

enum {
    BLOCK_WIDTH = 256,
    PIECE = GPUBOX_BILATERAL_PIECE,
    MAX_SIDE = 2 * GPUBOX_BILATERAL_MAX_RADIUS + 1
};

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch(BLOCK_WIDTH + 2 * GPUBOX_SETTINGS(GpuboxBilateral, work)->radius);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const size_t rows = 2 * (size_t)GPUBOX_SETTINGS(GpuboxBilateral, work)->radius + 2;
    return (GpuboxBlockShape){BLOCK_WIDTH, 8,
                              rows * work->target.channels * pitch_for(work) * sizeof(float)};
}

/* gpubox_exp2() on vectors. */
GPUBOX_INLINE Floats floats_exp2(Floats x)
{
    x = floats_at_least(x, GPUBOX_EXP2_FLOOR);
    const Floats shifted = x + GPUBOX_EXP2_ROUNDER, f = x - (shifted - GPUBOX_EXP2_ROUNDER);
    Floats sum = floats_fma(floats_splat(GPUBOX_EXP2_C4), f, floats_splat(GPUBOX_EXP2_C3));
    sum = floats_fma(sum, f, floats_splat(GPUBOX_EXP2_C2));
    sum = floats_fma(sum, f, floats_splat(GPUBOX_EXP2_C1));
    sum = floats_fma(sum, f, floats_splat(1.0f));
    return (Floats)((Words)sum + ((Words)shifted << 23));
}

typedef struct {
    Floats centre[GPUBOX_PASS_CHANNELS], sums[GPUBOX_PASS_CHANNELS], total;
} Mean;

GPUBOX_INLINE void add_neighbour(Mean *mean, int channels, const float *at, size_t pitch, float far,
                                 float tone)
{
    Floats d[GPUBOX_PASS_CHANNELS], unlike = {0};
    for (int c = 0; c < channels; c++) {
        d[c] = floats_load(at + c * pitch) - mean->centre[c];
        unlike = c == 0 ? d[c] * d[c] : floats_fma(d[c], d[c], unlike);
    }
    const Floats weight = floats_exp2(floats_fma(unlike, floats_splat(tone), floats_splat(far)));
    mean->total += weight;
    for (int c = 0; c < channels; c++)
        mean->sums[c] = floats_fma(weight, d[c], mean->sums[c]);
}

/* rows[dy] points at the first output's column. Writes whole vectors of pixels. */
GPUBOX_INLINE void filter_row(const GpuboxBilateral *filter, int channels, const float *const *rows,
                              size_t pitch, int32_t width, float *out)
{
    const int32_t radius = filter->radius;
    for (int32_t x = 0; x < width; x += LANES) {
        Mean mean = {0};
        for (int c = 0; c < channels; c++)
            mean.centre[c] = floats_load(rows[0] + x + c * pitch);
        for (int32_t top = -radius; top <= radius; top += PIECE) {
            for (int32_t left = -radius; left <= radius; left += PIECE) {
                for (int32_t dy = top; dy < top + PIECE && dy <= radius; dy++) {
                    int32_t begin, end;
                    gpubox_bilateral_span(filter, left, dy, &begin, &end);
                    for (int32_t dx = begin; dx <= end; dx++)
                        add_neighbour(&mean, channels, rows[dy] + x + dx, pitch,
                                      (float)(dx * dx + dy * dy) * filter->space, filter->tone);
                }
            }
        }
        for (int c = 0; c < channels; c++) {
            const Floats result = mean.centre[c] + mean.sums[c] / mean.total;
            for (int i = 0; i < LANES; i++)
                out[(x + i) * channels + c] = result[i];
        }
    }
}

static void load_planes(const GpuboxWork *work, int32_t y, float *pixels, float *planes,
                        size_t pitch)
{
    const int32_t radius = GPUBOX_SETTINGS(GpuboxBilateral, work)->radius,
                  count = work->target.width + 2 * radius;
    const int channels = work->target.channels;
    row_load(&work->source, work->target.x - radius, y, count, pixels);
    for (int c = 0; c < channels; c++, planes += pitch) {
        for (int32_t x = 0; x < count; x++)
            planes[x] = pixels[x * channels + c];
        memset(planes + count, 0, LANES * sizeof *planes);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxBilateral *filter = work->settings;
    const GpuboxTarget *target = &work->target;
    const int32_t radius = filter->radius, side = 2 * radius + 1;
    const size_t pitch = pitch_for(work), row_size = pitch * target->channels;
    float *pixels = scratch_take(&scratch, row_size), *ring = scratch;

    for (int32_t y = -2 * radius; y < target->height; y++) {
        load_planes(work, target->y + y + radius, pixels, ring + (y + 2 * radius) % side * row_size,
                    pitch);
        if (y < 0)
            continue;
        const PrefetchPair next = prefetch_pair(work, target->y + y + radius + 1, y);
        prefetch_issue_pair(&next, 0, target->width * target->channels);
        const float *rows[MAX_SIDE] = {0};
        for (int32_t i = 0; i < side; i++)
            rows[i] = ring + (y + i) % side * row_size + radius;
        if (target->channels == 1)
            filter_row(filter, 1, rows + radius, pitch, target->width, pixels);
        else if (target->channels == 2)
            filter_row(filter, 2, rows + radius, pitch, target->width, pixels);
        else if (target->channels == 3)
            filter_row(filter, 3, rows + radius, pitch, target->width, pixels);
        else if (target->channels == 4)
            filter_row(filter, 4, rows + radius, pitch, target->width, pixels);
        else
            filter_row(filter, 5, rows + radius, pitch, target->width, pixels);
        row_store(target, y, pixels);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(bilateral) = {shape, run};
