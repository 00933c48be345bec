/* The constants here were chosen on crops of CBSD68 and McMaster with several kinds of noise, and
 * on PolyU's real shots. docs/photographs.md judges them on other pictures. */
#include "filters/denoise/noise.h"

#include "filters/denoise/flats.h"

enum {
    BANDS = GPUBOX_BANDS,
    STEPS = GPUBOX_NOISE_STEPS,
    MIN_PATCHES = 16, /* for a spectrum */
    MIN_BIN = 120,    /* for a point of the curve */
};

static const GpuboxFlatness for_shape = {0.2, 30, 8}, for_curve = {0.1, 20, 100},
                            for_guess = {0.1, 30, 8}, for_spectrum = {0.04, 30, 6};

/* ---- The patches ---- */

static int compare_lumas(const void *a, const void *b)
{
    const GpuboxPatch *p = a, *q = b;
    return p->luma != q->luma ? (p->luma > q->luma) - (p->luma < q->luma)
                              : (p->features > q->features) - (p->features < q->features);
}

static void collect(GpuboxPatches *s, int scale)
{
    const GpuboxSurveyTable *table = s->table;
    s->count = 0;
    for (int y = 0; y < table->rows; y++) {
        const size_t row = (size_t)(y * GPUBOX_NOISE_SCALES + scale) * GPUBOX_SURVEY_FEATURES;
        for (int x = 0; x < table->columns; x++) {
            const float *features =
                table->features + row * table->pitch + (size_t)x * table->colours;
            s->patches[s->count] = (GpuboxPatch){features, features[GPUBOX_SURVEY_MEAN], 1};
            s->count += gpubox_patch_feature(s, s->count, GPUBOX_SURVEY_REPEATS, 0) >= 0;
        }
    }
}

/* Patches of one value say nothing about noise. Returns how many patches look drawn: those with
 * strong edges between runs of equal pixels, and half of the constant ones that are not clipped. */
static int drop_constant(GpuboxPatches *s)
{
    const float strong = 3 * 3 * (BANDS - 1);
    int kept = 0, drawn = 0, constant = 0;
    for (int i = 0; i < s->count; i++) {
        float total = 0;
        for (int band = 1; band < BANDS; band++)
            total += gpubox_patch_energy(s, i, band);
        const float repeats = gpubox_patch_feature(s, i, GPUBOX_SURVEY_REPEATS, 0);
        drawn += repeats > 0.4f && total > strong;
        constant += repeats == 1 && s->patches[i].luma > 2 && s->patches[i].luma < 253;
        if (repeats < 1)
            s->patches[kept++] = s->patches[i];
    }
    s->count = kept;
    return drawn + constant / 2;
}

/* Sets the mean colour and the range of tones, from patches in the order of their lumas. */
static void describe_picture(const GpuboxPatches *s, GpuboxNoise *noise)
{
    noise->per_level = 1.0f / 255;
    if (s->count == 0)
        return;
    for (int c = 0; c < s->table->colours; c++) {
        double sum = 0;
        for (int i = 0; i < s->count; i++)
            sum += gpubox_patch_feature(s, i, GPUBOX_SURVEY_MEAN, c);
        noise->mean[c] = (float)(sum / s->count);
    }
    const float low = s->patches[s->count / 1000].luma,
                high = s->patches[s->count - 1 - s->count / 1000].luma;
    double spread = 0;
    for (int i = 0; i < s->count; i++)
        spread += sqrtf(gpubox_patch_energy(s, i, 2));
    const float margin = (float)(2 * spread / s->count) + 1e-12f;
    noise->darkest = low - margin;
    noise->per_level = 1 / (high - low + 2 * margin);
}

/* ---- The curve over brightness ---- */

static double weighted_quantile(const double *values, const double *weights, int count, double q)
{
    double total = 0, best = INFINITY;
    for (int i = 0; i < count; i++)
        total += weights[i];
    for (int i = 0; i < count; i++) {
        double below = 0;
        for (int j = 0; j < count; j++)
            below += values[j] <= values[i] ? weights[j] : 0;
        if (below >= q * total)
            best = MIN(best, values[i]);
    }
    return best;
}

/* The noise of these patches as a multiple of `shape`. Texture only adds to a cell, so this takes a
 * little less than their median. */
static double measure_multiple(const GpuboxPatches *s, const GpuboxCells *shape)
{
    const GpuboxFlats flats = gpubox_flats_measure(s, shape, for_curve);
    double ratios[GPUBOX_MAX_CELLS], weights[GPUBOX_MAX_CELLS];
    const int cells = gpubox_patches_count_cells(s);
    for (int j = 0; j < cells; j++) {
        ratios[j] = flats.flat.at[j] / shape->at[j];
        weights[j] = shape->at[j] * gpubox_band_size(j % BANDS);
    }
    return weighted_quantile(ratios, weights, cells, 0.43);
}

