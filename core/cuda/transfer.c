/* Moving pixels over the bus. The caller's memory is pageable, which the driver copies at a fifth
 * of the bus's speed, and pinning it costs as much again. So several threads copy it through small
 * pinned stages, and their copying overlaps the bus's. */
#include "base/pool.h"
#include "cuda/stream.h"

#include <stdatomic.h>

/* Large enough to hide the cost of a call, and small enough to stay in the cache and pin quickly.
 */
enum { STAGE_BYTES = 1 << 20 };

typedef struct {
    GpuboxStream *stream;
    const GpuboxTransfer *transfer;
    int64_t chunks;
    atomic_int_fast64_t taken;
} Copy;

static gboolean take_chunk(Copy *copy, GpuboxChunk *chunk)
{
    const int64_t index = atomic_fetch_add(&copy->taken, 1);
    if (index >= copy->chunks)
        return FALSE;
    *chunk = gpubox_transfer_chunk(copy->transfer, index);
    return TRUE;
}

static CuPointer address_of(const Copy *copy, const GpuboxChunk *chunk)
{
    return (uintptr_t)copy->transfer->buffer + chunk->offset;
}

/* Makes the stage on first use, and waits until the bus is done with it. */
static gboolean claim_stage(GpuboxStage *stage, GError **error)
{
    return (stage->done ||
            GPUBOX_CUDA(error, cuEventCreate, &stage->done, CU_EVENT_DISABLE_TIMING)) &&
           (stage->memory ||
            GPUBOX_CUDA(error, cuMemHostAlloc, (void **)&stage->memory, STAGE_BYTES, 0)) &&
           GPUBOX_CUDA(error, cuEventSynchronize, stage->done);
}

static gboolean upload(Copy *copy, GpuboxStage stages[2], GError **error)
{
    CuStream *handle = copy->stream->handle;
    GpuboxChunk chunk;
    for (int turn = 0; take_chunk(copy, &chunk); turn ^= 1) {
        GpuboxStage *stage = &stages[turn];
        if (!claim_stage(stage, error) ||
            !gpubox_transfer_move(copy->transfer, &chunk, stage->memory, error) ||
            !GPUBOX_CUDA(error, cuMemcpyHtoDAsync, address_of(copy, &chunk), stage->memory,
                         chunk.bytes, handle) ||
            !GPUBOX_CUDA(error, cuEventRecord, stage->done, handle))
            return FALSE;
    }
    return TRUE;
}

/* Asks for the next chunk before it delivers the last. */
static gboolean download(Copy *copy, GpuboxStage stages[2], GError **error)
{
    CuStream *handle = copy->stream->handle;
    GpuboxChunk chunks[2];
    gboolean asked[2] = {FALSE, FALSE};
    for (int turn = 0;; turn ^= 1) {
        GpuboxStage *stage = &stages[turn], *other = &stages[!turn];
        asked[turn] = take_chunk(copy, &chunks[turn]);
        if (asked[turn] &&
            (!claim_stage(stage, error) ||
             !GPUBOX_CUDA(error, cuMemcpyDtoHAsync, stage->memory, address_of(copy, &chunks[turn]),
                          chunks[turn].bytes, handle) ||
             !GPUBOX_CUDA(error, cuEventRecord, stage->done, handle)))
            return FALSE;
        if (asked[!turn] &&
            (!claim_stage(other, error) ||
             !gpubox_transfer_move(copy->transfer, &chunks[!turn], other->memory, error)))
            return FALSE;
        if (!asked[turn])
            return TRUE;
    }
}

static gboolean copy_chunks(void *data, int64_t copier, int worker G_GNUC_UNUSED,
                            void *scratch G_GNUC_UNUSED, GError **error)
{
    Copy *copy = data;
    GpuboxStage *stages = copy->stream->stages[copier];
    const gboolean reading = copy->transfer->direction == GPUBOX_READ;
    const gboolean ok =
        gpubox_device_enter(copy->stream->device, error) &&
        gpubox_device_leave((reading ? upload : download)(copy, stages, error), error);
    if (!ok)
        atomic_store(&copy->taken, copy->chunks);
    return ok;
}

gboolean gpubox_stream_transfer(GpuboxStream *stream, GpuboxTransfer *transfer, int threads,
                                GError **error)
{
    Copy copy = {stream, transfer, gpubox_transfer_divide(transfer, STAGE_BYTES), 0};
    const int copiers = (int)MIN(
        gpubox_transfer_threads(transfer, MIN(threads, GPUBOX_STREAM_COPIERS)), copy.chunks);
    /* An upload ends up to a millisecond later if the threads that staged it fall asleep while the
     * bus is still at work. And the download, or the next tile, is seldom far off. */
    return gpubox_pool_run_spinning(copiers, copy_chunks, &copy, error);
}
