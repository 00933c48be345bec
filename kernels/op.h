/* Ops: the steps of a survey. An op does one small thing to each of its items, in any order and
 * all at once. It is written once, as a function of the item's index, which a GPU runs with a
 * thread for each item and the CPU in a loop. Items meet only in integer atomics, so the result
 * does not depend on their order; lists do, and whoever reads one sorts it. */
#pragma once

#include "pixel.h"

/* X(NAME, name, Args, items that a CPU thread takes at a time) */
#define GPUBOX_OPS(X)                                                                              \
    X(CLEAR, clear, GpuboxClearArgs, 1 << 18)                                                      \
    X(LEVELS, levels, GpuboxLevelsArgs, 8192)                                                      \
    X(OUTLINE, outline, GpuboxOutlineArgs, 8192)                                                   \
    X(HISTOGRAM, histogram, GpuboxHysteresisArgs, 8192)                                            \
    X(THRESHOLD, threshold, GpuboxHysteresisArgs, 8192)                                            \
    X(SEED, seed, GpuboxHysteresisArgs, 8192)                                                      \
    X(LINK, link, GpuboxHysteresisArgs, 8192)                                                      \
    X(RESOLVE, resolve, GpuboxHysteresisArgs, 8192)                                                \
    X(COMPACT, compact, GpuboxCompactArgs, 1024)                                                   \
    X(PEAKS, peaks, GpuboxPeaksArgs, 1 << 16)                                                      \
    X(SHOW, show, GpuboxShowArgs, 1 << 16)                                                         \
    X(CENTRES, centres, GpuboxCirclesArgs, 4096)                                                   \
    X(SEARCH, search, GpuboxCirclesArgs, 64)                                                       \
    X(REFIT, refit, GpuboxCirclesArgs, 8)

typedef enum {
#define X(NAME, name, Args, grain) GPUBOX_OP_##NAME,
    GPUBOX_OPS(X)
#undef X
        GPUBOX_OP_VOTE, /* each back end has its own */
    GPUBOX_OP_DEMONS,   /* likewise: see demons.h */
    GPUBOX_OP_KINDS,
} GpuboxOp;

enum { GPUBOX_OP_THREADS = 128, GPUBOX_TALLY = 128 };

/* An op's function also gets `local`: GPUBOX_TALLY counters of its block's own, which are cheap to
 * add to with gpubox_local_add(), and which end up added to `tally`. */
typedef struct {
    int64_t items;
    uint32_t *tally;
    uint32_t first_block; /* of a GPU's launch, which may be one piece of the op */
} GpuboxOpHead;

#ifdef __cplusplus
#define GPUBOX_OP static __device__ __forceinline__
#define gpubox_shared_add(address, value) atomicAdd(address, value)
#define gpubox_shared_swap(address, old, value) atomicCAS(address, old, value)
#define gpubox_shared_load(address) (*(const volatile uint32_t *)(address))
#define gpubox_shared_store(address, value) (*(volatile uint32_t *)(address) = (value))
#define gpubox_local_add(address, value) atomicAdd(address, value)
#define gpubox_count_bits(word) __popc(word)
#define gpubox_lowest_bit(word) (__ffs(word) - 1)
#else
#define GPUBOX_OP GPUBOX_INLINE
#define gpubox_shared_add(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#define gpubox_shared_swap(address, old, value) __sync_val_compare_and_swap(address, old, value)
#define gpubox_shared_load(address) __atomic_load_n(address, __ATOMIC_RELAXED)
#define gpubox_shared_store(address, value) __atomic_store_n(address, value, __ATOMIC_RELAXED)
#define gpubox_local_add(address, value) (*(address) += (value))
#define gpubox_count_bits(word) __builtin_popcount(word)
#define gpubox_lowest_bit(word) __builtin_ctz(word)
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type */
#define GPUBOX_OP_ITEM(name, Args)                                                                 \
    GPUBOX_OP void gpubox_op_##name(const Args *a, uint32_t item,                                  \
                                    uint32_t *local __attribute__((unused)))

typedef struct {
    GpuboxOpHead head;
    uint32_t *words;
} GpuboxClearArgs;

GPUBOX_OP_ITEM(clear, GpuboxClearArgs)
{
    a->words[item] = 0;
}
