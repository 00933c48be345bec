/* A network for 13x13 overflows the processor's cache of decoded instructions, and is no faster
 * than histograms. */
#include "filters/rank/squares_cpu.h"

/* SSE2 lacks most unsigned minima, and its networks take as long to compile as the rest of it. */
#if defined(__x86_64__) && VEC_BYTES == 16

KeysFilter squares_get_filter(const GpuboxWork *work G_GNUC_UNUSED)
{
    return NULL;
}

#else

enum { MAX_SIDE = 2 * GPUBOX_SELECTION_MAX_SQUARE + 1, RING = 16 };

/* What a column of windows remembers: its last row, sorted, and its last pairs of rows. */
typedef struct {
    Words row[MAX_SIDE];
    Words pairs[RING][2 * MAX_SIDE];
    uint32_t newest;
} History;

/* The pair that ends `age` rows before the last. */
GPUBOX_INLINE Words *pair_at(History *history, uint32_t age)
{
    return history->pairs[(history->newest - age) % RING];
}

/* From squares.py. push_SIDE() enters the next row, and window_SIDE() gives the median that ends
 * with it. */
#include "filters/rank/square_networks.h"

#define DEFINE_MEDIAN(side)                                                                        \
    GPUBOX_INLINE void median_##side(KeysBatch batch, const void *data G_GNUC_UNUSED, int type)    \
    {                                                                                              \
        History history = {0};                                                                     \
        for (uint8_t *column = batch.rows; column < batch.rows + batch.bytes;                      \
             column += VEC_BYTES) {                                                                \
            const KeysAhead ahead = keys_ahead(&batch, column);                                    \
            for (int32_t y = 1 - (side); y < batch.height; y++) {                                  \
                keys_prefetch(ahead, y + (side) / 2);                                              \
                history.newest++;                                                                  \
                push_##side(&history, column + (y - 1 + (side)) * KEYS_PITCH, batch.pixel, type);  \
                if (y >= 0)                                                                        \
                    words_store(column + y * KEYS_PITCH,                                           \
                                keys_to_samples(window_##side(&history, type), type));             \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    KEYS_DEFINE_FILTERS(median_##side)

DEFINE_MEDIAN(7);
DEFINE_MEDIAN(9);
DEFINE_MEDIAN(11);

KeysFilter squares_get_filter(const GpuboxWork *work)
{
    static const KeysFilter *const filters[GPUBOX_SELECTION_MAX_SQUARE + 1] = {
        [3] = median_7_filters, median_9_filters, median_11_filters};
    const GpuboxRank *rank = work->settings;
    return gpubox_selection_is_compiled(rank) ? filters[rank->radius_x][work->target.type] : NULL;
}

#endif
