/* Adaptive equalization, a run of pixels at a time. With the channels constant, compilers vectorise
 * all but the counting itself. */
#include "cpu/rows.h"
#include "kernels/point/clahe.h"

enum { RUN = 512, ROOM = RUN * GPUBOX_PASS_CHANNELS + 2 * GROUP_SAMPLES };

#define WITH_CHANNELS(function, channels, ...)                                                     \
    ((channels) == 1   ? function(1, __VA_ARGS__)                                                  \
     : (channels) == 3 ? function(3, __VA_ARGS__)                                                  \
     : (channels) == 4 ? function(4, __VA_ARGS__)                                                  \
                       : function(channels, __VA_ARGS__))

GPUBOX_INLINE void find_bins(int channels, GpuboxClahe clahe, const float *restrict row,
                             int32_t count, int32_t *restrict bins)
{
    for (int32_t x = 0; x < count; x++)
        bins[x] = gpubox_clahe_bin(&clahe, channels, row + x * channels);
}

static void count_band(const GpuboxClaheAnalysisArgs *args, GpuboxClaheBand band)
{
    /* Neighbours often share a bin, and would wait for each other. The first is for bin -1. */
    enum { COPIES = 4 };
    uint32_t counts[COPIES][1 + GPUBOX_CLAHE_MAX_BINS] = {0};
    float row[ROOM];
    int32_t bins[RUN];
    for (int32_t y = band.top; y < band.bottom; y++) {
        for (int32_t left = band.left; left < band.right; left += RUN) {
            const int32_t count = MIN(RUN, band.right - left);
            row_load(&args->source, left, y, count, row);
            WITH_CHANNELS(find_bins, args->source.channels, args->clahe, row, count, bins);
            for (int32_t x = 0; x < count; x++)
                counts[x % COPIES][1 + bins[x]]++;
        }
    }
    for (int32_t bin = 0; bin < args->clahe.bins; bin++) {
        uint32_t sum = 0;
        for (int copy = 0; copy < COPIES; copy++)
            sum += counts[copy][1 + bin];
        if (sum)
            gpubox_shared_add(args->counts + (int64_t)band.cell * args->clahe.bins + bin, sum);
    }
}

static void count_bands(const GpuboxOpHead *head, int64_t begin, int64_t end)
{
    const GpuboxClaheAnalysisArgs *args = (const GpuboxClaheAnalysisArgs *)head;
    for (int64_t item = begin; item < end; item++)
        count_band(args, gpubox_clahe_band(args, item));
}

const GpuboxCpuOp GPUBOX_PER_ISA(clahe_count) = {count_bands};
GPUBOX_CPU_OP(clahe_curves);

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){RUN, 16, ROOM * sizeof(float)};
}

typedef struct {
    int32_t firsts[RUN], seconds[RUN];
    float shares[RUN];
} Columns;

GPUBOX_INLINE void apply(int channels, GpuboxClahe clahe, const GpuboxClaheKnot *restrict curves,
                         const Columns *restrict columns, GpuboxClaheBetween down, int32_t count,
                         float *restrict row)
{
    for (int32_t x = 0; x < count; x++)
        gpubox_clahe_apply(
            &clahe, curves,
            (GpuboxClaheBetween){columns->firsts[x], columns->seconds[x], columns->shares[x]}, down,
            channels, row + x * channels);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxClahe *clahe = work->settings;
    const GpuboxTarget *target = &work->target;
    Columns columns;
    for (int32_t x = 0; x < target->width; x++) {
        const GpuboxClaheBetween across = gpubox_clahe_between(clahe, GPUBOX_X, target->x + x);
        columns.firsts[x] = across.first;
        columns.seconds[x] = across.second;
        columns.shares[x] = across.share;
    }
    for (int32_t y = 0; y < target->height; y++) {
        row_load(&work->source, target->x, target->y + y, target->width, scratch);
        WITH_CHANNELS(apply, target->channels, *clahe,
                      (const GpuboxClaheKnot *)work->sides[0].pixels, &columns,
                      gpubox_clahe_between(clahe, GPUBOX_Y, target->y + y), target->width, scratch);
        row_store(target, y, scratch);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(clahe) = {shape, run};
