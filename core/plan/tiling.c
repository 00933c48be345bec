#include "plan/tiling.h"

enum {
    MIN_SIDE = 16,
    /* Keeps a buffer's rows below 4 GiB, and its launches within the grid's limits. */
    MAX_SIDE = 1 << 22,
    /* On the CPU, buffers this small are reused from the cache and cost few page faults. */
    CACHED_BYTES = 32 << 20,
    /* On a GPU, smaller tiles would save less than its context takes, and cost time. */
    DEVICE_BYTES = 256 << 20,
    /* Where whole planes leave less than this, tiles take it all the same. */
    LEAST_DEVICE_BYTES = 32 << 20,
    /* Only tiles this large are halved for their scratch, since their kernels do not feel it. */
    AMPLE_BYTES = 1 << 30,
};

/* Repeated work on halos that is worth accepting for tiles that are quick and fit the cache,
 * and for staying within two copies of the picture. A budget that the user or the device sets is
 * kept at any price. */
static const double COMFORT_OVERHEAD = 1.15, MEMORY_OVERHEAD = 3.0;

/* One plane along one axis, over all tiles. */
typedef struct {
    int32_t largest;
    double total;
} Extent;

static Extent *measure_axis(const GpuboxTilingRequest *request, int axis, int32_t side)
{
    const int planes = request->last + 1;
    const GpuboxSpan region = request->region[axis];
    Extent *extents = g_new0(Extent, planes);
    g_autofree GpuboxSpan *spans = g_new(GpuboxSpan, planes);
    for (int32_t done = 0; done < region.length; done += side) {
        const GpuboxSpan tile = {region.start + done, MIN(side, region.length - done)};
        gpubox_span_trace(request->plan, request->last, axis, tile, spans);
        for (int i = 0; i < planes; i++) {
            extents[i].largest = MAX(extents[i].largest, spans[i].length);
            extents[i].total += spans[i].length;
        }
    }
    return extents;
}

/* Gives each plane the lowest slot whose last occupant is no longer read, and returns the bytes. */
static size_t place_planes(const GpuboxPlan *plan, int planes, const size_t *sizes,
                           GpuboxBuffer *buffers)
{
    g_autofree int *last_use = g_new0(int, planes);
    for (int i = 1; i < planes; i++) {
        const GpuboxPass *pass = gpubox_plan_pass(plan, i - 1);
        last_use[i] = i;
        for (int k = 0; k <= pass->side_count; k++)
            last_use[pass->inputs[k].plane] = i;
    }

    g_autofree int *slot_of = g_new0(int, planes);
    g_autofree int *busy_until = g_new0(int, planes);
    g_autofree size_t *ends = g_new0(size_t, planes + 1);
    for (int i = 0; i < planes; i++) {
        int slot = 0;
        while (slot < i && busy_until[slot] >= i)
            slot++;
        slot_of[i] = slot;
        busy_until[slot] = last_use[i];
        ends[slot + 1] = MAX(ends[slot + 1], sizes[i]);
    }
    for (int slot = 0; slot < planes; slot++)
        ends[slot + 1] += ends[slot];
    for (int i = 0; i < planes; i++)
        buffers[i].offset = ends[slot_of[i]];
    return ends[planes];
}

size_t gpubox_buffer_shape(GpuboxBuffer *buffer, const GpuboxPlane *plane, const int32_t *extent)
{
    buffer->stride = gpubox_round_up((int64_t)extent[GPUBOX_X] * plane->channels << plane->type,
                                     GPUBOX_ROW_ALIGN);
    buffer->slice_stride = buffer->stride * extent[GPUBOX_Y];
    /* Sizes that no machine has are all alike, and must not overflow when they are added. */
    const double bytes = (double)buffer->slice_stride * extent[GPUBOX_Z];
    return gpubox_round_up((int64_t)MIN(bytes, 0x1p50), GPUBOX_BUFFER_ALIGN);
}

