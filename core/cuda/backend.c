/* The CUDA back end. The device's context is current on the job's thread from open to close. */
#include "cuda/backend.h"

#include "cuda/launch_edges.h"
#include "cuda/pieces.h"
#include "cuda/roster.h"

typedef struct {
    GpuboxBackend base;
    int index;
    GpuboxLane *lane;
} Cuda;

static GpuboxLaunchFunc *const launchers[GPUBOX_PASS_KINDS] = {
    [GPUBOX_PASS_POINT] = gpubox_launch_point,
    [GPUBOX_PASS_FIR] = gpubox_launch_fir,
    [GPUBOX_PASS_GROW] = gpubox_launch_grow,
    [GPUBOX_PASS_BOX] = gpubox_launch_box,
    [GPUBOX_PASS_MEAN] = gpubox_launch_mean,
    [GPUBOX_PASS_CONVOLVE] = gpubox_launch_convolve,
    [GPUBOX_PASS_TOTAL] = gpubox_launch_total,
    [GPUBOX_PASS_SHRINK] = gpubox_launch_shrink,
    [GPUBOX_PASS_NETWORK] = gpubox_launch_network,
    [GPUBOX_PASS_RANK] = gpubox_launch_rank,
    [GPUBOX_PASS_BILATERAL] = gpubox_launch_bilateral,
    [GPUBOX_PASS_COMPARE] = gpubox_launch_compare,
    [GPUBOX_PASS_SOBEL] = gpubox_launch_sobel,
    [GPUBOX_PASS_RIDGE] = gpubox_launch_ridge,
    [GPUBOX_PASS_PAINT] = gpubox_launch_paint,
    [GPUBOX_PASS_ROTATE] = gpubox_launch_rotate,
};

static GpuboxLane *lane_of(GpuboxBackend *base)
{
    return ((Cuda *)base)->lane;
}

static gboolean capacity(GpuboxBackend *base, size_t *bytes, GError **error)
{
    return gpubox_lane_capacity(lane_of(base), bytes, error);
}

size_t gpubox_cuda_scratch(const GpuboxWork *largest)
{
    if (largest->pass->kind == GPUBOX_PASS_RANK)
        return gpubox_rank_scratch(largest);
    if (largest->pass->kind == GPUBOX_PASS_CONVOLVE)
        return gpubox_convolve_scratch(largest);
    if (largest->pass->kind != GPUBOX_PASS_BOX)
        return 0;
    GpuboxWork piece = *largest;
    piece.target.height = gpubox_pieces_most_rows(largest);
    return gpubox_box_scratch(&piece);
}

static uint8_t *reserve(GpuboxBackend *base, size_t bytes, GError **error)
{
    GpuboxLane *lane = lane_of(base);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a device address, which the host never follows */
    return gpubox_lane_reserve(lane, bytes, error) ? (uint8_t *)(uintptr_t)lane->memory : NULL;
}

static gboolean is_sound(GpuboxBackend *base G_GNUC_UNUSED)
{
    return !gpubox_driver_get_obstacle();
}

static gboolean transfer(GpuboxBackend *base, GpuboxTransfer *transfer, GError **error)
{
    return gpubox_lane_transfer(lane_of(base), transfer, base->threads, error);
}

