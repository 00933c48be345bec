/* Finds the noise in a sample of patches, from the flattest of them. */
#pragma once

#include "filters/denoise/noise.h"

enum { GPUBOX_MAX_CELLS = GPUBOX_PASS_CHANNELS * GPUBOX_BANDS };

typedef struct {
    const float *features; /* in the table */
    float luma;
    float factor; /* of the noise at that luma, by which its energies are divided */
} GpuboxPatch;

typedef struct {
    const GpuboxSurveyTable *table;
    GpuboxPatch *patches;
    int count;
} GpuboxPatches;

/* A variance for each cell: the bands of the first channel, then those of the next. */
typedef struct {
    double at[GPUBOX_MAX_CELLS];
} GpuboxCells;

static inline float gpubox_patch_feature(const GpuboxPatches *s, int i, int row, int channel)
{
    return s->patches[i].features[row * s->table->pitch + channel];
}

static inline float gpubox_patch_energy(const GpuboxPatches *s, int i, int cell)
{
    const int row = GPUBOX_SURVEY_ENERGY + cell % GPUBOX_BANDS;
    return gpubox_patch_feature(s, i, row, cell / GPUBOX_BANDS) / s->patches[i].factor;
}

static inline int gpubox_patches_count_cells(const GpuboxPatches *s)
{
    return s->table->colours * GPUBOX_BANDS;
}

/* Lifts the cells that are 0 beside the largest, so that one may divide by them. */
void gpubox_cells_floor(GpuboxCells *cells, int count);

/* Each cell's lower quartile, to the next half octave. */
GpuboxCells gpubox_flats_guess(const GpuboxPatches *s);

/* The most even noise that a cell can hold. Detail only adds energy, so with more noise than this,
 * fewer than a quarter of the patches would be as flat as they are. */
double gpubox_flats_find_ceiling(const GpuboxPatches *s, int cell);

typedef struct {
    double share; /* of the patches that count as flat */
    double least; /* but no fewer than this */
    float cap;    /* an energy counts as at most so many times the guess */
} GpuboxFlatness;

/* The mean energies of the flat patches, and of the twice as many that come next. Noise alone gives
 * both the same, since a cell's patches are ranked by all the other cells. */
typedef struct {
    GpuboxCells flat, next;
} GpuboxFlats;

GpuboxFlats gpubox_flats_measure(const GpuboxPatches *s, const GpuboxCells *guess,
                                 GpuboxFlatness flatness);

/* Luma's energy from `band` up in the patches that are fairly flat, over that in the very flattest.
 * Even noise gives 1, whatever its spectrum, since some bands rank the patches and the others are
 * measured. */
double gpubox_flats_measure_climb(const GpuboxPatches *s, int band);
