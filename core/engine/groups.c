#include "engine/groups.h"

#include <stdlib.h>

enum { GROUP_CHANNELS = 4, BAND_BYTES = 256 << 20 };

/* Some channels of a picture, as a picture of their own. */
typedef struct {
    GpuboxImage whole;
    GpuboxDirection direction;
    int64_t left, top; /* of `whole`, when it is only a band */
    int channels[GROUP_CHANNELS];
} Group;

static int colours_per_group(const GpuboxFormat *format)
{
    return GROUP_CHANNELS - (format->alpha ? 1 : 0);
}

static int colours_of(const GpuboxFormat *format)
{
    return format->channels - (format->alpha ? 1 : 0);
}

int gpubox_groups_count(const GpuboxFormat *format)
{
    if (format->channels <= GPUBOX_PASS_CHANNELS)
        return 1;
    return (int)gpubox_ceil_div(colours_of(format), colours_per_group(format));
}

GpuboxFormat gpubox_groups_format(const GpuboxFormat *format)
{
    GpuboxFormat group = *format;
    if (gpubox_groups_count(format) > 1)
        group.channels = GROUP_CHANNELS;
    return group;
}

/* The last group overlaps the one before it, so that it is as full as the others. */
static void select_channels(Group *group, int index)
{
    const GpuboxFormat *format = &group->whole.format;
    const int colours = colours_per_group(format);
    const int first = MIN(index * colours, colours_of(format) - colours);
    for (int c = 0; c < GROUP_CHANNELS; c++)
        group->channels[c] = c < colours ? first + c : format->channels - 1;
}

static gboolean transfer_group(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                               GError **error)
{
    const Group *group = data;
    const GpuboxImage *whole = &group->whole;
    const size_t sample = (size_t)1 << whole->format.sample;
    const size_t pixel = gpubox_format_get_pixel_size(&whole->format);
    const size_t row_bytes = rect->width * pixel;

    /* Only an input can lack pixels: gpubox_groups_run() gives an output a band of them. */
    uint8_t *copy = whole->pixels ? NULL : gpubox_allocate(row_bytes * rect->height, error);
    if (!whole->pixels &&
        (!copy || !gpubox_image_copy(whole, GPUBOX_READ, rect, copy, (int64_t)row_bytes, error))) {
        free(copy);
        return FALSE;
    }
    const gboolean reading = group->direction == GPUBOX_READ;
    for (int64_t y = 0; y < rect->height; y++) {
        uint8_t *part = (uint8_t *)pixels + y * stride;
        uint8_t *all =
            copy ? copy + y * row_bytes
                 : gpubox_image_pixel(whole, rect->x - group->left, rect->y + y - group->top);
        for (int64_t x = 0; x < rect->width; x++, all += pixel) {
            for (int c = 0; c < GROUP_CHANNELS; c++, part += sample) {
                uint8_t *home = all + group->channels[c] * sample;
                memcpy(reading ? part : home, reading ? home : part, sample);
            }
        }
    }
    free(copy);
    return TRUE;
}

static GpuboxImage image_of(Group *group)
{
    return (GpuboxImage){.format = gpubox_groups_format(&group->whole.format),
                         .transfer = transfer_group,
                         .data = group,
                         .concurrent = group->whole.pixels || group->whole.concurrent};
}

static gboolean run_groups(GpuboxRun *run, GpuboxTask task, Group *output, GError **error)
{
    Group input = {.whole = *task.input, .direction = GPUBOX_READ};
    const int count = gpubox_groups_count(&input.whole.format);
    const GpuboxImage input_image = image_of(&input), output_image = image_of(output);
    task.input = &input_image;
    task.output = &output_image;
    task.progress_span /= count;
    for (int i = 0; i < count; i++) {
        select_channels(&input, i);
        select_channels(output, i);
        if (!gpubox_run_task(run, &task, error))
            return FALSE;
        task.progress += task.progress_span;
    }
    return TRUE;
}

gboolean gpubox_groups_run(GpuboxRun *run, const GpuboxTask *task, GError **error)
{
    if (gpubox_groups_count(&task->input->format) == 1)
        return gpubox_run_task(run, task, error);
    Group output = {.whole = *task->output, .direction = GPUBOX_WRITE};
    if (output.whole.pixels)
        return run_groups(run, *task, &output, error);

    /* A callback takes whole pixels, so the groups meet in a band of rows first. */
    const GpuboxRect *region = &task->region;
    const int64_t stride =
        region->width * (int64_t)gpubox_format_get_pixel_size(&output.whole.format);
    const int64_t bytes = task->budget ? (int64_t)MIN(task->budget / 2, BAND_BYTES) : BAND_BYTES;
    const int64_t rows = CLAMP(bytes / stride, 1, region->height);
    output.whole.pixels = gpubox_allocate(rows * stride, error);
    output.whole.stride = stride;
    output.left = region->x;

    GpuboxTask band = *task;
    band.budget -= task->budget / 2;
    gboolean ok = output.whole.pixels != NULL;
    for (int64_t y = 0; ok && y < region->height; y += rows) {
        band.region.y = output.top = region->y + y;
        band.region.height = MIN(rows, region->height - y);
        band.progress_span =
            task->progress_span * (double)band.region.height / (double)region->height;
        ok = run_groups(run, band, &output, error) &&
             gpubox_image_copy(task->output, GPUBOX_WRITE, &band.region, output.whole.pixels,
                               stride, error);
        band.progress += band.progress_span;
    }
    free(output.whole.pixels);
    return ok;
}