static GpuboxTiling evaluate(const GpuboxTilingRequest *request, const int32_t *tile)
{
    const GpuboxPlan *plan = request->plan;
    const int length = request->last;
    g_autofree Extent *xs = measure_axis(request, GPUBOX_X, tile[GPUBOX_X]);
    g_autofree Extent *ys = measure_axis(request, GPUBOX_Y, tile[GPUBOX_Y]);
    g_autofree Extent *zs = measure_axis(request, GPUBOX_Z, tile[GPUBOX_Z]);
    GpuboxTiling tiling = {.buffers = g_new0(GpuboxBuffer, length + 1)};
    memcpy(tiling.tile, tile, sizeof tiling.tile);

    g_autofree size_t *sizes = g_new0(size_t, length + 1);
    for (int i = request->direct_input; i <= length - request->direct_output; i++) {
        const GpuboxPlane *plane = gpubox_plan_plane(plan, i);
        if (plane->whole)
            continue;
        GpuboxBuffer *buffer = &tiling.buffers[i];
        sizes[i] = gpubox_buffer_shape(buffer, plane,
                                       (int32_t[]){xs[i].largest, ys[i].largest, zs[i].largest});
        if (zs[i].largest > 1)
            tiling.largest_slice = MAX(tiling.largest_slice, buffer->slice_stride);
    }

    for (int i = 1; i <= length; i++) {
        if (!gpubox_segment_makes(plan, length, i, xs[i].largest))
            continue;
        const GpuboxPass *pass = gpubox_plan_pass(plan, i - 1);
        const int from = pass->source.plane;
        const GpuboxPlane *source = gpubox_plan_plane(plan, from);
        const GpuboxReach *reach = &pass->source.reach[GPUBOX_X];
        const double read = reach->unbounded || reach->is_wide
                                ? 0
                                : xs[from].total * ys[from].total * zs[from].total;
        tiling.work += 1e-9 * pass->cpu_cost * source->channels *
                       MAX(read, xs[i].total * ys[i].total * zs[i].total);
        if (!request->backend->scratch)
            continue;
        const int down = gpubox_pass_down(pass);
        const Extent *rows = down == GPUBOX_Z ? zs : ys;
        const GpuboxWork largest = {
            .pass = pass,
            .settings = pass->settings,
            .source = {.x.extent = source->whole ? source->size[GPUBOX_X] : xs[from].largest,
                       .y.extent = source->whole ? source->size[down] : rows[from].largest,
                       .type = source->type,
                       .channels = source->channels,
                       .weighting = pass->weigh},
            .target = {.width = xs[i].largest,
                       .height = rows[i].largest,
                       .type = gpubox_plan_plane(plan, i)->type,
                       .channels = gpubox_plan_plane(plan, i)->channels},
        };
        tiling.scratch_bytes = MAX(tiling.scratch_bytes, request->backend->scratch(&largest));
    }
    tiling.scratch_offset = place_planes(plan, length + 1, sizes, tiling.buffers);
    tiling.bytes = tiling.scratch_offset + tiling.scratch_bytes;
    return tiling;
}

void gpubox_tiling_clear(GpuboxTiling *tiling)
{
    g_clear_pointer(&tiling->buffers, g_free);
}

/* Halves the side that adds least work, or returns FALSE if all are at their least. Whole slices
 * and whole rows suit hosts and caches, so they get a bonus. */
static gboolean split(const GpuboxTilingRequest *request, const GpuboxTiling *tiling,
                      GpuboxTiling *best)
{
    *best = (GpuboxTiling){.work = INFINITY};
    for (int axis = GPUBOX_Z; axis >= GPUBOX_X && best->work > 1.05 * tiling->work; axis--) {
        int32_t tile[GPUBOX_STACK_AXES];
        memcpy(tile, tiling->tile, sizeof tile);
        const int32_t least = axis == GPUBOX_Z ? 1 : MIN_SIDE;
        if (tile[axis] <= least)
            continue;
        tile[axis] = (int32_t)gpubox_round_up((tile[axis] + 1) / 2, least);
        GpuboxTiling halved = evaluate(request, tile);
        const gboolean better = 1.05 * halved.work < best->work;
        gpubox_tiling_clear(better ? best : &halved);
        if (better)
            *best = halved;
    }
    return best->buffers != NULL;
}

/* On a GPU, tiles have what the whole planes leave of two copies of the picture. */
static gboolean crowds_device(const GpuboxTilingRequest *request, const GpuboxTiling *tiling,
                              double picture)
{
    const gboolean ample = tiling->scratch_offset > AMPLE_BYTES;
    const double whole = (double)request->whole_bytes;
    /* The padding of rows is no reason to split a lesser picture that is one tile. */
    const double padding = ample || whole > 0 ? 1 : 1.05;
    const double left = fmax(padding * (2 * picture - whole), DEVICE_BYTES - whole);
    const gboolean is_large = ample || (double)tiling->scratch_offset > 2 * padding * picture;
    const size_t bytes = is_large ? tiling->bytes : tiling->scratch_offset;
    return (double)bytes > left && bytes > MAX(request->free_bytes, LEAST_DEVICE_BYTES);
}

/* The most work that the next split may lead to, as a multiple of the untiled work. */
static double affordable(const GpuboxTilingRequest *request, const GpuboxTiling *tiling,
                         size_t budget)
{
    if (budget && tiling->bytes > budget)
        return INFINITY;
    if (!request->backend->host_memory && tiling->largest_slice > G_MAXUINT32)
        return INFINITY;

    const GpuboxPlane *input = gpubox_plan_plane(request->plan, 0);
    double picture = input->channels << input->type;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        picture *= input->size[axis];
    if (!request->backend->host_memory)
        return crowds_device(request, tiling, picture) ? COMFORT_OVERHEAD : 0;
    if ((double)tiling->bytes > MAX(2 * picture, CACHED_BYTES))
        return MEMORY_OVERHEAD;
    double seconds = tiling->work / request->backend->threads;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        seconds *= (double)tiling->tile[axis] / request->region[axis].length;
    return tiling->bytes > CACHED_BYTES || seconds > request->backend->tile_seconds
               ? COMFORT_OVERHEAD
               : 0;
}

GpuboxTiling gpubox_tiling_choose(const GpuboxTilingRequest *request, size_t budget)
{
    int32_t tile[GPUBOX_STACK_AXES];
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++)
        tile[axis] = MIN(request->region[axis].length, MAX_SIDE);
    GpuboxTiling tiling = evaluate(request, tile), smaller;
    const double least_work = tiling.work;
    for (;;) {
        const double overhead = affordable(request, &tiling, budget);
        if (overhead == 0 || !split(request, &tiling, &smaller))
            break;
        if (smaller.work > overhead * least_work) {
            gpubox_tiling_clear(&smaller);
            break;
        }
        gpubox_tiling_clear(&tiling);
        tiling = smaller;
    }
    return tiling;
}
