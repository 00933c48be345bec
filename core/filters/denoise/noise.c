/* The constants here were chosen on crops of CBSD68 and McMaster and on BSDS500's training set,
 * with several kinds of noise, and on PolyU's real shots. docs/photographs.md judges them on other
 * pictures. */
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

/* The darkest or the brightest luma but for outliers, from patches in the order of their lumas. */
static float find_extreme(const GpuboxPatches *s, gboolean is_brightest)
{
    return s->patches[is_brightest ? s->count - 1 - s->count / 1000 : s->count / 1000].luma;
}

static gboolean is_extreme(float luma, float low, float high)
{
    return MIN(luma - low, high - luma) < 0.06f * (high - low);
}

static gboolean has_runs(const GpuboxPatches *s, int i)
{
    return gpubox_patch_feature(s, i, GPUBOX_SURVEY_REPEATS, 0) > 0.33f;
}

/* Whether a patch may be clean although the picture is noisy: clipped, or drawn as a caption is. */
static gboolean may_have_lost_noise(const GpuboxPatches *s, int i)
{
    return has_runs(s, i) ||
           is_extreme(s->patches[i].luma, find_extreme(s, FALSE), find_extreme(s, TRUE));
}

/* Drops the patches that are surely clipped, unless few others would be left. */
static void drop_clipped(GpuboxPatches *s)
{
    const float low = find_extreme(s, FALSE), high = find_extreme(s, TRUE);
    int kept = 0;
    for (int i = 0; i < s->count; i++) {
        if (!(has_runs(s, i) && is_extreme(s->patches[i].luma, low, high))) {
            const GpuboxPatch patch = s->patches[i];
            s->patches[i] = s->patches[kept];
            s->patches[kept++] = patch;
        }
    }
    if (kept > MAX(s->count / 4, MIN_PATCHES))
        s->count = kept;
}

/* Sets the mean colour and the range of tones. */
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
    const float low = find_extreme(s, FALSE), high = find_extreme(s, TRUE);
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

/* The noise in `found` as a multiple of `shape`. Texture only adds to a cell, so this takes a
 * little less than their median. */
static double find_multiple(const GpuboxCells *found, const GpuboxCells *shape, int cells)
{
    double ratios[GPUBOX_MAX_CELLS], weights[GPUBOX_MAX_CELLS];
    for (int j = 0; j < cells; j++) {
        ratios[j] = found->at[j] / shape->at[j];
        weights[j] = shape->at[j] * gpubox_band_size(j % BANDS);
    }
    return weighted_quantile(ratios, weights, cells, 0.43);
}

/* The most that noise's variance can grow from one tone to another. It fades towards black and
 * white, where it is clipped and cameras compress it, so those say little about the rest. */
static double most_growth(double from, double to)
{
    const double margin = 1e-3;
    return 1.2 * (to > from ? pow((to + margin) / (from + margin), 1.5)
                            : pow((1 + margin - to) / (1 + margin - from), 2.2));
}

/* The patches of about one tone. */
typedef struct {
    double tone, level;
    double evenness;     /* the level over that of the next flattest patches: 1 for noise */
    gboolean is_witness; /* few of them can have lost their noise */
} Tone;

/* `s` is the whole picture. */
static Tone measure_tone(const GpuboxPatches *s, int begin, int end, const GpuboxCells *shape,
                         const GpuboxNoise *noise)
{
    const GpuboxPatches bin = {s->table, s->patches + begin, end - begin};
    const GpuboxFlats flats = gpubox_flats_measure(&bin, shape, for_curve);
    const int cells = gpubox_patches_count_cells(s);
    const double level = find_multiple(&flats.flat, shape, cells);
    int lost = 0;
    for (int i = begin; i < end; i++)
        lost += may_have_lost_noise(s, i);
    return (Tone){gpubox_noise_tone(noise, s->patches[(begin + end) / 2].luma), level,
                  MIN(level / find_multiple(&flats.next, shape, cells), 1), lost < bin.count / 7};
}

/* A tone may hold nothing but texture, so the others bound it. The more even it is, the more room
 * it has. */
static double bound_level(const Tone *own, const Tone *tones, int bins)
{
    const double room = pow(4, own->evenness * own->evenness);
    double level = own->level;
    for (int i = 0; i < bins; i++) {
        if (tones[i].is_witness)
            level = MIN(level, tones[i].level * most_growth(tones[i].tone, own->tone) * room);
    }
    return level;
}

