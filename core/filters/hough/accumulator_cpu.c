/* The accumulator's ops, most with loops that suit a processor better than the plain one. */
#include "cpu/pass.h"
#include "cpu/vec.h"
#include "kernels/hough/vote.h"

enum {
    /* Points are listed down strips this many words wide, so that the cells they vote for in turn
     * are near each other and stay in the L1 cache. */
    STRIP_WORDS = 16,
    VOTE_BATCH = 256, /* points whose cells are worked out on vectors, and then counted */
};

/* Counts the pixels in the words from `begin` to `end`, and lists them unless `points` is NULL. */
GPUBOX_INLINE uint32_t list_points(const GpuboxCompactArgs a, int64_t begin, int64_t end,
                                   uint32_t *points)
{
    const int32_t pitch = a.mask.pitch;
    uint32_t count = 0;
    for (int32_t left = 0; left < pitch; left += STRIP_WORDS) {
        for (int64_t y = begin / pitch; y * pitch < end; y++) {
            const int32_t stop = (int32_t)MIN(MIN(left + STRIP_WORDS, pitch), end - y * pitch);
            for (int32_t column = (int32_t)MAX(left, begin - y * pitch); column < stop; column++) {
                uint32_t bits =
                    a.mask.words[y * pitch + column] & gpubox_mask_between(column, a.left, a.right);
                if (!points)
                    count += gpubox_count_bits(bits);
                for (; points && bits; bits &= bits - 1)
                    points[count++] = (32 * column + gpubox_lowest_bit(bits)) | (uint32_t)y
                                                                                    << a.shift;
            }
        }
    }
    return count;
}

static void run_compact(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    const GpuboxCompactArgs *args = (const GpuboxCompactArgs *)head;
    begin = args->begin + begin * GPUBOX_COMPACT_WORDS;
    end = MIN(args->begin + end * GPUBOX_COMPACT_WORDS, args->end);
    const uint32_t count = list_points(*args, begin, end, NULL);
    const uint32_t at = gpubox_shared_add(head->counters, count);
    if (at + count <= args->capacity)
        list_points(*args, begin, end, args->points + at);
}

GPUBOX_INLINE void vote_rows(const GpuboxVoteArgs a, int jitter, int64_t first, int rows)
{
    int32_t cells[GPUBOX_VOTE_ROWS][VOTE_BATCH];
    GpuboxAngle angles[GPUBOX_VOTE_ROWS];
    uint32_t *origins[GPUBOX_VOTE_ROWS];
    for (int r = 0; r < rows; r++) {
        angles[r] = a.angles[first + r];
        origins[r] = a.votes.cells + (first + r) * a.votes.width + a.origin;
    }
    for (uint32_t done = 0; done < a.point_count; done += VOTE_BATCH) {
        const uint32_t *points = a.points + done;
        const int count = (int)MIN(VOTE_BATCH, a.point_count - done);
        for (int i = 0; i < count; i++) {
            for (int r = 0; r < rows; r++)
                cells[r][i] =
                    gpubox_vote_cell(points[i], a.shift, jitter, angles[r].cosine, angles[r].sine);
        }
        for (int i = 0; i < count; i++) {
            for (int r = 0; r < rows; r++)
                origins[r][cells[r][i]]++;
        }
    }
}

/* A thread owns its rows, so it needs no atomics. */
static void run_vote(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    const GpuboxVoteArgs *args = (const GpuboxVoteArgs *)head;
    if (end - begin < GPUBOX_VOTE_ROWS) {
        for (int64_t row = begin; row < end; row++)
            vote_rows(*args, args->jitter, row, 1);
    } else if (args->jitter) {
        vote_rows(*args, TRUE, begin, GPUBOX_VOTE_ROWS);
    } else {
        vote_rows(*args, FALSE, begin, GPUBOX_VOTE_ROWS);
    }
}

/* A bit for each of LANES cells that gpubox_op_peaks() may list. None is near the border. */
GPUBOX_INLINE uint32_t screen_cells(const GpuboxPeaksArgs *a, const uint32_t *cells)
{
    const Words votes = words_load(cells), before = words_load(cells - 1),
                after = words_load(cells + 1);
    const Ints stands = (votes > before) & (votes >= after) &
                        (votes > words_load(cells - a->votes.width)) &
                        (votes >= words_load(cells + a->votes.width));
    Words score = votes, beside = {0};
    if (a->flank) {
        score += keys_max(before, after, GPUBOX_F32);
        for (int32_t i = a->flank; i < a->flank + GPUBOX_FLANK_CELLS; i++)
            beside += words_load(cells - i) + words_load(cells + i);
    }
    return sign_bits(
        (Words)(stands & (score >= beside / GPUBOX_FLANK_CELLS + gpubox_peak_score(a->least))));
}

static void run_peaks(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    const GpuboxPeaksArgs args = *(const GpuboxPeaksArgs *)head;
    const int64_t width = args.votes.width, margin = args.flank + GPUBOX_FLANK_CELLS;
    for (int64_t cell = begin; cell < end && gpubox_shared_load(head->counters) <= args.capacity;) {
        const int64_t y = cell / width, stop = MIN((y + 1) * width, end);
        if (y > 0 && y < args.votes.height - 1) {
            for (; cell < MIN(y * width + margin, stop); cell++)
                gpubox_op_peaks(&args, (uint32_t)cell, NULL);
            for (; cell + LANES <= MIN((y + 1) * width - margin, stop); cell += LANES) {
                for (uint32_t bits = screen_cells(&args, args.votes.cells + cell); bits;
                     bits &= bits - 1)
                    gpubox_op_peaks(&args, (uint32_t)cell + gpubox_lowest_bit(bits), NULL);
            }
        }
        for (; cell < stop; cell++)
            gpubox_op_peaks(&args, (uint32_t)cell, NULL);
    }
}

const GpuboxCpuOp GPUBOX_PER_ISA(compact) = {run_compact};
const GpuboxCpuOp GPUBOX_PER_ISA(vote) = {run_vote};
const GpuboxCpuOp GPUBOX_PER_ISA(peaks) = {run_peaks};
GPUBOX_CPU_OP(show);
