/* The CPU back end: cuts each pass into blocks, and shares them among the pool's threads. */
#include "cpu/backend.h"

#include <stdlib.h>

#include "base/pool.h"
#include "cpu/pass.h"

enum {
    /* Several for each thread, so that one that falls behind does not hold up the pass. */
    BLOCKS_PER_THREAD = 4,
    CHUNK_BYTES = 2 << 20,
    /* Like a thread's stack, this much scratch is not counted against the memory setting. */
    FREE_SCRATCH = 1 << 20,
};

/* Less work than this is not worth waking a thread for. */
static const double MIN_BLOCK_NANOSECONDS = 100e3;
/* A run can stop only between blocks, so none is expected to take longer, whatever its halo. */
static const double MAX_BLOCK_NANOSECONDS = 80e6;
/* A pass or an op that takes longer than this reports its progress as it goes. */
static const double REPORT_SECONDS = 0.1;

typedef struct {
    GpuboxBackend base;
    int isa;
    uint8_t *memory;
    size_t bytes, budget;
    double seconds;
} Cpu;

/* The tasks of one pass or op. */
typedef struct {
    Cpu *cpu;
    GpuboxPoolFunc func;
    void *data;
    int64_t count;
    GpuboxAdvance advance;
    double since; /* when the time was last counted */
} Tasks;

static void count_time(Tasks *tasks)
{
    const double now = gpubox_now();
    tasks->cpu->seconds += now - tasks->since;
    tasks->since = now;
}

/* Worker 0 is the job's own thread, which alone may call the host. */
static gboolean run_task(void *data, int64_t index, int worker, void *scratch, GError **error)
{
    Tasks *tasks = data;
    if (worker == 0 && gpubox_now() - tasks->since > REPORT_SECONDS) {
        count_time(tasks);
        if (!tasks->advance.func(tasks->advance.data, (double)index / (double)tasks->count, error))
            return FALSE;
        tasks->since = gpubox_now();
    }
    return tasks->func(tasks->data, index, worker, scratch, error);
}

static gboolean share(Tasks tasks, int threads, size_t scratch, GError **error)
{
    tasks.since = gpubox_now();
    const gboolean ok = gpubox_pool_run(threads, tasks.count, scratch, run_task, &tasks, error);
    count_time(&tasks);
    return ok;
}

typedef struct {
    const GpuboxWork *work;
    const GpuboxCpuPass *pass;
    int32_t width, height; /* of a block */
    int64_t columns, per_slice;
} Blocks;

static gboolean run_block(void *data, int64_t index, int worker G_GNUC_UNUSED, void *scratch,
                          GError **error G_GNUC_UNUSED)
{
    const Blocks *blocks = data;
    GpuboxWork work = gpubox_work_slices(*blocks->work, (int32_t)(index / blocks->per_slice), 1);
    index %= blocks->per_slice;
    const int32_t left = (int32_t)(index % blocks->columns) * blocks->width;
    const int32_t top = (int32_t)(index / blocks->columns) * blocks->height;
    work = gpubox_work_rectangle(work, left, top, blocks->width, blocks->height);
    blocks->pass->run(&work, scratch);
    return TRUE;
}

/* A wide median's scratch is many megabytes a thread, and smaller tiles hardly shrink it. */
static int affordable_threads(const Cpu *cpu, size_t scratch)
{
    if (!cpu->budget || scratch <= FREE_SCRATCH)
        return cpu->base.threads;
    return (int)CLAMP(cpu->budget / scratch, 1, (size_t)cpu->base.threads);
}

static gboolean run(GpuboxBackend *base, const GpuboxWork *work, GError **error)
{
    Cpu *cpu = (Cpu *)base;
    const GpuboxTarget *target = &work->target;
    Blocks blocks = {.work = work, .pass = work->pass->type->cpu[cpu->isa]};
    const GpuboxBlockShape shape = blocks.pass->shape(work);
    blocks.columns = gpubox_ceil_div(target->width, shape.width);
    blocks.width = (int32_t)gpubox_ceil_div(target->width, blocks.columns);
    blocks.columns = gpubox_ceil_div(target->width, blocks.width);

    const GpuboxReach *reach = work->pass->source.reach;
    const double nanoseconds =
        work->pass->cpu_cost * target->width * target->height * work->slices * target->channels *
        gpubox_reach_reduction(&reach[GPUBOX_X]) * gpubox_reach_reduction(&reach[GPUBOX_Y]);
    const int affordable = affordable_threads(cpu, shape.scratch);
    const int threads = (int)CLAMP(nanoseconds / MIN_BLOCK_NANOSECONDS, 1, affordable);
    /* Keeping every thread busy matters more than the halo, and the halo more than balance. */
    const int64_t strips = blocks.columns * work->slices;
    const int64_t fewest = gpubox_ceil_div(threads, strips);
    const int64_t most =
        threads == 1 ? 1 : gpubox_ceil_div((int64_t)BLOCKS_PER_THREAD * threads, strips);
    const double short_enough =
        ceil(nanoseconds * gpubox_isa_slowness(cpu->isa) / (double)strips / MAX_BLOCK_NANOSECONDS);
    const int64_t bands = MAX(CLAMP(target->height / shape.min_rows, fewest, most),
                              (int64_t)MIN(short_enough, target->height));
    blocks.height = (int32_t)gpubox_ceil_div(target->height, bands);

    blocks.per_slice = blocks.columns * gpubox_ceil_div(target->height, blocks.height);
    return share(
        (Tasks){cpu, run_block, &blocks, blocks.per_slice * work->slices, work->advance, 0},
        threads, shape.scratch, error);
}

