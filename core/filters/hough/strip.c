#include "filters/hough/strip.h"

#include <math.h>
#include <string.h>

/* A pixel this near is on the line. Edges wander by half a pixel from rounding alone, and printed
 * lines bend a little. */
static const double ON_LINE = 1.25;
/* Clutter is measured between these distances, on both sides. */
static const double FLANK_FROM = 2.0, FLANK_TO = 8.0;
/* An edge that merely crosses the line, or a letter's serif, gives a shorter run than this. */
enum { SOLID_STEPS = 24, SIDES_PER_SOLID_STEP = 100 };
/* In clutter as dense as this, solid runs come about by chance too. */
static const double DENSE = 0.6;
/* In a fit, a scattered pixel counts for this much of one in a solid run. */
static const double SCATTERED_WEIGHT = 0.05;
/* The other edge of a stroke follows at least this share of the line. */
static const double PARTNER_SHARE = 0.7;
/* And a neighbour this share of its solid runs, which no clutter does. */
static const double NEIGHBOUR_SHARE = 0.85;
/* Both edges of a stroke that a fit can cross lie this near the line. */
enum { STROKE_REACH = 6 };
/* Another direction must line the pixels up this much better to be taken. */
static const double SHARPER = 1.02;
/* A search shifts this many pieces of the strip against each other. */
enum { PIECES = 32 };

void gpubox_range_narrow(double *from, double *to, double start, double slope, double low,
                         double high)
{
    if (fabs(slope) < 1e-12) {
        *to = start < low || start > high ? *from - 1 : *to;
        return;
    }
    const double a = (low - start) / slope, b = (high - start) / slope;
    const double least = MIN(a, b), most = MAX(a, b);
    /* An empty range stays near the old one, so that its ends still fit an integer. */
    const double begin = CLAMP(least, *from, *to + 1);
    *to = CLAMP(most, *from - 1, *to);
    *from = begin;
}

void gpubox_line_extend(GpuboxLine *line, const GpuboxMask *mask)
{
    double from = 0, to = (line->steep ? mask->height : mask->width) - 1;
    gpubox_range_narrow(&from, &to, line->offset, line->slope, -0.5,
                        (line->steep ? mask->width : mask->height) - 0.5);
    line->first = (int32_t)ceil(from);
    line->last = (int32_t)floor(to);
}

GpuboxLine gpubox_line_from_polar(const GpuboxMask *mask, double rho, double theta)
{
    const double cosine = cos(theta), sine = sin(theta);
    GpuboxLine line = {.steep = fabs(cosine) > fabs(sine)};
    line.offset = rho / (line.steep ? cosine : sine);
    line.slope = line.steep ? -sine / cosine : -cosine / sine;
    gpubox_line_extend(&line, mask);
    return line;
}

void gpubox_line_point(const GpuboxLine *line, double step, double *x, double *y)
{
    *(line->steep ? y : x) = step;
    *(line->steep ? x : y) = line->offset + line->slope * step;
}

/* A distance from the line, times this, is the distance along the other axis. */
static double secant_of(const GpuboxLine *line)
{
    return sqrt(1 + line->slope * line->slope);
}

static double miss_of(const GpuboxLine *line, GpuboxStripPoint point)
{
    return point.across - (line->offset + line->slope * point.step);
}

static size_t most_points(const GpuboxMask *mask)
{
    return (size_t)MAX(mask->width, mask->height) *
           MIN(MIN(mask->width, mask->height), 2 * GPUBOX_STRIP_REACH + 2);
}

size_t gpubox_strip_bytes(const GpuboxMask *mask)
{
    return most_points(mask) * sizeof(GpuboxStripPoint) + MAX(mask->width, mask->height);
}

GpuboxStrip gpubox_strip_new(const GpuboxMask *mask, void *memory)
{
    GpuboxStripPoint *points = memory;
    return (GpuboxStrip){
        .mask = mask, .points = points, .steps = (uint8_t *)(points + most_points(mask))};
}

static void gather_row(GpuboxStrip *strip, gboolean steep, int32_t y, double from, double to)
{
    const int32_t left = (int32_t)ceil(MAX(from, 0));
    const int32_t right = (int32_t)floor(MIN(to, strip->mask->width - 1));
    const uint32_t *row = strip->mask->words + (int64_t)y * strip->mask->pitch;
    for (int32_t column = left >> 5; column <= right >> 5; column++) {
        for (uint32_t bits = row[column] & gpubox_mask_between(column, left, right); bits;
             bits &= bits - 1) {
            const int32_t x = 32 * column + __builtin_ctz(bits);
            strip->points[strip->count++] = (GpuboxStripPoint){steep ? y : x, steep ? x : y};
        }
    }
}

