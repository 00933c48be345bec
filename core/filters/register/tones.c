/* Levels are paired by rank and not by place, so the pictures need not be aligned yet. */
#include "filters/register/tones.h"

enum {
    /* One sample in this many is left out at either end, so that hot pixels set no range. */
    TRIM = 1000,
    /* Fewer samples than this say little, and join the next band. */
    MIN_BAND = 8,
};

/* A radix sort, since qsort() would cost as much as a GPU's iterations. */
static void sort_levels(float *levels, float *spare, int count)
{
    for (int shift = 0; shift < 32; shift += 8) {
        int starts[257] = {0};
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < count; i++) {
                const uint32_t bits = gpubox_to_bits(levels[i]);
                const uint8_t digit = (uint8_t)((bits >> 31 ? ~bits : bits | 1U << 31) >> shift);
                if (round == 0)
                    starts[digit + 1]++;
                else
                    spare[starts[digit]++] = levels[i];
            }
            for (int digit = 1; round == 0 && digit < 256; digit++)
                starts[digit] += starts[digit - 1];
        }
        memcpy(levels, spare, count * sizeof *levels);
    }
}

static double mean_of(const float *levels, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += levels[i];
    return sum / count;
}

static double spread_of(const float *levels, int count)
{
    const double mean = mean_of(levels, count);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (levels[i] - mean) * (levels[i] - mean);
    return sqrt(sum / count);
}

static GpuboxToneCurve fit_line(const float *fixed, const float *moving, int count)
{
    const double origin = mean_of(moving, count), spread = spread_of(moving, count);
    const double gain =
        spread > GPUBOX_DEMONS_MIN_DIFFERENCE ? spread_of(fixed, count) / spread : 1;
    return (GpuboxToneCurve){.origin = (float)origin,
                             .offset = (float)(mean_of(fixed, count) - origin),
                             .slope = (float)(gain - 1)};
}

/* Cuts the moving levels into bands of equal width, and bends the line through each band's mean. */
static void fit_ramps(GpuboxToneCurve *curve, const float *fixed, const float *moving, int count)
{
    const double low = moving[0], width = (moving[count - 1] - low) / GPUBOX_TONE_RAMPS;
    int ramps = -1;
    double last_level = 0, last_change = 0;
    for (int band = 1, first = 0, end = 0; band <= GPUBOX_TONE_RAMPS; band++) {
        while (end < count && (band == GPUBOX_TONE_RAMPS || moving[end] <= low + band * width))
            end++;
        if (end - first < MIN_BAND)
            continue;
        const double level = mean_of(moving + first, end - first);
        const double change = mean_of(fixed + first, end - first) - level;
        if (ramps < 0) {
            curve->origin = (float)level;
            curve->offset = (float)change;
        } else {
            curve->starts[ramps] = (float)last_level;
            curve->ends[ramps] = (float)level;
            curve->slopes[ramps] =
                (float)((change - last_change) / (level - last_level) - curve->slope);
        }
        ramps++;
        first = end;
        last_level = level;
        last_change = change;
    }
}

gboolean gpubox_tones_fit(GpuboxMatch match, const GpuboxDemonsSample *samples, int count,
                          GpuboxToneCurve *curve, GError **error)
{
    g_autofree float *memory = gpubox_allocate_zeros(count, 3 * sizeof *memory, error);
    if (!memory)
        return FALSE;
    float *fixed = memory, *moving = fixed + count, *spare = moving + count;
    int pairs = 0;
    for (int i = 0; i < count; i++) {
        fixed[pairs] = samples[i].fixed;
        moving[pairs] = samples[i].warped;
        pairs += !isnan(samples[i].fixed) && !isnan(samples[i].warped);
    }
    *curve = (GpuboxToneCurve){0};
    if (pairs == 0)
        return TRUE;

    sort_levels(fixed, spare, pairs);
    sort_levels(moving, spare, pairs);
    const int skipped = pairs / TRIM, kept = pairs - 2 * skipped;
    *curve = fit_line(fixed + skipped, moving + skipped, kept);
    if (match != GPUBOX_MATCH_LINEAR)
        fit_ramps(curve, fixed + skipped, moving + skipped, kept);
    return TRUE;
}
