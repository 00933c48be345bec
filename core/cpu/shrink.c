/* Block means. For each output row, a block sums a row of columns and then goes across them. */
#include "cpu/rows.h"

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const int32_t factor = work->pass->shrink_factor;
    return (GpuboxBlockShape){GPUBOX_SHRINK_MAX_FACTOR / factor, 1,
                              sizeof(double) * GPUBOX_SHRINK_MAX_FACTOR *
                                  (GPUBOX_PASS_CHANNELS + 1)};
}

/* Without weighting the columns have no sum of weights, so the row is one loop on vectors. */
GPUBOX_INLINE void add_row(const GpuboxSource *source, const uint8_t *restrict row, int32_t type,
                           int32_t width, double *restrict columns)
{
    const int channels = source->channels;
    if (source->weighting.opaque == 0.0f) {
        for (int i = 0; i < width * channels; i++)
            columns[i] += gpubox_sample_load(row, type, i);
    } else if (channels == 4) {
        for (int32_t x = 0; x < width; x++)
            gpubox_shrink_add(columns + x * 5, row, x, type, 4, source->weighting);
    } else {
        for (int32_t x = 0; x < width; x++)
            gpubox_shrink_add(columns + x * (channels + 1), row, x, type, channels,
                              source->weighting);
    }
}

static void store_row(const GpuboxWork *work, int32_t y, int32_t width, int32_t rows,
                      const double *columns)
{
    const GpuboxTarget *target = &work->target;
    const int32_t factor = work->pass->shrink_factor;
    const int channels = target->channels, weighted = work->source.weighting.opaque != 0.0f;
    const int pitch = channels + weighted;
    for (int32_t x = 0; x < target->width; x++) {
        const int32_t count = MIN(factor, width - x * factor);
        double totals[GPUBOX_PASS_CHANNELS + 1] = {0};
        for (int c = 0; c < pitch; c++) {
            for (int32_t i = 0; i < count; i++)
                totals[c] += columns[(x * factor + i) * pitch + c];
        }
        for (int c = 0; c < channels; c++)
            gpubox_shrink_store(target_row(target, y), target->type, x * channels + c,
                                work->source.type != GPUBOX_F32, totals[c],
                                weighted && c < channels - 1 ? totals[channels] : rows * count);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxSource *source = &work->source;
    const GpuboxTarget *target = &work->target;
    const int32_t factor = work->pass->shrink_factor, left = target->x * factor;
    const int32_t width = MIN(target->width * factor, source->x.size - left);
    const int64_t offset = (int64_t)gpubox_axis_index(&source->x, left) * source->channels
                           << source->type;
    for (int32_t y = 0; y < target->height; y++) {
        const int32_t top = (target->y + y) * factor, rows = MIN(factor, source->y.size - top);
        double *columns = memset(scratch, 0, sizeof(double) * width * (source->channels + 1));
        for (int32_t i = 0; i < rows; i++) {
            const uint8_t *row =
                source->pixels + gpubox_axis_index(&source->y, top + i) * source->stride + offset;
            if (source->type == GPUBOX_U8)
                add_row(source, row, GPUBOX_U8, width, columns);
            else if (source->type == GPUBOX_U16)
                add_row(source, row, GPUBOX_U16, width, columns);
            else
                add_row(source, row, GPUBOX_F32, width, columns);
        }
        store_row(work, y, width, rows, columns);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(shrink) = {shape, run};
