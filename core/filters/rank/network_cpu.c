/* The medians of 3x3 and 5x5, on whole vectors of samples in their own type. */
#include "filters/rank/keys_cpu.h"

typedef Words Lanes;
#define lanes_min keys_min
#define lanes_max keys_max
#define NETWORK_INLINE GPUBOX_INLINE
#include "kernels/rank/network.h"

enum { MAX_RADIUS = 2 };

GPUBOX_INLINE void filter_batch(KeysBatch batch, int radius, int type)
{
    for (uint8_t *column = batch.rows; column < batch.rows + batch.bytes; column += VEC_BYTES) {
        Network state = {0};
        const KeysAhead ahead = keys_ahead(&batch, column);
        for (int32_t y = -2 * radius; y < batch.height; y++) {
            keys_prefetch(ahead, y + radius);
            Lanes row[2 * MAX_RADIUS + 1];
            for (int j = 0; j <= 2 * radius; j++)
                row[j] = words_load(column + (y + 2 * radius) * KEYS_PITCH + j * batch.pixel);
            const Lanes found = network_push(&state, radius, row, type);
            if (y >= 0)
                words_store(column + y * KEYS_PITCH, keys_to_samples(found, type));
        }
    }
}

GPUBOX_INLINE void median(KeysBatch batch, const void *data, int type)
{
    const GpuboxRank *rank = data;
    if (rank->radius_x == 1)
        filter_batch(batch, 1, type);
    else
        filter_batch(batch, 2, type);
}

KEYS_DEFINE_FILTERS(median);

static void run(const GpuboxWork *work, void *scratch)
{
    keys_run(work, scratch, median_filters[work->target.type], work->settings);
}

const GpuboxCpuPass GPUBOX_PER_ISA(network) = {keys_shape, run};
