/* Adaptive equalization, a run of pixels at a time. With the channels constant, compilers vectorise
 * all but the counting and the look-ups. */
#include "cpu/prefetch.h"
#include "kernels/point/clahe.h"

enum { AHEAD = 3 }; /* rows between asking for one and using it */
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
            const Prefetch next = prefetch_in_source(&args->source, left, y + AHEAD, 1);
            prefetch_issue(&next, 0, count * args->source.channels);
            row_load(&args->source, left, y, count, row);
            WITH_CHANNELS(find_bins, args->source.channels, args->clahe, row, count, bins);
            for (int32_t x = count; x % COPIES; x++)
                bins[x] = -1;
            for (int32_t x = 0; x < count; x += COPIES) {
                for (int copy = 0; copy < COPIES; copy++)
                    counts[copy][1 + bins[x + copy]]++;
            }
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
    return (GpuboxBlockShape){RUN, 32, ROOM * sizeof(float)};
}

/* The four curves round a pixel, side by side. */
typedef struct {
    Tetrad values, rises;
} Knots;

static void gather_knots(const GpuboxWork *work, GpuboxClaheBetween across, GpuboxClaheBetween down,
                         Knots *knots)
{
    const GpuboxClaheKnot *curves = (const GpuboxClaheKnot *)work->sides[0].pixels;
    for (int32_t bin = 0; bin < GPUBOX_SETTINGS(GpuboxClahe, work)->bins; bin++) {
        for (int corner = 0; corner < 4; corner++) {
            const GpuboxClaheKnot knot = gpubox_clahe_knot(curves, across, down, bin, corner);
            knots[bin].values[corner] = knot.value;
            knots[bin].rises[corner] = knot.rise;
        }
    }
}

GPUBOX_INLINE void apply(int channels, GpuboxClahe clahe, const Knots *restrict knots,
                         const float *restrict shares, float down, int32_t count,
                         float *restrict row)
{
    float lightness[RUN], fractions[RUN], values[RUN][4], changes[RUN];
    int32_t bins[RUN];
    for (int32_t x = 0; x < count; x++) {
        lightness[x] = gpubox_clahe_lightness(&clahe, channels, row + x * channels);
        bins[x] = (int32_t)lightness[x];
        fractions[x] = lightness[x] - (float)bins[x];
    }
    for (int32_t x = 0; x < count; x++)
        tetrad_store(values[x],
                     tetrad_fma(fractions[x], knots[bins[x]].rises, knots[bins[x]].values));
    for (int32_t x = 0; x < count; x++)
        changes[x] = gpubox_clahe_change(values[x], lightness[x], shares[x], down);
    if (clahe.colours == channels) {
        for (int32_t x = 0; x < count; x++) {
            for (int c = 0; c < channels; c++)
                row[x * channels + c] = fmaf(changes[x], clahe.bin_width, row[x * channels + c]);
        }
    } else {
        for (int32_t x = 0; x < count; x++) {
            for (int c = 0; c < channels - 1; c++)
                row[x * channels + c] = fmaf(changes[x], clahe.bin_width, row[x * channels + c]);
        }
    }
}

/* All of the work's columns lie between the same two cells. */
static void run_between(const GpuboxWork *work, const float *shares, float *row)
{
    const GpuboxClahe *clahe = work->settings;
    const GpuboxTarget *target = &work->target;
    Knots knots[GPUBOX_CLAHE_MAX_BINS];
    for (int32_t y = 0, gathered = -1; y < target->height; y++) {
        const GpuboxClaheBetween down = gpubox_clahe_between(clahe, GPUBOX_Y, target->y + y);
        if (down.first != gathered)
            gather_knots(work, gpubox_clahe_between(clahe, GPUBOX_X, target->x), down, knots);
        gathered = down.first;
        const PrefetchPair next = prefetch_pair(work, target->y + y + AHEAD, y + AHEAD);
        prefetch_issue_pair(&next, 0, target->width * target->channels);
        row_load(&work->source, target->x, target->y + y, target->width, row);
        WITH_CHANNELS(apply, target->channels, *clahe, knots, shares, down.share, target->width,
                      row);
        const GpuboxFinish finish = {.limit =
                                         gpubox_limit_before_store(clahe->limit, target->type)};
        row_finish(row, target->width, target->channels, finish);
        row_store(target, y, row);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    int32_t cells[RUN];
    float shares[RUN];
    for (int32_t x = 0; x < target->width; x++) {
        const GpuboxClaheBetween across =
            gpubox_clahe_between(work->settings, GPUBOX_X, target->x + x);
        cells[x] = across.first;
        shares[x] = across.share;
    }
    for (int32_t left = 0, x = 1; x <= target->width; x++) {
        if (x < target->width && cells[x] == cells[left])
            continue;
        const GpuboxWork part = gpubox_work_rectangle(*work, left, 0, x - left, target->height);
        run_between(&part, shares + left, scratch);
        left = x;
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(clahe) = {shape, run};