/* `reach` is along the other axis. */
static void gather(GpuboxStrip *strip, const GpuboxLine *line, double reach)
{
    reach = MIN(reach, GPUBOX_STRIP_REACH);
    strip->count = 0;
    if (line->steep) {
        for (int32_t y = line->first; y <= line->last; y++) {
            const double x = line->offset + line->slope * y;
            gather_row(strip, TRUE, y, x - reach, x + reach);
        }
        return;
    }
    const double start = line->offset + line->slope * line->first;
    const double end = line->offset + line->slope * line->last;
    const double bottom = MIN(MAX(start, end) + reach, strip->mask->height - 1);
    for (int32_t y = (int32_t)MAX(MIN(start, end) - reach, 0); y <= bottom; y++) {
        double from = line->first, to = line->last;
        gpubox_range_narrow(&from, &to, line->offset, line->slope, y - reach, y + reach);
        gather_row(strip, FALSE, y, from, to);
    }
}

void gpubox_strip_search(GpuboxStrip *strip, GpuboxLine *line, double turn, double slack)
{
    enum { CENTRE = 2 * GPUBOX_STRIP_REACH + 2, CELLS = 2 * CENTRE + 2 };
    const int32_t steps = line->last - line->first + 1;
    const double secant = secant_of(line);
    const int spare = (int)MIN(ceil(slack * secant), GPUBOX_STRIP_REACH / 2.0);
    /* How far one end may rise against the other. */
    const int most = (int)MIN(ceil(turn * secant * secant * steps), GPUBOX_STRIP_REACH - spare);
    gather(strip, line, most + spare);

    /* Each cell counts a band two pixels wide. */
    int32_t counts[PIECES][CELLS] = {{0}};
    for (size_t i = 0; i < strip->count; i++) {
        const GpuboxStripPoint point = strip->points[i];
        int32_t *cell = &counts[(int64_t)(point.step - line->first) * PIECES / steps]
                               [(int)(miss_of(line, point) + CENTRE)];
        cell[0]++, cell[1]++;
    }

    int32_t best = -1, best_rise = 0, best_shift = 0;
    for (int i = 0; i <= 2 * most; i++) {
        const int rise = i % 2 ? -(i + 1) / 2 : i / 2; /* ties go to the smallest */
        const int shifts = abs(rise) / 2 + spare;
        int32_t sums[2 * GPUBOX_STRIP_REACH + 1] = {0};
        for (int piece = 0; piece < PIECES; piece++) {
            const int32_t *cells = counts[piece] +
                                   (int)(CENTRE + 0.5 + rise * ((piece + 0.5) / PIECES - 0.5)) -
                                   shifts;
            for (int j = 0; j <= 2 * shifts; j++)
                sums[j] += cells[j];
        }
        for (int j = 0; j <= 2 * shifts; j++) {
            if (sums[j] > best)
                best = sums[j], best_rise = rise, best_shift = j - shifts;
        }
    }
    line->slope += (double)best_rise / steps;
    line->offset += best_shift - (double)best_rise / steps * (line->first + line->last) / 2;
}

/* A run is a chain of pixels that touch, one in each step. */
static void mark_steps(GpuboxStrip *strip, const GpuboxLine *line, double band)
{
    uint8_t *steps = strip->steps;
    if (line->last < line->first)
        return;
    const int32_t solid =
        MAX(SOLID_STEPS, MAX(strip->mask->width, strip->mask->height) / SIDES_PER_SOLID_STEP);
    /* At first a step has a bit for each of its pixels, by the other coordinate modulo 8. */
    memset(steps + line->first, 0, line->last - line->first + 1);
    for (size_t i = 0; i < strip->count; i++) {
        const GpuboxStripPoint point = strip->points[i];
        steps[point.step] |= (fabs(miss_of(line, point)) <= band) << (point.across & 7);
    }

    for (int32_t start = line->first, end; start <= line->last; start = end) {
        unsigned reached = steps[start];
        end = start + 1;
        if (!reached)
            continue;
        while (end <= line->last && (reached = steps[end] & (reached | reached << 1 | reached >> 1 |
                                                             reached << 7 | reached >> 7)))
            end++;
        memset(steps + start, end - start >= solid ? GPUBOX_STEP_SOLID : GPUBOX_STEP_HIT,
               end - start);
    }
}

