/* The streak pass. A band of rows keeps its sums while the pieces of the streak go by, each with a
 * patch of the source as floats. All of that stays in the L2 cache, however long the streak is. */
#include "cpu/rows.h"
#include "kernels/blur/streak.h"

enum { BLOCK_WIDTH = 192, BAND = 48, HALO = GPUBOX_STREAK_PIECE - 1 };

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch((int64_t)(BLOCK_WIDTH + HALO) * work->target.channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, BAND,
                              (3 * BAND + HALO) * pitch_for(work) * sizeof(float)};
}

/* Tap t of the `count` reads `patch` at offsets[t]. */
static void add_taps(const GpuboxTap *taps, const ptrdiff_t *offsets, int count, const float *patch,
                     const float *anchors, float *sums, int32_t samples)
{
    for (int32_t i = 0; i < samples; i += GROUP_SAMPLES) {
        Floats anchor[GROUP], sum[GROUP];
        for (int g = 0; g < GROUP; g++) {
            anchor[g] = floats_load(anchors + i + g * LANES);
            sum[g] = floats_load(sums + i + g * LANES);
        }
        for (int t = 0; t < count; t++) {
            const Floats weight = floats_splat(taps[t].weight);
            const float *at = patch + i + offsets[t];
            for (int g = 0; g < GROUP; g++)
                sum[g] = floats_fma(weight, floats_load(at + g * LANES) - anchor[g], sum[g]);
        }
        for (int g = 0; g < GROUP; g++)
            floats_store(sums + i + g * LANES, sum[g]);
    }
}

static void filter_band(const GpuboxWork *work, void *scratch)
{
    const GpuboxStreak *streak = work->settings;
    const GpuboxTarget *target = &work->target;
    const size_t pitch = pitch_for(work);
    const int32_t samples = target->width * target->channels;
    float *anchors = scratch_take(&scratch, BAND * pitch);
    float *sums = scratch_take(&scratch, BAND * pitch), *patch = scratch;

    memset(sums, 0, target->height * pitch * sizeof *sums);
    for (int32_t y = 0; y < target->height; y++)
        row_load(&work->source, target->x + streak->anchor.dx, target->y + y + streak->anchor.dy,
                 target->width, anchors + y * pitch);

    for (int32_t p = 0; p < streak->piece_count; p++) {
        const GpuboxStreakPiece *piece = &streak->pieces[p];
        const GpuboxTap *taps = streak->taps + piece->begin;
        const int count = piece->end - piece->begin;
        ptrdiff_t offsets[GPUBOX_STREAK_PIECE * GPUBOX_STREAK_PIECE];
        for (int t = 0; t < count; t++)
            offsets[t] = (taps[t].dy - piece->top) * (ptrdiff_t)pitch +
                         (ptrdiff_t)(taps[t].dx - piece->left) * target->channels;
        for (int32_t y = 0; y < target->height + piece->height - 1; y++)
            row_load(&work->source, target->x + piece->left, target->y + piece->top + y,
                     target->width + piece->width - 1, patch + y * pitch);
        for (int32_t y = 0; y < target->height; y++)
            add_taps(taps, offsets, count, patch + y * pitch, anchors + y * pitch, sums + y * pitch,
                     samples);
    }

    for (int32_t y = 0; y < target->height; y++) {
        float *row = sums + y * pitch;
        for (int32_t i = 0; i < samples; i += LANES)
            floats_store(row + i, floats_load(anchors + y * pitch + i) + floats_load(row + i));
        row_store(target, y, row);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    for (int32_t top = 0; top < work->target.height; top += BAND) {
        const GpuboxWork band = gpubox_work_rectangle(*work, 0, top, BLOCK_WIDTH, BAND);
        filter_band(&band, scratch);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(streak) = {shape, run};