static gboolean launch(GpuboxLane *lane, const GpuboxWork *work, GError **error)
{
    if (work->pass->upright && MAX(work->source.stride, work->target.stride) > G_MAXUINT32)
        return gpubox_fail(error, GPUBOX_ERROR_DEVICE, _("a tile is too large for the GPU"));
    const int32_t batch = gpubox_launch_slices(work);
    for (int32_t first = 0; first < work->slices; first += batch) {
        const GpuboxWork part = gpubox_work_slices(*work, first, MIN(batch, work->slices - first));
        if (!launchers[work->pass->kind](lane, &part, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run(GpuboxBackend *base, const GpuboxWork *work, GError **error)
{
    GpuboxLane *lane = lane_of(base);
    const GpuboxPieces pieces = gpubox_pieces_cut(work, &lane->device->facts);
    for (int64_t i = 0; i < pieces.count; i++) {
        if (i > 0 && (!GPUBOX_CUDA(error, cuStreamSynchronize, lane->stream) ||
                      !work->advance(work->advance_data, (double)i / (double)pieces.count, error)))
            return FALSE;
        const GpuboxWork piece = gpubox_pieces_get(&pieces, i);
        if (!launch(lane, &piece, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean operate(GpuboxBackend *base, const GpuboxOpWork *work, GError **error)
{
    GpuboxLane *lane = lane_of(base);
    GpuboxOpLaunch whole;
    if (!gpubox_op_shape(lane, work->op, work->args, &whole, error))
        return FALSE;
    const int64_t piece = gpubox_pieces_blocks(&whole, &lane->device->facts);
    for (int64_t first = 0; first < whole.blocks; first += piece) {
        if (first > 0 && (!GPUBOX_CUDA(error, cuStreamSynchronize, lane->stream) ||
                          !work->go_on(work->go_on_data, error)))
            return FALSE;
        work->args->first_block = (uint32_t)first;
        if (!gpubox_kernel_launch(lane, &whole.kernel, MIN(piece, whole.blocks - first), work->args,
                                  error))
            return FALSE;
    }
    return TRUE;
}

static gboolean copy(GpuboxBackend *base, GpuboxDirection direction, void *to, const void *from,
                     size_t bytes, GError **error)
{
    CuStream *stream = lane_of(base)->stream;
    return (direction == GPUBOX_READ
                ? GPUBOX_CUDA(error, cuMemcpyHtoDAsync, (uintptr_t)to, from, bytes, stream)
                : GPUBOX_CUDA(error, cuMemcpyDtoHAsync, to, (uintptr_t)from, bytes, stream)) &&
           GPUBOX_CUDA(error, cuStreamSynchronize, stream);
}

static gboolean finish(GpuboxBackend *base, double *seconds, GError **error)
{
    GpuboxLane *lane = lane_of(base);
    float milliseconds = 0;
    if (!lane->timing)
        return TRUE;
    lane->timing = FALSE;
    if (!GPUBOX_CUDA(error, cuEventRecord, lane->ended, lane->stream) ||
        !GPUBOX_CUDA(error, cuEventSynchronize, lane->ended) ||
        !GPUBOX_CUDA(error, cuEventElapsedTime, &milliseconds, lane->started, lane->ended))
        return FALSE;
    *seconds += milliseconds * 1e-3;
    return TRUE;
}

static void close_cuda(GpuboxBackend *base)
{
    gpubox_lane_release(lane_of(base));
    gpubox_device_leave(TRUE, NULL);
    gpubox_roster_return(((Cuda *)base)->index);
    g_free(base);
}

/* Leaves the context current if it succeeds. */
static GpuboxLane *open_lane(GpuboxDevice *device, GError **error)
{
    if (!gpubox_device_enter(device, error))
        return NULL;
    GpuboxLane *lane = gpubox_lane_acquire(device, error);
    if (!lane)
        gpubox_device_leave(FALSE, error);
    return lane;
}

GpuboxBackend *gpubox_cuda_open(const GpuboxConfig *config, GError **error)
{
    GpuboxDevice *device = gpubox_roster_borrow(config->device, error);
    if (!device)
        return NULL;
    GpuboxLane *lane = open_lane(device, error);
    if (!lane) {
        gpubox_roster_return(config->device);
        return NULL;
    }
    Cuda *cuda = g_new0(Cuda, 1);
    cuda->index = config->device;
    cuda->lane = lane;
    lane->timing = FALSE;
    cuda->base =
        (GpuboxBackend){.name = "cuda",
                        .device = device->facts.name,
                        .threads = config->threads,
                        .item_slowness = device->facts.slowness * device->facts.multiprocessors /
                                         GPUBOX_REFERENCE_MULTIPROCESSORS,
                        .capacity = capacity,
                        .scratch = gpubox_cuda_scratch,
                        .reserve = reserve,
                        .is_sound = is_sound,
                        .transfer = transfer,
                        .run = run,
                        .operate = operate,
                        .copy = copy,
                        .finish = finish,
                        .close = close_cuda};
    return &cuda->base;
}