static void fit_curve(const GpuboxPatches *s, GpuboxNoise *noise)
{
    const GpuboxCells guess = gpubox_flats_guess(s);
    const GpuboxCells shape = gpubox_flats_measure(s, &guess, for_shape).flat;
    double tones[STEPS + 1], levels[STEPS + 1], counts[STEPS + 1], smooth[STEPS + 1];
    int bins = 0;
    for (int begin = 0, end; begin < s->count; begin = end) {
        const float limit = gpubox_noise_tone(noise, s->patches[begin].luma) + 1.01f / STEPS;
        end = begin + MIN_BIN;
        while (end < s->count && gpubox_noise_tone(noise, s->patches[end].luma) < limit)
            end++;
        if (end + MIN_BIN > s->count)
            end = s->count;
        const GpuboxPatches bin = {s->table, s->patches + begin, end - begin};
        levels[bins] = measure_multiple(&bin, &shape);
        counts[bins] = bin.count;
        tones[bins++] = gpubox_noise_tone(noise, s->patches[(begin + end) / 2].luma);
    }
    /* A median of three drops a tone that has no flat patch. */
    const double typical = weighted_quantile(levels, counts, bins, 0.5);
    for (int i = 0; i < bins; i++) {
        const double a = levels[MAX(i - 1, 0)], b = levels[i], c = levels[MIN(i + 1, bins - 1)];
        const double median = MAX(MIN(a, b), MIN(MAX(a, b), c));
        smooth[i] = CLAMP(median / typical, 0.02, 6);
    }
    for (int step = 0, i = 0; step <= STEPS && bins > 0; step++) {
        const double tone = (double)step / STEPS;
        while (i < bins && tones[i] <= tone)
            i++;
        const int before = MAX(i - 1, 0), after = MIN(i, bins - 1);
        const double share =
            before == after ? 0 : (tone - tones[before]) / (tones[after] - tones[before]);
        noise->curve[step] = (float)(smooth[before] + (smooth[after] - smooth[before]) * share);
    }
}

/* Returns the mean of the factors. */
static double apply_curve(GpuboxPatches *s, const GpuboxNoise *noise)
{
    double sum = 0;
    for (int i = 0; i < s->count; i++) {
        s->patches[i].factor = gpubox_noise_factor(noise, s->patches[i].luma);
        sum += s->patches[i].factor;
    }
    return sum / MAX(s->count, 1);
}

/* ---- The spectra ---- */

/* Where the next flattest patches have more energy, the flattest hold some texture too. */
static GpuboxCells fit_spectrum(const GpuboxPatches *s)
{
    GpuboxCells cells = gpubox_flats_guess(s);
    cells = gpubox_flats_measure(s, &cells, for_guess).flat;
    const GpuboxFlats flats = gpubox_flats_measure(s, &cells, for_spectrum);
    for (int j = 0; j < gpubox_patches_count_cells(s); j++) {
        const double trust = MIN(flats.flat.at[j] / flats.next.at[j], 1);
        cells.at[j] = flats.flat.at[j] * trust * trust * trust;
    }
    gpubox_cells_floor(&cells, gpubox_patches_count_cells(s));
    return cells;
}

/* Low bands hold most of the picture, so they may rise only as the high ones lead one to expect.
 * Chroma has little detail and coarse noise, and so has more room. */
static void bound_finest(double *bands, gboolean is_chroma)
{
    for (int b = 2; b >= 0; b--) {
        const double rise = MAX(bands[b + 1] / bands[b + 3], 1);
        const double most = bands[b + 1] * sqrt(rise * sqrt(rise)) * (is_chroma ? 16 : 1);
        bands[b] = CLAMP(bands[b], bands[b + 1], most);
    }
}

/* A band has a quarter of the variance that its frequencies had at the scale before. Only chroma's
 * lowest may have more, which is what blotches are. */
static void bound_coarse(double *bands, const double *fine, gboolean is_chroma)
{
    static const int same[BANDS] = {0, 0, 0, 1, 2, 2, 3};
    for (int b = 0; b < BANDS; b++) {
        const double expected = fine[same[b]] / 4;
        const double least = b < 3 ? expected : 0, most = expected * (is_chroma && b < 2 ? 4 : 1);
        bands[b] = bands[b] < 0 ? expected : CLAMP(bands[b], least, most);
    }
}

/* Luma's spectrum falls steeply after a camera's own smoothing and JPEG. Those also leave the
 * flattest patches with less noise than the others have. */
