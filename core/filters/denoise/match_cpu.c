/* A vector holds the keys of neighbouring candidates. Keeping a sorted list of the best would cost
 * more than the distances do, in branches that nobody can predict. So all keys are stored, the
 * minima of bins give a bound that few of them pass, and only those are sorted. */
#include "filters/denoise/match_cpu.h"

#include "kernels/denoise/bm3d.h"

enum {
    WINDOW = 1 << GPUBOX_BM3D_WINDOW_BITS,
    /* A bin is every fourth key of a column, so that neighbours, which are alike, fall apart. */
    BIN_ROWS = 4,
    BINS = BIN_ROWS * WINDOW,
    /* The search for the bound stops when at most this many bins too many pass it. */
    SPARE_BINS = 3,
    MAX_PASSED = (GPUBOX_BM3D_MAX_GROUP + SPARE_BINS) * WINDOW / BIN_ROWS,
};

G_STATIC_ASSERT(2 * GPUBOX_BM3D_MAX_RADIUS + GPUBOX_PATCH <= RING_ROWS &&
                2 * GPUBOX_BM3D_MAX_RADIUS < WINDOW && (int)WINDOW <= GUIDE_MARGIN);

static const uint32_t *guide_row(const Guide *guide, int32_t y)
{
    return guide->ring + (size_t)(y & (RING_ROWS - 1)) * guide->pitch;
}

/* Sets the keys of `columns` candidates in each row of the window that lies in the guide. */
GPUBOX_INLINE void measure(const Guide *guide, int32_t x, int32_t y, int32_t radius, int columns,
                           uint32_t *keys)
{
    const int vectors = columns / LANES;
    uint32_t own[GPUBOX_PATCH][GPUBOX_PATCH / 2];
    for (int j = 0; j < GPUBOX_PATCH; j++) {
        for (int i = 0; i < GPUBOX_PATCH / 2; i++)
            own[j][i] = guide_row(guide, y + j)[x + 2 * i];
    }
    uint32_t places[WINDOW];
    const int32_t left = x - radius, right = MIN(x + radius, guide->width - GPUBOX_PATCH);
    for (int i = 0; i < WINDOW; i++)
        places[i] = left + i >= 0 && left + i <= right ? i : GPUBOX_BM3D_NO_MATCH;

    for (int32_t v = MAX(y - radius, 0); v <= MIN(y + radius, guide->height - GPUBOX_PATCH); v++) {
        Words sums[WINDOW / LANES] = {0};
        for (int j = 0; j < GPUBOX_PATCH; j++) {
            const uint32_t *row = guide_row(guide, v + j) + left;
            GPUBOX_UNROLL
            for (int i = 0; i < GPUBOX_PATCH / 2; i++) {
                const Shorts pair = (Shorts)words_splat(own[j][i]);
                GPUBOX_UNROLL
                for (int n = 0; n < vectors; n++)
                    sums[n] +=
                        shorts_sum_squares(pair - (Shorts)words_load(row + 2 * i + n * LANES));
            }
        }
        const int32_t first = (v - y + radius) * WINDOW;
        GPUBOX_UNROLL
        for (int n = 0; n < vectors; n++) {
            const Words distances =
                keys_min(sums[n], words_splat(GPUBOX_BM3D_MAX_DISTANCE), GPUBOX_F32);
            words_store(keys + first + n * LANES, distances << GPUBOX_BM3D_PLACE_BITS |
                                                      words_load(places + n * LANES) |
                                                      (uint32_t)first);
        }
    }
}

/* `keys` is padded to whole vectors. */
GPUBOX_INLINE int count_below(const uint32_t *keys, int count, uint32_t bound)
{
    Ints below = {0};
    for (int i = 0; i < count; i += LANES)
        below -= (Ints)words_load(keys + i) < (int32_t)bound;
    int total = 0;
    for (int i = 0; i < LANES; i++)
        total += below[i];
    return total;
}

/* A bound that at least `wanted` keys lie below, in few more bins than that. */
static uint32_t find_bound(const uint32_t *minima, int wanted)
{
    uint32_t low = 0, high = GPUBOX_BM3D_NO_MATCH;
    while (high - low > 1) {
        /* Keys span many powers of two, so this halves the range of their floats' bits. */
        const uint32_t bits =
            gpubox_to_bits((float)(low + 1)) / 2 + gpubox_to_bits((float)high) / 2;
        const uint32_t middle = CLAMP((uint32_t)gpubox_from_bits(bits), low + 1, high - 1);
        const int below = count_below(minima, BINS, middle);
        if ((unsigned)(below - wanted) <= SPARE_BINS)
            return middle;
        *(below < wanted ? &low : &high) = middle;
    }
    return high;
}

void find_matches(const Guide *guide, int32_t x, int32_t y, int32_t radius, int count,
                  int32_t *matches)
{
    uint32_t keys[WINDOW * WINDOW], minima[BINS], passed[MAX_PASSED + LANES];
    const int size = (int)gpubox_round_up((2 * (int64_t)radius + 1) * WINDOW, BINS);
    for (int i = 0; i < size; i += LANES)
        words_store(keys + i, words_splat(GPUBOX_BM3D_NO_MATCH));
    if (2 * radius < WINDOW / 2)
        measure(guide, x, y, radius, WINDOW / 2, keys);
    else
        measure(guide, x, y, radius, WINDOW, keys);
    matches[0] = radius * WINDOW + radius;
    keys[matches[0]] = GPUBOX_BM3D_NO_MATCH;

    for (int bin = 0; bin < BINS; bin += LANES) {
        Words least = words_load(keys + bin);
        for (int i = bin + BINS; i < size; i += BINS)
            least = keys_min(least, words_load(keys + i), GPUBOX_F32);
        words_store(minima + bin, least);
    }
    const uint32_t bound = find_bound(minima, count - 1);
    int found = 0;
    for (int half = 0; half < BINS; half += 64) {
        uint64_t bins = 0;
        for (int i = 0; i < 64; i += LANES)
            bins |= (uint64_t)sign_bits(words_load(minima + half + i) - bound) << i;
        for (; bins; bins &= bins - 1) {
            for (int i = half + __builtin_ctzll(bins); i < size; i += BINS) {
                passed[found] = keys[i];
                found += keys[i] < bound;
            }
        }
    }
    words_store(passed + found, words_splat(GPUBOX_BM3D_NO_MATCH));

    int32_t sorted[MAX_PASSED];
    for (int i = 0; i < found; i++)
        sorted[count_below(passed, found, passed[i])] = (int32_t)passed[i];
    memcpy(matches + 1, sorted, (count - 1) * sizeof *matches);
}
