/* Levels come in 16 bands of 16. Each column of a window's height counts its samples up to each
 * band, and within each band up to each level. A window slides the first counts along the row, and
 * the second only for the band that its answer is in. */
#include "filters/rank/histogram_cpu.h"

enum { BINS = 16, VECTORS = BINS / LANES };

G_STATIC_ASSERT(HISTOGRAM_LEVELS / BINS == BINS);

typedef uint16_t Column __attribute__((vector_size(2 * BINS)));

/* The counts of a window with few samples are as narrow as a column's. */
enum { NARROW_SAMPLES = G_MAXINT16 };

typedef struct {
    Words counts[VECTORS];
    Column narrow;
} Window;

/* What a sample in each bin adds to a column. */
#define STEP(n)                                                                                    \
    {                                                                                              \
        0 >= (n), 1 >= (n), 2 >= (n), 3 >= (n), 4 >= (n), 5 >= (n), 6 >= (n), 7 >= (n), 8 >= (n),  \
            9 >= (n), 10 >= (n), 11 >= (n), 12 >= (n), 13 >= (n), 14 >= (n), 1                     \
    }
static const Column steps[BINS] = {STEP(0),  STEP(1),  STEP(2),  STEP(3), STEP(4),  STEP(5),
                                   STEP(6),  STEP(7),  STEP(8),  STEP(9), STEP(10), STEP(11),
                                   STEP(12), STEP(13), STEP(14), STEP(15)};

/* There is a row of columns for each band, and then the row that counts the bands. An odd number of
 * cache lines keeps them in different sets, and has room for a window to slide past the end. */
static size_t row_length(int32_t pitch)
{
    return (size_t)gpubox_round_up(pitch, 4) + 2;
}

size_t histogram_bytes(int32_t pitch)
{
    return (BINS + 1) * row_length(pitch) * sizeof(Column);
}

/* `leaving` may be NULL. */
GPUBOX_INLINE void slide_down(const Histogram *histogram, const uint8_t *entering,
                              const uint8_t *leaving)
{
    const size_t length = row_length(histogram->pitch);
    Column *column = histogram->columns;
    for (int32_t x = 0, pitch = histogram->pitch; x < pitch; x++, column++) {
        const size_t in = entering[x], out = leaving ? leaving[x] : 0;
        column[in / BINS * length] += steps[in % BINS];
        if (leaving) {
            column[out / BINS * length] -= steps[out % BINS];
            column[BINS * length] += steps[in / BINS] - steps[out / BINS];
        } else {
            column[BINS * length] += steps[in / BINS];
        }
    }
}

GPUBOX_INLINE Words column_load(const Column *column, int vector)
{
    return words_widen((const uint8_t *)column + vector * LANES * sizeof(uint16_t), GPUBOX_U16);
}

GPUBOX_INLINE Window window_sum(const Column *columns, int32_t across, gboolean is_narrow)
{
    Window window = {0};
#pragma GCC unroll 4
    for (int32_t x = 0; x < across; x++) {
        if (is_narrow)
            window.narrow += columns[x];
        for (int v = 0; !is_narrow && v < VECTORS; v++)
            window.counts[v] += column_load(columns + x, v);
    }
    return window;
}

/* Moves the window that starts at `columns` one to the right. */
GPUBOX_INLINE void window_slide(Window *window, const Column *columns, int32_t across,
                                gboolean is_narrow)
{
    if (is_narrow)
        window->narrow += columns[across] - columns[0];
    for (int v = 0; !is_narrow && v < VECTORS; v++)
        window->counts[v] += column_load(columns + across, v) - column_load(columns, v);
}

/* Room for a window's counts, with 0 before them. */
typedef struct {
    _Alignas(64) int32_t wide[2 * BINS];
    uint16_t narrow[2 * BINS];
} Spare;

/* The bin of sample number *skip, which becomes its number within the bin. */
GPUBOX_INLINE int window_search(const Window *window, int32_t *skip, Spare *spare,
                                gboolean is_narrow)
{
    int bin = 0;
    if (is_narrow) {
        memcpy(spare->narrow + BINS, &window->narrow, sizeof(Column));
        bin = sixteen_count_up_to(spare->narrow + BINS, *skip);
    }
    for (int v = 0; !is_narrow && v < VECTORS; v++) {
        words_store(spare->wide + BINS + v * LANES, window->counts[v]);
        bin += __builtin_popcount(sign_bits(window->counts[v] - (uint32_t)(*skip + 1)));
    }
    *skip -= is_narrow ? spare->narrow[BINS + bin - 1] : spare->wide[BINS + bin - 1];
    return bin;
}

