#include "run/layout.h"

#include "cuda/driver.h"

const GpuboxImage *gpubox_layout_direct_image(const GpuboxLayout *layout, int plane)
{
    const GpuboxTask *task = layout->task;
    const GpuboxImage *image = plane == 0 ? task->inputs : task->outputs;
    const gboolean is_end = plane == 0 || plane == gpubox_plan_length(task->plan);
    return is_end && layout->backend->host_memory && gpubox_plan_slices(task->plan, plane) == 1 &&
                   image->pixels
               ? image
               : NULL;
}

static void place_whole_planes(GpuboxLayout *layout)
{
    const GpuboxPlan *plan = layout->task->plan;
    for (int i = 0; i <= gpubox_plan_length(plan); i++) {
        const GpuboxPlane *plane = gpubox_plan_plane(plan, i);
        GpuboxSegment *segment = &layout->segments[i];
        if (plane->whole && !gpubox_layout_direct_image(layout, i)) {
            segment->home.offset = layout->whole_bytes;
            const GpuboxSpan *part = segment->request.region;
            const int32_t extent[] = {part[GPUBOX_X].length, part[GPUBOX_Y].length,
                                      part[GPUBOX_Z].length};
            layout->whole_bytes += gpubox_buffer_shape(&segment->home, plane, extent);
        }
        if (gpubox_plan_is_analysed(plan, i)) {
            const GpuboxPass *pass = gpubox_plan_pass(plan, i - 1);
            const GpuboxPlane *source = gpubox_plan_plane(plan, pass->source.plane);
            layout->scratch_bytes = MAX(layout->scratch_bytes,
                                        GPUBOX_SETTINGS(GpuboxAnalysisPass, pass)->scratch_bytes);
            segment->work = 1e-9 * pass->cpu_cost * source->size[GPUBOX_X] *
                            source->size[GPUBOX_Y] * source->size[GPUBOX_Z] * source->channels;
        }
    }
}

/* Whole planes shrink to what the output's region needs of them. */
static void trim_whole_planes(GpuboxLayout *layout)
{
    const GpuboxPlan *plan = layout->task->plan;
    const int length = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *spans = g_new(GpuboxSpan, length + 1);
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        gpubox_span_trace_all(plan, axis, layout->segments[length].request.region[axis], spans);
        for (int i = 0; i < length; i++) {
            if (gpubox_plan_plane(plan, i)->whole && spans[i].length > 0)
                layout->segments[i].request.region[axis] = spans[i];
        }
    }
}

GpuboxLayout gpubox_layout_new(const GpuboxTask *task, GpuboxBackend *backend, int32_t complete)
{
    const int length = gpubox_plan_length(task->plan);
    GpuboxLayout layout = {
        .task = task, .backend = backend, .segments = g_new0(GpuboxSegment, length + 1)};
    for (int i = 0; i <= length; i++) {
        const int32_t *size = gpubox_plan_plane(task->plan, i)->size;
        layout.segments[i].request = (GpuboxTilingRequest){
            .plan = task->plan,
            .backend = backend,
            .last = i,
            .region = {{0, size[GPUBOX_X]}, {0, size[GPUBOX_Y]}, {0, size[GPUBOX_Z]}},
            .direct_input = gpubox_layout_direct_image(&layout, 0) != NULL,
            .direct_output = gpubox_layout_direct_image(&layout, i) != NULL};
    }

    GpuboxSpan *region = layout.segments[length].request.region;
    region[GPUBOX_X] = (GpuboxSpan){(int32_t)task->region.x, (int32_t)task->region.width};
    region[GPUBOX_Y] = (GpuboxSpan){(int32_t)task->region.y, (int32_t)task->region.height};
    GpuboxSpan *outer = &region[gpubox_plan_outer_axis(task->plan, length)];
    outer->start += complete;
    outer->length -= complete;
    trim_whole_planes(&layout);
    place_whole_planes(&layout);
    for (int i = 0; i <= length; i++) {
        layout.segments[i].request.whole_bytes = layout.whole_bytes;
        layout.segments[i].request.free_bytes = layout.scratch_bytes;
    }
    return layout;
}

void gpubox_layout_clear(GpuboxLayout *layout)
{
    for (int i = 0; i <= gpubox_plan_length(layout->task->plan); i++)
        gpubox_tiling_clear(&layout->segments[i].tiling);
    g_free(layout->segments);
}

/* Tiles every segment to fit `budget` if it can, and returns the bytes that the task then needs. */
static size_t choose_tiles(GpuboxLayout *layout, size_t budget)
{
    const GpuboxPlan *plan = layout->task->plan;
    const int length = gpubox_plan_length(plan);
    const size_t whole = layout->whole_bytes;
    const size_t for_tiles = budget > whole ? budget - whole : MIN(budget, 1);
    size_t shared = layout->scratch_bytes;
    layout->work = 0;
    for (int i = 0; i <= length; i++) {
        GpuboxSegment *segment = &layout->segments[i];
        if (i == length ||
            (i > 0 && gpubox_plan_plane(plan, i)->whole && !gpubox_plan_is_analysed(plan, i))) {
            gpubox_tiling_clear(&segment->tiling);
            segment->tiling = gpubox_tiling_choose(&segment->request, for_tiles);
            segment->work = segment->tiling.work;
            shared = MAX(shared, segment->tiling.bytes);
        }
        layout->work += segment->work;
    }
    return whole + shared;
}

static void fail_too_small(GError **error, gboolean device, size_t needed, size_t budget)
{
    g_autofree char *need = g_format_size_full(needed, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *have = g_format_size_full(budget, G_FORMAT_SIZE_IEC_UNITS);
    if (device)
        gpubox_fail(error, GPUBOX_ERROR_DEVICE,
                    _("the GPU is out of memory: this chain needs %s, and %s is free"), need, have);
    else
        gpubox_fail(error, GPUBOX_ERROR_MEMORY,
                    _("the memory setting is too low: this chain needs %s, and may use %s"), need,
                    have);
}

/* Another process may take a device's memory after we asked how much is free, so this makes do
 * with less for as long as there are smaller tiles. */
static uint8_t *reserve_up_to(GpuboxLayout *layout, size_t bytes, GError **error)
{
    GpuboxBackend *backend = layout->backend;
    const size_t whole = layout->whole_bytes;
    for (;;) {
        g_autoptr(GError) cause = NULL;
        uint8_t *memory = backend->reserve(backend, bytes, &cause);
        if (memory)
            return memory;
        const size_t refused = bytes;
        if (backend->host_memory || gpubox_driver_get_obstacle() ||
            (bytes = choose_tiles(layout, whole + (refused - whole) / 2 + 1)) >= refused) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
}

uint8_t *gpubox_layout_reserve(GpuboxLayout *layout, size_t setting, GError **error)
{
    GpuboxBackend *backend = layout->backend;
    const size_t budget = layout->task->budget;
    size_t bytes = choose_tiles(layout, budget);
    if (budget && bytes > budget) {
        /* The user can change only the whole setting. */
        const double scale = (double)setting / (double)budget;
        fail_too_small(error, FALSE, (size_t)ceil((double)bytes * scale), setting);
        return NULL;
    }

    size_t capacity = bytes;
    if (backend->capacity && !backend->capacity(backend, &capacity, error))
        return NULL;
    if (capacity < bytes)
        bytes = choose_tiles(layout, MAX(capacity, 1));
    if (capacity < bytes) {
        fail_too_small(error, TRUE, bytes, capacity);
        return NULL;
    }
    return reserve_up_to(layout, bytes, error);
}
