/* Applies the guided filter's windows. A row of cells is spread out to the picture's samples once,
 * and serves all the rows between it and its neighbours. */
#include "cpu/rows.h"
#include "kernels/denoise/guided.h"

enum { BLOCK_WIDTH = 512 };

typedef struct {
    float *pulls, *means;
} Spread;

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch((int64_t)BLOCK_WIDTH * work->target.channels);
}

/* The picture's row, two spread rows of two lines, a row of cells, and each column's place. */
static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const size_t cells = (size_t)(BLOCK_WIDTH + 2) * work->sides[0].channels;
    return (GpuboxBlockShape){BLOCK_WIDTH, 8,
                              (5 * pitch_for(work) + cells + 2 * BLOCK_WIDTH) * sizeof(float)};
}

typedef struct {
    int32_t first, count; /* of the cells */
    int32_t *offsets;     /* of each column's cell, in floats from the first */
    float *fractions, *spare;
} Columns;

static void spread_row(const GpuboxWork *work, const Columns *columns, int32_t cell_y, Spread to)
{
    const GpuboxGuided guided = *GPUBOX_SETTINGS(GpuboxGuided, work);
    const int channels = work->target.channels, next = work->sides[0].channels;
    const float *cells = (const float *)row_fetch(&work->sides[0], columns->first, cell_y,
                                                  columns->count, (uint8_t *)columns->spare);
    for (int c = 0; c < guided.colours; c++) {
        for (int32_t x = 0, i = c; x < work->target.width; x++, i += channels) {
            const float *cell = cells + columns->offsets[x] + 2 * c, along = columns->fractions[x];
            to.pulls[i] = guided.step > 1 ? gpubox_guided_mix(cell[0], cell[next], along) : cell[0];
            to.means[i] =
                guided.step > 1 ? gpubox_guided_mix(cell[1], cell[next + 1], along) : cell[1];
        }
    }
}

/* Alpha's place has a pull of -1, which no colour's has, and leaves the sample alone. */
GPUBOX_INLINE void apply_row(float *restrict row, int samples, Spread upper, Spread lower,
                             gboolean mixes, float down)
{
    for (int i = 0; i < samples; i++) {
        const float pull = upper.pulls[i], mean = upper.means[i];
        const float moved = gpubox_guided_sample(
            row[i], mixes ? gpubox_guided_mix(pull, lower.pulls[i], down) : pull,
            mixes ? gpubox_guided_mix(mean, lower.means[i], down) : mean);
        row[i] = pull == -1.0f ? row[i] : moved;
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxGuided *guided = work->settings;
    const GpuboxTarget *target = &work->target;
    const int samples = target->width * target->channels;
    const size_t pitch = pitch_for(work);
    float *row = scratch_take(&scratch, pitch), down;
    Spread spreads[2];
    for (int i = 0; i < 2; i++) {
        spreads[i].pulls = scratch_take(&scratch, pitch);
        spreads[i].means = scratch_take(&scratch, pitch);
        for (int k = 0; k < samples; k++)
            spreads[i].pulls[k] = spreads[i].means[k] = -1.0f;
    }
    Columns columns = {.first = gpubox_guided_cell(guided, target->x, &down)};
    columns.offsets = scratch_take(&scratch, BLOCK_WIDTH);
    columns.fractions = scratch_take(&scratch, BLOCK_WIDTH);
    columns.spare = scratch;
    const gboolean mixes = guided->step > 1;
    for (int32_t x = 0; x < target->width; x++) {
        const int32_t cell =
            gpubox_guided_cell(guided, target->x + x, &columns.fractions[x]) - columns.first;
        columns.offsets[x] = cell * work->sides[0].channels;
        columns.count = cell + 1 + mixes;
    }

    for (int32_t y = 0, next = 0; y < target->height; y++) {
        const int32_t cell = gpubox_guided_cell(guided, target->y + y, &down);
        for (next = MAX(next, cell); next <= cell + mixes; next++)
            spread_row(work, &columns, next, spreads[next % 2]);
        row_load(&work->source, target->x, target->y + y, target->width, row);
        if (mixes)
            apply_row(row, samples, spreads[cell % 2], spreads[1 - cell % 2], TRUE, down);
        else
            apply_row(row, samples, spreads[cell % 2], spreads[cell % 2], FALSE, 0);
        row_store(target, y, row);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(guided) = {shape, run};
