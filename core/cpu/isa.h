/* The passes are compiled once for each instruction set, and one set is chosen at run time. */
#pragma once

#include "plan/backend.h"

/* A pass works on blocks of its target, each on one thread. */
typedef struct {
    int32_t width;    /* the most pixels across */
    int32_t min_rows; /* fewer would spend too much of the time on the halo */
    size_t scratch;   /* bytes that a block needs */
} GpuboxBlockShape;

typedef struct {
    GpuboxBlockShape (*shape)(const GpuboxWork *work);
    /* `work` has the block for its target. */
    void (*run)(const GpuboxWork *work, void *scratch);
} GpuboxCpuPass;

typedef struct {
    void (*run)(const GpuboxOpHead *args, int64_t begin, int64_t end);
    int64_t grain; /* items that a thread takes at a time */
} GpuboxCpuOp;

/* X(kind, the file that implements it) */
#define GPUBOX_CPU_PASSES(X, ...)                                                                  \
    X(SOBEL, sobel, __VA_ARGS__)                                                                   \
    X(RIDGE, ridge, __VA_ARGS__)                                                                   \
    X(PAINT, paint, __VA_ARGS__)                                                                   \
    X(ROTATE, rotate, __VA_ARGS__)                                                                 \
    X(POINT, point, __VA_ARGS__)                                                                   \
    X(FIR, fir, __VA_ARGS__)                                                                       \
    X(GROW, grow, __VA_ARGS__)                                                                     \
    X(BOX, box, __VA_ARGS__)                                                                       \
    X(MEAN, mean, __VA_ARGS__)                                                                     \
    X(CONVOLVE, convolve, __VA_ARGS__)                                                             \
    X(TOTAL, total, __VA_ARGS__)                                                                   \
    X(SHRINK, shrink, __VA_ARGS__)                                                                 \
    X(NETWORK, network, __VA_ARGS__)                                                               \
    X(RANK, rank, __VA_ARGS__)                                                                     \
    X(BILATERAL, bilateral, __VA_ARGS__)                                                           \
    X(COMPARE, compare, __VA_ARGS__)

/* A symbol's name in the instruction set being compiled, which the build names in GPUBOX_ISA. */
#define GPUBOX_PER_ISA(name) G_PASTE(gpubox_##name##_, GPUBOX_ISA)

/* An instruction set is an index in this list, which ends with NULL. */
extern const char *const gpubox_isa_keys[];

/* The best that this processor has; it has all before it too. */
int gpubox_isa_best(void);
const char *gpubox_isa_name(int isa);
/* The time that it takes, as a multiple of the passes' estimates. */
double gpubox_isa_slowness(int isa);
const GpuboxCpuPass *gpubox_isa_pass(int isa, GpuboxPassKind kind);
const GpuboxCpuOp *gpubox_isa_op(int isa, GpuboxOp op);
