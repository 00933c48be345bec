/* The surveys' ops, as loops over their items. */
#include "cpu/demons.h"
#include "cpu/hough.h"
#include "cpu/isa.h"
#include "op_circles.h"
#include "op_edges.h"
#include "op_hough.h"

static void add_to_tally(const GpuboxOpHead *head, const uint32_t *local)
{
    for (int i = 0; i < GPUBOX_TALLY; i++) {
        if (local[i])
            gpubox_shared_add(head->tally + i, local[i]);
    }
}

/* The arguments are copied, so that the compiler knows that no store changes them. */
#define X(NAME, name, Args, grain)                                                                 \
    static void run_##name(const GpuboxOpHead *head, int64_t begin, int64_t end)                   \
    {                                                                                              \
        const Args args = *(const Args *)head;                                                     \
        uint32_t local[GPUBOX_TALLY] = {0};                                                        \
        for (uint32_t item = (uint32_t)begin; item < (uint32_t)end; item++)                        \
            gpubox_op_##name(&args, item, local);                                                  \
        add_to_tally(head, local);                                                                 \
    }
GPUBOX_OPS(X)
#undef X

/* Where there is a loop that suits a processor better, it takes the place of the plain one. */
#define X(NAME, name, Args, grain)                                                                 \
    [GPUBOX_OP_##NAME] = {GPUBOX_OP_##NAME == GPUBOX_OP_COMPACT ? GPUBOX_PER_ISA(run_compact)      \
                          : GPUBOX_OP_##NAME == GPUBOX_OP_PEAKS ? GPUBOX_PER_ISA(run_peaks)        \
                                                                : run_##name,                      \
                          grain},
const GpuboxCpuOp GPUBOX_PER_ISA(ops)[GPUBOX_OP_KINDS] = {
    [GPUBOX_OP_VOTE] = {GPUBOX_PER_ISA(run_vote), VOTE_ROWS},
    [GPUBOX_OP_DEMONS] = {GPUBOX_PER_ISA(run_demons), 1},
    GPUBOX_OPS(X)};