typedef struct {
    const GpuboxCpuOp *op;
    const GpuboxOpHead *args;
    int64_t grain;
} Operation;

static gboolean run_items(void *data, int64_t index, int worker G_GNUC_UNUSED,
                          void *scratch G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    const Operation *operation = data;
    const int64_t begin = index * operation->grain;
    operation->op->run(operation->args, begin,
                       MIN(begin + operation->grain, operation->args->items));
    return TRUE;
}

static gboolean operate(GpuboxBackend *base, const GpuboxOpWork *work, GError **error)
{
    Cpu *cpu = (Cpu *)base;
    Operation operation = {work->op->cpu[cpu->isa], work->args, work->op->grain};
    const int64_t count = gpubox_ceil_div(work->args->items, operation.grain);
    return share((Tasks){cpu, run_items, &operation, count, work->advance, 0}, base->threads, 0,
                 error);
}

static void clear_counters(const GpuboxOpHead *args, int64_t begin, int64_t end)
{
    memset(args->counters + begin, 0, (end - begin) * sizeof *args->counters);
}

static gboolean clear(GpuboxBackend *base, uint32_t *words, size_t count, GError **error)
{
    const GpuboxOpHead all = {.items = (int64_t)count, .counters = words};
    Operation zero = {&(GpuboxCpuOp){clear_counters}, &all, CHUNK_BYTES / sizeof *words};
    return gpubox_pool_run(base->threads, gpubox_ceil_div(all.items, zero.grain), 0, run_items,
                           &zero, error);
}

static gboolean copy(GpuboxBackend *base G_GNUC_UNUSED, GpuboxDirection direction G_GNUC_UNUSED,
                     void *to, const void *from, size_t bytes, GError **error G_GNUC_UNUSED)
{
    memcpy(to, from, bytes);
    return TRUE;
}

static gboolean move_chunk(void *data, int64_t index, int worker G_GNUC_UNUSED,
                           void *scratch G_GNUC_UNUSED, GError **error)
{
    const GpuboxTransfer *transfer = data;
    const GpuboxChunk chunk = gpubox_transfer_chunk(transfer, index);
    return gpubox_transfer_move(transfer, &chunk, transfer->buffer + chunk.offset, error);
}

static gboolean transfer(GpuboxBackend *base, GpuboxTransfer *transfer, GError **error)
{
    return gpubox_pool_run(gpubox_transfer_threads(transfer, base->threads),
                           gpubox_transfer_divide(transfer, CHUNK_BYTES), 0, move_chunk, transfer,
                           error);
}

static uint8_t *reserve(GpuboxBackend *base, size_t bytes, GError **error)
{
    Cpu *cpu = (Cpu *)base;
    if (!cpu->memory || bytes > cpu->bytes) {
        free(cpu->memory);
        cpu->memory = gpubox_allocate(bytes, error);
        cpu->bytes = bytes;
    }
    return cpu->memory;
}

static gboolean finish(GpuboxBackend *base, double *seconds, GError **error G_GNUC_UNUSED)
{
    Cpu *cpu = (Cpu *)base;
    *seconds += cpu->seconds;
    cpu->seconds = 0;
    return TRUE;
}

static void close_cpu(GpuboxBackend *base)
{
    free(((Cpu *)base)->memory);
    g_free(base->device);
    g_free(base);
}

GpuboxBackend *gpubox_cpu_open(int isa, int threads, size_t budget)
{
    Cpu *cpu = g_new0(Cpu, 1);
    cpu->isa = isa;
    cpu->budget = budget;
    cpu->base = (GpuboxBackend){.name = "cpu",
                                .device = gpubox_cpu_describe(isa, threads),
                                .host_memory = TRUE,
                                .threads = threads,
                                .reserve = reserve,
                                .transfer = transfer,
                                .run = run,
                                .operate = operate,
                                .clear = clear,
                                .copy = copy,
                                .finish = finish,
                                .close = close_cpu};
    return &cpu->base;
}

char *gpubox_cpu_describe(int isa, int threads)
{
    const char *name = gpubox_isa_name(isa);
    return threads == 1 ? g_strdup_printf(_("%s, 1 thread"), name)
                        : g_strdup_printf(_("%s, %d threads"), name, threads);
}
