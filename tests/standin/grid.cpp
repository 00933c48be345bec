#include "grid.h"

#include "fibre.h"

#include <cstring>
#include <memory>

uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace standin
{
namespace
{

constexpr uint64_t GARBAGE = 0x7ff5a5c37ff5a5c3;

struct Thread {
    std::unique_ptr<Fibre> fibre;
    uint3 index;
    /* Its arguments to meet_warp(), and the answer. */
    unsigned mask, source;
    uint64_t value;
    WarpExchange exchange;
};

struct Warp {
    unsigned live, waiting; /* sets of lanes */
};

/* A thread runs until it has to wait, and then hands over to the next that is ready. */
struct Block {
    const Kernel *kernel;
    const void *argument;
    const char *fault;
    Fibre *host;

    Thread threads[MAX_BLOCK_THREADS];
    Warp warps[MAX_BLOCK_THREADS / WARP_SIZE];
    unsigned current, live;

    unsigned ready[MAX_BLOCK_THREADS]; /* a ring */
    unsigned ready_head, ready_tail;

    unsigned at_barrier[MAX_BLOCK_THREADS];
    unsigned arrived, votes;
    BlockVote last_vote;
};

const Kernel *kernels;
/* Never destroyed, because another thread may be running a kernel when the process exits. */
Block &block = *new Block();

unsigned lowest_lane(unsigned lanes)
{
    return __builtin_ctz(lanes);
}

void make_ready(unsigned thread)
{
    block.ready[block.ready_tail++ % MAX_BLOCK_THREADS] = thread;
}

void switch_from(Fibre &running)
{
    Fibre *next = block.host;
    if (!block.fault && block.ready_head != block.ready_tail) {
        block.current = block.ready[block.ready_head++ % MAX_BLOCK_THREADS];
        threadIdx = block.threads[block.current].index;
        next = block.threads[block.current].fibre.get();
    }
    if (next != &running)
        running.switch_to(*next);
}

void yield()
{
    switch_from(*block.threads[block.current].fibre);
}

void release_barrier_if_full()
{
    if (block.arrived < block.live)
        return;
    block.last_vote = {block.votes, block.arrived};
    for (unsigned i = 0; i < block.arrived; i++)
        make_ready(block.at_barrier[i]);
    block.arrived = block.votes = 0;
}

void release_lanes_if_met(unsigned warp_index, unsigned mask)
{
    Warp &warp = block.warps[warp_index];
    const unsigned first = warp_index * WARP_SIZE;
    Thread *lanes = &block.threads[first];
    const unsigned group = mask & warp.live;
    if (group & ~warp.waiting)
        return;

    unsigned ballot = 0;
    for (unsigned rest = group; rest; rest &= rest - 1) {
        const unsigned lane = lowest_lane(rest);
        if (lanes[lane].mask != mask)
            return;
        ballot |= unsigned{lanes[lane].value != 0} << lane;
    }
    warp.waiting &= ~group;
    for (unsigned rest = group; rest; rest &= rest - 1) {
        Thread &thread = lanes[lowest_lane(rest)];
        const bool present = group >> thread.source & 1;
        thread.exchange = {present ? lanes[thread.source].value : GARBAGE, ballot};
        make_ready(first + lowest_lane(rest));
    }
}

/* The thread that returns may be the last that others were waiting for. */
void retire()
{
    const unsigned warp_index = block.current / WARP_SIZE;
    Warp &warp = block.warps[warp_index];
    warp.live &= ~(1U << current_lane());
    for (unsigned rest = warp.waiting; rest; rest &= (rest - 1) & warp.waiting)
        release_lanes_if_met(warp_index,
                             block.threads[warp_index * WARP_SIZE + lowest_lane(rest)].mask);
    block.live--;
    release_barrier_if_full();
}

/* A fibre serves the same thread of every block. */
void thread_main()
{
    for (;;) {
        block.kernel->body(block.argument);
        retire();
        yield();
    }
}

void run_block(unsigned count, bool backwards)
{
    block.live = count;
    block.ready_head = block.ready_tail = block.arrived = block.votes = 0;
    for (unsigned first = 0; first < count; first += WARP_SIZE)
        block.warps[first / WARP_SIZE] = {
            count - first < WARP_SIZE ? (1U << (count - first)) - 1 : ~0U, 0};
    for (unsigned i = 0; i < count; i++)
        make_ready(backwards ? count - 1 - i : i);

    switch_from(*block.host);
    if (block.live && !block.fault)
        block.fault = "deadlock: threads wait at a barrier or a shuffle that others never reach";
}

} // namespace

Kernel::Kernel(const char *module, const char *name, void (*body)(const void *),
               size_t argument_size, unsigned max_threads, unsigned min_blocks) noexcept
    : module(module), name(name), body(body), argument_size(argument_size),
      max_threads(max_threads), min_blocks(min_blocks), next(kernels)
{
    kernels = this;
}

const Kernel *find_kernel(const char *module, const char *name)
{
    const Kernel *kernel = kernels;
    while (kernel && (strcmp(kernel->module, module) != 0 || strcmp(kernel->name, name) != 0))
        kernel = kernel->next;
    return kernel;
}

const char *run_grid(const Kernel &kernel, uint3 grid, uint3 shape, const void *argument)
{
    Fibre host;
    block.kernel = &kernel;
    block.argument = argument;
    block.fault = nullptr;
    block.host = &host;
    gridDim = grid;
    blockDim = shape;

    const unsigned count = shape.x * shape.y * shape.z;
    for (unsigned i = 0; i < count; i++) {
        Thread &thread = block.threads[i];
        thread.index = {i % shape.x, i / shape.x % shape.y, i / shape.x / shape.y};
        if (!thread.fibre)
            thread.fibre = std::make_unique<Fibre>(thread_main);
    }

    const uint64_t blocks = uint64_t{grid.x} * grid.y * grid.z;
    for (uint64_t i = 0; i < blocks && !block.fault; i++) {
        blockIdx = make_uint3(i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y);
        /* A missing barrier that one order of threads forgives shows in the other. */
        run_block(count, i % 2 != 0);
    }

    /* A fault leaves threads in the middle of the kernel. */
    if (block.fault)
        for (Thread &thread : block.threads)
            thread.fibre.reset();
    block.host = nullptr;
    return block.fault;
}

unsigned current_lane()
{
    return block.current % WARP_SIZE;
}

BlockVote meet_block(bool vote)
{
    block.votes += vote;
    block.at_barrier[block.arrived++] = block.current;
    release_barrier_if_full();
    yield();
    return block.last_vote;
}

WarpExchange meet_warp(unsigned mask, uint64_t value, unsigned source)
{
    Thread &thread = block.threads[block.current];
    thread.mask = mask;
    thread.value = value;
    thread.source = source;
    if (mask >> current_lane() & 1) {
        block.warps[block.current / WARP_SIZE].waiting |= 1U << current_lane();
        release_lanes_if_met(block.current / WARP_SIZE, mask);
    } else {
        block.fault = "a thread is missing from the mask of its own warp operation";
    }
    yield();
    return thread.exchange;
}

} // namespace standin