static void fit_curve(const GpuboxPatches *s, GpuboxNoise *noise)
{
    const GpuboxCells guess = gpubox_flats_guess(s);
    const GpuboxCells shape = gpubox_flats_measure(s, &guess, for_shape).flat;
    Tone tones[STEPS + 1];
    double levels[STEPS + 1], counts[STEPS + 1], smooth[STEPS + 1];
    int bins = 0;
    for (int begin = 0, end; begin < s->count; begin = end) {
        const float limit = gpubox_noise_tone(noise, s->patches[begin].luma) + 1.01f / STEPS;
        end = begin + MIN_BIN;
        while (end < s->count && gpubox_noise_tone(noise, s->patches[end].luma) < limit)
            end++;
        if (end + MIN_BIN > s->count)
            end = s->count;
        counts[bins] = end - begin;
        tones[bins++] = measure_tone(s, begin, end, &shape, noise);
    }
    for (int i = 0; i < bins; i++)
        levels[i] = bound_level(&tones[i], tones, bins);
    /* A median of three drops a tone that has no flat patch. */
    const double typical = weighted_quantile(levels, counts, bins, 0.5);
    for (int i = 0; i < bins; i++) {
        const double a = levels[MAX(i - 1, 0)], b = levels[i], c = levels[MIN(i + 1, bins - 1)];
        const double median = MAX(MIN(a, b), MIN(MAX(a, b), c));
        smooth[i] = CLAMP(median / typical, 0.02, 6);
    }
    for (int step = 0, i = 0; step <= STEPS && bins > 0; step++) {
        const double tone = (double)step / STEPS;
        while (i < bins && tones[i].tone <= tone)
            i++;
        const int before = MAX(i - 1, 0), after = MIN(i, bins - 1);
        const double share = before == after ? 0
                                             : (tone - tones[before].tone) /
                                                   (tones[after].tone - tones[before].tone);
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

/* What luma can hold. The rules above infer noise as a camera makes it, and find too much in other
 * kinds, such as a print's screen. */
typedef struct {
    double bands[GPUBOX_NOISE_SCALES][BANDS];
    double lowest; /* for the finest scale's lowest band and all below it, in that scale's units */
} Ceilings;

static void find_ceilings(const GpuboxPatches *s, double *bands)
{
    for (int b = 0; b < BANDS; b++)
        bands[b] = s->count >= MIN_PATCHES ? gpubox_flats_find_ceiling(s, b) : INFINITY;
}

/* Every slope of the picture adds to the finest scale's lowest band, from which all lower
 * frequencies are inferred. A coarse scale has that band's frequencies in its middle ones, which
 * slopes leave alone. It has few flat patches, so this is twice what they show. */
static double find_lowest_ceiling(const double *bands, int scale)
{
    return 2 * (bands[3] + bands[4] + bands[5]) / 3 * (1 << 2 * scale);
}

static void apply_ceilings(GpuboxCells *spectra, const Ceilings *ceilings)
{
    /* A ceiling holds for even noise, and a camera's differs from patch to patch. */
    const double unevenness = 1.5;
    /* No noise is taken to fade towards the lowest frequencies. */
    const double lowest = MAX(ceilings->lowest, MIN(spectra[0].at[1], ceilings->bands[0][1]));
    for (int scale = 0; scale < GPUBOX_NOISE_SCALES; scale++) {
        double *bands = spectra[scale].at;
        for (int b = 0; b < BANDS; b++) {
            bands[b] = MIN(bands[b], unevenness * ceilings->bands[scale][b]);
            if (b < (scale == 0 ? 1 : 3))
                bands[b] = MIN(bands[b], lowest / (1 << 2 * scale));
        }
    }
}

/* ---- Noise or texture ---- */

/* The mean variance of a channel's coefficients. */
static double average_bands(const double *bands)
{
    double sum = 0;
    for (int b = 0; b < BANDS; b++)
        sum += bands[b] * gpubox_band_size(b);
    return sum / (GPUBOX_PATCH_AREA - 1);
}

/* Noise is a floor on which many patches lie and below which there are none, while texture thins
 * out. Both figures are 1 for a picture with too few patches to tell. */
typedef struct {
    double spread; /* how wide the floor is: up to 2.5 for noise alone */
    double climb;  /* whether it is level at its lowest: about 1 for noise alone */
} Floor;

/* The luma's energy that 30% of the patches stay below, over that for 1%. */
static double measure_spread(const GpuboxPatches *s)
{
    enum { PER_OCTAVE = 16, SHIFT = 19, BINS = 256 * PER_OCTAVE };
    int counts[BINS] = {0}, low = 0, high = 0;
    for (int i = 0; i < s->count; i++) {
        double bands[BANDS];
        for (int b = 0; b < BANDS; b++)
            bands[b] = gpubox_patch_energy(s, i, b);
        counts[(gpubox_to_bits((float)average_bands(bands)) >> SHIFT) % BINS]++;
    }
    for (int bin = 0, below = 0; below < 0.3 * s->count; below += counts[bin++]) {
        low = below < 0.01 * s->count ? bin : low;
        high = bin;
    }
    return pow(2, (double)(high - low) / PER_OCTAVE);
}

/* The list has room after it for as many again. */
static Floor measure_floor(const GpuboxPatches *s)
{
    GpuboxPatch *patches = s->patches + s->count;
    GpuboxPatches sure = {s->table, patches, 0};
    for (int i = 0; i < s->count; i++) {
        if (!may_have_lost_noise(s, i))
            patches[sure.count++] = s->patches[i];
    }
    if (sure.count < MIN_BIN)
        return (Floor){1, 1};
    /* Detail hides the floor in the low bands, and JPEG breaks it up in the high ones. */
    const double wide = gpubox_flats_measure_climb(&sure, 1);
    const double fine = gpubox_flats_measure_climb(&sure, 3);
    return (Floor){measure_spread(&sure), MIN(wide, fine)};
}

/* A picture may have no flat patch at all, and then its faintest texture has been measured. Detail
 * can hide the floor of real noise too, so what is coloured or white may spread more. Whiteness
 * excuses little of a climb, since a picture that was shrunk and sharpened has white texture.
 * Cameras leave faint noise uneven, and to remove that much does no harm, so this stops at 3
 * levels, or less in a picture with few tones. */
static void discount_texture(GpuboxCells *spectra, int cells, Floor seen, double mean_factor,
                             const GpuboxNoise *noise)
{
    const double *fine = spectra[0].at, *coarse = spectra[1].at;
    double colour = 0;
    for (int j = BANDS; j < cells; j += BANDS)
        colour += average_bands(coarse + j) / average_bands(coarse);
    const double whiteness = (fine[5] + fine[6]) / (fine[1] + fine[2]);
    const Floor allowed = {2.5 * (1 + 6 * colour) * (1 + 4 * pow(whiteness, 4)),
                           1.25 * (1 + 2 * colour) * (1 + 0.4 * MIN(whiteness, 1))};
    const double share =
        MIN(pow(allowed.spread / seen.spread, 4), pow(allowed.climb / seen.climb, 6));
    const double faint = MIN(3, 1 / (60 * noise->per_level));
    const double least = faint * faint / (mean_factor * average_bands(fine));
    const double factor = MIN(MAX(share, least), 1);
    for (int scale = 0; scale < GPUBOX_NOISE_SCALES; scale++) {
        for (int j = 0; j < cells; j++)
            spectra[scale].at[j] *= factor;
    }
}

/* ---- The model ---- */

/* Returns the standard deviation, or 0 for a drawing. */
static double measure(GpuboxPatches *s, GpuboxNoise *noise, GpuboxCells *spectra)
{
    const int drawn = drop_constant(s), cells = gpubox_patches_count_cells(s);
    if (s->count < MIN_PATCHES || 2 * drawn > s->count)
        return 0;
    fit_curve(s, noise);
    const double mean = apply_curve(s, noise);
    const Floor seen = measure_floor(s);
    /* Where noise is evident, clipped patches only hide it. Elsewhere they keep texture safe. */
    if (seen.spread < 4)
        drop_clipped(s);
    Ceilings ceilings = {.lowest = INFINITY};
    find_ceilings(s, ceilings.bands[0]);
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
        find_ceilings(s, ceilings.bands[scale]);
        if (s->count >= MIN_PATCHES && scale == GPUBOX_NOISE_SCALES - 1)
            ceilings.lowest = find_lowest_ceiling(spectra[scale].at, scale);
        for (int j = 0; j < cells; j += BANDS)
            bound_coarse(&spectra[scale].at[j], &spectra[scale - 1].at[j], j > 0);
    }
    allow_for_smoothing(spectra);
    discount_texture(spectra, cells, seen, mean, noise);
    apply_ceilings(spectra, &ceilings);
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
    /* The second half is for measure_floor(). */
    g_autofree GpuboxPatch *patches =
        gpubox_allocate_zeros(2 * (size_t)table->columns * table->rows, sizeof *patches, error);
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