/* One step of least squares on the pixels within `band`. With `favours_runs`, steps are marked. */
static gboolean fit_points(const GpuboxStrip *strip, GpuboxLine *line, double band,
                           gboolean favours_runs)
{
    const double middle = (line->first + line->last) / 2.0;
    double n = 0, u = 0, uu = 0, miss = 0, u_miss = 0;
    for (size_t i = 0; i < strip->count; i++) {
        const GpuboxStripPoint point = strip->points[i];
        const double m = miss_of(line, point), at = point.step - middle;
        const double weight =
            !favours_runs || strip->steps[point.step] == GPUBOX_STEP_SOLID ? 1 : SCATTERED_WEIGHT;
        if (fabs(m) <= band)
            n += weight, u += weight * at, uu += weight * at * at, miss += weight * m,
                u_miss += weight * at * m;
    }
    /* Pixels that are all in one place say nothing about the slope. */
    if (n == 0 || uu - u * u / n <= n)
        return FALSE;
    const double slope = (u_miss - u * miss / n) / (uu - u * u / n);
    line->slope += slope;
    line->offset += (miss - slope * u) / n - slope * middle;
    return TRUE;
}

void gpubox_strip_fit(GpuboxStrip *strip, GpuboxLine *line)
{
    static const double bands[] = {1.75, 1.5, 1.25};
    gather(strip, line, 4 * secant_of(line));
    for (size_t round = 0; round < G_N_ELEMENTS(bands); round++) {
        const double band = bands[round] * secant_of(line);
        mark_steps(strip, line, band);
        if (!fit_points(strip, line, band, TRUE))
            return;
    }
}

/* How tightly the gathered pixels line up along the line's direction. Also gives the miss at which
 * they are thickest. */
static double sharpness_of(const GpuboxStrip *strip, const GpuboxLine *line, double *thickest)
{
    enum { PER_PIXEL = 4, CENTRE = 4 * STROKE_REACH * PER_PIXEL, CELLS = 2 * CENTRE };
    int32_t counts[CELLS + PER_PIXEL] = {0};
    for (size_t i = 0; i < strip->count; i++)
        counts[(int)CLAMP(miss_of(line, strip->points[i]) * PER_PIXEL + CENTRE, 0, CELLS)]++;
    double squares = 0, most = -1;
    for (int cell = 0; cell < CELLS; cell++) {
        double band = 0;
        for (int i = 0; i < PER_PIXEL; i++)
            band += counts[cell + i];
        squares += band * band;
        if (band > most)
            most = band, *thickest = (double)(cell - CENTRE) / PER_PIXEL + 0.5;
    }
    return squares;
}

void gpubox_strip_align(GpuboxStrip *strip, GpuboxLine *line)
{
    gather(strip, line, STROKE_REACH * secant_of(line));
    GpuboxLine whole = *line;
    double miss = 0;
    if (!fit_points(strip, &whole, INFINITY, FALSE))
        return;
    const double before = sharpness_of(strip, line, &miss);
    if (sharpness_of(strip, &whole, &miss) > SHARPER * before) {
        *line = whole;
        line->offset += miss;
    }
}

/* The gathered pixels at the line's hits, by their miss. */
enum { MISS_CENTRE = GPUBOX_STRIP_REACH + 1, MISS_CELLS = 2 * MISS_CENTRE + 2 };

typedef struct {
    double counts[MISS_CELLS], sums[MISS_CELLS];
} Misses;

static int cell_of(double miss)
{
    return (int)(miss + MISS_CENTRE + 0.5);
}

static void count_misses(const GpuboxStrip *strip, const GpuboxLine *line, uint8_t kinds,
                         Misses *misses)
{
    *misses = (Misses){0};
    for (size_t i = 0; i < strip->count; i++) {
        const double miss = miss_of(line, strip->points[i]);
        if (strip->steps[strip->points[i].step] & kinds)
            misses->counts[cell_of(miss)]++, misses->sums[cell_of(miss)] += miss;
    }
}

/* Lists the misses of the edges that follow the line, the line itself among them, in order. */
static int list_partners(Misses *m, double least, double *partners)
{
    int count = 0;
    for (int cell = 1; cell + 2 < MISS_CELLS; cell++) {
        const double here = m->counts[cell] + m->counts[cell + 1];
        if (here > least && here >= m->counts[cell + 1] + m->counts[cell + 2]) {
            partners[count++] = (m->sums[cell] + m->sums[cell + 1]) / here;
            m->counts[cell] = m->counts[cell + 1] = m->sums[cell + 1] = 0;
        }
    }
    return count;
}

