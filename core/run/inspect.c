#include "run/inspect.h"

#include <stdatomic.h>

#include "base/pool.h"
#include "kernels/common/alpha.h"
#include "run/data_range.h"

/* A chunk fits the L2 cache, and a batch of them takes a small part of a second. */
enum { CHUNK_BYTES = 256 << 10, BATCH_CHUNKS = 512 };

typedef gboolean (*RowTest)(const GpuboxFormat *format, const uint8_t *row, int64_t width);

/* A test of every pixel, which ends at the first that fails it. */
typedef struct {
    GpuboxTransfer transfer;
    RowTest test;
    int64_t first_chunk;
    atomic_bool failed;
} Scan;

typedef uint32_t Word __attribute__((aligned(1), may_alias));

/* With the type and the channels constant, compilers vectorise this. */
GPUBOX_INLINE gboolean are_visible(const uint8_t *row, int64_t width, int type, int channels)
{
    int hidden = 0;
    for (int64_t x = 0; x < width; x++) {
        if (type == GPUBOX_U8 && channels == 4)
            hidden |= (((const Word *)row)[x] & GUINT32_FROM_BE(0xff)) == 0;
        else
            hidden |= !gpubox_is_visible(gpubox_sample_load(row, type, (x + 1) * channels - 1));
    }
    return !hidden;
}

static gboolean is_visible(const GpuboxFormat *format, const uint8_t *row, int64_t width)
{
    if (format->sample == GPUBOX_SAMPLE_U8 && format->channels == 4)
        return are_visible(row, width, GPUBOX_U8, 4);
    if (format->sample == GPUBOX_SAMPLE_U16)
        return are_visible(row, width, GPUBOX_U16, format->channels);
    return are_visible(row, width, format->sample, format->channels);
}

static gboolean is_black_and_white(const GpuboxFormat *format, const uint8_t *row, int64_t width)
{
    const float range = gpubox_format_range(format);
    const int colours = format->channels - (format->alpha ? 1 : 0);
    const gboolean ink = format->model == GPUBOX_MODEL_CMYK;
    for (int64_t first = 0; first < width * format->channels; first += format->channels) {
        const float level = gpubox_sample_load(row, format->sample, first + colours - 1);
        if (level != 0.0f && level != range)
            return FALSE;
        for (int c = 0; c < format->channels; c++) {
            const float expected = c == colours ? range : ink && c < 3 ? 0.0f : level;
            if (gpubox_sample_load(row, format->sample, first + c) != expected)
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean scan_chunk(void *data, int64_t task, int worker G_GNUC_UNUSED, void *scratch,
                           GError **error)
{
    Scan *scan = data;
    if (scan->failed)
        return TRUE;
    const GpuboxChunk chunk = gpubox_transfer_chunk(&scan->transfer, scan->first_chunk + task);
    const GpuboxImage *image = chunk.image;
    const GpuboxSpan columns = chunk.span[GPUBOX_X], rows = chunk.span[GPUBOX_Y];
    if (!image->pixels && !gpubox_transfer_move(&scan->transfer, &chunk, scratch, error))
        return FALSE;
    for (int32_t y = 0; y < rows.length && !scan->failed; y++) {
        const uint8_t *row = image->pixels
                                 ? gpubox_image_pixel(image, columns.start, rows.start + y)
                                 : (uint8_t *)scratch + y * scan->transfer.stride;
        if (!scan->test(&image->format, row, columns.length))
            scan->failed = TRUE;
    }
    return TRUE;
}

static gboolean test_all(GpuboxRun *run, const GpuboxStack *stack, RowTest test, gboolean *passed,
                         GError **error)
{
    const GpuboxFormat *format = &stack->inputs->format;
    Scan scan = {
        .transfer = {.images = stack->inputs,
                     .count = (int32_t)stack->count,
                     .direction = GPUBOX_READ,
                     .span = {{0, (int32_t)format->width},
                              {0, (int32_t)format->height},
                              {0, (int32_t)stack->count}},
                     .stride = format->width * (int64_t)gpubox_format_get_pixel_size(format)},
        .test = test};
    const int64_t chunks = gpubox_transfer_divide(&scan.transfer, CHUNK_BYTES);
    const int threads = gpubox_transfer_threads(&scan.transfer, run->config.threads);
    for (; scan.first_chunk < chunks && !scan.failed; scan.first_chunk += BATCH_CHUNKS) {
        if (!gpubox_run_advance(run, 0, error) ||
            !gpubox_pool_run(threads, MIN(BATCH_CHUNKS, chunks - scan.first_chunk), CHUNK_BYTES,
                             scan_chunk, &scan, error))
            return FALSE;
    }
    *passed = !scan.failed;
    return TRUE;
}

/* The answer only saves work, and is not worth a second transfer, or reading far past a region. */
static gboolean is_cheap_to_scan(const GpuboxStack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        if (!stack->inputs[i].pixels)
            return FALSE;
    }
    return stack->region.width == stack->output.width &&
           stack->region.height == stack->output.height;
}

gboolean gpubox_inspect(GpuboxRun *run, const GpuboxStack *stack, GpuboxContent *content,
                        GError **error)
{
    const unsigned asked = stack->first_plan->questions;
    *content = GPUBOX_CONTENT_UNKNOWN;
    return (!(asked & GPUBOX_ASKS_SHARE) ||
            (gpubox_run_advance(run, 0, error) &&
             gpubox_data_range_measure(stack->inputs, stack->count, content, error))) &&
           (!(asked & GPUBOX_ASKS_ALL_VISIBLE) || !is_cheap_to_scan(stack) ||
            test_all(run, stack, is_visible, &content->all_visible, error)) &&
           (!(asked & GPUBOX_ASKS_TWO_LEVELS) ||
            test_all(run, stack, is_black_and_white, &content->two_levels, error));
}
