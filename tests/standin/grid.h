/* Runs a kernel's grid: one block after another, with a fibre for each thread. Only one grid runs
 * at a time in a process, which is what lets `__shared__` mean `static`. */
#pragma once

#include "vectors.h"

#include <cstddef>
#include <cstdint>

extern uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace standin
{

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned MAX_BLOCK_THREADS = 1024;

/* Constructing one makes it known to find_kernel(). */
struct Kernel {
    Kernel(const char *module, const char *name, void (*body)(const void *), size_t argument_size,
           unsigned max_threads, unsigned min_blocks) noexcept;

    const char *module, *name;
    void (*body)(const void *argument);
    size_t argument_size;
    unsigned max_threads, min_blocks;
    const Kernel *next;
};

const Kernel *find_kernel(const char *module, const char *name);

/* Returns NULL, or what the kernel did wrong; `blockIdx` then names the block. */
const char *run_grid(const Kernel &kernel, uint3 grid, uint3 block, const void *argument);

/* ---- Called by a kernel's threads. Those that have returned take no part. ---- */

struct BlockVote {
    unsigned yes, voters;
};

struct WarpExchange {
    uint64_t value;  /* what lane `source` gave, or garbage if it took no part */
    unsigned ballot; /* the lanes that gave something other than 0 */
};

unsigned current_lane();
BlockVote meet_block(bool vote);
WarpExchange meet_warp(unsigned mask, uint64_t value, unsigned source);

} // namespace standin