static gboolean is_inked(const GpuboxStrip *strip, const GpuboxLine *line, double miss)
{
    int32_t balance = 0;
    for (int32_t step = line->first; step <= line->last; step++) {
        const int32_t across = (int32_t)floor(line->offset + line->slope * step + miss + 0.5);
        const int32_t x = line->steep ? across : step, y = line->steep ? step : across;
        if (strip->steps[step])
            balance += gpubox_mask_word(strip->ink, x >> 5, y) >> (x & 31) & 1 ? 1 : -1;
    }
    return balance > 0;
}

/* Two edges are those of one stroke if there is ink between them. Where that is not known, each
 * must be clearly the other's nearest. */
double gpubox_strip_centre(GpuboxStrip *strip, GpuboxLine *line, double width)
{
    static const double NEARER = 1.2;
    const double secant = secant_of(line);
    gather(strip, line, MAX((1 + NEARER) * width, ON_LINE) * secant);
    mark_steps(strip, line, ON_LINE * secant);
    Misses misses;
    count_misses(strip, line, GPUBOX_STEP_HIT | GPUBOX_STEP_SOLID, &misses);
    double at[MISS_CELLS];
    const int count = list_partners(
        &misses, PARTNER_SHARE * gpubox_strip_support(strip, line->first, line->last).votes, at);
    int own = 0;
    for (int i = 0; i < count; i++)
        own = fabs(at[i]) < fabs(at[own]) ? i : own;
    for (int i = MAX(own - 1, 0); i <= own && i + 1 < count; i++) {
        const double gap = at[i + 1] - at[i], middle = at[i] + gap / 2;
        const gboolean is_nearest = (i == 0 || at[i] - at[i - 1] > NEARER * gap) &&
                                    (i + 2 == count || at[i + 2] - at[i + 1] > NEARER * gap);
        if (gap <= width * secant && (strip->ink ? is_inked(strip, line, middle) : is_nearest)) {
            line->offset += middle;
            return gap / secant;
        }
    }
    return 0;
}

/* Edges that follow the line's solid runs are its neighbours, and no clutter. */
void gpubox_strip_measure(GpuboxStrip *strip, const GpuboxLine *line)
{
    const double secant = secant_of(line);
    gather(strip, line, FLANK_TO * secant);
    mark_steps(strip, line, ON_LINE * secant);
    int32_t solid = 0;
    for (int32_t i = line->first; i <= line->last; i++)
        solid += strip->steps[i] == GPUBOX_STEP_SOLID;
    Misses misses;
    count_misses(strip, line, GPUBOX_STEP_SOLID, &misses);
    int32_t beside[2] = {0};
    for (size_t i = 0; i < strip->count; i++) {
        const double miss = miss_of(line, strip->points[i]), *near = &misses.counts[cell_of(miss)];
        const gboolean follows = strip->steps[strip->points[i].step] == GPUBOX_STEP_SOLID &&
                                 near[0] + MAX(near[-1], near[1]) > NEIGHBOUR_SHARE * solid;
        beside[miss > 0] += fabs(miss) > FLANK_FROM * secant && !follows;
    }
    const double unit = ON_LINE / (FLANK_TO - FLANK_FROM) / MAX(line->last - line->first + 1, 1);
    strip->clutter = (beside[0] + beside[1]) * unit;
    strip->worse_clutter = 2 * MAX(beside[0], beside[1]) * unit;
}

GpuboxSupport gpubox_strip_support(const GpuboxStrip *strip, int32_t first, int32_t last)
{
    int32_t solid = 0, scattered = 0, run = 0, longest = 0;
    for (int32_t i = first; i <= last; i++) {
        run = strip->steps[i] == GPUBOX_STEP_SOLID ? run + 1 : 0;
        longest = MAX(longest, run);
        solid += strip->steps[i] == GPUBOX_STEP_SOLID;
        scattered += strip->steps[i] == GPUBOX_STEP_HIT;
    }
    if (strip->clutter > DENSE)
        scattered += solid, solid = longest = 0;
    /* The line is the best of many, and clutter comes in clumps, so it takes twice the expected.
     * The foot of a line of text has all its clutter on one side. */
    const double chance = 2 * strip->worse_clutter * (last - first + 1 - solid);
    return (GpuboxSupport){solid + scattered, solid + (int32_t)MAX(scattered - chance, 0), longest};
}
