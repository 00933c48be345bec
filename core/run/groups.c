#include "run/groups.h"

#include <stdlib.h>

enum { GROUP_CHANNELS = 4, BAND_BYTES = 256 << 20 };

/* Some channels of a picture, as a picture of their own. */
typedef struct {
    GpuboxImage whole;
    GpuboxDirection direction;
    int64_t left, top; /* of `whole`, when it is only a band */
    int channels[GROUP_CHANNELS];
} Group;

/* Of so many channels, with the picture's alpha among them. */
static int colours_in(int channels, const GpuboxFormat *format)
{
    return channels - (format->alpha ? 1 : 0);
}

int gpubox_groups_count(const GpuboxFormat *format)
{
    if (format->channels <= GPUBOX_PASS_CHANNELS)
        return 1;
    return (int)gpubox_ceil_div(colours_in(format->channels, format),
                                colours_in(GROUP_CHANNELS, format));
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
    const int colours = colours_in(GROUP_CHANNELS, format);
    const int first = MIN(index * colours, colours_in(format->channels, format) - colours);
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

    /* Only an input can lack pixels: run_bands() gives an output a band of them. */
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

/* The slices of a task's first or last plane, as groups. */
typedef struct {
    Group *groups;
    GpuboxImage *images;
    int32_t count;
    uint8_t *bands;
} Slices;

static void slices_clear(Slices *slices)
{
    free(slices->groups);
    free(slices->images);
    free(slices->bands);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slices, slices_clear)

static gboolean slices_init(Slices *slices, const GpuboxTask *task, GpuboxDirection direction,
                            GError **error)
{
    const gboolean reading = direction == GPUBOX_READ;
    slices->count =
        gpubox_plan_plane(task->plan, reading ? 0 : gpubox_plan_length(task->plan))->size[GPUBOX_Z];
    if (!(slices->groups = gpubox_allocate(slices->count * sizeof(Group), error)) ||
        !(slices->images = gpubox_allocate(slices->count * sizeof(GpuboxImage), error)))
        return FALSE;
    for (int32_t z = 0; z < slices->count; z++)
        slices->groups[z] =
            (Group){.whole = (reading ? task->inputs : task->outputs)[z], .direction = direction};
    return TRUE;
}

static const GpuboxImage *slices_select(Slices *slices, int index)
{
    for (int32_t z = 0; z < slices->count; z++) {
        select_channels(&slices->groups[z], index);
        slices->images[z] = image_of(&slices->groups[z]);
    }
    return slices->images;
}

static gboolean run_groups(GpuboxRun *run, GpuboxTask task, Slices *inputs, Slices *outputs,
                           GError **error)
{
    const int count = gpubox_groups_count(&task.inputs->format);
    task.progress_span /= count;
    for (int i = 0; i < count; i++) {
        task.inputs = slices_select(inputs, i);
        task.outputs = slices_select(outputs, i);
        if (!gpubox_run_task(run, &task, error))
            return FALSE;
        task.progress += task.progress_span;
    }
    return TRUE;
}

/* A callback takes whole pixels, so the groups meet in a band of rows first. */
static gboolean run_bands(GpuboxRun *run, const GpuboxTask *task, Slices *inputs, Slices *outputs,
                          GError **error)
{
    const GpuboxRect *region = &task->region;
    const int64_t stride =
        region->width * (int64_t)gpubox_format_get_pixel_size(&task->outputs->format);
    const int64_t bytes = task->budget ? (int64_t)MIN(task->budget / 2, BAND_BYTES) : BAND_BYTES;
    const int64_t rows = CLAMP(bytes / stride / outputs->count, 1, region->height);
    if (!(outputs->bands = gpubox_allocate(rows * stride * outputs->count, error)))
        return FALSE;

    GpuboxTask band = *task;
    band.budget -= task->budget / 2;
    for (int64_t y = 0; y < region->height; y += rows) {
        band.region.y = region->y + y;
        band.region.height = MIN(rows, region->height - y);
        band.progress_span =
            task->progress_span * (double)band.region.height / (double)region->height;
        for (int32_t z = 0; z < outputs->count; z++) {
            Group *group = &outputs->groups[z];
            group->whole.pixels = outputs->bands + z * rows * stride;
            group->whole.stride = stride;
            group->left = region->x;
            group->top = band.region.y;
        }
        if (!run_groups(run, band, inputs, outputs, error))
            return FALSE;
        for (int32_t z = 0; z < outputs->count; z++) {
            if (!gpubox_image_copy(&task->outputs[z], GPUBOX_WRITE, &band.region,
                                   outputs->groups[z].whole.pixels, stride, error))
                return FALSE;
        }
        band.progress += band.progress_span;
    }
    return TRUE;
}

gboolean gpubox_groups_run(GpuboxRun *run, const GpuboxTask *task, GError **error)
{
    if (gpubox_groups_count(&task->inputs->format) == 1)
        return gpubox_run_task(run, task, error);
    g_auto(Slices) inputs = {0}, outputs = {0};
    if (!slices_init(&inputs, task, GPUBOX_READ, error) ||
        !slices_init(&outputs, task, GPUBOX_WRITE, error))
        return FALSE;
    for (int32_t z = 0; z < outputs.count; z++) {
        if (!task->outputs[z].pixels)
            return run_bands(run, task, &inputs, &outputs, error);
    }
    return run_groups(run, *task, &inputs, &outputs, error);
}
