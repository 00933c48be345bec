/* Ops: the steps of an analysis. An op does one small thing to each of its items, in any order and
 * all at once. It is written once, as a function of the item's index, which a GPU runs with a
 * thread for each item and the CPU in a loop. Items meet only in integer atomics, so the result
 * does not depend on their order; lists do, and whoever reads one sorts it. */
#pragma once

#include "kernels/common/pixel.h"

enum { GPUBOX_OP_THREADS = 128, GPUBOX_OP_COUNTERS = 128 };

/* What every op's arguments start with. */
typedef struct {
    int64_t items;
    uint32_t *counters;   /* GPUBOX_OP_COUNTERS of them, for gpubox_analysis_count() */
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

/* These start the function for one item, which has `a` and `item` for its parameters. That of a
 * counting op also has `local`: its block's own counters, which are cheap to add to with
 * gpubox_local_add(), and which end up added to the head's. */
#define GPUBOX_OP_ITEM(name, Args) GPUBOX_OP_FUNCTION(name, Args, 0, unused)
#define GPUBOX_COUNTING_OP_ITEM(name, Args) GPUBOX_OP_FUNCTION(name, Args, 1, local)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define GPUBOX_OP_FUNCTION(name, Args, counts, counters)                                           \
    typedef Args GpuboxOpArgs_##name;                                                              \
    enum { GPUBOX_OP_COUNTS_##name = counts };                                                     \
    GPUBOX_OP void gpubox_op_##name(const Args *a, uint32_t item,                                  \
                                    uint32_t *counters __attribute__((unused)))
/* NOLINTEND(bugprone-macro-parentheses) */
