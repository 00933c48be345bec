/* Ink that lies on a stain or has bled ends where it is steepest, which is deeper than halfway. So
 * the level follows the depth at the edges nearby.
 *
 * What shows through from the back has been blurred by the paper. It touches the writing, so it is
 * judged patch by patch and not as whole blots. But pale ink, fine print and what is out of focus
 * are less steep too. So the page must first be seen to show through: soft marks must lie right
 * between the sharp ones, and be about as wide. */
#include "filters/page/rims.h"

#include "base/hypot.h"

/* In stroke widths: how far a rim sets the level, the blur that fine detail does not survive, and
 * how far a patch's rims are averaged. */
static const double RIM_REACH = 0.35, COARSE = 0.3, PATCH_REACH = 0.8;
/* Shares of the depth at the rim that ink must have: on a clean page, and on one that shows
 * through. */
static const double CLEAN_SHARE = 0.8, THROUGH_SHARE = 0.9;
/* The front's sharpness counts for at most this, over the blur of the smoothing and of a lens. Very
 * sharp ink would otherwise make all other ink look soft. */
static const double SHARPEST = 0.75, LENS = 0.7;

/* A rim's slope; that over its depth, and over its slope in a blurred copy; and its depth. */
typedef struct {
    double steepness, sharpness, fineness, depth;
} Look;

/* As shares of the front's look: a patch is the front's if it is so steep. With less than the
 * second in every way, it is evidence of the back. Given that, it is the back with less than the
 * third. */
static const double FRONT = 0.7;
static const Look EVIDENT = {0.6, 0.8, 0.9, 0.85}, BACK = {0.7, 0.9, 0.95, 0.85};
/* From none to full evidence: the share of the front that has soft marks beside it, and their width
 * over the front's. */
static const double MIXED[] = {0.005, 0.045}, WIDE[] = {0.72, 0.88};
/* With the least evidence, the back has only this share of its steepness and its sharpness. */
static const double WARY = 0.6;

/* The cells along a patch. */
enum { PATCH = 2 };

/* For each patch: its cells of ink, and those on a rim. From the third on, the sums are of the rims
 * around it too: their cells again, and three things about them. */
enum { AREA, LENGTH, RIM, SLOPE, DEPTH, COARSE_SLOPE, SUMS };

typedef struct {
    const GpuboxInkMaps *maps;
    GpuboxGray *slopes; /* the steepest in each cell */
    GpuboxGray *weights,
        *edges;         /* the second is the weighted depth, and then the depth at the rim */
    GpuboxGray *coarse; /* the depths, blurred */
    GpuboxGray *sums[SUMS];
} Rims;