static void allow_for_smoothing(GpuboxCells *spectra)
{
    const double *fine = spectra[0].at;
    const double fall = (fine[3] + fine[4]) / (fine[5] + fine[6]);
    const double factor = sqrt(CLAMP(fall / 2, 1, 4));
    for (int scale = 0; scale < GPUBOX_NOISE_SCALES; scale++) {
        for (int b = 0; b < BANDS; b++)
            spectra[scale].at[b] *= factor;
    }
}

/* Returns the standard deviation, or 0 for a drawing. */
static double measure(GpuboxPatches *s, GpuboxNoise *noise, GpuboxCells *spectra)
{
    const int drawn = drop_constant(s), cells = gpubox_patches_count_cells(s);
    if (s->count < MIN_PATCHES || 2 * drawn > s->count)
        return 0;
    fit_curve(s, noise);
    const double mean = apply_curve(s, noise);
    spectra[0] = fit_spectrum(s);
    for (int j = 0; j < cells; j += BANDS)
        bound_finest(&spectra[0].at[j], j > 0);
    for (int scale = 1; scale < GPUBOX_NOISE_SCALES; scale++) {
        collect(s, scale);
        drop_constant(s);
        apply_curve(s, noise);
        for (int j = 0; j < cells; j++)
            spectra[scale].at[j] = -1;
        if (s->count >= MIN_PATCHES)
            spectra[scale] = fit_spectrum(s);
        for (int j = 0; j < cells; j += BANDS)
            bound_coarse(&spectra[scale].at[j], &spectra[scale - 1].at[j], j > 0);
    }
    allow_for_smoothing(spectra);
    double total = 0;
    for (int j = 0; j < cells; j++)
        total += spectra[0].at[j] * (gpubox_band_size(j % BANDS) + (j % BANDS == 0));
    return sqrt(mean * total / GPUBOX_PATCH_AREA);
}

/* A coefficient is judged against more or less than the noise: the less detail pictures tend to
 * have in its band, the more. These are for luma and for chroma. */
static const double severity[2][BANDS] = {{0.92, 0.96, 1.01, 1.05, 1.10, 1.15, 1.20},
                                          {0.58, 0.77, 1.02, 1.36, 1.81, 2.41, 3.21}};
/* The same for the differences between the means of a group's patches. */
#define MEAN_SEVERITY 4

static void set_spectrum(GpuboxNoise *noise, const GpuboxCells *spectra, int scale, int channel,
                         double factor)
{
    GpuboxSpectrum *spectrum = &noise->spectra[scale][channel];
    const int first = channel * BANDS;
    float most = 0, peak = 0;
    for (int i = 0; i < GPUBOX_PATCH_AREA; i++) {
        const int band = gpubox_band_of(i % GPUBOX_PATCH, i / GPUBOX_PATCH);
        double variance = spectra[scale].at[first + band];
        if (i == 0 && scale + 1 < GPUBOX_NOISE_SCALES)
            variance = MAX(variance, 4 * spectra[scale + 1].at[first]);
        variance *= severity[channel > 0][band] * (i == 0 ? MEAN_SEVERITY : 1);
        spectrum->variance[i] = (float)(variance * factor * factor);
        most = MAX(most, spectrum->variance[i]);
    }
    for (int i = 0; i <= STEPS; i++)
        peak = MAX(peak, noise->curve[i]);
    spectrum->quantum = sqrtf(most * peak) / 64;
}

gboolean gpubox_noise_fit(const GpuboxSurveyTable *table, const GpuboxNoiseRequest *request,
                          GpuboxNoise *noise, double *level, GError **error)
{
    g_autofree GpuboxPatch *patches =
        gpubox_allocate_zeros((size_t)table->columns * table->rows, sizeof *patches, error);
    if (!patches)
        return FALSE;
    GpuboxPatches s = {table, patches, 0};
    collect(&s, 0);
    qsort(patches, s.count, sizeof *patches, compare_lumas);
    *noise = (GpuboxNoise){.linear = request->linear};
    describe_picture(&s, noise);
    for (int i = 0; i <= STEPS; i++)
        noise->curve[i] = 1;

    const int cells = gpubox_patches_count_cells(&s);
    GpuboxCells spectra[GPUBOX_NOISE_SCALES] = {0};
    *level = isnan(request->level) ? measure(&s, noise, spectra) : request->level;
    noise->clean = *level * request->factor == 0;
    for (int scale = 0; scale < GPUBOX_NOISE_SCALES; scale++) {
        for (int j = 0; j < cells && !isnan(request->level); j++)
            spectra[scale].at[j] = *level * *level / table->colours / (1 << 2 * scale);
        gpubox_cells_floor(&spectra[scale], cells);
    }
    for (int scale = 0; scale < GPUBOX_NOISE_SCALES; scale++) {
        for (int c = 0; c < table->colours; c++)
            set_spectrum(noise, spectra, scale, c, request->factor);
    }
    return TRUE;
}
