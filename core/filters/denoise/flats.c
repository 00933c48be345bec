#include "filters/denoise/flats.h"

/* Ranking by a histogram of the floats' bits needs no sort for each cell. */
enum {
    MANTISSA_BITS = 23,
    SCORE_STEP_BITS = 4, /* for each octave */
    SCORE_BINS = 16 << SCORE_STEP_BITS,
    LOWEST_SCORE = (127 - 3) << SCORE_STEP_BITS, /* an eighth */
    OCTAVES = 256,
};

#define MAX_SCORE 1e5f

void gpubox_cells_floor(GpuboxCells *cells, int count)
{
    double most = 0;
    for (int j = 0; j < count; j++)
        most = MAX(most, cells->at[j]);
    for (int j = 0; j < count; j++)
        cells->at[j] = MAX(cells->at[j], MAX(1e-4 * most, 1e-20));
}

/* A cell's lower quartile, rounded up to a float with `step_bits` of mantissa. */
static double find_quartile(const GpuboxPatches *s, int cell, int step_bits)
{
    const int shift = MANTISSA_BITS - step_bits;
    int counts[OCTAVES << SCORE_STEP_BITS] = {0}, bin = 0;
    for (int i = 0; i < s->count; i++)
        counts[(gpubox_to_bits(gpubox_patch_energy(s, i, cell)) >> shift) %
               (OCTAVES << step_bits)]++;
    for (int seen = counts[0]; seen < s->count / 4; seen += counts[bin])
        bin++;
    return gpubox_from_bits((uint32_t)(bin + 1) << shift);
}

GpuboxCells gpubox_flats_guess(const GpuboxPatches *s)
{
    GpuboxCells guess = {0};
    for (int j = 0; j < gpubox_patches_count_cells(s); j++)
        guess.at[j] = find_quartile(s, j, 1);
    gpubox_cells_floor(&guess, gpubox_patches_count_cells(s));
    return guess;
}

double gpubox_flats_find_ceiling(const GpuboxPatches *s, int cell)
{
    /* Noise's own quartile is that of a chi-square, by Wilson and Hilferty's cube. */
    const double normal_quartile = -0.6745,
                 variance = 2.0 / 9 / gpubox_band_size(cell % GPUBOX_BANDS);
    const double root = 1 - variance + normal_quartile * sqrt(variance);
    return find_quartile(s, cell, SCORE_STEP_BITS) / (root * root * root);
}

static int score_bin(float score)
{
    const int bin =
        (int)(gpubox_to_bits(score) >> (MANTISSA_BITS - SCORE_STEP_BITS)) - LOWEST_SCORE;
    return score > 0 ? CLAMP(bin, 0, SCORE_BINS - 1) : 0;
}

typedef struct {
    float count, sum;
} Bin;

/* The sum of the `count` energies with the lowest scores. */
static double sum_first(const Bin *bins, double count)
{
    double sum = 0;
    for (int i = 0; i < SCORE_BINS && count > 0; count -= bins[i++].count)
        sum += bins[i].count > count ? bins[i].sum * count / bins[i].count : bins[i].sum;
    return sum;
}

GpuboxFlats gpubox_flats_measure(const GpuboxPatches *s, const GpuboxCells *guess,
                                 GpuboxFlatness flatness)
{
    const int cells = gpubox_patches_count_cells(s);
    Bin bins[GPUBOX_MAX_CELLS][SCORE_BINS] = {0};
    float inverse[GPUBOX_MAX_CELLS];
    for (int j = 0; j < cells; j++)
        inverse[j] = (float)(1 / guess->at[j]);
    for (int i = 0; i < s->count; i++) {
        float energies[GPUBOX_MAX_CELLS], score = 0;
        for (int j = 0; j < cells; j++) {
            energies[j] = MIN(gpubox_patch_energy(s, i, j) * inverse[j], MAX_SCORE);
            score += energies[j];
        }
        for (int j = 0; j < cells; j++) {
            Bin *bin = &bins[j][score_bin(score - energies[j])];
            bin->count++;
            bin->sum += MIN(energies[j], flatness.cap);
        }
    }
    const double n = MIN(MAX(flatness.share * s->count, flatness.least), s->count / 3.0);
    GpuboxFlats flats = {0};
    for (int j = 0; j < cells; j++) {
        const double first = sum_first(bins[j], n);
        flats.flat.at[j] = guess->at[j] * first / n;
        flats.next.at[j] = guess->at[j] * (sum_first(bins[j], 3 * n) - first) / (2 * n);
    }
    gpubox_cells_floor(&flats.flat, cells);
    gpubox_cells_floor(&flats.next, cells);
    return flats;
}

/* Of every other band of luma, from `first` on. */
static float sum_alternate(const GpuboxPatches *s, int i, int first)
{
    float sum = 0;
    for (int band = first; band < GPUBOX_BANDS; band += 2)
        sum += gpubox_patch_energy(s, i, band) * (float)gpubox_band_size(band);
    return sum;
}

/* In octaves. Means of logarithms are not swayed by a few edges. */
static double measure_half_climb(const GpuboxPatches *s, int ranking, int measured)
{
    /* Only the flat patches matter, so the histogram reaches far below the quartile. */
    const double unit = 4 / find_quartile(s, ranking, 1);
    Bin bins[SCORE_BINS] = {0};
    for (int i = 0; i < s->count; i++) {
        Bin *bin = &bins[score_bin((float)MIN(sum_alternate(s, i, ranking) * unit, MAX_SCORE))];
        bin->count++;
        bin->sum += (float)log2(sum_alternate(s, i, measured) * unit + 0.01);
    }
    const double few = MAX(0.01 * s->count, 8), from = MAX(0.05 * s->count, few), to = 3 * from;
    return (sum_first(bins, to) - sum_first(bins, from)) / (to - from) - sum_first(bins, few) / few;
}

double gpubox_flats_measure_climb(const GpuboxPatches *s, int band)
{
    const double one_way = measure_half_climb(s, band, band + 1);
    return exp2((one_way + measure_half_climb(s, band + 1, band)) / 2);
}