static void clear_rims(Rims *rims)
{
    g_free(rims->slopes), g_free(rims->weights), g_free(rims->edges), g_free(rims->coarse);
    for (int i = 0; i < SUMS; i++)
        g_free(rims->sums[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rims, clear_rims)

static gboolean blur_in_place(const GpuboxCrew *crew, GpuboxGray **gray, double sigma)
{
    g_autofree GpuboxGray *sharp = *gray;
    return (*gray = gpubox_gray_blur(crew, sharp, sigma)) != NULL;
}

/* ---- Where strokes end ---- */

static inline float square_slope(const float *above, const float *row, const float *below,
                                 int32_t x)
{
    const float dx = row[x + 1] - row[x - 1], dy = below[x] - above[x];
    return dx * dx + dy * dy;
}

static void measure_slopes(const void *data, int32_t first, int32_t end, float *restrict squares)
{
    const Rims *rims = data;
    const GpuboxInkMaps *maps = rims->maps;
    const int32_t width = maps->page->width, last = maps->page->height - 1, factor = maps->factor;
    for (int32_t line = first; line < end; line++) {
        memset(squares, 0, (width + factor) * sizeof *squares);
        for (int32_t y = line * factor; y <= MIN((line + 1) * factor - 1, last); y++) {
            const float *above = gpubox_gray_row(maps->page, MAX(y - 1, 0)),
                        *row = gpubox_gray_row(maps->page, y),
                        *below = gpubox_gray_row(maps->page, MIN(y + 1, last));
            for (int32_t x = 1; x < width - 1; x++)
                squares[x] = MAX(squares[x], square_slope(above, row, below, x));
        }
        for (int32_t x = 0; x < rims->slopes->width; x++) {
            float square = 0;
            for (int32_t i = 0; i < factor; i++)
                square = MAX(square, squares[x * factor + i]);
            const size_t cell = (size_t)line * rims->slopes->width + x;
            /* The limits keep the weights' sums finite, and above 0. */
            const float slope = MIN(sqrtf(square) / maps->paper->at[cell], 1e3f);
            rims->slopes->at[cell] = slope;
            rims->weights->at[cell] = slope * slope * slope * slope + 1e-12f;
            rims->edges->at[cell] = rims->weights->at[cell] * maps->depths->at[cell];
        }
    }
}

static gboolean find_edges(const GpuboxCrew *crew, Rims *rims)
{
    const GpuboxInkMaps *maps = rims->maps;
    const int32_t width = maps->depths->width, height = maps->depths->height;
    const double reach = RIM_REACH * maps->stroke / maps->factor;
    if (!(rims->slopes = gpubox_gray_new_unset(crew, width, height)) ||
        !(rims->weights = gpubox_gray_new_unset(crew, width, height)) ||
        !(rims->edges = gpubox_gray_new_unset(crew, width, height)) ||
        !gpubox_crew_run(crew, height, (int64_t)maps->page->width * maps->factor,
                         maps->page->width + maps->factor, measure_slopes, rims) ||
        !blur_in_place(crew, &rims->weights, reach) || !blur_in_place(crew, &rims->edges, reach))
        return FALSE;
    float *edges = rims->edges->at, *levels = maps->levels->at;
    const float share = (float)CLEAN_SHARE;
    for (int64_t i = 0; i < gpubox_gray_pixels(maps->levels); i++) {
        edges[i] /= rims->weights->at[i];
        levels[i] = MAX(levels[i], share * edges[i]);
    }
    g_clear_pointer(&rims->weights, g_free);
    return TRUE;
}

/* ---- Patches ---- */

static float measure_coarse_slope(const GpuboxGray *coarse, size_t cell)
{
    const float *at = coarse->at + cell;
    return sqrtf(square_slope(at - coarse->width, at, at + coarse->width, 0));
}

/* The rim runs between a cell of ink and one of paper, so either may hold its slope. */
static void add_cell(const Rims *rims, size_t cell, size_t patch)
{
    const int32_t width = rims->slopes->width;
    const float *depths = rims->maps->depths->at, *levels = rims->maps->levels->at;
    const size_t sides[] = {cell - 1, cell + 1, cell - width, cell + width};
    float slope = -1, coarse = 0, depth = 0;
    rims->sums[AREA]->at[patch]++;
    for (int i = 0; i < 4; i++) {
        if (depths[sides[i]] <= levels[sides[i]]) {
            slope = MAX(slope, rims->slopes->at[sides[i]]);
            coarse = MAX(coarse, measure_coarse_slope(rims->coarse, sides[i]));
        }
    }
    if (slope < 0)
        return;
    for (int i = 0; i < 9; i++)
        depth = MAX(depth, (depths + cell)[(i / 3 - 1) * width + i % 3 - 1]);
    rims->sums[LENGTH]->at[patch]++, rims->sums[RIM]->at[patch]++;
    rims->sums[SLOPE]->at[patch] += MAX(slope, rims->slopes->at[cell]);
    rims->sums[DEPTH]->at[patch] += depth - rims->maps->base;
    rims->sums[COARSE_SLOPE]->at[patch] += MAX(coarse, measure_coarse_slope(rims->coarse, cell));
}

static void sum_patches(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Rims *rims = data;
    const GpuboxGray *depths = rims->maps->depths;
    for (int32_t y = MAX(first * PATCH, 2); y < MIN(end * PATCH, depths->height - 2); y++) {
        for (int32_t x = 2; x < depths->width - 2; x++) {
            const size_t cell = (size_t)y * depths->width + x;
            if (depths->at[cell] > rims->maps->levels->at[cell])
                add_cell(rims, cell, (size_t)(y / PATCH) * rims->sums[RIM]->width + x / PATCH);
        }
    }
}

static gboolean measure_patches(const GpuboxCrew *crew, Rims *rims)
{
    const GpuboxGray *depths = rims->maps->depths;
    const double stroke = rims->maps->stroke / rims->maps->factor;
    const int32_t rows = (int32_t)gpubox_ceil_div(depths->height, PATCH);
    for (int i = 0; i < SUMS; i++) {
        if (!(rims->sums[i] =
                  gpubox_gray_new(crew, (int32_t)gpubox_ceil_div(depths->width, PATCH), rows)))
            return FALSE;
    }
    if (!(rims->coarse = gpubox_gray_blur(crew, depths, COARSE * stroke)) ||
        !gpubox_crew_run(crew, rows, (int64_t)depths->width * PATCH, 0, sum_patches, rims))
        return FALSE;
    for (int i = RIM; i < SUMS; i++) {
        if (!blur_in_place(crew, &rims->sums[i], PATCH_REACH * stroke / PATCH))
            return FALSE;
    }
    return TRUE;
}

/* The sums are blurred, so a patch without a rim nearby has 0 in all, and is not soft. */
static gboolean is_softer(const Rims *rims, size_t patch, Look look)
{
    const float slope = rims->sums[SLOPE]->at[patch];
    return slope < look.steepness * rims->sums[RIM]->at[patch] &&
           slope < look.sharpness * rims->sums[DEPTH]->at[patch] &&
           slope < look.fineness * rims->sums[COARSE_SLOPE]->at[patch] &&
           rims->sums[DEPTH]->at[patch] < look.depth * rims->sums[RIM]->at[patch];
}

static Look scale_look(Look look, Look shares, double share)
{
    return (Look){look.steepness * shares.steepness * share,
                  look.sharpness * shares.sharpness * share, look.fineness * shares.fineness,
                  look.depth * shares.depth};
}

static gboolean is_written(const Rims *rims, int32_t x, int32_t y)
{
    const int32_t side = PATCH * rims->maps->factor;
    return gpubox_gray_row(rims->sums[AREA], y)[x] > 0 &&
           gpubox_gray_row(rims->sums[RIM], y)[x] > 0 &&
           gpubox_writing_at(rims->maps->writing, x * side, y * side) == GPUBOX_CELL_WRITTEN;
}

/* ---- The back ---- */

/* Steep patches count for much more, for the back may have the most. */
static Look measure_front(const Rims *rims)
{
    double totals[SUMS] = {[RIM] = 1e-30, [DEPTH] = 1e-30, [COARSE_SLOPE] = 1e-30};
    for (int32_t y = 0; y < rims->sums[RIM]->height; y++) {
        for (int32_t x = 0; x < rims->sums[RIM]->width; x++) {
            if (!is_written(rims, x, y))
                continue;
            const double slope = gpubox_gray_row(rims->sums[SLOPE], y)[x] /
                                 gpubox_gray_row(rims->sums[RIM], y)[x],
                         square = slope * slope;
            for (int i = RIM; i < SUMS; i++)
                totals[i] += square * square * square * gpubox_gray_row(rims->sums[i], y)[x];
        }
    }
    return (Look){
        totals[SLOPE] / totals[RIM],
        MIN(totals[SLOPE] / totals[DEPTH], SHARPEST / gpubox_hypot(rims->maps->smoothing, LENS)),
        totals[SLOPE] / totals[COARSE_SLOPE], totals[DEPTH] / totals[RIM]};
}

static double ramp(double value, const double *ends)
{
    return CLAMP((value - ends[0]) / (ends[1] - ends[0]), 0, 1);
}

/* From 0 to 1. Focus changes slowly, so sharp and soft marks must share a square of about a line's
 * height. */
static double weigh_evidence(const Rims *rims, Look front)
{
    const GpuboxGray *area = rims->sums[AREA], *rim = rims->sums[RIM];
    const int32_t side = MAX(rims->maps->writing->side / (PATCH * rims->maps->factor), 1);
    const Look evident = scale_look(front, EVIDENT, 1);
    double mixed = 0, areas[2] = {1, 1}, lengths[2] = {1, 1}; /* of the sharp, and of the soft */
    for (int32_t top = 0; top < area->height; top += side) {
        for (int32_t left = 0; left < area->width; left += side) {
            double here[2] = {0};
            for (int32_t y = top; y < MIN(top + side, area->height); y++) {
                for (int32_t x = left; x < MIN(left + side, area->width); x++) {
                    const size_t patch = (size_t)y * area->width + x;
                    if (!is_written(rims, x, y))
                        continue;
                    const gboolean is_soft = is_softer(rims, patch, evident);
                    if (is_soft ||
                        rims->sums[SLOPE]->at[patch] > FRONT * front.steepness * rim->at[patch])
                        here[is_soft] += area->at[patch],
                            lengths[is_soft] += rims->sums[LENGTH]->at[patch];
                }
            }
            mixed += MIN(here[0], here[1]), areas[0] += here[0], areas[1] += here[1];
        }
    }
    return ramp(mixed / areas[0], MIXED) *
           ramp(areas[1] / lengths[1] / (areas[0] / lengths[0]), WIDE);
}

static void hide_back(const Rims *rims, Look front, double evidence)
{
    /* A level above the deepest ink leaves none, even between the cells. */
    static const float BEYOND = 1.2f;
    const GpuboxInkMaps *maps = rims->maps;
    const Look back = scale_look(front, BACK, WARY + (1 - WARY) * evidence);
    const float share = (float)(CLEAN_SHARE + (THROUGH_SHARE - CLEAN_SHARE) * evidence);
    for (int32_t y = 0; y < maps->levels->height; y++) {
        for (int32_t x = 0; x < maps->levels->width; x++) {
            const size_t cell = (size_t)y * maps->levels->width + x,
                         patch = (size_t)(y / PATCH) * rims->sums[RIM]->width + x / PATCH;
            const float level = is_softer(rims, patch, back) ? BEYOND * maps->deepest->at[cell]
                                                             : share * rims->edges->at[cell];
            maps->levels->at[cell] = MAX(maps->levels->at[cell], level);
        }
    }
}

gboolean gpubox_rims_raise_levels(const GpuboxCrew *crew, const GpuboxInkMaps *maps)
{
    g_auto(Rims) rims = {.maps = maps};
    if (!find_edges(crew, &rims) || !measure_patches(crew, &rims))
        return FALSE;
    const Look front = measure_front(&rims);
    const double evidence = weigh_evidence(&rims, front);
    if (evidence > 0)
        hide_back(&rims, front, evidence);
    return TRUE;
}
