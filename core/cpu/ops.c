/* The surveys' ops, as loops over their items. */
#include "cpu/demons.h"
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

enum {
    /* Rows that take each point in turn. Neighbouring points often vote for the same cell, and
     * the other rows' votes then hide the wait for it. */
    VOTE_ROWS = 4,
    VOTE_BATCH = 256, /* points whose cells are worked out on vectors, and then counted */
};

GPUBOX_INLINE void vote_rows(const GpuboxVoteArgs a, int jitter, int64_t first, int rows)
{
    int32_t cells[VOTE_ROWS][VOTE_BATCH];
    uint32_t *origin = a.votes.cells + first * a.votes.width + a.origin;
    for (uint32_t done = 0; done < a.point_count; done += VOTE_BATCH) {
        const uint32_t *points = a.points + done;
        const int count = (int)MIN(VOTE_BATCH, a.point_count - done);
        for (int r = 0; r < rows; r++) {
            const GpuboxAngle angle = a.angles[first + r];
            for (int i = 0; i < count; i++)
                cells[r][i] = r * a.votes.width + gpubox_vote_cell(points[i], a.shift, jitter,
                                                                   angle.cosine, angle.sine);
        }
        for (int i = 0; i < count; i++) {
            for (int r = 0; r < rows; r++)
                origin[cells[r][i]]++;
        }
    }
}

/* A thread owns its rows, so it needs no atomics. */
static void run_vote(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    const GpuboxVoteArgs *args = (const GpuboxVoteArgs *)head;
    if (end - begin < VOTE_ROWS)
        vote_rows(*args, args->jitter, begin, (int)(end - begin));
    else if (args->jitter)
        vote_rows(*args, TRUE, begin, VOTE_ROWS);
    else
        vote_rows(*args, FALSE, begin, VOTE_ROWS);
}

#define X(NAME, name, Args, grain) [GPUBOX_OP_##NAME] = {run_##name, grain},
const GpuboxCpuOp GPUBOX_PER_ISA(ops)[GPUBOX_OP_KINDS] = {
    [GPUBOX_OP_VOTE] = {run_vote, VOTE_ROWS},
    [GPUBOX_OP_DEMONS] = {GPUBOX_PER_ISA(run_demons), 1},
    GPUBOX_OPS(X)};