GPUBOX_INLINE void search_row(const Histogram *histogram, uint8_t *restrict levels,
                              int32_t *restrict skips, gboolean is_narrow)
{
    const GpuboxRank rank = histogram->rank;
    const int32_t across = gpubox_rank_across(&rank), width = histogram->pitch - 2 * rank.radius_x;
    const size_t length = row_length(histogram->pitch);
    const Column *rows = histogram->columns;
    const gboolean is_exact = histogram->is_exact;
    Spare spare = {0};
    Window window = window_sum(rows + BINS * length, across, is_narrow);
    for (int32_t x = 0; x < width; x++) {
        int32_t skip = rank.rank;
        levels[x] = (uint8_t)window_search(&window, &skip, &spare, is_narrow);
        skips[x] = skip;
        window_slide(&window, rows + BINS * length + x, across, is_narrow);
    }

    /* A band's window waits where it was last needed, and catches up if that is the shorter way.
     * For few columns, a sum takes less than a branch that is guessed wrong. */
    enum { SUMMED_ACROSS = 24 };
    Window waiting[BINS];
    int32_t places[BINS];
    for (int band = 0; band < BINS; band++)
        places[band] = -across;
    for (int32_t x = 0; x < width;) {
        const int band = levels[x];
        const Column *columns = rows + band * length;
        if (across > SUMMED_ACROSS && 2 * (x - places[band]) < across) {
            window = waiting[band];
            for (int32_t place = places[band]; place < x; place++)
                window_slide(&window, columns + place, across, is_narrow);
        } else {
            window = window_sum(columns + x, across, is_narrow);
        }
        do {
            int32_t skip = skips[x];
            levels[x] = (uint8_t)(band * BINS + window_search(&window, &skip, &spare, is_narrow));
            if (!is_exact)
                skips[x] = skip;
            window_slide(&window, columns + x, across, is_narrow);
        } while (++x < width && levels[x] == band);
        waiting[band] = window;
        places[band] = x;
    }
}

void histogram_find_row(const Histogram *histogram, int32_t y, uint8_t *restrict levels,
                        int32_t *restrict skips)
{
    const GpuboxRank rank = histogram->rank;
    const int32_t down = gpubox_rank_down(&rank);
    const int64_t pitch = histogram->pitch;
    if (y == 0) {
        memset(histogram->columns, 0, histogram_bytes(histogram->pitch));
        for (int32_t i = 0; i < down; i++)
            slide_down(histogram, histogram->levels + i * pitch, NULL);
    } else {
        slide_down(histogram, histogram->levels + (y + down - 1) * pitch,
                   histogram->levels + (y - 1) * pitch);
    }

    if (gpubox_rank_across(&rank) * down <= NARROW_SAMPLES)
        search_row(histogram, levels, skips, TRUE);
    else
        search_row(histogram, levels, skips, FALSE);
}

/* Huang's method: one histogram slides along the row, and the answer moves a few levels a step. */
void histogram_find_round_row(const Histogram *histogram, const GpuboxOutline *outline, int32_t y,
                              uint8_t *restrict levels, int32_t *restrict skips)
{
    const GpuboxRank rank = histogram->rank;
    const int32_t pitch = histogram->pitch, width = pitch - 2 * rank.radius_x,
                  down = gpubox_rank_down(&rank);
    const uint8_t *corner = histogram->levels + (int64_t)y * pitch;
    int32_t firsts[2 * GPUBOX_RANK_MAX_RADIUS + 1], ends[2 * GPUBOX_RANK_MAX_RADIUS + 1];
    int32_t counts[HISTOGRAM_LEVELS] = {0};
    for (int32_t v = 0; v < down; v++) {
        const int32_t half = outline->half_widths[ABS(v - rank.radius_y)];
        firsts[v] = v * pitch + rank.radius_x - half;
        ends[v] = firsts[v] + 2 * half + 1;
        for (int32_t i = firsts[v]; i < ends[v]; i++)
            counts[corner[i]]++;
    }
    for (int32_t x = 0, level = 0, below = 0;; corner++) {
        while (below > rank.rank)
            below -= counts[--level];
        while (below + counts[level] <= rank.rank)
            below += counts[level++];
        levels[x] = (uint8_t)level;
        skips[x] = rank.rank - below;
        if (++x == width)
            return;
        for (int32_t v = 0; v < down; v++) {
            const int32_t gained = corner[ends[v]], lost = corner[firsts[v]];
            counts[gained]++;
            counts[lost]--;
            below += (gained < level) - (lost < level);
        }
    }
}
