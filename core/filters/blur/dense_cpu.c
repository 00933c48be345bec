/* The dense pass. A band of rows keeps its sums while the pieces go by, each with a patch of the
 * source as floats and another of the differences between its rows. */
#include "cpu/rows.h"
#include "kernels/blur/dense.h"

enum {
    BLOCK_WIDTH = 128,
    BAND = 48,
    PATCH_ROWS = BAND + GPUBOX_DENSE_PIECE_HEIGHT - 1,
    /* Sums in flight, which hide the latency of their chains. */
    VECTORS = 2 * GROUP,
    RUN = VECTORS * LANES,
};

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch((int64_t)(BLOCK_WIDTH + GPUBOX_DENSE_PIECE_WIDTH) * work->target.channels +
                     RUN);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, BAND / 2,
                              (2 * BAND + 2 * PATCH_ROWS) * pitch_for(work) * sizeof(float)};
}

/* For one row. `steps` holds each row of `patch` less the one above it. */
static void add_piece(const GpuboxDensePiece *piece, const float *weights, const float *patch,
                      const float *steps, size_t pitch, int channels, const float *anchors,
                      float *sums, int32_t samples)
{
    for (int32_t i = 0; i < samples; i += RUN) {
        Floats sum[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            sum[v] = floats_load(sums + i + v * LANES);
        const float *weight = weights;
        for (int32_t u = 0, at = i; u < piece->width; u++, at += channels) {
            const float *middle = patch + piece->height / 2 * pitch + at;
            const Floats whole = floats_splat(*weight++);
            for (int v = 0; v < VECTORS; v++)
                sum[v] = floats_fma(
                    whole, floats_load(middle + v * LANES) - floats_load(anchors + i + v * LANES),
                    sum[v]);
            for (int32_t t = 1; t < piece->height; t++) {
                const Floats part = floats_splat(*weight++);
                for (int v = 0; v < VECTORS; v++)
                    sum[v] =
                        floats_fma(part, floats_load(steps + t * pitch + at + v * LANES), sum[v]);
            }
        }
        for (int v = 0; v < VECTORS; v++)
            floats_store(sums + i + v * LANES, sum[v]);
    }
}

static void store_row(const GpuboxWork *work, int32_t y, const float *anchors, float *row,
                      float *own)
{
    const GpuboxDense dense = *GPUBOX_SETTINGS(GpuboxDense, work);
    const GpuboxTarget *target = &work->target;
    const int32_t channels = target->channels, samples = target->width * channels;
    const gboolean keeps = dense.keeps.opaque != 0.0f;
    for (int32_t i = 0; i < samples; i += LANES) {
        const Floats sum =
            floats_fma(floats_splat(dense.total), floats_load(anchors + i), floats_load(row + i));
        floats_store(row + i, keeps ? sum : sum + dense.bias);
    }
    if (keeps) {
        row_load(&work->sides[0], target->x, target->y + y, target->width, own);
        for (int32_t i = 0; i < samples; i += channels)
            gpubox_dense_end(&dense, channels, row + i, own + i);
    }
    row_finish(row, target->width, channels, dense.finish);
    row_store(target, y, row);
}

static void filter_band(const GpuboxWork *work, void *scratch)
{
    const GpuboxDense *dense = work->settings;
    const GpuboxTarget *target = &work->target;
    const size_t pitch = pitch_for(work);
    float *anchors = scratch_take(&scratch, BAND * pitch),
          *sums = scratch_take(&scratch, BAND * pitch);
    float *patch = scratch_take(&scratch, PATCH_ROWS * pitch), *steps = scratch;

    memset(sums, 0, target->height * pitch * sizeof *sums);
    for (int32_t y = 0; y < target->height; y++)
        row_load(&work->source, target->x + dense->anchor_x, target->y + y + dense->anchor_y,
                 target->width, anchors + y * pitch);
    for (const GpuboxDensePiece *piece = dense->pieces; piece < dense->pieces + dense->piece_count;
         piece++) {
        const int32_t width = target->width + piece->width - 1;
        for (int32_t y = 0; y < target->height + piece->height - 1; y++) {
            float *row = patch + y * pitch;
            row_load(&work->source, target->x + piece->left, target->y + piece->top + y, width,
                     row);
            for (int32_t i = 0; y > 0 && i < width * target->channels; i += LANES)
                floats_store(steps + y * pitch + i,
                             floats_load(row + i) - floats_load(row - pitch + i));
        }
        for (int32_t y = 0; y < target->height; y++)
            add_piece(piece, dense->weights + piece->first, patch + y * pitch, steps + y * pitch,
                      pitch, target->channels, anchors + y * pitch, sums + y * pitch,
                      target->width * target->channels);
    }
    for (int32_t y = 0; y < target->height; y++)
        store_row(work, y, anchors + y * pitch, sums + y * pitch, patch);
}

static void run(const GpuboxWork *work, void *scratch)
{
    for (int32_t top = 0; top < work->target.height; top += BAND) {
        const GpuboxWork band = gpubox_work_rectangle(*work, 0, top, BLOCK_WIDTH, BAND);
        filter_band(&band, scratch);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(dense) = {shape, run};
