/* Accumulators: the votes of a mask's pixels for lines, and the peaks of any votes. */
#pragma once

#include "kernels/hough/vote.h"
#include "plan/analysis.h"

/* Row i of the accumulator is the angle first + i * step, in degrees and modulo 180, and cell j
 * is rho = (j - origin) * rho_step. */
typedef struct {
    double first, step;
    int32_t angles;
    double rho_step;
    gboolean jitter;
    int32_t sides, top, bottom; /* margins, whose pixels do not vote */
} GpuboxSweep;

static inline double gpubox_sweep_angle(const GpuboxSweep *sweep, int32_t row)
{
    const double angle = fmod(sweep->first + row * sweep->step, 180);
    return angle < 0 ? angle + 180 : angle;
}

int64_t gpubox_sweep_origin(const GpuboxSweep *sweep, int32_t width);
int64_t gpubox_sweep_cells(const GpuboxSweep *sweep, int32_t width, int32_t height);

/* Places in the scratch. */
typedef struct {
    size_t votes, angles, points;
    uint32_t capacity; /* of `points` */
} GpuboxAccumulator;

/* While planning: makes room for any one of the sweeps. Fails if one has too many cells. */
gboolean gpubox_accumulator_claim(GpuboxAccumulator *room, GpuboxAnalysisPass *pass,
                                  const GpuboxPlane *plane, const GpuboxSweep *sweeps, int count,
                                  GError **error);

gboolean gpubox_accumulator_fill(GpuboxAnalysis *analysis, const GpuboxAccumulator *room,
                                 const GpuboxSweep *sweep, GpuboxMask edges, GpuboxCounts *votes,
                                 GError **error);

/* Lists peaks on the back end, in no order, and counts them: all from args->least up if they fit,
 * and otherwise the strongest, at least `wanted` of them. */
gboolean gpubox_peaks_find(GpuboxAnalysis *analysis, GpuboxPeaksArgs args, uint32_t wanted,
                           uint32_t *count, GError **error);

/* A picture of votes in the analysis's target, for GPUBOX_PAINT_COUNTS. It starts blank, and takes
 * the largest of the votes that it is shown, each made 2^shift times as wide and high. */
gboolean gpubox_counts_clear(GpuboxAnalysis *analysis, GpuboxCounts picture, GError **error);
gboolean gpubox_counts_show(GpuboxAnalysis *analysis, GpuboxCounts picture, GpuboxCounts votes,
                            int32_t shift, GError **error);
